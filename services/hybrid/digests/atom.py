"""A list as an Atom feed."""

import re
from typing import Any
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from services.common import clock

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def as_atom(page: dict[str, Any], *, reader: str) -> bytes:
    """Entries are in ranked order, and have summaries but never bodies, since a feed's address gets passed around."""
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, id=_urn(f"{page['placement']} {reader}"), title=page["title"] or page["placement"])
    _add(feed, updated=clock.iso(clock.now()))
    for item in page["items"]:
        entry = SubElement(feed, "entry")
        published = item["published_at"]
        _add(entry, id=_urn(item["id"]), title=item["title"], published=published, updated=published)
        _add(entry, summary=f"{item['summary']}\n\n{item['reason']}".strip())
        _add(SubElement(entry, "author"), name=item["author"] or item["source"] or "Broadsheet")
        SubElement(entry, "link", rel="alternate", href=item["url"])
        for category in item["categories"]:
            SubElement(entry, "category", term=category)
    return _NOT_XML.sub("", tostring(feed, "unicode", xml_declaration=True)).encode()


def _add(parent: Element, **texts: str) -> None:
    for name, text in texts.items():
        SubElement(parent, name).text = text


def _urn(name: str) -> str:
    return uuid5(NAMESPACE_URL, name).urn
