"""The features that come from how often all of the site's readers were shown an article and read it."""

import numpy as np
from numpy.typing import NDArray

from services.common.clock import HOUR
from services.ranking.arrays import Rows
from services.ranking.catalog.decayed_counts import EXPOSURE, HALF_LIVES, READS, DecayedCounts

_SPANS = [f"{half_life / HOUR:g}h" for half_life in HALF_LIVES]
_KINDS = ("views", "exposure_share", "read_share", "reads", "expected_reads", "click_rate", "traffic", "rising")
# "rising" compares a span with the next, so the last span has none.
ENGAGEMENT_NAMES = tuple(f"{kind}_{span}" for kind in _KINDS for span in _SPANS)[:-1]

# Expected clicks that an article must gather before its own click rate outweighs the site's.
PRIOR_CLICKS = 2.0
FEW_READS = 60
_SIX_HOURS = _SPANS.index("6h")


def engagement(decayed_counts: DecayedCounts, rows: Rows, now: float) -> NDArray[np.float32]:
    """A row for each of `ENGAGEMENT_NAMES`, and a column for each article.

    Each is a log of 1 + a count, measured in a unit that is about the least that means anything. The units of the
    shares grow with the site's traffic, so that they mean the same by night and by day.
    """
    views, exposure, reads = decayed_counts.of(rows, now).transpose(1, 2, 0).astype(np.float32, order="C")
    site = decayed_counts.of_site(now).astype(np.float32)[:, :, None]
    site_reads = site[READS] + 1
    expected = exposure * (site_reads / (site[EXPOSURE] + 1))
    # On a site with few reads, one reader's would otherwise decide everyone's lists.
    confidence = site_reads[_SIX_HOURS] / (site_reads[_SIX_HOURS] + FEW_READS)
    ratios = (
        views * 10,
        exposure * (confidence / (0.01 + 0.0003 * site[EXPOSURE])),
        reads * (confidence / (1 + 0.003 * site_reads)),
        reads * 5,
        expected * 50,
        (reads - expected) / (expected + PRIOR_CLICKS),
        site_reads.repeat(len(rows), axis=1),
        (reads[:-1] + 1) / (reads[1:] * (site_reads[:-1] / site_reads[1:]) + 1) - 1,
    )
    return np.asarray(np.log1p(np.concatenate(ratios)))
