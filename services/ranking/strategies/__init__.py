"""The ways to rank. To add one, write a `Strategy` in a file of its own and give it a line in `REGISTRY`.

The classes are named and not imported, so that the site can list the strategies without loading NumPy.
"""

from typing import TYPE_CHECKING, Literal

REGISTRY = {
    "learned": "learned.strategy:LearnedStrategy",
    "tree": "tree:TreeStrategy",
    "hybrid": "hybrid:HybridStrategy",
    "personal": "personal:PersonalStrategy",
    "popular": "popular:PopularStrategy",
    "most-read": "most_read:MostReadStrategy",
    "latest": "latest:LatestStrategy",
    "related": "related:RelatedStrategy",
}
DEFAULT_STRATEGY = "learned"

if TYPE_CHECKING:
    StrategyName = str
else:
    StrategyName = Literal[*REGISTRY]


def chosen_strategy(
    strategy: StrategyName | None, alpha: float | None, otherwise: StrategyName = DEFAULT_STRATEGY
) -> StrategyName:
    """Giving an α and no strategy asks for the blend."""
    return strategy or (otherwise if alpha is None else "hybrid")
