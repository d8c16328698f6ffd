"""An article as story grouping sees it: who published it and when, its words, and the names in it."""

import re
import sys
from dataclasses import dataclass

from services.common.text.embedding import Vectors
from services.common.text.tokens import content_words, normalised

_SENTENCE_END = re.compile(r"[.?!:] ")
_WORD = re.compile(r"\w+")
# Capitalised, but shared by all of a day's news.
_WEEKDAY = re.compile(r"(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day")


@dataclass(frozen=True)
class StoryFeatures:
    id: str
    publisher: str
    published_at: float
    text: str
    language: str | None
    embedding: Vectors

    @property
    def words(self) -> tuple[str, ...]:
        return self._stems(self.text)

    @property
    def names(self) -> tuple[str, ...]:
        return self._stems(" ".join(name for each in _SENTENCE_END.split(self.text) for name in _names_in(each)))

    @property
    def english(self) -> bool:
        mostly_ascii = len(self.text.encode("ascii", "ignore")) > 0.8 * len(self.text)
        return mostly_ascii and (self.language or "en").startswith("en")

    def _stems(self, text: str) -> tuple[str, ...]:
        # Five letters match "Ukraine" with "Ukrainian", which a stemmer would not.
        return tuple(dict.fromkeys(sys.intern(word[:5]) for word in content_words(normalised(text), self.language)))


def _names_in(sentence: str) -> list[str]:
    words = _WORD.findall(sentence)
    capitals = [word[0].isupper() for word in words if len(word) > 3]
    in_title_case = len(capitals) > 3 and sum(capitals) >= 0.8 * len(capitals)
    return [] if in_title_case else [word for word in words[1:] if word[0].isupper() and not _WEEKDAY.fullmatch(word)]
