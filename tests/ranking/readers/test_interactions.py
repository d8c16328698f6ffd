import pytest

from services.common.text.tokens import content_words, normalised
from services.ranking.readers.interactions import Action, summarise


def summary_of(*kinds):
    return summarise([Action("a", kind, 1e9 + place) for place, kind in reversed(list(enumerate(kinds)))])


@pytest.mark.parametrize(
    ("kinds", "weight"),
    [
        (["read", "read", "read"], 1),
        (["read", "like", "bookmark", "share"], 8),
        (["read", "like", "dislike"], -2),
        (["read", "dislike", "like"], 3),
        (["read", "dislike", "unlike"], 1),
        (["bookmark", "unbookmark"], 0),
        (["shown", "shown"], 0),
    ],
)
def test_actions_add_up_once_each_and_can_be_taken_back(kinds, weight):
    assert summary_of(*kinds).weight == pytest.approx(weight, abs=1e-4)
    assert summary_of(*kinds).dismissed is (weight < 0)


@pytest.mark.parametrize(("seconds", "weight"), [(0, 0.1), (30, 1), (90, 2), (10_000, 2)])
def test_time_spent_reported_after_the_click_sets_the_reads_weight(seconds, weight):
    click = Action("a", "read", 1e9, list_id="ours")
    assert summarise([click, Action("a", "read", 1e9 + 1, seconds)]).weight == pytest.approx(weight / 2)


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        ("The NFL's 2026 draft, and the DRAFT after", None, ("nfl", "draft")),
        ("Microsoft says fire was the world's worst", "en", ("microsoft", "fire", "world", "worst")),
        ("Færgen til Ærø er aflyst", "da-DK", ("færgen", "ærø", "aflyst")),
        ("Выборы в Москве", "ru", ("выборы", "москве")),
        ("東京五輪", "ja", ("東京", "京五", "五輪")),
        ("दिल्ली चुनाव", "xx", ("दिल्ली", "चुनाव")),
    ],
)
def test_words_are_found_in_any_script(text, language, words):
    assert content_words(normalised(text), language) == words
