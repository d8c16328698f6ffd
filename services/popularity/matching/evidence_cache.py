"""The current articles' evidence matrices, kept in memory and rebuilt as articles change."""

from itertools import chain

from sqlalchemy import Connection, func, literal_column, select

from services.common.changefeed.follower import applied_position
from services.common.contracts.topics import ARTICLES
from services.popularity.matching.article_store import CorpusSize, corpus_size
from services.popularity.matching.evidence import EvidenceMatrix, evidence_matrices
from services.popularity.tables import articles

# Articles are partitioned by the sequence number of their last change, so that a change rebuilds few of the matrices.
_CHANGES_PER_PARTITION = 4096
_PARTITION = articles.c.seq.op("/")(literal_column(str(_CHANGES_PER_PARTITION)))


class EvidenceCache:
    def __init__(self) -> None:
        self.corpus = CorpusSize(0, 0, 0)
        self._position = -1
        self._matrices: dict[tuple[int, ...], list[EvidenceMatrix]] = {}

    @property
    def matrices(self) -> list[EvidenceMatrix]:
        return list(chain.from_iterable(self._matrices.values()))

    def refresh(self, connection: Connection) -> None:
        if (position := applied_position(connection, ARTICLES)) == self._position:
            return
        corpus = corpus_size(connection)
        current, matrices = articles.c.arrived_at >= corpus.current_since, {}
        signatures = select(_PARTITION, func.count(), func.sum(articles.c.seq)).where(current).group_by(_PARTITION)
        for signature in map(tuple, connection.execute(signatures).all()):
            first = signature[0] * _CHANGES_PER_PARTITION
            in_partition = current & articles.c.seq.between(first, first + _CHANGES_PER_PARTITION - 1)
            rows = select(articles.c.id, articles.c.language, articles.c.evidence).where(in_partition)
            matrices[signature] = self._matrices.get(signature) or evidence_matrices(connection.execute(rows))
        self.corpus, self._matrices, self._position = corpus, matrices, position
