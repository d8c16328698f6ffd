"""`broadsheet evaluate categories`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from services.cli.files import Encoding, parsed

if TYPE_CHECKING:
    from services.evaluation.categories import Result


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
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure the category model on labelled articles, beside the paper's kNN."""
    from rich.console import Console

    from services.classifier.categories.taxonomy import default_taxonomy, parse_taxonomy
    from services.common.settings import Settings, load
    from services.common.text.embedding import load_embedder
    from services.evaluation.categories import evaluate, read_labelled

    taxonomy = parsed(own, encoding, parse_taxonomy) if own else default_taxonomy()
    read = partial(read_labelled, taxonomy=taxonomy)
    tested = parsed(test, encoding, read)
    taught = parsed(train, encoding, partial(read, training=True)) if train else []
    embedder = load_embedder(load(Settings).embedding_model)
    with Console(stderr=True).status(f"Reading {len(tested) + len(taught):,} articles"):
        result = evaluate(taxonomy, embedder, tested, taught)
    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        _print(result)


def _print(result: "Result") -> None:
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
