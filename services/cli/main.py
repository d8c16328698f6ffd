"""The command tree. Commands import what is slow to load inside their bodies, so that `--help` is instant."""

import sys
from collections.abc import Callable

import typer

from services.cli.commands import (
    accounts,
    backup,
    categories,
    evaluate,
    feeds,
    import_articles,
    import_events,
    import_posts,
    keys,
    readers,
    recommend,
    serve,
    sources,
    status,
)
from services.common.errors import BroadsheetError


def _group(summary: str, commands: dict[str, Callable[..., None] | typer.Typer]) -> typer.Typer:
    # Tracebacks with their variables would print keys.
    group = typer.Typer(help=summary, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    for name, command in commands.items():
        if isinstance(command, typer.Typer):
            group.add_typer(command, name=name)
        else:
            group.command(name)(command)
    return group


app = _group(
    "Broadsheet, a self-hosted news recommender. Commands talk to the server at BROADSHEET_URL.",
    {
        "serve": serve.serve,
        "recommend": recommend.recommend,
        "profile": recommend.profile,
        "stories": categories.stories,
        "key": keys.key,
        "status": status.status,
        "reindex": status.reindex,
        "backup": backup.backup,
        "restore": backup.restore,
        "import": _group(
            "Load files into the running server.",
            {
                "articles": import_articles.articles,
                "feeds": import_articles.feeds,
                "posts": import_posts.import_posts,
                "events": import_events.events,
            },
        ),
        "feeds": _group(
            "Manage the feeds that the server polls.",
            {
                "add": feeds.add,
                "list": feeds.list_feeds,
                "set": feeds.change,
                "remove": feeds.remove,
                "poll": feeds.poll,
                "starter": feeds.starter,
                "import": feeds.import_opml,
                "export": feeds.export_opml,
            },
        ),
        "sources": _group(
            "Manage the live sources of posts.",
            {
                "add": sources.add,
                "list": sources.list_sources,
                "set": sources.change,
                "pause": sources.pause,
                "resume": sources.resume,
                "remove": sources.remove,
            },
        ),
        "categories": _group(
            "See, correct and replace the categories.",
            {
                "list": categories.list_categories,
                "classify": categories.classify,
                "show": categories.show,
                "correct": categories.correct,
                "uncorrect": categories.uncorrect,
                "export": categories.export,
                "load": categories.load,
                "reset": categories.reset,
                "train": categories.train,
            },
        ),
        "keys": _group(
            "Make and revoke the keys that your servers and pages use.",
            {"create": keys.create, "list": keys.list_keys, "revoke": keys.revoke},
        ),
        "accounts": _group(
            "Invite people to the site, and reset their passwords.",
            {
                "invite": accounts.invite,
                "list": accounts.list_accounts,
                "set-role": accounts.set_role,
                "reset-password": accounts.reset_password,
            },
        ),
        "readers": _group("Export or erase a reader's data.", {"export": readers.export, "erase": readers.erase}),
        "evaluate": _group(
            "Measure quality offline, on the code that serves.",
            {
                "ranking": evaluate.ranking,
                "popularity": evaluate.popularity,
                "categories": evaluate.categories,
            },
        ),
    },
)


def main() -> None:
    try:
        app()
    except BroadsheetError as error:
        sys.exit(str(error))
