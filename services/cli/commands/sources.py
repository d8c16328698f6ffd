"""`broadsheet sources …`."""

import sys
from typing import Annotated, Any

import typer

from services.cli.arguments import JsonReply
from services.cli.lazy_client import connect
from services.cli.output import print_json
from services.common.text.urls import path_segment

Name = Annotated[str, typer.Argument(help="The source's id.")]
Url = Annotated[str | None, typer.Option(help="The Mastodon server, or another Jetstream or X address.")]
Token = Annotated[
    str | None, typer.Option(help="X's bearer token, or a Mastodon user's. Give - to type it unseen, or to pipe it in.")
]
Rules = Annotated[list[str] | None, typer.Option("--rule", help="For x-stream; may be repeated.")]
Query = Annotated[str | None, typer.Option(help="For x-search.")]
Budget = Annotated[int | None, typer.Option(help="The most posts to take from X in a day; 1,000 by default.")]
Tag = Annotated[str | None, typer.Option(help="For mastodon: a hashtag rather than the public timeline.")]
Languages = Annotated[list[str] | None, typer.Option("--language", help="For bluesky, such as en; may be repeated.")]
Interval = Annotated[float | None, typer.Option(help="Seconds between polls.")]


def add(
    context: typer.Context,
    kind: Annotated[str, typer.Argument(help="x-stream, x-search, bluesky, mastodon or mastodon-trends.")],
    id: Annotated[str | None, typer.Option(help="A name for it; its kind by default.")] = None,  # noqa: A002
    url: Url = None,
    token: Token = None,
    rules: Rules = None,
    query: Query = None,
    daily_budget: Budget = None,
    tag: Tag = None,
    languages: Languages = None,
    interval: Interval = None,
) -> None:
    """Start taking posts from X, Bluesky or Mastodon."""
    source = connect().call("POST", "/v1/sources", _given_options(context))
    budget = f" It takes at most {source['daily_budget']:,} posts a day." if source["daily_budget"] else ""
    print(f"Added {source['id']}; `broadsheet sources list` shows how it is doing.{budget}")


def change(
    context: typer.Context,
    name: Name,
    url: Url = None,
    token: Token = None,
    rules: Rules = None,
    query: Query = None,
    daily_budget: Budget = None,
    tag: Tag = None,
    languages: Languages = None,
    interval: Interval = None,
) -> None:
    """Change a source's settings or token."""
    connect().call("PATCH", _path(name), _given_options(context))
    print(f"Changed {name}.")


def list_sources(as_json: JsonReply = False) -> None:
    """Show each source's status, rate and last error."""
    reply = connect().call("GET", "/v1/sources")
    if as_json:
        print_json(reply)
    else:
        print(
            "\n".join(map(_described, reply["items"])) or "There are no sources; try `broadsheet sources add bluesky`."
        )


def pause(name: Name) -> None:
    """Disconnect a source, keeping its place."""
    connect().call("PATCH", _path(name), {"paused": True})
    print(f"Paused {name}.")


def resume(name: Name) -> None:
    """Connect a paused source again, or retry a failing one now."""
    connect().call("PATCH", _path(name), {"paused": False})
    print(f"Resumed {name}.")


def remove(name: Name) -> None:
    """Stop a source and forget its token. Its posts still count."""
    connect().call("DELETE", _path(name))
    print(f"Removed {name}.")


def _given_options(context: typer.Context) -> dict[str, Any]:
    given = {key: value for key, value in context.params.items() if key != "name" and value not in (None, (), [])}
    if given.get("token") == "-":
        given["token"] = (typer.prompt("Token", hide_input=True) if sys.stdin.isatty() else sys.stdin.read()).strip()
    return given


def _path(name: str) -> str:
    return "/v1/sources" + (f"/{path_segment(name)}" if name else "")


def _described(source: dict[str, Any]) -> str:
    facts = [
        source["status"].replace("_", " "),
        f"{source['per_minute']:,.0f} a minute",
        f"{source['received']:,} in all",
    ]
    if source["daily_budget"]:
        facts.append(f"{source['spent_today']:,} of today's {source['daily_budget']:,} spent")
    if source["retry_at"]:
        facts.append(f"next try {source['retry_at'][:19]}Z")
    error = f"\n  last error, {source['last_error_at'][:19]}Z: {source['last_error']}" if source["last_error"] else ""
    return f"{source['id']} ({source['kind']}, {source['url']}): {', '.join(facts)}{error}"
