"""`broadsheet key` and `broadsheet keys …`."""

import sys
from typing import Annotated

import typer

from services.cli.lazy_client import connect
from services.common.errors import NotFoundError
from services.common.text.urls import path_segment


def key(
    signing: Annotated[bool, typer.Option("--signing", help="Print the signing key, which backups leave out.")] = False,
) -> None:
    """Print the admin key of the running server."""
    from services.cli.client import key_of, server_url

    found = key_of(server_url(), "signing_key" if signing else "admin_key")
    if found is None:
        raise NotFoundError(f"You are running no Broadsheet at {server_url()}: start one, or set BROADSHEET_URL.")
    print(found)


def create(
    name: Annotated[str, typer.Argument(help="For you to know it by.")],
    scope: Annotated[
        list[str] | None,
        typer.Option(help="read, readers, articles, posts, editorial, monitor or admin. Repeat it for more."),
    ] = None,
    publishable: Annotated[bool, typer.Option("--publishable", help="A key for web pages, with no scopes.")] = False,
) -> None:
    """Make a key, and print it. It cannot be shown again."""
    scopes = ",".join(scope or []).replace(",", " ").lower().split()
    body = {"name": name, "kind": "publishable" if publishable else "server", "scopes": scopes}
    made = connect().call("POST", "/v1/keys", body)
    # Only the key goes to standard output, so that `$(broadsheet keys create …)` works.
    print(f"Made key {made['id']}. Copy it now, as it is not stored:", file=sys.stderr)
    print(made["key"])


def list_keys() -> None:
    """Show every key's id, scopes and last characters."""
    lines = [
        f"{each['id']}  …{each['hint']}  {each['created_at'][:10]}  {each['name']}  "
        f"({'publishable' if each['kind'] == 'publishable' else ', '.join(each['scopes'])})"
        + (f"  revoked {each['revoked_at'][:10]}" if each["revoked_at"] else "")
        for each in connect().call("GET", "/v1/keys")["items"]
    ]
    print("\n".join(lines) or "There is only the admin key: try `broadsheet keys create NAME --scope articles`.")


def revoke(id_: Annotated[str, typer.Argument(metavar="ID", help="From `broadsheet keys list`.")]) -> None:
    """End a key, on every service."""
    connect().call("DELETE", f"/v1/keys/{path_segment(id_)}")
    print(f"Revoked {id_}.")
