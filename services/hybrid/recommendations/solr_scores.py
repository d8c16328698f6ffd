"""The paper's path to personal scores: the profile goes to Solr's `categories` core as a query."""

from collections.abc import Mapping

import numpy as np

from services.common import clock
from services.common.solr.core import SolrCore, payload_term
from services.ranking.blend import Scores
from services.ranking.catalog.catalog import Catalog


def personal_scores(core: SolrCore, profile: Mapping[str, float], *, since: float, rows: int) -> dict[str, float]:
    """The dot products of the best-matching articles, highest first."""
    if not profile:
        return {}
    products = ",".join(f"mul(payload(weights,$c{index}),{weight:f})" for index, weight in enumerate(profile.values()))
    reply = core.search(
        f"{{!func}}sum({products})",
        fq=f"published_at:[{clock.iso(since - 1)} TO *]",
        fl="id,score",
        rows=rows,
        **{f"c{index}": payload_term(category) for index, category in enumerate(profile)},
    )
    return {found["id"]: found["score"] for found in reply["response"]["docs"] if found["score"] > 0}


def by_row(scores: Mapping[str, float], catalog: Catalog) -> Scores:
    known = {catalog.rows[article]: score for article, score in scores.items() if article in catalog.rows}
    column = np.zeros(len(catalog.live))
    column[list(known)] = list(known.values())
    return column
