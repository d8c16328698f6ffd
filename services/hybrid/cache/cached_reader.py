"""A cached reader. Changes from the profile service are merged in, so a click costs the same for any history."""

from collections.abc import Mapping
from typing import NamedTuple, cast

from services.common import clock
from services.common.contracts.readers import ReaderState
from services.ranking.catalog.subjects import SubjectKey, SubjectKind
from services.ranking.readers.interactions import by_category, decay_factor
from services.ranking.readers.profile import StatedInterests, category_profile
from services.ranking.readers.reader import Reader


class CachedReader(NamedTuple):
    """Version 0 stands for a reader whom the profile service does not know."""

    reader: Reader
    version: int = 0
    stated: StatedInterests = StatedInterests()
    behaviour: Mapping[str, float] = {}
    """Each category's evidence, as it stood at `at`."""
    later: Mapping[str, float] = {}
    """The part of `behaviour` that came after the actions that typed weights override."""
    at: float = 0.0

    def updated(self, state: ReaderState | None) -> "CachedReader":
        now = clock.now()
        if state is None:
            # Interests decay even while a reader does nothing.
            return self if now - self.at < clock.HOUR or not self.behaviour else self._decayed(now)._with_profile()
        old = CachedReader(Reader(self.reader.id)) if state["whole"] else self._decayed(now)
        stated, summaries, later = StatedInterests(*state["stated"]), state["traces"], {}
        categories = [summary[-1] for summary in summaries]
        history, gained = old.reader.history.updated(summaries, now)
        if stated.overridden_until is not None:
            _, gained_later = old.reader.history.updated(summaries, now, after=stated.overridden_until)
            later = by_category(gained_later, categories, old.later)
        reader = Reader(self.reader.id, {}, history, _subjects(state["follows"]), _subjects(state["mutes"]))
        behaviour = by_category(gained, categories, old.behaviour)
        return CachedReader(reader, state["version"], stated, behaviour, later, now)._with_profile()

    def _decayed(self, now: float) -> "CachedReader":
        factor = float(decay_factor(now - self.at))
        behaviour, later = ({name: factor * each for name, each in its.items()} for its in (self.behaviour, self.later))
        return self._replace(behaviour=behaviour, later=later, at=now)

    def _with_profile(self) -> "CachedReader":
        categories, correction = category_profile(self.stated, self.behaviour, self.later)
        reader = self.reader._replace(
            categories=categories,
            correction=correction,
            has_stated_interests=self.stated.any,
            overridden_until=self.stated.overridden_until,
        )
        return self._replace(reader=reader)


def _subjects(pairs: list[list[str]]) -> list[SubjectKey]:
    return [SubjectKey(cast(SubjectKind, kind), name) for kind, name in pairs]
