"""Make training examples of a log's clicks, and fit the models to them."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, compress
from typing import NamedTuple

import numpy as np

from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores
from services.ranking.model.features import Matrix, features
from services.ranking.model.ranking_model import UNTRAINED_MODEL, RankingModel
from services.ranking.offline.click_log import ClickLog, Impression
from services.ranking.offline.fitting import fit_network
from services.ranking.offline.metrics import ImpressionBatch
from services.ranking.offline.replay import Replay
from services.ranking.readers.reader import ReaderFeatures

MIN_LISTS = 200
MIN_CHOICES = 100
MAX_ROWS = 300_000
MAX_RETRIEVAL_LISTS = 6_000
NEGATIVES = 40


class ListExample(NamedTuple):
    """One list's articles, or many lists' end to end."""

    values: Matrix
    clicked: Mask
    offsets: Scores


def is_informative(impression: Impression) -> bool:
    return any(impression.clicked) and not all(impression.clicked)


def free_choices(log: ClickLog) -> list[Impression]:
    """The clicks that Broadsheet's own lists did not lead to: on other lists, and reads that came from no list.

    Only these say what readers want out of all the live articles. Each of the latter is given as a list of one.
    """
    choices = [each for each in log.impressions if any(each.clicked) and not each.own]
    known = {(each.reader, article) for each in log.impressions for article in compress(each.articles, each.clicked)}
    start = log.impressions[0].at if log.impressions else np.inf
    for reader, action in log.events:
        if action.kind == "read" and (reader, action.article) not in known:
            known.add((reader, action.article))
            if action.at > start and not action.list_id:
                choices.append(Impression(action.at, reader, [action.article], [True]))
    return sorted(choices, key=lambda choice: choice.at)


def train(replay: Replay, lists: Sequence[Impression], choices: Sequence[Impression]) -> tuple[RankingModel, int]:
    """Fit the click model to the latest `lists`, and the retrieval model to the latest `choices`.

    It advances the replay through them. Also returns the number of lists that the click model was fitted to.
    """
    rows = accumulate(len(each.articles) for each in reversed(lists))
    lists = lists[len(lists) - sum(total <= MAX_ROWS for total in rows) :]
    choices, random = choices[-MAX_RETRIEVAL_LISTS:], np.random.default_rng(0)
    are_lists, are_choices = set(map(id, lists)), set(map(id, choices))
    shown, pooled = [], []
    for impression in in_time_order(lists, choices):
        replay.advance_to(impression)
        listed = replay.rows(impression.articles)
        reader_features = replay.reader_features(impression.reader)
        if id(impression) in are_choices:
            clicked = listed[np.array(impression.clicked)]
            if example := _against_the_pool(reader_features, clicked, impression.at, random):
                pooled.append(example)
        if id(impression) in are_lists:
            values = features(reader_features, listed, impression.at).values
            shown.append(ListExample(values, np.array(impression.clicked), np.zeros(len(listed))))
    return fit(shown, pooled), len(lists)


def in_time_order(*sequences: Iterable[Impression]) -> list[Impression]:
    """An impression that is in several of them is given once."""
    return sorted({id(each): each for some in sequences for each in some}.values(), key=lambda each: each.at)


def fit(shown: list[ListExample], pooled: list[ListExample]) -> RankingModel:
    """It empties both lists, to free their memory."""
    values, lists, _ = _joined(shown)
    click = fit_network(values, lists, UNTRAINED_MODEL.click)
    if len(pooled) < MIN_CHOICES:
        return UNTRAINED_MODEL._replace(click=click)
    values, lists, offsets = _joined(pooled)
    return RankingModel(click, fit_network(values, lists, UNTRAINED_MODEL.retrieval, offsets + click.score(values)))


def _joined(examples: list[ListExample]) -> tuple[Matrix, ImpressionBatch, Scores]:
    sizes = np.array([len(example.clicked) for example in examples], np.intp)
    values, clicked, offsets = map(np.concatenate, zip(*examples, strict=True))
    examples.clear()
    return values, ImpressionBatch(clicked, sizes), offsets


def _against_the_pool(
    reader_features: ReaderFeatures, clicked: Rows, now: float, random: np.random.Generator
) -> ListExample | None:
    """A sampled softmax over all the live articles that the reader has not read.

    Most of those are no contest, so the active ones are drawn more often, and the offsets correct for that.
    """
    catalog = reader_features.catalog
    pool = catalog.live.copy()
    pool[reader_features.read_or_disliked] = False
    clicked = clicked[pool.take(clicked)]
    pool[clicked] = False
    others = pool.nonzero()[0]
    if not len(clicked) or not len(others):
        return None
    activity = catalog.counts.activity(catalog.present(now)).take(others) + 1e-9
    chance = np.minimum(NEGATIVES * (0.7 * activity / activity.sum() + 0.3 / len(others)), 1)
    drawn = random.random(len(others)) < chance
    rows = np.concatenate([clicked, others[drawn]])
    offsets = np.concatenate([np.zeros(len(clicked)), -np.log(chance[drawn])])
    return ListExample(features(reader_features, rows, now).values, np.arange(len(rows)) < len(clicked), offsets)
