"""Groups different publishers' reports of one event into a story, an article at a time."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from statistics import fmean

import numpy as np

from services.classifier.stories.features import StoryFeatures
from services.common.clock import DAY
from services.common.text.embedding import Vectors
from services.common.text.hashing import hash_hex

RECENT_ARTICLES = 20_000
MAX_SPAN = 3 * DAY

# Two reports' likeness is their embeddings' cosine, plus a share of their words' cosine, less a toll on time apart.
_WORDS_SHARE = 0.5
_TOLL_A_DAY = 0.04
# A report joins a story when it is this like one report from another publisher, and this like them all on average.
_LIKE_ONE = 0.78
_LIKE_ALL = 0.66
# To an English model any two texts in another language look alike, so there the words must agree too.
_WORDS_IN_ENGLISH, _WORDS_OTHERWISE = 0.1, 0.35

# These bound the work for one report, however many are like it.
_LEAST_COSINE = 0.5
_NEAREST = 200
_CANDIDATES = 20
_COMPARED = 12
# Word frequencies start as if from this many unrelated articles, so that they mean something on the first day.
_IMAGINED = 200


@dataclass(slots=True, eq=False)
class _Entry:
    id: str
    row: int
    publisher: str
    published_at: float
    words: tuple[str, ...]
    names: tuple[str, ...]
    english: bool
    story: str = ""


class StoryClusterer:
    """The latest reports to arrive, and the story that each is in."""

    def __init__(self, *, capacity: int = RECENT_ARTICLES) -> None:
        self._embeddings = np.zeros((capacity, 0), dtype=np.float32)
        self._rows: list[_Entry | None] = []
        self._added = 0
        self._entries: dict[str, _Entry] = {}
        self._members: dict[str, list[_Entry]] = {}
        self._frequency: Counter[str] = Counter()
        self._foreseen: dict[str, Vectors] = {}
        self._rows_since: list[int] = []
        # Each story that has ended, and the one that took its reports. The caller empties it.
        self.merged: dict[str, str] = {}

    def foresee(self, reports: Sequence[StoryFeatures]) -> None:
        """Compare these with all that is remembered in one pass, which is far quicker than a pass for each."""
        self._foreseen, self._rows_since = {}, []
        if reports and self._rows:
            cosines = np.array([report.embedding for report in reports]) @ self._embeddings[: len(self._rows)].T
            self._foreseen = {report.id: row for report, row in zip(reports, cosines, strict=True)}

    def place(self, report: StoryFeatures, *, was_in: str | None = None) -> str:
        """The story of a new or rewritten report."""
        was_in = was_in and self.merged.get(was_in, was_in)
        entry = self._add(report)
        fitting = self._fitting_stories(entry, was_in)
        if not fitting:
            fitting = [was_in if was_in and was_in not in self._members else _new_story(report, unlike=was_in)]
        self._join(entry, fitting[0])
        return reduce(self._merge, fitting)

    def recall(self, report: StoryFeatures, story: str) -> None:
        """Take note of a report that was placed earlier."""
        self._join(self._add(report), story)

    def forget(self, article: str) -> None:
        if entry := self._entries.pop(article, None):
            self._rows[entry.row] = None
            self._embeddings[entry.row] = 0
            for word in entry.words:
                self._frequency[word] -= 1
                if not self._frequency[word]:
                    del self._frequency[word]
            self._members[entry.story].remove(entry)
            if not self._members[entry.story]:
                del self._members[entry.story]

    def _add(self, report: StoryFeatures) -> _Entry:
        self.forget(report.id)
        if not self._added:
            self._embeddings = np.zeros((len(self._embeddings), len(report.embedding)), dtype=np.float32)
        row = self._added % len(self._embeddings)
        self._added += 1
        if row == len(self._rows):
            self._rows.append(None)
        elif oldest := self._rows[row]:
            self.forget(oldest.id)
        entry = _Entry(
            report.id, row, report.publisher, report.published_at, report.words, report.names, report.english
        )
        self._rows[row] = self._entries[report.id] = entry
        self._embeddings[row] = report.embedding
        self._frequency.update(entry.words)
        if self._foreseen:
            self._rows_since.append(row)
        return entry

    def _join(self, entry: _Entry, story: str) -> None:
        entry.story = story
        self._members.setdefault(story, []).append(entry)

    def _fitting_stories(self, entry: _Entry, was_in: str | None) -> list[str]:
        """The best first."""
        cosines = self._cosines(entry)
        near = np.flatnonzero(cosines > _LEAST_COSINE)
        others = (self._rows[row] for row in near[np.argsort(-cosines[near], kind="stable")[:_NEAREST]].tolist())
        rivals = islice((other for other in others if other and _could_share_a_story(entry, other)), _CANDIDATES)
        candidates = [other.story for other in rivals if self._same_event(entry, other)]
        # A corrected headline stays with its story while it fits, even if what drew it in has gone.
        if was_in and was_in in self._members:
            candidates.append(was_in)
        fits = {story: self._fit([entry], self._members[story]) for story in dict.fromkeys(candidates)}
        fitting = [story for story, fit in fits.items() if fit >= _LIKE_ALL]
        return sorted(fitting, key=lambda story: (story != was_in, -fits[story]))

    def _cosines(self, entry: _Entry) -> Vectors:
        """With each row."""
        embeddings, its = self._embeddings[: len(self._rows)], self._embeddings[entry.row]
        foreseen = self._foreseen.pop(entry.id, None)
        cosines: Vectors = embeddings @ its if foreseen is None else np.resize(foreseen, len(embeddings))
        if foreseen is not None:
            cosines[self._rows_since] = embeddings[self._rows_since] @ its
        return cosines

    def _merge(self, one: str, other: str) -> str:
        """Early reports of one event often start two stories, until a later one shows that they belong together."""
        if self._fit(self._members[one], self._members[other]) < _LIKE_ALL:
            return one
        kept, ended = (one, other) if len(self._members[one]) >= len(self._members[other]) else (other, one)
        for entry in self._members.pop(ended):
            self._join(entry, kept)
        self.merged = {old: kept if new == ended else new for old, new in self.merged.items()} | {ended: kept}
        return kept

    def _fit(self, some: list[_Entry], others: list[_Entry]) -> float:
        # A limit on its span keeps a daily column or a long saga from becoming one story.
        times = [entry.published_at for entry in (*some, *others)]
        if max(times) - min(times) > MAX_SPAN:
            return 0.0
        return fmean(self._likeness(one, other) for one in some[-_COMPARED:] for other in others[-_COMPARED:])

    def _same_event(self, one: _Entry, other: _Entry) -> bool:
        least = _WORDS_IN_ENGLISH if one.english and other.english else _WORDS_OTHERWISE
        return self._shared_words(one, other) >= least and self._likeness(one, other) >= _LIKE_ONE

    def _likeness(self, one: _Entry, other: _Entry) -> float:
        meaning = float(self._embeddings[one.row] @ self._embeddings[other.row])
        days = abs(one.published_at - other.published_at) / DAY
        return meaning + _WORDS_SHARE * self._shared_words(one, other) - _TOLL_A_DAY * days

    def _shared_words(self, one: _Entry, other: _Entry) -> float:
        """Their TF-IDF cosine."""
        shared = [word for word in one.words if word in other.words]
        return self._weight(shared) / math.sqrt(self._weight(one.words) * self._weight(other.words)) if shared else 0.0

    def _weight(self, words: Iterable[str]) -> float:
        total = len(self._entries) + _IMAGINED
        return sum(math.log(total / self._frequency[word]) ** 2 for word in words)


def _could_share_a_story(one: _Entry, other: _Entry) -> bool:
    if one.publisher == other.publisher or abs(one.published_at - other.published_at) > MAX_SPAN:
        return False
    # An earthquake in Chile reads just like one in Japan, but for the names.
    shared = any(name in other.words for name in one.names) or any(name in one.words for name in other.names)
    return shared or not (one.names and other.names)


def _new_story(report: StoryFeatures, *, unlike: str | None) -> str:
    return hash_hex(f"{report.id}\n{report.text}\n{unlike}")
