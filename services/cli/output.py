"""Printing that several commands share."""

import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.progress import Progress
    from rich.status import Status


def print_json(value: object, *, ensure_ascii: bool = False) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=ensure_ascii))


def print_list(heading: str, items: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(title=Text(heading, "bold"), title_justify="left", box=None)
    for column in ("", "score", "popular", "personal"):
        table.add_column(column, justify="right")
    table.add_column("article")
    for rank, item in enumerate(items, 1):
        figures = (f"{item[part]:.2f}" for part in ("score", "popularity", "personal"))
        table.add_row(
            str(rank), *figures, Text.assemble(printable(item["title"]), "\n", (printable(item["reason"]), "dim"))
        )
    Console().print(table if items else "There is nothing to recommend yet: add some articles or feeds.", "")


def printable(text: str) -> str:
    # A headline must not be able to send the terminal commands.
    return "".join(character if character.isprintable() else " " for character in text)


def progress_bar() -> "Progress":
    """On standard error, and only when that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


def spinner(message: str) -> "Status":
    from rich.console import Console

    return Console(stderr=True).status(message)
