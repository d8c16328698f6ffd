"""Logs in the format of MIND (Wu et al. 2020): a folder with news.tsv and behaviors.tsv."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from dateutil.parser import isoparse

from services.common.errors import InvalidError
from services.ranking.catalog.catalog import Card
from services.ranking.offline.click_log import ClickLog, Impression, LoggedArticle, ReaderEvent
from services.ranking.readers.interactions import Action

_LABELLED = re.compile(r"(.+)-([01])")
_MIND_TIMES = ("%m/%d/%Y %I:%M:%S %p", "%m/%d/%Y %H:%M:%S", "%m/%d/%Y %I:%M %p", "%m/%d/%Y %H:%M", "%m/%d/%Y")


def parse_time(text: str) -> float:
    """ISO 8601, or MIND's month/day/year. A time with no zone is UTC."""
    text = " ".join(text.split())
    for spelling in _MIND_TIMES:
        with suppress(ValueError):
            return datetime.strptime(text, spelling).replace(tzinfo=UTC).timestamp()
    try:
        moment = isoparse(text)
    except ValueError:
        raise InvalidError(f"{text!r} is not a time such as 2019-11-13T09:30:00 or 11/13/2019 9:30:00 AM.") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def read_mind(folder: Path, *, language: str | None = None) -> ClickLog:
    """The format has no publication times, so an article is as old as its first appearance in the log."""
    news = {cells[0]: cells for _, cells in _rows(folder / "news.tsv", columns=4)}
    impressions = sorted(_impressions(folder / "behaviors.tsv", set(news)), key=lambda impression: impression.at)
    if not impressions:
        raise InvalidError(f"{folder / 'behaviors.tsv'} has no impressions.")
    first_seen: dict[str, float] = {}
    for impression in impressions:
        for article in (*impression.articles, *impression.history):
            first_seen.setdefault(article, impression.at)

    articles = {}
    for article, at in first_seen.items():
        _, category, subcategory, title, summary, *_ = *news[article], ""
        card = Card(article, title, at, summary, section=f"{category}/{subcategory}", language=language)
        articles[article] = LoggedArticle(card, {category: 1.0} if category else {})
    events = [
        ReaderEvent(impression.reader, Action(article, "read", impression.at))
        for impression in impressions
        for article, clicked in zip(impression.articles, impression.clicked, strict=True)
        if clicked
    ]
    return ClickLog(articles, impressions, events)


def _impressions(path: Path, known: set[str]) -> Iterator[Impression]:
    @lru_cache(maxsize=100_000)  # a reader's history is repeated on each of their lines
    def known_reads(history: str) -> list[str]:
        return [article for article in history.split() if article in known]

    started = False
    for line, (_, reader, time, history, shown, *_) in _rows(path, columns=5):
        if not started and not any(map(str.isdigit, time)):
            continue  # a header
        started = True
        clicks: dict[str, bool] = {}
        try:
            for entry in shown.split():
                if not (labelled := _LABELLED.fullmatch(entry)):
                    raise InvalidError(f"{entry!r} should be an article's id and -1 (clicked) or -0 (not clicked).")
                if labelled[1] not in known:
                    raise InvalidError(f"the article {labelled[1]!r} is not in news.tsv.")
                clicks[labelled[1]] = clicks.get(labelled[1], False) or labelled[2] == "1"
            if clicks:
                yield Impression(parse_time(time), reader, list(clicks), list(clicks.values()), known_reads(history))
        except InvalidError as error:
            raise InvalidError(f"{path}, line {line}: {error}") from None


def _rows(path: Path, *, columns: int) -> Iterator[tuple[int, list[str]]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise InvalidError(f"Cannot read {path} as UTF-8 text: {error}") from None
    started = False
    for number, line in enumerate(lines, start=1):
        cells = [_unquoted(cell.strip()) for cell in line.split("\t")]
        filled = sum(map(bool, cells))
        if not filled or (not started and filled == 1 and number <= 5):
            continue  # an empty row, or a title above the table
        started = True
        if len(cells) < columns:
            raise InvalidError(f"{path}, line {number}: expected {columns} or more columns with tabs between them.")
        yield number, cells
    if not started:
        raise InvalidError(f"{path} has no rows with tabs between their columns.")


def _unquoted(cell: str) -> str:
    # MIND quotes nothing and has titles that open with a quote, so only a cell quoted whole is a spreadsheet's quoting.
    return next(csv.reader([cell], delimiter="\t"))[0] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
