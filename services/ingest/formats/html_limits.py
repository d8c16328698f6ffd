"""Finds, in one pass and before any parser runs, HTML that would take a parser too much time or memory."""

import re
from collections import Counter, defaultdict
from collections.abc import Container

MAX_NESTING = 1000
MAX_ATTRIBUTES = 200
# A parser moves these out of their table, in a time that grows with the square of their number.
MAX_MISPLACED = 5000
# An HTML5 parser copies every formatting tag that is left open into each later paragraph. The copies may come to
# this many times the size of the HTML, and to this many characters.
MAX_GROWTH = 50
MAX_COPIED = 5_000_000

_FORMATTING = {"a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
_END_IS_OPTIONAL = {"p", "li", "dd", "dt", "td", "th", "tr", "tbody", "thead", "option"}
_SHAPES = {"path", "circle", "ellipse", "rect", "line", "polygon", "polyline", "stop", "use"}
_INLINE = _FORMATTING | _SHAPES | {"span", "sub", "sup", "abbr", "cite", "mark", "q", "o:p"}
_AROUND_CELLS = {"table", "thead", "tbody", "tfoot", "tr", "colgroup"}
_TABLE_PARTS = _AROUND_CELLS - {"table"} | {"td", "th", "caption", "col"}
_CONTAINERS = _AROUND_CELLS | {"td", "th", "ul", "ol", "dl", "li", "dd", "div", "blockquote", "section", "select"}
_CLOSED_BY_START = {
    "p": ("p",),
    "option": ("option",),
    "li": ("p", "li"),
    **dict.fromkeys(("dd", "dt"), ("p", "dd", "dt")),
    **dict.fromkeys(("td", "th"), ("p", "td", "th")),
    "tr": ("p", "td", "th", "tr"),
    **dict.fromkeys(("tbody", "tfoot"), ("p", "td", "th", "tr", "thead", "tbody")),
}
# How many open elements an end tag may close.
_SEARCHED = 20
# The parser copies no more than this many identical tags.
_IDENTICAL_COPIES = 3
# A copy takes memory even when its tag is short.
_SMALLEST_COPY = 30

# Tags and attributes as HTML5's tokenizer reads them.
_SPACE = r"\t\n\f\r "
_ATTRIBUTE = (
    rf"[{_SPACE}/]*+[^{_SPACE}/>][^{_SPACE}/>=]*+"
    rf"""(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+))?+"""
)
_TAG = rf"<(?P<end>/?)(?P<name>[a-zA-Z][^{_SPACE}/>]*+)(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+(?P<excess>{_ATTRIBUTE})?"
# The lookahead finds tags inside other tags and comments too.
_TOKEN = re.compile(rf"(?=(?P<token>{_TAG}|(?P<comment><!\[(?!CDATA)[^<>]*>)|<[!?/]))")
_TAG_START = re.compile(r"<[a-zA-Z/!?]")


def exceeded_limit(html: str) -> str | None:
    """What is too much about the HTML, in words that follow "the HTML". In doubt, an element counts as still open."""
    budget = min(MAX_GROWTH * len(html), MAX_COPIED)
    elements = _OpenElements()
    for match in _TOKEN.finditer(html):
        token, end, name, excess, comment = match.groups()
        if excess:
            return f"has a tag with over {MAX_ATTRIBUTES} attributes"
        if end:
            elements.end(name.lower())
        elif name:
            elements.start(name.lower(), token)
        if not comment and (not name or _TAG_START.search(token, 1)):
            # What follows may be in a comment or an attribute, where an end tag closes nothing.
            elements.closable_from, budget = len(elements.names), budget - len(token)
        if len(elements.names) > MAX_NESTING + 1:
            return f"nests more than {MAX_NESTING:,} deep"
        if elements.misplaced > MAX_MISPLACED:
            return f"has over {MAX_MISPLACED:,} tags that are in a table but in none of its cells"
        if (budget := budget - elements.copied) < 0:
            return "leaves too many formatting tags, such as <b> or <a>, open; close them"
    return None


class _OpenElements:
    """A cautious estimate of HTML5's stack of open elements and its list of active formatting elements."""

    def __init__(self) -> None:
        self.names = [""]
        self.closable_from = 1
        self.misplaced = 0
        self.copied = 0
        """The size of the formatting tags that the parser would copy at this point."""
        self._active: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
        self._repeats = Counter[str]()
        self._link_size = 0

    def start(self, name: str, tag: str) -> None:
        while name in _CLOSED_BY_START and (at := self._innermost(_CLOSED_BY_START[name])):
            del self.names[at:]
        in_table = self.names[-1] in _AROUND_CELLS
        self.misplaced += in_table and name not in _TABLE_PARTS
        # The parser ignores a table's parts anywhere else.
        if name not in _VOID and (in_table or name not in _TABLE_PARTS):
            self.names.append(name)
        if name in _FORMATTING:
            size = max(len(tag), _SMALLEST_COPY) if self._repeats[tag] < _IDENTICAL_COPIES else 0
            if name == "a":
                # Only one link is copied, so the longest stands for them all.
                size = max(size - self._link_size, 0)
                self._link_size += size
            self._active[name].append((tag, size))
            self._repeats[tag] += 1
            self.copied += size

    def end(self, name: str) -> None:
        if not (at := self._innermost((name,), past=_END_IS_OPTIONAL if name in _CONTAINERS else ())):
            return
        if name not in _FORMATTING:
            del self.names[at:]
            return
        del self.names[at]
        tag, size = self._active[name].pop()
        self._repeats[tag] -= 1
        self._link_size -= size if name == "a" else 0
        self.copied -= size

    def _innermost(self, wanted: Container[str], *, past: Container[str] = ()) -> int | None:
        """The position of a wanted element that has only inline elements, and those in `past`, open inside it."""
        for at in range(len(self.names) - 1, self.closable_from - 1, -1)[:_SEARCHED]:
            if (name := self.names[at]) in wanted:
                return at
            if name not in _INLINE and name not in past:
                break
        return None


def has_crowded_tag(html: str) -> bool:
    """Whether a tag has more than `MAX_ATTRIBUTES`. A parser's time grows with the square of their number."""
    return any(tag["excess"] for tag in re.finditer(_TAG, html))
