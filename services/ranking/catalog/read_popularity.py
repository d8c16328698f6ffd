"""The part of an article's popularity that comes from the site's own reads."""

import numpy as np

from services.common.clock import HOUR
from services.ranking.arrays import Rows
from services.ranking.blend import Scores
from services.ranking.catalog.decayed_counts import HALF_LIVES, DecayedCounts

# The score of the most-read article, on a scale where the highest social popularity is 1.
READS_WEIGHT = 0.5
# The full weight takes this many reads, so that a single read on a quiet site does not count as popular.
MANY_READS = 10

_SIX_HOURS = list(HALF_LIVES).index(6 * HOUR)


def reads_part(counts: DecayedCounts, live: Rows) -> Scores:
    """Reads decay from the site's newest event rather than from now, so that an archive works too."""
    reads = np.maximum(counts.reads(live, _SIX_HOURS), 0)
    return np.asarray(READS_WEIGHT * reads / reads.max(initial=MANY_READS))
