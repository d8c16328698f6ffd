"""A reader as profile last described them. Later news of them is merged in, so a click costs the same for anyone."""

from collections.abc import Mapping
from typing import NamedTuple, cast

from services.common import clock
from services.common.readers import ReaderState
from services.ranking.behaviour import by_category, fading, with_behaviour
from services.ranking.history import History
from services.ranking.reader import Reader
from services.ranking.topics import Topic, TopicKind


class Copy(NamedTuple):
    """With only a `Reader(id)`, it is of someone whom profile does not know."""

    reader: Reader
    version: int = 0
    stated: Mapping[str, float] = {}
    behaviour: Mapping[str, float] = {}
    """Each category's evidence, as it stood at `at`."""
    at: float = 0.0

    def updated(self, state: ReaderState | None) -> "Copy":
        now, reader = clock.now(), self.reader
        if state is None:
            # Interests fade even while a reader does nothing.
            if now - self.at < clock.HOUR or not self.behaviour:
                return self
            behaviour = self._faded(now)
            reader = reader._replace(categories=with_behaviour(self.stated, behaviour))
            return self._replace(reader=reader, behaviour=behaviour, at=now)
        history, behaviour = (History(), {}) if state["whole"] else (reader.history, self._faded(now))
        history, gained = history.updated(state["traces"], now)
        behaviour = by_category(gained, [trace[-1] for trace in state["traces"]], behaviour)
        categories = with_behaviour(state["stated"], behaviour)
        reader = Reader(reader.id, categories, history, _topics(state["follows"]), _topics(state["mutes"]))
        return Copy(reader, state["version"], state["stated"], behaviour, now)

    def _faded(self, now: float) -> dict[str, float]:
        left = float(fading(now - self.at))
        return {name: left * evidence for name, evidence in self.behaviour.items()}


def _topics(pairs: list[list[str]]) -> list[Topic]:
    return [Topic(cast(TopicKind, kind), name) for kind, name in pairs]
