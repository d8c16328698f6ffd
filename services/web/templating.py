"""The Jinja environment, and the filters and functions that templates use."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from services.common import clock
from services.common.categories import not_among
from services.common.text.urls import path_segment
from services.web import charts
from services.web.api_client import Json, link

STATIC = Path(__file__).with_name("static")

_UNITS = ((clock.DAY, "day", "d"), (clock.HOUR, "hour", "h"), (clock.MINUTE, "minute", "min"))
_PICTURE_WITHOUT_ALT = re.compile(r'<img(?!(?: \w+="[^"]*")*? alt=)')


@cache
def static(name: str) -> str:
    """The address changes with the file, so browsers may keep it for ever."""
    return link(f"/static/{name}", v=hashlib.sha256((STATIC / name).read_bytes()).hexdigest()[:10])


def pluralised(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def relative_time(moment: str, *, short: bool = False) -> str:
    """As in `3 hours ago` or `in 5 min`, and the date once that is two weeks away."""
    then = datetime.fromisoformat(moment)
    ahead = then.timestamp() - clock.now()
    if abs(ahead) >= 14 * clock.DAY:
        return f"{then.day} {then:%b %Y}"
    for seconds, unit, symbol in _UNITS:
        if abs(ahead) >= seconds * 0.99:
            number = round(abs(ahead) / seconds)
            span = f"{number} {symbol}" if short else pluralised(number, unit)
            return f"in {span}" if ahead > 0 else f"{span} ago"
    return "in a moment" if ahead > 0 else "just now"


def time_tag(moment: str | None, otherwise: str = "never", *, short: bool = False) -> str:
    if not moment:
        return otherwise
    return Markup('<time datetime="{}">{}</time>').format(moment, relative_time(moment, short=short))


def today() -> str:
    now = datetime.fromtimestamp(clock.now(), UTC)
    return f"{now:%A} {now.day} {now:%B %Y}"


def external_url(url: str | None) -> str:
    """A third party's URL if it is safe in an `href` or `src`, and otherwise `#`."""
    return url if url and url.lower().startswith(("http://", "https://")) else "#"


def host(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


def article_text(sanitised: str) -> Markup:
    """Give each picture an `alt`, without which a screen reader spells out its address."""
    return Markup(_PICTURE_WITHOUT_ALT.sub('<img alt=""', sanitised))


def by_folder(feeds: Iterable[Json]) -> list[tuple[str, list[Json]]]:
    folders: defaultdict[str, list[Json]] = defaultdict(list)
    for feed in feeds:
        folders[feed["folder"] or ""].append(feed)
    return list(folders.items())


def formatted(value: float | None, pattern: str = ".1f") -> str:
    return "–" if value is None else format(value, pattern).replace("-", "−")


def p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else formatted(value, ".3f")


TEMPLATES = Environment(
    loader=PackageLoader("services.web"),
    auto_reload=False,
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(link=link, static=static, today=today, charts=charts)
TEMPLATES.filters.update(
    {
        each.__name__: each
        for each in (
            article_text,
            by_folder,
            not_among,
            pluralised,
            formatted,
            host,
            external_url,
            p_value,
            path_segment,
            time_tag,
        )
    }
)
