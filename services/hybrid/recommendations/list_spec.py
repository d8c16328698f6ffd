"""The settings of one list: the request's parameters, over those of the reader's variant and of the placement."""

import os
from typing import NamedTuple

from services.common.contracts.readers import LIST_ID_DIGITS
from services.hybrid.editorial.models import DEFAULT_LIMIT, Placement, Variant
from services.hybrid.filters import Filters
from services.hybrid.learning.trials import Assignment
from services.ranking.experiments.ab_tests import bucket
from services.ranking.ranker import STRATEGIES
from services.ranking.strategies import StrategyName, chosen_strategy
from services.ranking.strategies.base import Strategy


class ListSpec(NamedTuple):
    strategy: StrategyName
    alpha: float | None
    limit: int
    filters: Filters | None
    """The request's filters. Unlike the placement's, they apply to pins too."""
    placement: Placement | None = None
    variant: str | None = None
    window: str | None = None
    model: Assignment | None = None

    @property
    def strategy_class(self) -> type[Strategy]:
        return STRATEGIES[self.strategy]

    @property
    def is_chart(self) -> bool:
        when = self.strategy_class.chart
        return when == "always" or (when != "never" and self.placement is not None and self.placement.is_chart)

    @property
    def name(self) -> str | None:
        return self.placement.name if self.placement else None

    @property
    def experiment(self) -> str | None:
        return self.placement.experiment.name if self.placement and self.placement.experiment and self.variant else None

    def with_model(self, model: Assignment) -> "ListSpec":
        """A list in an editor's experiment always gets the live model, so that a trial cannot sway its result."""
        return self._replace(model=model) if self.strategy_class.uses_model and self.variant is None else self

    def new_id(self) -> str:
        """The short id. It names the placement, and the variant or the model, so events can be attributed to them."""
        unique = os.urandom(LIST_ID_DIGITS // 2).hex()
        label = self.model.label if self.model else None
        return ".".join(filter(None, (self.name, self.experiment, self.variant, label, unique)))


def list_spec(
    placement: Placement | None,
    reader: str | None,
    *,
    strategy: StrategyName | None = None,
    alpha: float | None = None,
    limit: int | None = None,
    filters: Filters | None = None,
    window: str | None = None,
) -> ListSpec:
    if placement is None:
        return ListSpec(chosen_strategy(strategy, alpha), alpha, limit or DEFAULT_LIMIT, filters, window=window)
    # A request that chooses its own ranking is no part of an experiment.
    variant = _variant(placement, reader) if reader and strategy is None and alpha is None else None
    if variant:
        strategy, alpha = variant.strategy, variant.alpha
    return ListSpec(
        chosen_strategy(strategy, alpha, otherwise=chosen_strategy(placement.strategy, placement.alpha)),
        placement.alpha if alpha is None else alpha,
        limit or placement.limit,
        filters,
        placement,
        variant.name if variant else None,
        window or placement.window,
    )


def _variant(placement: Placement, reader: str) -> Variant | None:
    if (experiment := placement.experiment) is None:
        return None
    weights = {variant.name: variant.weight for variant in experiment.variants}
    chosen = bucket(f"{placement.name}.{experiment.name}", reader, weights)
    return next(variant for variant in experiment.variants if variant.name == chosen)
