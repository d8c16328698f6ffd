"""What a reader's actions say about their interests."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.ranking.tally import DAY

Kind = Literal["shown", "read", "like", "dislike", "bookmark", "share", "rating"]

WEIGHTS: Mapping[Kind, float] = {"read": 1.0, "like": 2.0, "bookmark": 2.0, "share": 3.0, "dislike": -2.0}
RATING_WEIGHTS = (-0.5, 1.0, 2.0)
HALF_LIFE = 14 * DAY

# A reader can open only what is offered, so a click on our own list partly echoes our own guess.
RECOMMENDED_SHARE = 0.5
USUAL_SECONDS = 30.0

# Typed weights and ratings together count as this many reads, and do not fade.
STATED_READS = 20.0


class Action(NamedTuple):
    article: str
    kind: Kind
    at: float
    seconds: float | None = None
    rating: int | None = None
    recommended: bool = False


class Trace(NamedTuple):
    """All that passed between one reader and one article."""

    article: str
    weight: float = 0.0
    """Interest as it stood at `at`; negative after a dislike."""
    at: float = 0.0
    read: bool = False
    dismissed: bool = False
    shown: int = 0
    shown_at: float = 0.0


def weight(action: Action) -> float:
    if action.kind == "rating":
        return RATING_WEIGHTS[action.rating or 0]
    if action.kind != "read":
        return WEIGHTS.get(action.kind, 0.0)
    attention = 1.0 if action.seconds is None else min(max(math.log2(1 + action.seconds / USUAL_SECONDS), 0.1), 2.0)
    return WEIGHTS["read"] * attention * (RECOMMENDED_SHARE if action.recommended else 1.0)


def fading(seconds: float | NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.exp2(-np.maximum(seconds, 0) / HALF_LIFE))


def counted(actions: Iterable[Action]) -> list[Action]:
    """The actions on one article that count: the last of each kind, and the later of praise and a dislike."""
    last: dict[Kind, Action] = {}
    for action in sorted((action for action in actions if action.kind != "shown"), key=lambda action: action.at):
        if action.kind == "dislike":
            last.clear()
        elif action.kind != "read" and weight(action) > 0:
            last.pop("dislike", None)
        elif "dislike" in last:
            continue
        if action.kind == "read" and (earlier := last.get("read")):
            # A click is often reported first and the time spent later, and both are one read.
            times = [seconds for seconds in (earlier.seconds, action.seconds) if seconds is not None]
            action = action._replace(
                seconds=max(times, default=None), recommended=earlier.recommended or action.recommended
            )
        last[action.kind] = action
    return list(last.values())


def trace(actions: Sequence[Action]) -> Trace:
    """Sum up a reader's actions on one article, given in any order."""
    views = [action.at for action in actions if action.kind == "shown"]
    if len(views) == len(actions):
        return Trace(actions[0].article, shown=len(views), shown_at=max(views))
    signals = counted(actions)
    at = max(action.at for action in signals)
    return Trace(
        article=actions[0].article,
        weight=sum(weight(action) * 2 ** ((action.at - at) / HALF_LIFE) for action in signals),
        at=at,
        read=any(action.kind == "read" for action in actions),
        dismissed=any(action.kind == "dislike" for action in signals),
        shown=len(views),
        shown_at=max(views, default=0.0),
    )


def with_behaviour(stated: Mapping[str, float], evidence: Mapping[str, float]) -> dict[str, float]:
    """A category profile from stated weights and from evidence: each action's faded weight times its categories."""
    if not any(evidence.values()):
        return dict(stated)
    stated_total = sum(stated.values()) or 1.0
    mixed = {
        name: STATED_READS * stated.get(name, 0.0) / stated_total + evidence.get(name, 0.0)
        for name in {**stated, **evidence}
    }
    total = sum(share for share in mixed.values() if share > 0)
    return {name: 100 * share / total for name, share in mixed.items() if share > 0}
