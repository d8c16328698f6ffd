"""`broadsheet accounts …`."""

import sys
from typing import Annotated, Literal

import typer

from services.cli.lazy_client import connect
from services.common.text.urls import path_segment

Role = Literal["reader", "editor", "admin"]


def list_accounts() -> None:
    """Show each account's role and reader id."""
    pages = [connect().call("GET", "/v1/accounts", limit=1000)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(connect().call("GET", "/v1/accounts", limit=1000, cursor=cursor))
    lines = [f"{each['role']:6}  {each['username']}  ({each['reader']})" for page in pages for each in page["items"]]
    print("\n".join(lines) or "There are no accounts yet: try `broadsheet accounts invite --role admin`.")


def invite(
    role: Role = "reader", days: Annotated[int, typer.Option(help="How long the link is good for.")] = 7
) -> None:
    """Print a link that makes one account."""
    print(connect().call("POST", "/v1/accounts/invitations", {"role": role, "days": days})["url"])


def reset_password(username: str) -> None:
    """Set a new password, typed at the prompt or piped in, and end the account's sessions."""
    if sys.stdin.isatty():
        password = typer.prompt("New password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    account = connect().call("PATCH", _path(username), {"password": password})
    print(f"{account['username']} has a new password, and is signed out everywhere.")


def set_role(username: str, role: Role) -> None:
    """Make an account a reader, an editor or an admin. It must then sign in again."""
    account = connect().call("PATCH", _path(username), {"role": role})
    print(f"{account['username']} now has the role {account['role']}.")


def _path(username: str) -> str:
    return f"/v1/accounts/{path_segment(username)}"
