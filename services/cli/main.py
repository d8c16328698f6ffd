"""The command tree. Commands import what is slow to load inside their bodies, so that `--help` is instant."""

import os
import sys

import typer

from services.cli import (
    accounts,
    backup,
    categories,
    evaluate_categories,
    feeds,
    import_articles,
    import_events,
    keys,
    posts,
    ranking,
    readers,
    recommend,
    serve,
    sources,
    status,
)
from services.common.errors import BroadsheetError


def _group(summary: str) -> typer.Typer:
    # Tracebacks with their variables would print keys.
    return typer.Typer(help=summary, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


app = _group("Broadsheet, a self-hosted news recommender. Commands talk to the server at BROADSHEET_URL.")
app.command()(serve.serve)
app.command()(recommend.recommend)
app.command()(recommend.profile)
app.command()(keys.key)
app.command()(status.status)
app.command()(status.reindex)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(categories.stories)

imports = _group("Load files into the running server.")
imports.command("posts")(posts.import_posts)
app.add_typer(imports, name="import")
imports.command()(import_articles.articles)
imports.command()(import_articles.feeds)
imports.command()(import_events.events)

subscriptions = _group("Manage the feeds that the server polls.")
app.add_typer(subscriptions, name="feeds")
for name, command in feeds.COMMANDS.items():
    subscriptions.command(name)(command)

sorting = _group("See, correct and replace the categories.")
app.add_typer(sorting, name="categories")
categories.add_commands(sorting)

credentials = _group("Make and revoke the keys that your servers and pages use.")
app.add_typer(credentials, name="keys")
keys.add_commands(credentials)

members = _group("Invite people to the site, and reset their passwords.")
app.add_typer(members, name="accounts")
accounts.add_commands(members)

privacy = _group("Export or erase a reader's data.")
app.add_typer(privacy, name="readers")
privacy.command()(readers.export)
privacy.command()(readers.erase)

evaluations = _group("Measure quality offline, on the code that serves.")
evaluations.command()(ranking.ranking)
evaluations.command("popularity")(posts.evaluate_popularity)
app.add_typer(evaluations, name="evaluate")
evaluations.command()(evaluate_categories.categories)

source_commands = _group("Manage the live sources of posts.")
source_commands.command("list")(sources.list_sources)
for command in (sources.add, sources.change, sources.pause, sources.resume, sources.remove):
    source_commands.command()(command)
app.add_typer(source_commands, name="sources")


def main() -> None:
    # Our arrays are small, and a pool of BLAS threads would only fight the other processes for the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except BroadsheetError as error:
        sys.exit(str(error))
