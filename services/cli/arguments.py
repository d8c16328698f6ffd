"""Options and arguments that several commands share. Those that name files are in `files`."""

from typing import Annotated

import typer

from services.common.errors import InvalidError

JsonReply = Annotated[bool, typer.Option("--json", help="Print the API's reply.")]


def parse_weight(text: str) -> tuple[str, float]:
    category, _, number = text.rpartition("=")
    try:
        return category, float(number)
    except ValueError:
        raise InvalidError(f'"{text}" is not a weight; write it as in Sports=70.') from None
