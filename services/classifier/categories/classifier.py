"""Loads the current taxonomy and model from SQL, and classifies texts and articles with them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

from sqlalchemy import Connection, select

from services.classifier import store
from services.classifier.categories.labels import choose_label, former_categories
from services.classifier.categories.taxonomy import Taxonomy, default_taxonomy
from services.classifier.learning import predictors
from services.classifier.learning.predictors import CategoryWeights, Predictor
from services.classifier.tables import models, taxonomies
from services.common.context import ServiceContext
from services.common.errors import UnavailableError
from services.common.text.embedding import Vectors, load_embedder

_THREADS = min(cpu_count() or 1, 4)


class Classifier:
    def __init__(self, context: ServiceContext) -> None:
        self.database = context.database
        self.embedder = context.settings.embedding_model
        self._taxonomy: tuple[int, Taxonomy] | None = None
        self._predictor: tuple[int, Predictor] | None = None
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="embed")

    def taxonomy(self, connection: Connection) -> Taxonomy:
        version = connection.scalar(select(taxonomies.c.version))
        if version and (not self._taxonomy or self._taxonomy[0] != version):
            row = connection.execute(select(taxonomies)).first()
            self._taxonomy = (row.version, Taxonomy.model_validate(row.scheme)) if row else None
        return self._taxonomy[1] if version and self._taxonomy else default_taxonomy()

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
        """Yield each text's vector when it is ready. It uses several cores, as embedding is intake's slowest step."""
        embedder = load_embedder(self.embedder)
        return self._threads.map(lambda text: embedder.embed([text])[0], texts)

    def classify(self, texts: Sequence[str]) -> list[CategoryWeights]:
        with self.database.read() as connection:
            predictor = self.predictor(connection)
        return predictor.predict(texts, self.embed(texts))

    def assign_categories(self, connection: Connection, rows: Sequence[store.ClassifiedArticle]) -> None:
        """Give these articles their categories, by the model, taxonomy and corrections of this transaction."""
        taxonomy, predictor = self.taxonomy(connection), self.predictor(connection)
        corrected = store.corrections_of(connection, [row.id for row in rows])
        for row in rows:
            # An article embedded by another model keeps its categories until reclassification embeds it again.
            current = row.embedder == self.embedder
            predicted = predictor.predict([row.text], [row.vector])[0] if current else row.categories
            was = row.top_category
            row.categories, row.origin = choose_label(
                taxonomy,
                correction=corrected.get(row.id, {}),
                given=row.given,
                section=row.section,
                predicted=predicted,
            )
            label = max(row.given, key=row.given.__getitem__) if row.given else row.section
            earlier = [name for name in (*row.former_categories, was) if name != row.top_category]
            row.former_categories = former_categories(taxonomy, earlier=earlier, label=label)
