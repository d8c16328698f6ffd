import pytest

from services.ingest.formats import markup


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
