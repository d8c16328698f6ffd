"""Decides when to train a new category model, gathers its training set, and stores the result."""

import hashlib
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select

from services.classifier import store
from services.classifier.categories.classifier import Classifier
from services.classifier.categories.labels import as_given
from services.classifier.categories.reclassification import mark_stale
from services.classifier.categories.taxonomy import Taxonomy
from services.classifier.learning.training_set import Example, TrainingSet, training_set_of
from services.classifier.settings import ClassifierSettings
from services.classifier.store import TrainingCounter
from services.classifier.tables import classifications, corrections, models
from services.common import clock
from services.common.jobs.processes import ProcessGroup
from services.common.text.embedding import Vectors

log = logging.getLogger(__name__)

# Raise it when a saved model would no longer be read, or made, in the same way.
_MODEL_FORMAT = 1

MAX_LABELLED_PER_CATEGORY = 500
MAX_UNLABELLED = 4000
MAX_CORRECTIONS = 5000
_CORRECTION_WEIGHT = 3.0

_MIN_NEW_ARTICLES = 50
# Training waits until nothing has changed for this long, so that an import or a run of corrections can finish.
_QUIET_SECONDS = 20.0
_RETRAIN_INTERVAL = 6 * clock.HOUR
# A routinely retrained model is much like the last, so only this many recent articles are reclassified.
_ROUTINELY_RECLASSIFIED = 20_000

MODEL = select(*(column for column in models.c if column.name != "predictor"))


class Trainer:
    def __init__(self, classifier: Classifier, settings: ClassifierSettings, *, cache: Path) -> None:
        self._classifier = classifier
        self._settings = settings
        self._cache = cache / "categories"
        self._vectors: dict[str, Vectors] = {}
        self._digest: tuple[Taxonomy, str] | None = None
        self._counters: dict[TrainingCounter, int] = {}
        self._changed_at = 0.0

    def step(self) -> None:
        with self._classifier.database.read() as connection:
            counters = store.training_counters(connection)
            taxonomy, model = self._classifier.taxonomy(connection), connection.execute(MODEL).first()
            if counters != self._counters:
                self._counters, self._changed_at = counters, clock.now()
            config_changed = not model or model.recipe != self._config_digest(taxonomy)
            requested = not model or counters[store.RETRAINS_REQUESTED] > model.tallies[store.RETRAINS_REQUESTED]
            if not (config_changed or requested or (model and self._is_retraining_due(connection, model))):
                return
        self._train(taxonomy, counters, whole_archive=config_changed or requested)

    def _is_retraining_due(self, connection: Connection, model: Row[Any]) -> bool:
        if not self._settings.category_learning:
            return False
        new = self._counters[store.EXAMPLES_CHANGED] - model.tallies[store.EXAMPLES_CHANGED]
        corrected = self._counters[store.CORRECTIONS_CHANGED] > model.tallies[store.CORRECTIONS_CHANGED]
        age, quiet = clock.now() - model.trained_at, clock.now() - self._changed_at >= _QUIET_SECONDS
        if corrected and (quiet or age > 10 * clock.MINUTE):
            return True
        # A new site should not wait for the routine retraining each time its articles grow by half.
        due = age > _RETRAIN_INTERVAL or (quiet and new > model.tallies[store.EXAMPLES_CHANGED] / 2)
        labelled = select(classifications.c.id).where(classifications.c.origin.in_(["section", "given", "correction"]))
        return new >= _MIN_NEW_ARTICLES and due and connection.scalar(labelled.limit(1)) is not None

    def _train(self, taxonomy: Taxonomy, counters: dict[TrainingCounter, int], *, whole_archive: bool) -> None:
        labelled, unlabelled = self._site_examples(taxonomy) if self._settings.category_learning else ([], [])
        if labelled:
            predictor = self._fit(training_set_of(taxonomy, self._embed, labelled, unlabelled))
            log.info("Trained the category model on %d labelled articles.", len(labelled))
        else:
            predictor = self._base_model(taxonomy)
        with self._classifier.database.write() as connection:
            last = connection.scalar(select(models.c.version)) or 0
            connection.execute(delete(models))
            made = {"method": self._settings.category_method, "embedder": self._classifier.embedder}
            sizes = {"examples": sum(len(each.texts) for each in taxonomy.items), "labelled": len(labelled)}
            stamps = {"recipe": self._config_digest(taxonomy), "tallies": counters, "trained_at": clock.now()}
            connection.execute(insert(models).values(version=last + 1, predictor=predictor, **made, **sizes, **stamps))
            mark_stale(
                connection, after=0 if whole_archive else store.before_latest(connection, _ROUTINELY_RECLASSIFIED)
            )

    def _site_examples(self, taxonomy: Taxonomy) -> tuple[list[Example], list[tuple[str, Vectors]]]:
        with self._classifier.database.read() as connection:
            edits = connection.execute(
                select(corrections)
                .where(corrections.c.text != "")
                .order_by(corrections.c.corrected_at.desc())
                .limit(MAX_CORRECTIONS)
            ).all()
            chosen = self._newest_by_label(connection, taxonomy)
            found = store.by_id(connection, chain.from_iterable(chosen.values()))
        taken = {name: [found[each] for each in ids if each in found] for name, ids in chosen.items()}
        labelled = [Example(article.text, article.vector, name) for name in taxonomy.names for article in taken[name]]
        for edit, vector in zip(edits, self._embed([edit.text for edit in edits]), strict=True):
            if name := taxonomy.named(max(edit.categories, key=edit.categories.get)):
                labelled.append(Example(edit.text, vector, name, _CORRECTION_WEIGHT))
        return labelled, [(article.text, article.vector) for article in taken[None]]

    def _newest_by_label(self, connection: Connection, taxonomy: Taxonomy) -> dict[str | None, list[str]]:
        """Ids by the category that their sender or section gives. Stored labels may be an earlier taxonomy's."""
        c, of_section = classifications.c, cache(taxonomy.of_section)
        usable = store.ARTICLES.where(c.embedder == self._classifier.embedder, c.origin != "correction")
        newest = usable.with_only_columns(c.id, c.given, c.section).order_by(c.article_seq.desc())
        chosen: dict[str | None, list[str]] = {name: [] for name in (*taxonomy.names, None)}
        for article, given, section in connection.execute(newest.execution_options(yield_per=1000)):
            label = next(iter(as_given(taxonomy, given))) if given else of_section(section or "")
            if label in chosen and len(chosen[label]) < (MAX_LABELLED_PER_CATEGORY if label else MAX_UNLABELLED):
                chosen[label].append(article)
        return chosen

    def _base_model(self, taxonomy: Taxonomy) -> bytes:
        """The model trained on the taxonomy alone. Every new data folder needs the same, so it is cached on disk."""
        file = self._cache / self._config_digest(taxonomy)
        with suppress(OSError):
            return file.read_bytes()
        predictor = self._fit(training_set_of(taxonomy, self._embed))
        with suppress(OSError):
            self._cache.mkdir(parents=True, exist_ok=True)
            draft = file.with_suffix(f".{os.getpid()}")
            draft.write_bytes(predictor)
            draft.replace(file)
        return predictor

    def _fit(self, training_set: TrainingSet) -> bytes:
        command = [sys.executable, "-P", "-m", "services.classifier.learning.fitting"]
        work = pickle.dumps((self._settings.category_method, training_set))
        with ProcessGroup() as group:
            return bytes(group.run(command, input=work, stdout=subprocess.PIPE, check=True).stdout)

    def _embed(self, texts: Sequence[str]) -> list[Vectors]:
        """Examples and corrections come back at every training, so their vectors are kept."""
        new = [text for text in texts if text not in self._vectors]
        self._vectors.update(zip(new, self._classifier.embed(new), strict=True))
        return [self._vectors[text] for text in texts]

    def _config_digest(self, taxonomy: Taxonomy) -> str:
        if not self._digest or self._digest[0] is not taxonomy:
            parts = _MODEL_FORMAT, self._settings.model_dump(), self._classifier.embedder, taxonomy.model_dump()
            self._digest = taxonomy, hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
        return self._digest[1]
