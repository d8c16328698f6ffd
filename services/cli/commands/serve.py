"""`broadsheet serve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from services.server.startup import Demo


def serve(
    services: Annotated[
        list[str] | None, typer.Argument(help="Run only these (`web` is the site); by default, all.")
    ] = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    host: Annotated[str, typer.Option(help="0.0.0.0 opens the server to other machines.")] = "127.0.0.1",
    data: Annotated[Path | None, typer.Option(help="Where everything is stored; BROADSHEET_DATA by default.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Serve the fictional sample, from its own folder.")] = False,
) -> None:
    """Start Broadsheet.

    It runs a Solr of its own, unless BROADSHEET_SOLR_URL names one.
    """
    from services.server.startup import run

    run(services or [], host=host, port=port, data=data, demo=_demo() if demo else None)


def _demo() -> "Demo":
    from services.cli.demo import load_and_show, sample_readers
    from services.server.startup import Demo

    return Demo(sample_readers(), on_ready=load_and_show)
