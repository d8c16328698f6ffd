"""`broadsheet evaluate ranking`."""

import json
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer


def ranking(
    folder: Annotated[
        Path | None,
        typer.Argument(help="Holds MIND's news.tsv and behaviors.tsv. Without it: the running server's own events."),
    ] = None,
    test_from: Annotated[
        str | None, typer.Option(help="Train before this time and test from it on. By default, the log's last day.")
    ] = None,
    language: Annotated[str | None, typer.Option(help="Of a folder's titles, such as da. English by default.")] = None,
    chart: Annotated[Path | None, typer.Option(help="Draw the α sweep in this .svg, .png or .pdf file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Replay a click log in time order, and measure every strategy on it."""
    from pydantic import SecretStr
    from rich.console import Console
    from rich.progress import Progress

    from services.cli.client import Client
    from services.common.errors import InvalidError
    from services.common.http.client import ServiceClient
    from services.common.settings import Settings, load
    from services.common.text.embedding import load_embedder
    from services.evaluation.ranking import embeddings, evaluator, mind, report
    from services.hybrid.learning.click_log import site_click_log

    if chart and not find_spec("matplotlib"):
        raise InvalidError("--chart needs matplotlib, which the image leaves out: run this outside Docker.")
    settings, console = load(Settings), Console(stderr=True)
    start = None if test_from is None else mind.parse_time(test_from)
    with ExitStack() as stack:
        if folder:
            log = mind.read_mind(folder, language=language)
            log = stack.enter_context(embeddings.with_embeddings(log, load_embedder(settings.embedding_model).embed))
        else:
            client = Client()
            client.call("GET", "/health/live")
            log = site_click_log(
                ServiceClient(settings.model_copy(update={"admin_key": SecretStr(client.key or "none")}))
            )
        if not log.impressions:
            raise InvalidError("The server has no `shown` events to replay; report the lists that readers see.")
        progress = stack.enter_context(Progress(console=console, transient=True, disable=not console.is_terminal))
        task = progress.add_task("Replaying", total=len(log.impressions))
        figures = evaluator.evaluate(
            log, evaluator.last_day(log) if start is None else start, advance=lambda: progress.advance(task)
        )
    if as_json:
        print(json.dumps(figures, indent=2))
    else:
        report.print_report(figures)
    if chart:
        report.draw_sweep(figures, chart)
