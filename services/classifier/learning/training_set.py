"""What a category model is trained on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from services.classifier.categories.taxonomy import Taxonomy
from services.common.text.embedding import Vectors


@dataclass(frozen=True)
class Example:
    text: str
    embedding: Vectors
    category: str
    weight: float = 1.0


@dataclass(frozen=True)
class TrainingSet:
    names: list[str]
    examples: Sequence[Example]
    """The taxonomy's own descriptions, topics and examples."""
    labelled: Sequence[Example]
    """The site's articles that people have labelled."""
    unlabelled: Sequence[tuple[str, Vectors]]
    """Other articles of the site's, each a text and its embedding."""


def training_set_of(
    taxonomy: Taxonomy,
    embed: Callable[[Sequence[str]], Iterable[Vectors]],
    labelled: Sequence[Example] = (),
    unlabelled: Sequence[tuple[str, Vectors]] = (),
) -> TrainingSet:
    examples = [
        Example(text, embedding, category.name)
        for category in taxonomy.items
        for text, embedding in zip(category.texts, embed(category.texts), strict=True)
    ]
    return TrainingSet(taxonomy.names, examples, labelled, unlabelled)
