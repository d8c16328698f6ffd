"""`broadsheet readers …`, for a reader who writes in to ask for their data or for its erasure."""

from typing import Annotated

import typer

from services.cli.lazy_client import connect
from services.cli.output import print_json
from services.common.text.urls import path_segment

Reader = Annotated[str, typer.Argument(help="A reader's id; `broadsheet accounts list` shows an account's.")]


def export(reader: Reader) -> None:
    """Print all that is stored about a reader, as JSON."""
    print_json(connect().call("GET", f"/v1/readers/{path_segment(reader)}/data"))


def erase(reader: Reader, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False) -> None:
    """Erase a reader from every service, with their account, and end their tokens."""
    client, path = connect(), f"/v1/readers/{path_segment(reader)}/data"
    known = client.call("GET", path)["profile"] is not None
    if known and not yes:
        typer.confirm(f"Erase {reader} for good?", abort=True)
    client.call("DELETE", path)
    print(f"Erased {reader}." if known else f"There was no profile for {reader}; is that the reader's id?")
