"""`broadsheet categories …` and `broadsheet stories`."""

from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer

from services.cli.arguments import parse_weight
from services.cli.files import Encoding, parsed
from services.cli.lazy_client import connect
from services.cli.output import printable, spinner
from services.common.text.urls import path_segment

Article = Annotated[str, typer.Argument(help="The article's id.")]


def list_categories() -> None:
    """Show the categories, and what the model has learned from."""
    items = connect().call("GET", "/v1/categories")["items"]
    width = max(len(each["name"]) for each in items)
    for each in items:
        print(f"{each['name']:{width}}  {printable(each['description'])}")
    print()
    _print_model()


def classify(texts: Annotated[list[str], typer.Argument(help="Headlines, each in quotes.")]) -> None:
    """Show the top three categories of some texts."""
    for result in connect().call("POST", "/v1/classify", {"texts": texts})["results"]:
        print(_weights(result["categories"]))


def show(article: Article) -> None:
    """Show an article's categories, and what decided them."""
    _print_article(connect().call("GET", _path("articles", article)))


def correct(
    article: Article, categories: Annotated[list[str], typer.Argument(help="Such as Science, or Science=2 Health=1.")]
) -> None:
    """Set an article's categories for good. The model learns from it."""
    weights = dict(parse_weight(each) if "=" in each else (each, 1.0) for each in categories)
    _print_article(connect().call("PUT", _path("corrections", article), {"categories": weights}, wait=True))


def uncorrect(article: Article) -> None:
    """Take back a correction."""
    connect().call("DELETE", _path("corrections", article), wait=True)
    show(article)


def export() -> None:
    """Print the categories as a file to edit: `broadsheet categories export > categories.toml`."""
    import tomli_w

    from services.classifier.categories.taxonomy import default_taxonomy_file

    tables = {each.pop("name"): each for each in connect().call("GET", "/v1/categories", details=True)["items"]}
    instructions = "".join(takewhile(str.strip, default_taxonomy_file().splitlines(keepends=True)))
    print(instructions, tomli_w.dumps(tables), sep="\n", end="")


def load(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)], encoding: Encoding = "utf-8") -> None:
    """Replace the categories with a file's, and classify every article again."""
    from services.classifier.categories.taxonomy import parse_taxonomy

    _retrain("PUT", "/v1/categories", parsed(file, encoding, parse_taxonomy).model_dump())


def reset() -> None:
    """Go back to the categories that Broadsheet ships with."""
    _retrain("DELETE", "/v1/categories")


def train() -> None:
    """Learn from the latest sections and corrections now, and classify every article again."""
    _retrain("POST", "/v1/categories/model")


def stories(limit: int = 20) -> None:
    """Show the latest events that have several reports."""
    items = connect().call("GET", "/v1/stories", limit=limit)["items"]
    for story in items:
        for article in story["articles"]:
            print(printable(f"{article['published_at'][:10]}  {article['publisher']:20}  {article['title']}"))
        print()
    if not items:
        print("No event has been reported by two publishers yet.")


def _path(collection: str, article: str) -> str:
    return f"/v1/categories/{collection}/{path_segment(article)}"


def _retrain(method: str, path: str, body: object = None) -> None:
    with spinner("Training, then classifying every article again"):
        reply = connect().call(method, path, body, wait=True) or {}
    _print_model()
    for old, new in reply.get("moved", {}).items():
        print(f"Readers' interest in {old} has moved to {new}.")
    if dropped := reply.get("dropped"):
        print(
            f"No category takes over from {', '.join(dropped)}, so readers' interest in them now matches nothing. "
            f'To move it, put `formerly = ["{dropped[0]}"]` under a new category and load the file again.'
        )
    if merged := reply.get("merged"):
        print(f"Follows, mutes, rules and filters on {', '.join(merged)} were not widened: they keep their articles.")
    if merged or dropped:
        _print_what_needs_review(reply["items"])


def _print_what_needs_review(categories: list[dict[str, Any]]) -> None:
    from services.common.categories import not_among

    uses = [
        (f"the rule {rule['id']}, to {rule['action']}", [rule["target"]])
        for rule in connect().call("GET", "/v1/rules")["items"]
        if rule["kind"] == "category"
    ] + [
        (f"the placement {placement['name']}, which filters on", placement["filters"]["category"])
        for placement in connect().call("GET", "/v1/placements")["items"]
    ]
    for use, names in uses:
        if former := not_among(names, categories):
            print(f"Review {use} {', '.join(former)}: it covers new articles only if they are labelled so.")


def _print_model() -> None:
    model = connect().call("GET", "/v1/categories/model")
    print(
        f"The {model['method']} model learned from {model['examples']:,} examples and {model['labelled']:,} of your "
        f"articles, at {model['trained_at'][:16].replace('T', ' ')} UTC."
    )


def _print_article(article: dict[str, Any]) -> None:
    decider = {"correction": "a correction", "given": "its sender", "section": "its section", "model": "the model"}
    print(f"{printable(article['title'])}\n{_weights(article['categories'])}, by {decider[article['origin']]}")


def _weights(categories: dict[str, float]) -> str:
    return ", ".join(f"{name} {weight:.2f}" for name, weight in categories.items())
