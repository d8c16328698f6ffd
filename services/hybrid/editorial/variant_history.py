"""Keeps an A/B variant's name to one ranking, since clicks are counted by name and would otherwise be pooled."""

from typing import Any

from services.common.errors import ConflictError
from services.hybrid.editorial.models import PlacementIn
from services.ranking.strategies import chosen_strategy

Rankings = dict[str, list[Any]]
"""The strategy and α of each `experiment.variant`."""

_MOST_REMEMBERED = 500


def rankings_of(placement: PlacementIn | None) -> Rankings:
    if placement is None or placement.experiment is None:
        return {}
    usual = chosen_strategy(placement.strategy, placement.alpha)
    return {
        f"{placement.experiment.name}.{variant.name}": [
            chosen_strategy(variant.strategy, variant.alpha, otherwise=usual),
            placement.alpha if variant.alpha is None else variant.alpha,
        ]
        for variant in placement.experiment.variants
    }


def extended(history: Rankings, placement: PlacementIn | None) -> Rankings:
    """The history with this placement's variants, unless one of them has run with another ranking."""
    new = rankings_of(placement)
    for name, ranking in new.items():
        if history.get(name, ranking) != ranking:
            experiment, variant = name.split(".")
            raise ConflictError(
                f'The variant "{variant}" of the test "{experiment}" has run with another strategy or α, and the two '
                "would be counted together. Give the test a new name, or end it."
            )
    return dict(list((history | new).items())[-_MOST_REMEMBERED:])
