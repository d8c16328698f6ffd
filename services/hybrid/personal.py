"""The paper's path to personal scores: the profile goes to Solr's `categories` core as a query."""

from collections.abc import Mapping

from services.common import clock
from services.common.solr import Core, payload_term


def personal_scores(core: Core, profile: Mapping[str, float], *, since: float, rows: int) -> dict[str, float]:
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
