"""Each language's stems and their frequencies, which give the evidence that a shared word carries.

Frequencies come from wordfreq's tables of everyday language, not from our own posts or articles. So they are right
from the first post, are the same on every replica, and do not rise when a story's words flood the stream.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice

import Stemmer

from services.common.text.tokens import is_unspaced, words_of

# A word more frequent than one in a thousand says nothing, and the tables end at one in a million.
_COMMON = 1e-3
_RAREST = 1e-6
# The chance that a word of a post about an article is a given word of its headline.
_HEADLINE_WORD = 0.05
# Keeps each word of a one-line teaser from looking like a tenth of the story.
_UNSEEN_WORDS = 150
_MAX_ARTICLE_WORDS = 170
_MAX_POST_WORDS = 60
_MAX_CHARACTERS = 20_000


class StemFrequencies:
    """One language's stemmer, and the frequency of each stem."""

    def __init__(self, code: str) -> None:
        try:
            stem = Stemmer.Stemmer(code, 0).stemWord
        except KeyError:
            stem = str
        self._frequency: Counter[str] = Counter()
        for centibels, bucket in enumerate(_buckets(code)):
            for word in words_of(" ".join(bucket)):
                self._frequency[stem(word)] += 10 ** (-centibels / 100)  # type: ignore[assignment]
        self._stem = stem
        self._cached_informative_stem = lru_cache(20_000)(self._informative_stem)

    def _informative_stem(self, word: str) -> str | None:
        stem: str = self._stem(word)
        # A pair of characters that is in no known word spans the boundary between two words, so it is not a rare word.
        straddles = stem not in self._frequency and is_unspaced(stem)
        return None if straddles or self._frequency[stem] >= _COMMON else stem

    def _stems(self, words: Iterable[str]) -> Iterator[str]:
        return filter(None, map(self._cached_informative_stem, words))

    def post_stems(self, words: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(self._stems(words)))[:_MAX_POST_WORDS]

    def evidence(self, title: str, text: str) -> dict[str, int]:
        """For each of an article's informative stems, how much likelier it is in a post about it than in any other.

        That is the logarithm of a likelihood ratio, in tenths so that it is small to store.
        """
        headline, counts = set(self._stems(words_of(title))), Counter(self._stems(words_of(text[:_MAX_CHARACTERS])))
        length = counts.total() + _UNSEEN_WORDS
        found = Counter[str]()
        for stem in sorted(headline | counts.keys()):
            chance = _HEADLINE_WORD * (stem in headline) + counts[stem] / length
            found[stem] = round(10 * math.log1p(chance / max(self._frequency[stem], _RAREST)))
        return dict(found.most_common(_MAX_ARTICLE_WORDS))


def language_code(tag: str, text: str) -> str:
    """The table for a text that is said to be in a language such as `pt-BR`.

    Feeds often say English whatever they are in, and by the wrong table a language's commonest words look rare.
    """
    code = tag.replace("_", "-").partition("-")[0].lower()
    code = {"no": "nb", "nn": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}.get(code, code)
    code, found = code if code in _tables() else "en", words_of(text)

    def familiar(table: str) -> int:
        return sum(map(_common_word_set(table).__contains__, found))

    if 4 * familiar(code) >= len(found):
        return code
    best = max(sorted(_tables()), key=familiar)
    return best if familiar(best) > 2 * familiar(code) + 1 else code


@cache
def commonest_words(code: str) -> list[str]:
    return list(islice(chain.from_iterable(_buckets(code)), 600))


@cache
def _common_word_set(code: str) -> frozenset[str]:
    return frozenset(words_of(" ".join(commonest_words(code))))


@cache
def stem_frequencies(code: str) -> StemFrequencies:
    return StemFrequencies(code)


@cache
def _tables() -> dict[str, str]:
    import wordfreq  # slow to load, and of no use until there are posts

    return wordfreq.available_languages("small")


def _buckets(code: str) -> list[list[str]]:
    from wordfreq import read_cBpack

    return read_cBpack(_tables()[code])
