"""A cached reader. Changes from the profile service are merged in, so a click costs the same for any history."""

from collections.abc import Mapping
from typing import NamedTuple, cast

from services.common import clock
from services.common.contracts.readers import ReaderState
from services.ranking.catalog.subjects import SubjectKey, SubjectKind
from services.ranking.readers.history import History
from services.ranking.readers.interactions import by_category, combined_profile, decay_factor
from services.ranking.readers.reader import Reader


class CachedReader(NamedTuple):
    """Version 0 stands for a reader whom the profile service does not know."""

    reader: Reader
    version: int = 0
    stated: Mapping[str, float] = {}
    behaviour: Mapping[str, float] = {}
    """Each category's evidence, as it stood at `at`."""
    at: float = 0.0

    def updated(self, state: ReaderState | None) -> "CachedReader":
        now, reader = clock.now(), self.reader
        if state is None:
            # Interests decay even while a reader does nothing.
            if now - self.at < clock.HOUR or not self.behaviour:
                return self
            behaviour = self._decayed(now)
            reader = reader._replace(categories=combined_profile(self.stated, behaviour))
            return self._replace(reader=reader, behaviour=behaviour, at=now)
        history, behaviour = (History(), {}) if state["whole"] else (reader.history, self._decayed(now))
        history, gained = history.updated(state["traces"], now)
        behaviour = by_category(gained, [summary[-1] for summary in state["traces"]], behaviour)
        categories = combined_profile(state["stated"], behaviour)
        reader = Reader(reader.id, categories, history, _subjects(state["follows"]), _subjects(state["mutes"]))
        return CachedReader(reader, state["version"], state["stated"], behaviour, now)

    def _decayed(self, now: float) -> dict[str, float]:
        factor = float(decay_factor(now - self.at))
        return {name: factor * evidence for name, evidence in self.behaviour.items()}


def _subjects(pairs: list[list[str]]) -> list[SubjectKey]:
    return [SubjectKey(cast(SubjectKind, kind), name) for kind, name in pairs]
