"""Whose word decides an article's categories: an editor's, the sender's, its section's, or the model's."""

from collections import defaultdict
from collections.abc import Iterable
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
    if corrected := [(known, weight) for name, weight in correction.items() if (known := scheme.named(name))]:
        return Verdict(best_first(corrected), "correction")
    if given:
        return Verdict(as_given(scheme, given), "given")
    if section and (category := scheme.of_section(section)):
        guessed = ((name, (1 - _SECTION_SHARE) * weight) for name, weight in predicted.items())
        mixed = best_first([*guessed, (category, _SECTION_SHARE)])
        return Verdict({name: round(weight, 4) for name, weight in list(mixed.items())[:TOP]}, "section")
    return Verdict(predicted, "model")


def as_given(scheme: Scheme, given: Weights) -> Weights:
    return best_first((scheme.named(name) or name, weight) for name, weight in given.items())


def best_first(weights: Iterable[tuple[str, float]]) -> Weights:
    """A category that comes twice gets the sum."""
    sums: Weights = defaultdict(float)
    for name, weight in weights:
        sums[name] += weight
    return dict(sorted(sums.items(), key=lambda item: -item[1]))
