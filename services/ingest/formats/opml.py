"""Reads and writes OPML, the format in which feed readers exchange subscription lists."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from lxml import etree

from services.common.errors import FormatError
from services.ingest.formats.markup import headline


@dataclass(frozen=True, kw_only=True)
class Subscription:
    url: str
    title: str | None = None
    folder: str | None = None
    site_url: str | None = None


def parse_opml(document: bytes) -> list[Subscription]:
    root = _tree(document.strip())
    if root is None or root.tag.lower().rpartition("}")[2] != "opml":
        raise FormatError("This is not a subscription list: an OPML file starts with <opml>.")
    subscriptions: dict[str, Subscription] = {}
    for outline in root.iter(etree.Element):
        attributes = _attributes(outline)
        if url := attributes.get("xmlurl"):
            folders = (_name(one) for one in map(_attributes, outline.iterancestors()) if "xmlurl" not in one)
            folder = "/".join(reversed([name for name in folders if name])) or None
            found = Subscription(url=url, title=_title(attributes), folder=folder, site_url=attributes.get("htmlurl"))
            subscriptions.setdefault(url, found)
    return list(subscriptions.values())


def write_opml(subscriptions: Iterable[Subscription]) -> bytes:
    root = etree.Element("opml", version="2.0")
    etree.SubElement(etree.SubElement(root, "head"), "title").text = "Broadsheet feeds"
    folders = {"": etree.SubElement(root, "body")}
    for feed in subscriptions:
        folder = feed.folder or ""
        if folder not in folders:
            folders[folder] = etree.SubElement(folders[""], "outline", text=folder, title=folder)
        name = feed.title or urlsplit(feed.url).hostname or ""
        outline = etree.SubElement(folders[folder], "outline", type="rss", text=name, title=name, xmlUrl=feed.url)
        if feed.site_url:
            outline.set("htmlUrl", feed.site_url)
    document: bytes = etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)
    return document


def _tree(document: bytes) -> etree._Element | None:
    try:
        return etree.fromstring(document, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        # Real lists are full of bare ampersands, which a recovering parser would drop from the addresses, and of
        # unescaped quotes in descriptions, which would hide the attributes that follow.
        repaired = re.sub(rb"&(?!(amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)", b"&amp;", document)
        repaired = re.sub(
            rb'(?s) description=".{0,5000}?"(?=\s+(xmlUrl|htmlUrl|type|title|text)=|\s*/>)', b"", repaired
        )
        root = etree.fromstring(repaired or b" ", etree.XMLParser(recover=True, resolve_entities=False))
        found = 0 if root is None else sum("xmlurl" in _attributes(one) for one in root.iter(etree.Element))
        if found < len(re.findall(rb"(?i)\sxmlurl\s*=", document)):
            raise FormatError(f"The list is too damaged to read every feed in it: {error.msg}.") from error
        return root


def _attributes(outline: etree._Element) -> dict[str, str]:
    return {name.lower(): value.strip() for name, value in outline.attrib.items()}


def _name(attributes: dict[str, str]) -> str | None:
    return headline(attributes.get("title") or attributes.get("text") or "") or None


def _title(attributes: dict[str, str]) -> str | None:
    """The feed's title, unless that is just its address: readers see titles, and an address may hold a secret."""
    name = _name(attributes) or ""
    schemeless = attributes["xmlurl"].split("://", 1)[-1]
    plain = re.sub(r"^[^/]*@", "", schemeless)
    is_address = re.match(r"(?i)(https?|feed)://", name) or name in (schemeless, plain, re.split("[:/?]", plain)[0])
    return None if is_address else name or None
