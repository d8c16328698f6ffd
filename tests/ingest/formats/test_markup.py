import pytest

from services.ingest.formats import markup
from tests.support.limited import printed_under_limits


@pytest.mark.parametrize(
    "attack",
    [
        "<script>alert(1)</script>",
        "<style>p{}</style>",
        '<iframe src="https://ads.example"></iframe>',
        '<svg onload="alert(1)"><text>x</text></svg>',
        '<img src="https://count.example/p.gif" width="1" height="1">',
    ],
)
def test_scripts_frames_and_tracking_pixels_go(attack):
    assert markup.sanitised(f'<p onclick="x()" style="color:red">News</p>{attack}') == "<p>News</p>"


def test_links_are_absolute_and_only_to_the_web():
    safe = markup.sanitised('<a href="../b">b</a><a href=" JaVaScript:x()">c</a>', base="https://a.example/x/y/")
    assert 'href="https://a.example/x/b"' in safe
    assert "script" not in safe.lower()


def test_text_keeps_paragraphs_and_whole_words():
    safe = markup.sanitised('<h2>One</h2><p>un<b>broken</b>\n line<br>next <img alt="a > b" src="/i">&lt;p&gt;</p>')
    assert markup.text_of(safe) == "One\n\nunbroken line\n\nnext <p>"


@pytest.mark.parametrize(
    "text", ["Ünïcödé", "Выборы", "東京の地下鉄", "می\u200cخواهم", "हिन्दी", "👩\u200d🚀", "R&D <canvas> 1<2"]
)
def test_every_script_survives(text):
    assert markup.headline(text) == markup.text_of(markup.sanitised(markup.as_html(text))) == text


@pytest.mark.parametrize(
    ("given", "meant"),
    [("Q&amp;A: it&#8217;s", "Q&A: it’s"), ("<em>Hamlet</em>\n returns", "Hamlet returns"), ("a&copy=1", "a&copy=1")],
)
def test_headlines_are_plain_text(given, meant):
    assert markup.headline(given) == meant


def test_shortening_cuts_between_words_if_there_are_any():
    assert markup.shortened("alpha beta gamma", 14) == "alpha beta…"
    assert markup.shortened("東京の地下鉄", 4) == "東京の…"


def test_absurd_nesting_loses_its_markup_but_not_its_words():
    assert markup.sanitised("<div>" * 5000 + "Deep &lt;script&gt;") == "<p>Deep &lt;script&gt;</p>"
    assert markup.sanitised("<div>Wide</div>" * 5000) == "<div>Wide</div>" * 5000


def test_html_that_would_exhaust_the_parser_loses_its_markup_and_the_feed_loads():
    code = """
from services.ingest.formats.feeds import parse_feed
from tests.support.publisher import item, rss

def opened(tag):
    return "".join(tag.replace("N", str(number)) for number in range(990)) + "<p>x" * 20_000

tags = ["<p><b x=N>", "<p><b x=N><!--</b>-->", "<p><b x=N y='</b>'>", "<p><\\u200bb x=N>"]
bombs = [
    *map(opened, tags),
    f"<p><a href=/{'a' * 2000}>" + "<p>x" * 100_000,
    "<p " + " ".join(f"a{number}" for number in range(70_000)) + ">x</p>",
    "<div><!--</div>-->" * 27_000 + "x",
    "<p>x" + "<a" * 240_000,
    "<table>" + "<br>x" * 99_000,
    "x" + "<li><dd></x>" * 41_000,
    "x" + "<td><li><dd></td>" * 29_000,
    opened("<p><b x=N><span><b></span></b>"),
]
for bomb in bombs:
    items = [item(bomb, "/1"), item("Two", "/2", description=bomb, content_encoded=bomb), item("Three", "/3")]
    _, two, three = parse_feed(rss(*items)).items
    print("x" in two.summary + two.body, len(two.body_html) < 2_000_000, three.title)"""
    assert printed_under_limits(code).splitlines() == ["True True Three"] * 12


def test_long_and_untidy_html_keeps_its_markup():
    part = (
        '<div><!-- a --><p><b>One <a href="https://a.example/" title="a > b">two</a></b><br><ul><li>3<li>4</ul></div>'
    )
    assert markup.sanitised(f"<font size=2>{part * 2000}").count("<li>") == 4000


@pytest.mark.parametrize(
    ("start", "part"),
    [
        ("<table>", "<tr><td><font size=2>N<td><b>Words</b><td>more"),
        ("<dl>", "<dt>N<dd>Words"),
        ("<ul>", "<li><p>Words"),
        ("", "<p><b><i>Words</b></i> and more</p>"),
        ("", "<p><span><font size=2>Words</p>"),
        ("", '<p><a name="part-N"/>Words</p>'),
        ("", '<p>Words</p><svg><path d="M1"/><circle r="1"/></svg>'),
        ("", "<div><!--[if mso]><xml></xml><![endif]--><p><b><![if !lists]>Words<![endif]></b></p></div>"),
        ("", '<p><a href="/N"><img src="/N.png" alt="a < b"></a>Words</p>'),
    ],
)
def test_everyday_faults_in_a_long_article_exceed_no_limit(start, part):
    assert markup.excess_in(start + "".join(part.replace("N", str(number)) for number in range(2000))) is None


def test_a_long_address_is_not_copied_into_every_relative_link():
    html = "<a href=a>x</a>" * 2000
    assert len(markup.sanitised(html, base=f"https://a.example/{'a' * 1900}/")) < 20 * len(html)


def test_a_page_or_a_status_with_absurd_markup_is_not_parsed_whole():
    code = """
from services.ingest.formats.web_pages import extract_article, feed_candidates
from services.popularity.formats.mastodon import read_status

for html in "<p>x" * 4_000_000, "<p>x<p " + " ".join(f"a{number}" for number in range(1_000_000)) + ">":
    for read in extract_article, feed_candidates:
        try:
            read(f"<html><body>{html}".encode(), url="https://a.example/")
        except Exception as error:
            print(error)
    print(read_status({"uri": "u", "id": 1, "account": {"url": "a"}, "content": html}).posts[0].text[0])"""
    tags, attributes = "The page has over 100,000 tags.", "The page has a tag with over 200 attributes."
    assert printed_under_limits(code).splitlines() == [tags, tags, "x", attributes, attributes, "x"]
