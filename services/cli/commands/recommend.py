"""`broadsheet recommend` and `broadsheet profile`."""

import json
from typing import Annotated, Any

import typer

from services.common.errors import InvalidError
from services.common.text.urls import path_segment

Reader = Annotated[str, typer.Argument(help="The reader's id.")]


def recommend(
    reader: Reader,
    strategy: Annotated[str | None, typer.Option(help="Such as hybrid, personal, popular or latest.")] = None,
    alpha: Annotated[float | None, typer.Option(help="Popularity's share of the blend, from 0 to 1.")] = None,
    limit: int = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print the API's reply.")] = False,
) -> None:
    """Print a reader's list."""
    from services.cli.client import Client

    reply = Client().call("GET", "/v1/recommendations", reader=reader, strategy=strategy, alpha=alpha, limit=limit)
    if as_json:
        print(json.dumps(reply, indent=2, ensure_ascii=False))
    else:
        print_list(f"For {reader}", reply["items"])


def profile(
    reader: Reader,
    weights: Annotated[list[str] | None, typer.Argument(help='Such as Sports=70 "Life Style=30".')] = None,
) -> None:
    """Show a reader's interests, or set them."""
    from services.cli.client import Client

    path = f"/v1/readers/{path_segment(reader)}/profile"
    if weights:
        reply = Client().call("PUT", path, {"categories": dict(map(parse_weight, weights))})
    else:
        reply = Client().call("GET", path)
    for category, share in reply["categories"].items():
        print(f"{share:5.1f}  {category}")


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


def parse_weight(text: str) -> tuple[str, float]:
    category, _, number = text.rpartition("=")
    try:
        return category, float(number)
    except ValueError:
        raise InvalidError(f'"{text}" is not a weight; write it as in Sports=70.') from None
