"""`broadsheet recommend` and `broadsheet profile`."""

from typing import Annotated

import typer

from services.cli.arguments import JsonReply, parse_weight
from services.cli.lazy_client import connect
from services.cli.output import print_json, print_list
from services.common.text.urls import path_segment

Reader = Annotated[str, typer.Argument(help="The reader's id.")]


def recommend(
    reader: Reader,
    strategy: Annotated[str | None, typer.Option(help="Such as hybrid, personal, popular or latest.")] = None,
    alpha: Annotated[float | None, typer.Option(help="Popularity's share of the blend, from 0 to 1.")] = None,
    limit: int = 10,
    as_json: JsonReply = False,
) -> None:
    """Print a reader's list."""
    reply = connect().call("GET", "/v1/recommendations", reader=reader, strategy=strategy, alpha=alpha, limit=limit)
    if as_json:
        print_json(reply)
    else:
        print_list(f"For {reader}", reply["items"])


def profile(
    reader: Reader,
    weights: Annotated[list[str] | None, typer.Argument(help='Such as Sports=70 "Life Style=30".')] = None,
) -> None:
    """Show a reader's interests, or set them."""
    path = f"/v1/readers/{path_segment(reader)}/profile"
    if weights:
        reply = connect().call("PUT", path, {"categories": dict(map(parse_weight, weights))})
    else:
        reply = connect().call("GET", path)
    for category, share in reply["categories"].items():
        print(f"{share:5.1f}  {category}")
