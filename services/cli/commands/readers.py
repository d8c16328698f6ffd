"""`broadsheet readers …`, for a reader who writes in to ask for their data or for its erasure."""

import json
from typing import Annotated

import typer

from services.common.text.urls import path_segment

Reader = Annotated[str, typer.Argument(help="A reader's id; `broadsheet accounts list` shows an account's.")]


def export(reader: Reader) -> None:
    """Print all that is stored about a reader, as JSON."""
    from services.cli.client import Client

    print(json.dumps(Client().call("GET", f"/v1/readers/{path_segment(reader)}/data"), indent=2, ensure_ascii=False))


def erase(reader: Reader, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False) -> None:
    """Erase a reader from every service, with their account, and end their tokens."""
    from services.cli.client import Client

    client, path = Client(), f"/v1/readers/{path_segment(reader)}/data"
    known = client.call("GET", path)["profile"] is not None
    if known and not yes:
        typer.confirm(f"Erase {reader} for good?", abort=True)
    client.call("DELETE", path)
    print(f"Erased {reader}." if known else f"There was no profile for {reader}; is that the reader's id?")
