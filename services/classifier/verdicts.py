"""Whose word decides an article's categories: an editor's, the sender's, its section's, or the model's."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from services.classifier.predictors import TOP, Weights
from services.classifier.scheme import Scheme

Origin = Literal["correction", "given", "section", "model"]

# Over half, so that the section always comes first and the model adds what else the article is about.
_SECTION_SHARE = 0.6


class Verdict(NamedTuple):
    categories: Weights
    origin: Origin


def verdict(scheme: Scheme, *, correction: Weights, given: Weights, section: str | None, predicted: Weights) -> Verdict:
    if corrected := {known: weight for name, weight in correction.items() if (known := scheme.named(name))}:
        return Verdict(_best_first(corrected), "correction")
    if given:
        return Verdict(_best_first({scheme.named(name) or name: weight for name, weight in given.items()}), "given")
    if section and (category := scheme.of_section(section)):
        mixed = {name: (1 - _SECTION_SHARE) * weight for name, weight in predicted.items()}
        mixed[category] = mixed.get(category, 0) + _SECTION_SHARE
        return Verdict({name: round(weight, 4) for name, weight in list(_best_first(mixed).items())[:TOP]}, "section")
    return Verdict(predicted, "model")


def _best_first(weights: Mapping[str, float]) -> Weights:
    return dict(sorted(weights.items(), key=lambda item: -item[1]))
