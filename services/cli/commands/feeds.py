"""`broadsheet feeds …`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from services.cli.arguments import JsonReply
from services.cli.lazy_client import connect
from services.cli.output import print_json
from services.common import clock
from services.common.errors import InvalidError, NotFoundError

if TYPE_CHECKING:
    from services.cli.client import Client

Folder = Annotated[str | None, typer.Option(help="Where it is filed.")]
Section = Annotated[str | None, typer.Option(help="Given to its articles; a category's name teaches the classifier.")]
FullText = Annotated[bool | None, typer.Option(help="Read an article's page when the feed has only a teaser.")]
FeedName = Annotated[str, typer.Argument(help="A feed's id or address.")]


def add(
    urls: Annotated[list[str], typer.Argument(help="The address of a feed, or of a site that has one.")],
    title: str | None = None,
    folder: Folder = None,
    section: Section = None,
    full_text: FullText = True,
) -> None:
    """Subscribe, and poll at once."""
    client, options = connect(), {"title": title, "folder": folder, "section": section, "full_text": full_text}
    _report([client.call("POST", "/v1/feeds", {"url": url, **options}, wait=True) for url in urls])


def list_feeds(as_json: JsonReply = False) -> None:
    """Show each feed's last success, last error and next attempt."""
    reply = connect().call("GET", "/v1/feeds")
    if as_json:
        print_json(reply)
    else:
        print("\n".join(map(_described, reply["items"])) or "There are no feeds yet: try `broadsheet feeds add URL`.")


def change(
    feed: FeedName, title: str | None = None, folder: Folder = None, section: Section = None, full_text: FullText = None
) -> None:
    """Change a feed's title, folder, section or full-text switch."""
    client, options = connect(), {"title": title, "folder": folder, "section": section, "full_text": full_text}
    given = {name: value for name, value in options.items() if value is not None}
    print(_described(client.call("PATCH", _path(client, feed), given, wait=True)))


def remove(feed: FeedName) -> None:
    """Unsubscribe. The feed's articles stay."""
    client = connect()
    client.call("DELETE", _path(client, feed))
    print(f"Removed {feed}.")


def poll(feed: Annotated[str | None, typer.Argument(help="A feed's id or address; by default all.")] = None) -> None:
    """Poll now, whatever the schedule says."""
    client = connect()
    reply = client.call("POST", f"{_path(client, feed) if feed else '/v1/feeds'}/poll", wait=True)
    _report([reply] if feed else reply["items"])


def starter(show: Annotated[bool, typer.Option("--show", help="Only print the list.")] = False) -> None:
    """Subscribe to a short list of well-known publishers."""
    if show:
        for feed in connect().call("GET", "/v1/feeds/starter")["items"]:
            print(f"{feed['title']}  {feed['url']}")
    else:
        _report_subscribed(connect().call("POST", "/v1/feeds/starter"))


def import_opml(path: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Subscribe to every feed in an OPML list."""
    _report_subscribed(connect().send("POST", "/v1/feeds/opml", content=path.read_bytes()).json())


def export_opml(path: Annotated[Path | None, typer.Argument(help="By default it is printed.")] = None) -> None:
    """Write the subscriptions as OPML."""
    document = connect().send("GET", "/v1/feeds/opml", expects="text/x-opml").content
    try:
        (path.write_bytes if path else sys.stdout.buffer.write)(document)
    except OSError as error:
        raise InvalidError(f"Could not write {path}: {error.strerror}.") from error


def _path(client: "Client", name: str) -> str:
    feeds = client.call("GET", "/v1/feeds")["items"]
    for spelling in _spellings(name):
        for feed in feeds:
            if spelling in (feed["id"], feed["url"], feed["added_url"]):
                return f"/v1/feeds/{feed['id']}"
    raise NotFoundError(f'There is no feed "{name}"; `broadsheet feeds list` shows their ids.')


def _spellings(name: str) -> Iterator[str]:
    """The name as typed, and then as `feeds add` would normalise it. That code is slow to import, so it is last."""
    yield name
    from services.ingest.feeds.models import feed_address
    from services.ingest.feeds.store import id_of

    with suppress(ValueError):
        # Replies hide an address's password, so such a feed is found by its id.
        yield from (id_of(address := feed_address(name)), address)


def _report(feeds: list[dict[str, Any]]) -> None:
    for feed in feeds:
        print(_described(feed))
    if any(feed["last_error"] for feed in feeds):
        raise typer.Exit(1)


def _report_subscribed(reply: dict[str, Any]) -> None:
    print(f"Feeds: {reply['added']} added, {reply['known']} already there. `broadsheet feeds list` shows their state.")
    if reply["problems"]:
        sys.exit("\n".join(reply["problems"]))


def _described(feed: dict[str, Any]) -> str:
    name = "/".join(filter(None, (feed["folder"], feed["title"])))
    times = f"last success {_from_now(feed['last_success_at'])}, next attempt {_from_now(feed['next_attempt_at'])}"
    newest = f" (newest {_from_now(feed['newest_article_at'])})" if feed["articles"] else ""
    details = (feed["url"], f"articles: {feed['articles']}{newest}, {times}", feed["last_error"])
    return "\n    ".join([f"{feed['id']}  {feed['status']}  {name}".rstrip(), *filter(None, details)])


def _from_now(moment: str | None) -> str:
    if not moment:
        return "never"
    seconds = datetime.fromisoformat(moment).timestamp() - clock.now()
    units = ((clock.DAY, "days"), (clock.HOUR, "h"), (clock.MINUTE, "min"))
    span = next((f"{abs(seconds) / size:.0f} {unit}" for size, unit in units if abs(seconds) >= 2 * size), None)
    span = span or f"{abs(seconds):.0f} s"
    return f"in {span}" if seconds > 0 else f"{span} ago"
