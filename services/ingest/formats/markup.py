"""Sanitises publishers' HTML, converts it to plain text, and cleans their links and language tags."""

import html
import re
import unicodedata
from itertools import count
from urllib.parse import urljoin, urlsplit

import nh3

from services.ingest.formats.html_limits import exceeded_limit

MAX_URL = 2048
_MAX_HEADLINE_SOURCE = 20_000
# Making its links absolute may add this many times the size of the HTML. Any further relative links are dropped.
_MAX_LINK_GROWTH = 10

_BLOCKS = "blockquote dd div dl dt figcaption figure h1 h2 h3 h4 h5 h6 hr li ol p pre table tr ul"
_INLINE = "a abbr b br cite code del em i img ins mark q s small strong sub sup tbody td th thead u"
_KEPT = {*_BLOCKS.split(), *_INLINE.split()}
_DROPPED_WHOLE = {"script", "style", "iframe", "noscript", "svg", "form", "template", "title"}
_ATTRIBUTES = {"a": {"href"}, "img": {"src", "alt", "width", "height"}, "td": {"colspan"}, "th": {"colspan"}}

_MARKUP = re.compile(r"</[a-z][a-z0-9]*>|<(p|br|hr)\s*/?>|<[a-z][a-z0-9]*\s+[a-z-]+=[^<>]*>", re.IGNORECASE)
# These three read nh3's output, in which every tag is well formed and every attribute is in double quotes.
_TAG = re.compile(r'<(?:/?)(\w+)(?:[^>"]|"[^"]*")*>')
_PIXEL = re.compile(r' (width|height)="[01]"')
_IMAGE = re.compile(r'<img(?: \w+="[^"]*")*? src="([^"]+)"')
# Zero-width joiners are kept, because Persian and Indic words and emoji are spelled with them.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff\ufffe\uffff\ud800-\udfff]")
_COMMENT = re.compile(r"<!--(?:(?!<!--|-->).)*+-->", re.DOTALL)
_BREAKS = dict.fromkeys([*_BLOCKS.split(), "br"], "\n") | {"td": " ", "th": " "}


def sanitised(markup: str, *, base: str = "") -> str:
    """Text, links, lists, tables and pictures, with absolute addresses and no scripts, styles or tracking pixels."""
    if excess_in(markup):
        return as_html(html.unescape(re.sub(r"<[^<>]*>", " ", markup)))
    added, allowed = count(step=len(base)), _MAX_LINK_GROWTH * len(markup)
    safe = nh3.clean(
        _visible(markup),
        tags=_KEPT,
        clean_content_tags=_DROPPED_WHOLE,
        attributes=_ATTRIBUTES,
        url_schemes={"http", "https", "mailto"},
        url_relative=lambda url: web_address(url, base=base) if next(added) <= allowed else None,
        link_rel="noopener noreferrer nofollow",
    )
    return _TAG.sub(lambda tag: "" if _PIXEL.search(tag[0]) and tag[1] == "img" else tag[0], safe).strip()


def excess_in(markup: str) -> str | None:
    """The limit that keeps this HTML from being parsed, if there is one. `sanitised` then keeps only its words."""
    return exceeded_limit(_visible(markup))


def _visible(markup: str) -> str:
    return _COMMENT.sub("", _INVISIBLE.sub("", markup))


def text_of(safe_html: str) -> str:
    """The words of sanitised HTML, with a blank line between paragraphs."""
    return paragraphs(html.unescape(_TAG.sub(lambda tag: _BREAKS.get(tag[1], ""), re.sub(r"\s+", " ", safe_html))))


def first_image(safe_html: str) -> str | None:
    addresses = (web_address(html.unescape(source)) for source in _IMAGE.findall(safe_html))
    # Blogs draw emoji and share buttons as pictures too.
    return next((url for url in addresses if url and not re.search(r"/emoji/|/smilies/|feedburner\.com/~", url)), None)


def has_markup(text: str) -> bool:
    """Whether text of unknown kind is HTML, rather than prose that mentions `a < b` or `<canvas>`."""
    return bool(_MARKUP.search(text))


def as_html(text: str) -> str:
    return "".join(f"<p>{html.escape(part, quote=False)}</p>" for part in paragraphs(text).split("\n\n") if part)


def headline(text: str) -> str:
    """One line of plain text from a field that publishers fill with text, HTML or twice-escaped HTML."""
    text = text[:_MAX_HEADLINE_SOURCE]
    if has_markup(text):
        return one_line(text_of(sanitised(text)))
    return one_line(re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text))


def paragraphs(text: str) -> str:
    return "\n\n".join(filter(None, map(one_line, text.splitlines())))


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def shortened(text: str, limit: int) -> str:
    """At most `limit` characters, cut between words where the script has spaces."""
    if len(text) <= limit:
        return text
    head = text[: limit - 1]
    space = head.rfind(" ")
    return (head[:space] if space > limit // 2 else head).rstrip(" ,;:") + "…"


def web_address(link: str | None, *, base: str = "") -> str | None:
    """The link as an absolute http(s) address, or None if it is anything else."""
    if not link or not (link := one_line(link)):
        return None
    try:
        url = urljoin(base, link).replace(" ", "%20")
        parts = urlsplit(url)
    except ValueError:
        return None
    return url if parts.scheme in ("http", "https") and parts.hostname and len(url) <= MAX_URL else None


def language_code(tag: str | None) -> str | None:
    """`en` from `en-GB` or `EN_us`."""
    match = re.fullmatch(r"([a-z]{2,3})([-_].*)?", (tag or "").strip().lower())
    return match[1] if match else None
