"""What a reader's actions say about their interests."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.common.clock import DAY

ActionKind = Literal[
    "shown", "read", "like", "dislike", "bookmark", "share", "rating", "unlike", "unbookmark", "answer"
]
"""An `answer` is a rating given in the questionnaire."""

# What each kind of action takes back, beside an earlier one of its own kind.
UNDOES: Mapping[ActionKind, tuple[ActionKind, ...]] = {
    "dislike": ("like", "share", "rating"),
    "like": ("dislike",),
    "unlike": ("like", "dislike"),
    "unbookmark": ("bookmark",),
}

WEIGHTS: Mapping[ActionKind, float] = {"read": 1.0, "like": 2.0, "bookmark": 2.0, "share": 3.0, "dislike": -2.0}
RETRACTIONS = ("unlike", "unbookmark")
RATING_WEIGHTS = (-0.5, 1.0, 2.0)
HALF_LIFE = 14 * DAY

# A reader can open only what is offered, so a click on a recommendation counts for less, to damp the feedback loop.
RECOMMENDED_SHARE = 0.5
USUAL_SECONDS = 30.0

_EPSILON = 1e-9


class Action(NamedTuple):
    article: str
    kind: ActionKind
    at: float
    seconds: float | None = None
    rating: int | None = None
    list_id: str | None = None


class InteractionSummary(NamedTuple):
    """A summary of one reader's actions on one article."""

    article: str
    weight: float = 0.0
    """Interest as it stood at `at`; negative after a dislike."""
    at: float = 0.0
    read: bool = False
    dismissed: bool = False
    shown: int = 0
    shown_at: float = 0.0
    rated: float = 0.0
    """The part of `weight` that is an answer, which the category profile already holds as a stated interest."""
    saved: bool = False


_NUMERIC_FIELDS = len(InteractionSummary._fields) - 1
_WEIGHT, _AT, _RATED = (InteractionSummary._fields.index(name) - 1 for name in ("weight", "at", "rated"))


def list_key(reader: str, list_id: str | None, at: float) -> tuple[str, str | float]:
    """What the views of one list have in common. Views that name no list are one list within the same minute."""
    return reader, list_id or at // 60


def weight(action: Action) -> float:
    if action.kind in ("rating", "answer"):
        return RATING_WEIGHTS[action.rating or 0]
    if action.kind != "read":
        return WEIGHTS.get(action.kind, 0.0)
    attention = 1.0 if action.seconds is None else min(max(math.log2(1 + action.seconds / USUAL_SECONDS), 0.1), 2.0)
    return WEIGHTS["read"] * attention * (RECOMMENDED_SHARE if action.list_id else 1.0)


def decay_factor(seconds: float | NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.exp2(-np.maximum(seconds, 0) / HALF_LIFE))


def current_actions(actions: Iterable[Action]) -> dict[ActionKind, Action]:
    """Of the actions on one article, the last of each kind that was not taken back."""
    last: dict[ActionKind, Action] = {}
    for action in sorted((action for action in actions if action.kind != "shown"), key=lambda action: action.at):
        for undone in UNDOES.get(action.kind, ()):
            last.pop(undone, None)
        if action.kind == "read" and (earlier := last.get("read")):
            # A click is often reported first and the time spent later, and both are one read.
            times = [seconds for seconds in (earlier.seconds, action.seconds) if seconds is not None]
            action = action._replace(seconds=max(times, default=None), list_id=earlier.list_id or action.list_id)
        last[action.kind] = action
    return last


def summarise(actions: Sequence[Action], *, reset_at: float = -math.inf) -> InteractionSummary:
    """Sum up a reader's actions on one article, given in any order. Up to `reset_at`, only answers count."""
    views = [action.at for action in actions if action.kind == "shown"]
    if len(views) == len(actions):
        return InteractionSummary(actions[0].article, shown=len(views), shown_at=max(views))
    last = current_actions(actions)
    at = max(action.at for action in last.values())
    # Having read an article is no point in its favour once the reader has said that they disliked it.
    counted = [last["dislike"]] if "dislike" in last else last.values()
    kept = [each for each in counted if each.at > reset_at or each.kind == "answer"]
    weights = {each.kind: weight(each) * 2 ** ((each.at - at) / HALF_LIFE) for each in kept}
    return InteractionSummary(
        article=actions[0].article,
        weight=sum(weights.values()),
        at=at,
        read="read" in last,
        dismissed="dislike" in last,
        shown=len(views),
        shown_at=max(views, default=0.0),
        rated=weights.get("answer", 0.0),
        saved="bookmark" in last,
    )


def evidence(summaries: NDArray[np.float64], now: float, *, after: float | None = None) -> NDArray[np.float64]:
    """How much each summary, given as a column from `as_columns`, adds to its article's categories now.

    With `after`, those whose last action is no later than that add nothing.
    """
    added = np.asarray((summaries[_WEIGHT] - summaries[_RATED]) * decay_factor(now - summaries[_AT]))
    return added if after is None else np.where(summaries[_AT] > after, added, 0)


def by_category(
    weights: NDArray[np.float64], categories: Iterable[Mapping[str, float] | None], earlier: Mapping[str, float]
) -> dict[str, float]:
    """Add articles' evidence to what each category had."""
    sums = dict(earlier)
    for each, weights_by_name in zip(weights.tolist(), categories, strict=True):
        if each and weights_by_name:
            for name, share in weights_by_name.items():
                sums[name] = sums.get(name, 0) + each * share
    # Drop the rounding error that an undone action leaves, or it would become 100 % of an otherwise empty profile.
    return {name: total for name, total in sums.items() if abs(total) > _EPSILON}


def as_columns(summaries: Sequence[Sequence[Any]]) -> NDArray[np.float64]:
    """A column for each summary, with its fields after `article` as the rows."""
    flat = np.fromiter(chain.from_iterable(each[1 : 1 + _NUMERIC_FIELDS] for each in summaries), np.float64)
    return flat.reshape(-1, _NUMERIC_FIELDS).T
