"""Runs feedparser so that no item can make it fail, or take it minutes."""

import io
import re
from collections.abc import Callable
from typing import Any

import feedparser

from services.common.errors import FormatError
from services.ingest.formats.html_limits import MAX_ATTRIBUTES, has_crowded_tag

MAX_REPEATS = 1000

_ITEM = re.compile(rb"<(item|entry)[\s>].*?(?:</\1\s*>|\Z)", re.DOTALL)
_CDATA = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)", re.DOTALL)
_LONG_WORD_IN_A_NAME = re.compile(
    rb"(?i)<(?:\w+:)?(?:author|creator|publisher|managingEditor|webMaster)\b[^<>]*+>\s*+(?:<!\[CDATA\[)?"
    rb"(?:[\w.-]{0,999}+[^<\w.-])*+[\w.-]{1000}"
)
_CHARACTER_REFERENCE = re.compile(rb"&#(?:[xX]([0-9a-fA-F]+)|([0-9]+));")


def parse_xml(document: bytes, content_type: str) -> Any:
    """feedparser's result, in which a bad item is an empty one."""
    if _is_too_costly(_ITEM.sub(b"", document)):
        raise FormatError(
            f"The feed has a tag with over {MAX_ATTRIBUTES} attributes, or over {MAX_REPEATS:,} categories, "
            "namespaces or letters in one word of a name."
        )
    document = _with_items_emptied(document, _is_too_costly)
    try:
        return _parse(document, content_type)
    except FormatError:
        root = b"".join(re.findall(rb"<(?:rss|feed|rdf:RDF)\b[^<>]*>", document[:10_000])[:1])
        return _parse(_with_items_emptied(document, lambda item: _fails(root + item, content_type)), content_type)


def _with_items_emptied(document: bytes, is_bad: Callable[[bytes], bool]) -> bytes:
    return _ITEM.sub(lambda item: b"<%b></%b>" % (item[1], item[1]) if is_bad(item[0]) else item[0], document)


def _is_too_costly(xml: bytes) -> bool:
    """feedparser's time grows with the square of each of these."""
    tags = _CDATA.sub(b"", xml)
    repeats = max(map(tags.count, (b"<category", b"<dc:subject", b" xmlns:")))
    return repeats > MAX_REPEATS or has_crowded_tag(tags.decode("latin-1")) or bool(_LONG_WORD_IN_A_NAME.search(xml))


def _fails(document: bytes, content_type: str) -> bool:
    try:
        _parse(document, content_type)
    except FormatError:
        return True
    return False


def _parse(document: bytes, content_type: str) -> Any:
    try:
        # feedparser is not told the address, or it would resolve guids against it and they would change when the
        # feed moves. It gets a stream, since it takes bytes for a file name.
        return feedparser.parse(
            io.BytesIO(_CHARACTER_REFERENCE.sub(_valid_reference, document)),
            response_headers={"content-type": content_type} if "charset" in content_type.lower() else None,
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except Exception as error:  # Its lenient parser raises whatever the broken markup leads it to.
        raise FormatError(f"The feed is too damaged to read ({error}).") from error


def _valid_reference(reference: re.Match[bytes]) -> bytes:
    """Drop a reference to a character that cannot exist, which would make the whole feed unreadable."""
    digits, base = (reference[1], 16) if reference[1] else (reference[2], 10)
    code = int(digits, base) if len(digits) < 10 else 0
    return reference[0] if (code >= 32 or code in (9, 10, 13)) and code < 0x110000 and code >> 11 != 27 else b""
