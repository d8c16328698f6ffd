"""The scheme and the model as they stand in SQL, and what they make of texts and articles."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

from sqlalchemy import Connection, select

from services.classifier import predictors, store
from services.classifier.predictors import Predictor, Weights
from services.classifier.scheme import Scheme, shipped
from services.classifier.tables import models, schemes
from services.classifier.verdicts import verdict
from services.common.context import Context
from services.common.embedding import Vectors, load_embedder
from services.common.errors import UnavailableError

_THREADS = min(cpu_count() or 1, 4)


class Classifier:
    def __init__(self, context: Context) -> None:
        self.database = context.database
        self.embedder = context.settings.embedding_model
        self._scheme: tuple[int, Scheme] | None = None
        self._predictor: tuple[int, Predictor] | None = None
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="embed")

    def scheme(self, connection: Connection) -> Scheme:
        version = connection.scalar(select(schemes.c.version))
        if version and (not self._scheme or self._scheme[0] != version):
            row = connection.execute(select(schemes)).first()
            self._scheme = (row.version, Scheme.model_validate(row.scheme)) if row else None
        return self._scheme[1] if version and self._scheme else shipped()

    def model_version(self, connection: Connection) -> int:
        version: int | None = connection.scalar(select(models.c.version).where(models.c.embedder == self.embedder))
        if version is None:
            raise UnavailableError("The category model is still being trained, which takes a few seconds.")
        return version

    def predictor(self, connection: Connection) -> Predictor:
        version = self.model_version(connection)
        if not self._predictor or self._predictor[0] != version:
            row = connection.execute(select(models.c.version, models.c.predictor)).one()
            self._predictor = row.version, predictors.from_bytes(row.predictor)
        return self._predictor[1]

    def embed(self, texts: Sequence[str]) -> Iterator[Vectors]:
        """Each text's vector as it is ready. On several cores, since this is most of an article's time to arrive."""
        embedder = load_embedder(self.embedder)
        return self._threads.map(lambda text: embedder.embed([text])[0], texts)

    def classify(self, texts: Sequence[str]) -> list[Weights]:
        with self.database.read() as connection:
            predictor = self.predictor(connection)
        return predictor.predict(texts, self.embed(texts))

    def decide(self, connection: Connection, rows: Sequence[store.Article]) -> None:
        """Give these articles their categories, by the model, scheme and corrections of this transaction."""
        scheme, predictor = self.scheme(connection), self.predictor(connection)
        corrected = store.corrections_of(connection, [row.id for row in rows])
        for row in rows:
            # One embedded by another model is stale, and will be back here once it has been embedded again.
            current = row.embedder == self.embedder
            predicted = predictor.predict([row.text], [row.vector])[0] if current else row.categories
            row.categories, row.origin = verdict(
                scheme,
                correction=corrected.get(row.id, {}),
                given=row.given,
                section=row.section,
                predicted=predicted,
            )
