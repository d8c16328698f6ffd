"""Finds, in one pass and before any parser runs, HTML that would take a parser too much time or memory."""

import re

MAX_NESTING = 1000
MAX_ATTRIBUTES = 200
# An HTML5 parser copies every formatting tag that is left open into each later paragraph. The copies may come to
# this many times the size of the HTML, and to this many characters.
MAX_GROWTH = 50
MAX_COPIED = 5_000_000

_FORMATTING = {"a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
_END_IS_OPTIONAL = {"p", "li", "dd", "dt", "td", "th", "tr", "tbody", "thead", "option"}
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
_TOKEN = re.compile(rf"(?=(?P<token>{_TAG}|(?P<comment><!--[^<>]*-->)|<[!?/]))")


def exceeded_limit(html: str) -> str | None:
    """What is too much about the HTML, in words that follow "the HTML". In doubt, an element counts as still open."""
    budget = min(MAX_GROWTH * len(html), MAX_COPIED)
    # Each open element's name, and the size of the formatting tags that are open up to it.
    stack = [("", 0)]
    closable = 1
    for match in _TOKEN.finditer(html):
        token, end, name, excess, comment = match.groups()
        name = (name or "").lower()
        if excess:
            return f"has a tag with over {MAX_ATTRIBUTES} attributes"
        if end or name in _END_IS_OPTIONAL:
            _close(stack, name, above=closable, is_end_tag=bool(end))
        if name and not end and name not in _VOID:
            stack.append((name, stack[-1][1] + (max(len(token), _SMALLEST_COPY) if name in _FORMATTING else 0)))
        if not comment and (not name or "<" in token[1:]):
            # What follows may be in a comment or an attribute, where an end tag closes nothing.
            closable, budget = len(stack), budget - len(token)
        if len(stack) > MAX_NESTING + 1:
            return f"nests more than {MAX_NESTING:,} deep"
        if (budget := budget - stack[-1][1]) < 0:
            return "leaves too many formatting tags, such as <b> or <a>, open; close them"
    return None


def _close(stack: list[tuple[str, int]], name: str, *, above: int, is_end_tag: bool) -> None:
    """Close the innermost element if it has this name. An end tag also closes those whose own end may be left out."""
    if is_end_tag and name not in _FORMATTING:
        while len(stack) > above and stack[-1][0] != name and stack[-1][0] in _END_IS_OPTIONAL:
            stack.pop()
    if len(stack) > above and stack[-1][0] == name:
        stack.pop()


def has_crowded_tag(html: str) -> bool:
    """Whether a tag has more than `MAX_ATTRIBUTES`. A parser's time grows with the square of their number."""
    return any(tag["excess"] for tag in re.finditer(_TAG, html))
