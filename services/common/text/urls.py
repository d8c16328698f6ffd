"""One spelling for all the addresses of a page."""

import re
import unicodedata
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

DEFAULT_URL = "http://127.0.0.1:8000"

_TRACKING = re.compile(
    r"(utm|at|ns|pk|mtm|hsa|mc|itm|wt|ga|oly|vero)[_.].*|_hs.*|_ga|_gl|__twitter_impression"
    r"|(fb|g|d|ms|tw|tt|y)clid|[gw]braid|igsh(id)?|mkt_tok|cmp|cmpid|[imnos]cid|ito|xtor|smid|smtyp|partner|emc"
    r"|ref|ref_src|ref_url|referrer|maca|ftag|taid|traffic_source|sr_share|guccounter|rss|amp|outputtype",
    re.IGNORECASE,
)
# These often name the page itself, so they go only when their value names a channel.
_SOMETIMES_TRACKING = {"source", "src", "from", "via", "feed", "share", "cid", "mod"}
_CHANNEL = re.compile(r"rss|atom|feed|hp_|twitter|facebook|social|newsletter|email", re.IGNORECASE)
_MIRROR_HOST = re.compile(r"^(www\d?|m|mobile|amp)\.(?=.+\.)")
_MIRROR_PATH = re.compile(r"(?<=.)/amp/?$|\.amp(?=\.html$|$)|/index\.(html?|php)$")


def path_segment(identifier: str) -> str:
    """An id as part of a path."""
    return quote(identifier, safe="").replace(".", "%2E")


def canonical_url(url: str) -> str:
    """A key under which addresses of the same page compare equal. It is for matching, never for fetching.

    The scheme, mobile and AMP mirrors, tracking parameters, parameter order, a trailing slash and the fragment are
    ignored. Text that is not a web address comes back as it is, trimmed.
    """
    url = url.strip()
    try:
        parts = urlsplit(url)
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
        host = (parts.hostname or "").rstrip(".").encode("idna").decode()
        if "[" in host or "]" in host:  # IDNA makes them of full-width ones, and no address could hold them.
            return url
        path = quote(
            unicodedata.normalize("NFC", unquote(parts.path, errors="surrogateescape")), errors="surrogateescape"
        )
        pairs = parse_qsl(parts.query, keep_blank_values=True, errors="surrogateescape")
        query = urlencode(sorted(pair for pair in pairs if not _is_tracking(*pair)), errors="surrogateescape")
    except ValueError:
        return url
    if parts.scheme not in ("http", "https") or not host:
        return url
    host = f"[{host}]" if ":" in host else _MIRROR_HOST.sub("", host)
    path = _MIRROR_PATH.sub("", path).rstrip("/")
    # Single-page sites keep their route in the fragment.
    route = f"#{parts.fragment}" if parts.fragment.startswith(("!", "/")) else ""
    return f"https://{host}{port}{path}{'?' if query else ''}{query}{route}"


def _is_tracking(name: str, value: str) -> bool:
    return bool(_TRACKING.fullmatch(name) or (name.lower() in _SOMETIMES_TRACKING and _CHANNEL.search(value)))
