"""Text as normalised words, in any script."""

import re
import sys
import unicodedata
from functools import cache

import stop_words

MAX_WORDS = 32

# Chinese, Japanese and Thai put no spaces between words, so each of their characters stands alone.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# Python's \w leaves out the vowel signs of Indian scripts.
_TOKEN = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_WORD = re.compile(rf"(?=([{_UNSPACED}] [{_UNSPACED}]))|([^\s\d]{{3,}})")

# The English list was made for web pages and papers, and has words that are what a news story is about.
_NEWS_WORDS = """
    abroad act bill billion buy case cases click computer copy cry fire free front goods gov group groups
    hell help home ill index information interest interests invention keys line man member members men
    microsoft mill million mine miss net novel pro research results right ring room rooms round run save sec shed
    shell show shows site state states stop system test text trillion ups value vice web website wells work
    world young younger youngest zero
"""


def normalised(text: str) -> str:
    """Lower-case tokens with a space on both sides of each, so that `in` finds whole words and phrases."""
    return f" {' '.join(_TOKEN.findall(unicodedata.normalize('NFKC', text).casefold()))} "


def content_words(normalised_text: str, language: str | None = None) -> tuple[str, ...]:
    """The first distinct words that say what a text is about; pairs of characters where there are no spaces."""
    common = _stop_words((language or "en")[:2].lower())
    words = dict.fromkeys(word or pair.replace(" ", "") for pair, word in _WORD.findall(normalised_text))
    return tuple(sys.intern(word) for word in words if word not in common)[:MAX_WORDS]


@cache
def _stop_words(language: str) -> frozenset[str]:
    return frozenset(stop_words.safe_get_stop_words(language)).difference(
        _NEWS_WORDS.split() if language == "en" else ()
    )
