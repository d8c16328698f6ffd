import pytest

from services.common.text.urls import canonical_url

PAGE = "https://news.example/world/ferry"


@pytest.mark.parametrize(
    "spelling",
    [
        "http://news.example/world/ferry",
        " HTTPS://WWW.News.Example:443/world/ferry/ ",
        "https://m.news.example/world/ferry#comments",
        "https://amp.news.example/world/ferry/amp/",
        "https://news.example/world/%66erry/index.html",
        "https://news.example/world/ferry?utm_source=rss&fbclid=1&CMP=share_btn&at_medium=RSS",
        "https://news.example/world/ferry?source=rss----1&mod=rss_world",
    ],
)
def test_spellings_of_one_page_agree(spelling):
    assert canonical_url(spelling) == PAGE


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (f"{PAGE}?id=1", f"{PAGE}?id=2"),
        (f"{PAGE}?cid=1", f"{PAGE}?cid=2"),
        (f"{PAGE}?q=%E9", f"{PAGE}?q=%E8"),
        (f"{PAGE}/%E9", f"{PAGE}/%E8"),
        (f"{PAGE}#!/one", f"{PAGE}#!/two"),
        ("https://short.example/aB", "https://short.example/Ab"),
        ("http://news.example:8001/a", "http://news.example:8002/a"),
        ("https://m.example/a", "https://amp.example/a"),
    ],
)
def test_different_pages_stay_apart(one, other):
    assert canonical_url(one) != canonical_url(other)


def test_parameter_order_and_escaping_do_not_matter():
    assert canonical_url("https://bücher.example/é?b=2&a=1") == "https://xn--bcher-kva.example/%C3%A9?a=1&b=2"


@pytest.mark.parametrize("text", ["", "not a link", "mailto:desk@news.example", "http://[broken", "http://a:port/"])
def test_other_text_is_left_alone(text):
    assert canonical_url(text) == text
