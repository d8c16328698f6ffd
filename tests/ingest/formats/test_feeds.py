import json
from datetime import UTC, datetime

import pytest

from services.common.errors import FormatError
from services.ingest.formats.feeds import parse_feed
from tests.support.limited import printed_under_limits
from tests.support.publisher import item, rss

LINK = "https://post.example/ferry"
DIALECTS = {
    "RSS 0.90": f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
        xmlns="http://my.netscape.com/rdf/simple/0.9/"><channel><title>Post</title></channel>
        <item><title>Ferry</title><link>{LINK}</link></item></rdf:RDF>""",
    "RSS 0.91": f'<rss version="0.91"><channel><title>Post</title>{item("Ferry", LINK)}</channel></rss>',
    "RSS 1.0": f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">
        <channel><title>Post</title></channel><item rdf:about="{LINK}"><title>Ferry</title></item></rdf:RDF>""",
    "RSS 2.0": rss(item("Ferry", LINK), title="Post").decode(),
    "Atom": """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://post.example/"><title>Post</title>
        <entry><title>Ferry</title><link rel="replies" href="c"/><link href="ferry"/></entry></feed>""",
    "JSON Feed": json.dumps({"title": "Post", "items": [{"id": 1, "title": "Ferry", "url": LINK}]}),
}


def only(document, **options):
    (found,) = parse_feed(document, **options).items
    return found


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("start", ["", "\ufeff", "\r\n\r\n  ", "\ufeff\n"])
def test_every_dialect_whatever_comes_before_it(dialect, start):
    feed = parse_feed((start + DIALECTS[dialect]).encode())
    assert (feed.title, [(one.title, one.url) for one in feed.items]) == ("Post", [("Ferry", LINK)])


@pytest.mark.parametrize("encoding", ["windows-1251", "koi8-r", "utf-16", "gb18030"])
def test_the_declared_encoding(encoding):
    assert only(rss(item("Паром", LINK)).decode().replace("utf-8", encoding).encode(encoding)).title == "Паром"


def test_the_charset_of_the_answer():
    document = f"<rss version='2.0'><channel>{item('Паром', LINK)}</channel></rss>".encode("koi8-r")
    assert only(document, content_type="text/xml; charset=koi8-r").title == "Паром"


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        (b" \n", "it is empty"),
        (b"<!DOCTYPE html><html><body><item>Hi</item></body></html>", "it is a web page"),
        (b'<opml version="2.0"><body/></opml>', "it is a subscription list"),
        (b'{"error": "no"}', "has no list of items"),
        (b'{"items": [', "its JSON is broken at line 1"),
        (b"\x89PNG\r\n\x00\xff", "it is not RSS, Atom or JSON Feed"),
        (__file__.encode(), "it is not RSS, Atom or JSON Feed"),
    ],
)
def test_what_is_not_a_feed_is_named(document, reason):
    with pytest.raises(FormatError, match=f"This is not a feed: .*{reason}"):
        parse_feed(document)


@pytest.mark.parametrize("flaw", ["&#xD800;", "&#99999999999999999999;", "&#0;", "\x08", "&nbsp;"])
def test_an_illegal_character_costs_nothing_else(flaw):
    assert only(rss(f"<item><title>Ferry{flaw}</title><link>{LINK}</link></item>")).title == "Ferry"


def test_a_bare_ampersand():
    found = only(rss(f"<item><title>Fish & chips</title><link>{LINK}?a=1&b=2</link></item>"))
    assert (found.title, found.url) == ("Fish & chips", f"{LINK}?a=1&b=2")


def test_a_feed_cut_short_gives_only_its_whole_items():
    document = rss(item("Whole", LINK), item("Half", f"{LINK}/2"))
    assert only(document[: document.index(b"/ferry/2")]).title == "Whole"


def test_nested_entities_are_not_expanded():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    body = f'<rss version="2.0"><channel><item><title>A&e9;</title><link>{LINK}</link></item></channel></rss>'
    assert len(only(f'<!DOCTYPE rss [<!ENTITY e0 "lol">{entities}]>{body}'.encode()).title) < 20


def test_a_relative_link_follows_the_feed_but_its_guid_does_not():
    found = only(rss(item("Ferry", "../ferry", guid="42")), url="https://moved.example/news/rss")
    assert (found.url, found.guid) == ("https://moved.example/ferry", "42")


@pytest.mark.parametrize(
    ("elements", "url"),
    [
        ({"guid": LINK}, LINK),
        ({"guid": "42"}, "https://post.example/"),
        ({"link": "javascript:x()", "guid": LINK}, LINK),
    ],
)
def test_an_item_without_a_usable_link(elements, url):
    assert only(rss(item("Ferry", **elements))).url == url


def test_an_untitled_item_is_named_by_its_text_and_an_empty_one_is_counted():
    feed = parse_feed(rss(item(link=LINK, description="<p>Just a <b>note</b>.</p>"), item(link=LINK)))
    assert ([one.title for one in feed.items], feed.skipped) == (["Just a note."], 1)


def test_an_item_in_full():
    pictures = '<media:content url="/s.jpg" width="140"/><media:content url="/l.jpg" width="900"/>'
    pictures += '<media:content url="/v.mp4" type="video/mp4" width="1920"/><category>Sea</category></item>'
    fields = {"description": "<p>Late.</p><p>The post Ferry appeared first on Post.</p>"}
    fields |= {"content_encoded": "<p>Late.</p><p>Very late.</p>", "author": "desk@post.example (Mara Quill)"}
    fields |= {"pubDate": "17 Mar 2026 15:30 CET"}
    found = only(rss(item("Ferry", LINK, **fields).replace("</item>", pictures), extra="<language>en-GB</language>"))
    assert (found.summary, found.body) == ("Late.", "Late.\n\nVery late.")
    assert (found.metadata["author"], found.metadata["language"], found.tags) == ("Mara Quill", "en", ("Sea",))
    assert found.metadata["image"] == "https://post.example/l.jpg"
    assert found.published_at == datetime(2026, 3, 17, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize("date", ["", "yesterday", "Thu, 01 Jan 1970 00:00:00 +0000", "0000-00-00 00:00:00"])
def test_a_useless_date_is_no_date(date):
    assert only(rss(item("Ferry", LINK, pubDate=date))).published_at is None


def test_json_feed_values_of_the_wrong_type_are_passed_over():
    odd = {"id": None, "url": LINK, "title": ["x"], "content_text": "1 < 2\nSo there.", "authors": 7, "tags": {"a": 1}}
    feed = parse_feed(json.dumps({"title": {}, "items": [odd, "junk"]}).encode())
    assert ([one.title for one in feed.items], feed.skipped) == (["1 < 2 So there."], 1)


@pytest.mark.parametrize(
    "odd", ['<language code="en"/>', "<authors>Desk</authors>", "<links>2</links>", "<tags>a</tags>", '<ttl unit="h"/>']
)
def test_a_publishers_own_element_with_a_name_that_we_read(odd):
    assert only(rss(item("Ferry", LINK).replace("</item>", f"{odd}</item>"), extra=odd)).url == LINK


@pytest.mark.parametrize("teaser", ["", "Late."])
def test_an_invitation_to_read_on_is_no_summary(teaser):
    description = f'<p>{teaser}</p> <a href="{LINK}">Continue reading...</a>'
    assert only(rss(item("Ferry", LINK, description=description))).summary == teaser


@pytest.mark.parametrize(
    "bad",
    [
        '<item><title>Bad</title><gml:pos xmlns:gml="http://www.opengis.net/gml">1 2</gml:pos></item>',
        "<item><title>Bad</title><description><![if]]><![x y]></description></item>",
        "<item><title>Bad</title>" + "<x>" * 50_000 + "</item>",
    ],
    ids=["a bad place", "a bad section", "open tags"],
)
def test_one_bad_item_does_not_stop_its_feed(bad):
    titles = [one.title for one in parse_feed(rss(item("One", "/1"), bad, item("Two", "/2"))).items]
    assert [title for title in titles if title != "Bad"] == ["One", "Two"]


def test_half_an_emoji_does_not_stop_a_json_feed():
    feed = parse_feed(rb'{"items": [{"title": "One \ud83d", "url": "https://a.example/1"}]}')
    assert [one.title for one in feed.items] == ["One"]


def test_an_item_that_would_take_the_parser_minutes_is_skipped():
    code = """
from services.ingest.formats.feeds import parse_feed
from tests.support.publisher import item, rss

def many(text):
    return "".join(text.replace("N", str(number)) for number in range(200_000))

for bad in many("<category>N</category>"), "<x" + many(' aN=""') + "/>", f"<author>{many('aN')}</author>":
    feed = parse_feed(rss(f"<item><title>Bad</title>{bad}</item>", item("Good", "/1")))
    print(feed.skipped, *(one.title for one in feed.items))"""
    assert printed_under_limits(code).splitlines() == ["1 Good"] * 3
