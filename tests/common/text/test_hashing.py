"""Hashes are stored, so these values, which release 0.1.0 gave, must never change."""

import pytest

from services.common.text.hashing import hash63, hash64, hash_hex
from services.ingest.articles.deduplication import url_key


@pytest.mark.parametrize(
    ("text", "signed", "positive", "hexadecimal"),
    [
        ("", -1970711489451281740, 8238016292129134938, "e4a6a0577479b2b4"),
        ("local/ferry", -3754708685317267744, 7346017694196141936, "cbe4985810971ee0"),
        ("Ærø 新聞", 1322756003439305580, 661378001719652790, "125b5f93ad83e36c"),
    ],
)
def test_hashes_are_those_of_the_release(text, signed, positive, hexadecimal):
    assert (hash64(text), hash63(text), hash_hex(text)) == (signed, positive, hexadecimal)


def test_half_an_emoji_hashes_as_it_did():
    assert hash64("cut \ud83d") == -7025455730101872788


def test_an_article_is_found_by_the_key_that_the_release_stored():
    assert url_key("https://news.example/local/ferry") == 6375160023958178516
