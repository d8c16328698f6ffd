import pytest

from services.common.errors import FormatError
from services.ingest.formats.opml import Subscription, parse_opml, write_opml


def opml(body):
    return f'<?xml version="1.0"?>\n<opml version="1.0"><head/><body>{body}</body></opml>'.encode()


def test_folders_nest_and_repeats_go():
    feed = '<outline TEXT="Post" XMLURL=" https://post.example/rss "/>'
    found = parse_opml(opml(f'<outline text="News"><outline title="Local">{feed}</outline></outline>{feed}'))
    assert found == [Subscription(url="https://post.example/rss", title="Post", folder="News/Local")]


def test_bare_ampersands_and_quotes_lose_no_feed():
    first = '<outline text="R&D" description="The "best" <b>news</b>" xmlUrl="https://a.example/?x=1&y=2"/>'
    found = parse_opml(opml(first + '<outline xmlUrl="https://b.example/"/>'))
    assert [(one.title, one.url) for one in found] == [
        ("R&D", "https://a.example/?x=1&y=2"),
        (None, "https://b.example/"),
    ]


def test_damage_that_would_lose_a_feed_is_reported():
    with pytest.raises(FormatError, match=r"too damaged .* line 2"):
        parse_opml(opml('<outline text="The "best" one" xmlUrl="https://a.example/"/>'))


@pytest.mark.parametrize("document", [b"", b"hello", b"<rss/>"])
def test_other_documents_are_refused(document):
    with pytest.raises(FormatError, match="not a subscription list"):
        parse_opml(document)


def test_what_is_written_reads_back():
    feeds = [
        Subscription(url="https://a.example/?a&b", title='"東京" & co', folder="A/B", site_url="https://a.example/")
    ]
    assert parse_opml(write_opml(feeds)) == feeds


def test_an_address_never_becomes_a_title():
    url = "https://kim:secret@a.example/rss?key=1"
    written = write_opml([Subscription(url=url)])
    assert b'text="a.example" title="a.example"' in written
    for document in written, *(opml(f'<outline text="{name}" xmlUrl="{url}"/>') for name in (url, url[8:], url[19:])):
        assert parse_opml(document) == [Subscription(url=url)]
