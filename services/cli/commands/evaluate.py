"""`broadsheet evaluate …`."""

from contextlib import nullcontext
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from services.cli.files import Encoding, parsed
from services.cli.lazy_client import connect
from services.cli.output import print_json, progress_bar, spinner
from services.common.errors import InvalidError

if TYPE_CHECKING:
    from services.evaluation.categories import Result

JsonFigures = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]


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
    as_json: JsonFigures = False,
) -> None:
    """Replay a click log in time order, and measure every strategy on it."""
    from services.evaluation.ranking import evaluator, mind, report
    from services.evaluation.ranking.log_sources import folder_click_log, server_click_log

    if chart and not find_spec("matplotlib"):
        raise InvalidError("--chart needs matplotlib, which the image leaves out: run this outside Docker.")
    start = None if test_from is None else mind.parse_time(test_from)
    source = folder_click_log(folder, language) if folder else nullcontext(server_click_log(_running_servers_key()))
    with source as log, progress_bar() as progress:
        task = progress.add_task("Replaying", total=len(log.impressions))
        figures = evaluator.evaluate(
            log, evaluator.last_day(log) if start is None else start, advance=partial(progress.advance, task)
        )
    if as_json:
        print_json(figures, ensure_ascii=True)
    else:
        report.print_report(figures)
    if chart:
        report.draw_sweep(figures, chart)


def popularity(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Has articles.jsonl and posts.jsonl.")],
    add: Annotated[
        list[Path] | None, typer.Option(exists=True, dir_okay=False, help="More articles, which no post is about.")
    ] = None,
    as_json: JsonFigures = False,
) -> None:
    """Compare checked and plain matching on posts whose `about` names their article, or is null."""
    from services.evaluation.popularity import evaluate, read_dataset, report
    from services.evaluation.scratch import scratch_settings

    dataset = read_dataset(folder, add or [])
    with scratch_settings() as settings:
        results = evaluate(dataset, settings)
    if as_json:
        print_json(results)
    else:
        print(report(dataset, results))


def categories(
    test: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="JSON Lines or CSV: title, summary, category.")
    ],
    train: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Labelled articles to learn from first.")
    ] = None,
    own: Annotated[
        Path | None, typer.Option("--categories", exists=True, dir_okay=False, help="Your own categories file.")
    ] = None,
    encoding: Encoding = "utf-8",
    as_json: JsonFigures = False,
) -> None:
    """Measure the category model on labelled articles, beside the paper's kNN."""
    from services.classifier.categories.taxonomy import default_taxonomy, parse_taxonomy
    from services.common.settings import Settings, load
    from services.common.text.embedding import load_embedder
    from services.evaluation.categories import evaluate, read_labelled

    taxonomy = parsed(own, encoding, parse_taxonomy) if own else default_taxonomy()
    read = partial(read_labelled, taxonomy=taxonomy)
    testing = parsed(test, encoding, read)
    training = parsed(train, encoding, partial(read, training=True)) if train else []
    embedder = load_embedder(load(Settings).embedding_model)
    with spinner(f"Reading {len(testing) + len(training):,} articles"):
        result = evaluate(taxonomy, embedder, testing, training)
    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        _print_accuracy(result)


def _running_servers_key() -> str | None:
    client = connect()
    # This call gives the usual message when no server answers.
    client.call("GET", "/health/live")
    return client.key


def _print_accuracy(result: "Result") -> None:
    print(f"Tested on {result.articles:,} articles, having learned from {result.trained_on:,} labelled ones.")
    if result.left_out_of_training:
        print(f"Left out of training, since they are in the test file too: {result.left_out_of_training:,}.")
    print(f"\n{'':12}  top 1  (95 % interval)   top 3")
    for method, accuracy in (("linear", result), ("paper's kNN", result.knn)):
        low, high = accuracy.top1_interval
        print(f"{method:12} {accuracy.top1:6.1%}  {low:6.1%} - {high:6.1%}  {accuracy.top3:6.1%}")
    width = max(map(len, result.categories))
    print(f"\n{'':{width}}  articles  precision  recall  most often mistaken for")
    for name, each in result.categories.items():
        print(
            f"{name:{width}}  {each.articles:8,}  {each.precision:9.0%}  {each.recall:6.0%}  {each.mistaken_for or ''}"
        )
