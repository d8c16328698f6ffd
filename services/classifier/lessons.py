"""What a category model is trained on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from services.classifier.scheme import Scheme
from services.common.embedding import Vectors


@dataclass(frozen=True)
class Lesson:
    text: str
    embedding: Vectors
    category: str
    weight: float = 1.0


@dataclass(frozen=True)
class Course:
    names: list[str]
    examples: Sequence[Lesson]
    """The scheme's own descriptions, topics and examples."""
    labelled: Sequence[Lesson]
    """The site's articles that people have labelled."""
    unlabelled: Sequence[tuple[str, Vectors]]
    """Other articles of the site's, each a text and its embedding."""


def course_of(
    scheme: Scheme,
    embed: Callable[[Sequence[str]], Iterable[Vectors]],
    labelled: Sequence[Lesson] = (),
    unlabelled: Sequence[tuple[str, Vectors]] = (),
) -> Course:
    examples = [
        Lesson(text, embedding, category.name)
        for category in scheme.items
        for text, embedding in zip(category.texts, embed(category.texts), strict=True)
    ]
    return Course(scheme.names, examples, labelled, unlabelled)
