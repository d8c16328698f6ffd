import pytest

from services.common import clock
from services.web import charts
from services.web.templating import article_text, external_url, relative_time

NOON = 1_800_014_400.0


@pytest.mark.parametrize(
    ("ahead", "words"),
    [
        (-5, "just now"),
        (-90 * clock.MINUTE, "2 hours ago"),
        (-59.7 * clock.MINUTE, "1 hour ago"),
        (5 * clock.MINUTE, "in 5 minutes"),
        (-3 * clock.DAY, "3 days ago"),
        (-20 * clock.DAY, "26 Dec 2026"),
    ],
)
def test_times_are_told_as_people_tell_them(monkeypatch, ahead, words):
    monkeypatch.setattr(clock, "now", lambda: NOON)
    assert relative_time(clock.iso(NOON + ahead)) == words


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", " javascript:alert(1)", "data:text/html,x", "//x.example", None]
)
def test_only_a_web_address_becomes_a_link(url):
    assert external_url(url) == "#"


def test_a_picture_keeps_its_own_description_or_gets_a_blank_one():
    assert article_text('<img src="a" alt="A cow"><img src="b">') == '<img src="a" alt="A cow"><img alt="" src="b">'


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([23.57, 51.84], [0, 20, 40, 60]),
        ([0.031, None], [0, 0.01, 0.02, 0.03, 0.04]),
        ([140], [0, 20, 40, 60, 80, 100]),
        ([0, 0], [0, 0.2, 0.4, 0.6, 0.8, 1]),
    ],
)
def test_an_axis_ends_on_a_round_number(values, ticks):
    assert charts.from_zero(values, 0, 100, ceiling=100).ticks == ticks


@pytest.mark.parametrize(
    ("counts", "points"),
    [([0, 4, 2], "1.0,11.0 11.0,1.0 21.0,6.0"), ([0, 0], "1.0,11.0 21.0,11.0"), ([3], "1.0,11.0 21.0,1.0")],
)
def test_a_sparkline_fills_its_box(counts, points):
    assert charts.sparkline(counts, 22, 12) == points
