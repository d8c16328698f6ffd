"""The tokeniser: text as words, in any script.

Saved category models depend on what `normalised` and `content_words` give, and popularity's stored stems on `words_of`.
"""

import re
import sys
import unicodedata
from functools import cache

import stop_words

MAX_WORDS = 32

# Chinese, Japanese and Thai put no spaces between words, so pairs of their characters stand in for words.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# Devanagari to Sinhala, without the two full stops (dandas). Python's \w leaves out these scripts' vowel signs.
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|(?!\d)[{_INDIC}])"
_DIGIT = rf"[^\D{_UNSPACED}]"

_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_TOKEN = re.compile(rf"[{_UNSPACED}]|(?:{_LETTER}|{_DIGIT})+")
_CONTENT_WORD = re.compile(rf"(?=([{_UNSPACED}] [{_UNSPACED}]))|([^\s\d]{{3,}})")
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|({_LETTER}{{2,}})")
_ASCII_WORD = re.compile(r"[a-z]{2,}")
_ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f'’]")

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
    words = dict.fromkeys(word or pair.replace(" ", "") for pair, word in _CONTENT_WORD.findall(normalised_text))
    return tuple(sys.intern(word) for word in words if word not in common)[:MAX_WORDS]


def words_of(text: str) -> list[str]:
    """Every word of two letters or more, in lower case and without accents or apostrophes. Digits end a word."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower().replace("'", ""))
    bare = _ACCENTS_AND_APOSTROPHES.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return [pair or word for pair, word in _WORD.findall(unicodedata.normalize("NFC", bare))]


def is_unspaced(word: str) -> bool:
    """Whether it starts in a script that puts no spaces between words."""
    return _UNSPACED_CHARACTER.match(word) is not None


@cache
def _stop_words(language: str) -> frozenset[str]:
    return frozenset(stop_words.safe_get_stop_words(language)).difference(
        _NEWS_WORDS.split() if language == "en" else ()
    )
