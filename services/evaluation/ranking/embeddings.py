"""A log's articles with their embeddings, which are computed on other cores while the replay is under way."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from more_itertools import chunked

from services.common.text.embedding import article_text
from services.ranking.arrays import Vectors
from services.ranking.offline.click_log import ClickLog, LoggedArticle

Embed = Callable[[Sequence[str]], Vectors]

BATCH = 64


class _Embedded(Mapping[str, LoggedArticle]):
    def __init__(self, articles: Mapping[str, LoggedArticle], embed: Embed, pool: ThreadPoolExecutor) -> None:
        self._articles = articles
        self._places = {article: place for place, article in enumerate(articles)}
        texts = [article_text(article.card.title, article.card.summary) for article in articles.values()]
        self._batches = [pool.submit(embed, some) for some in chunked(texts, BATCH)]

    def __getitem__(self, article: str) -> LoggedArticle:
        batch, place = divmod(self._places[article], BATCH)
        return self._articles[article]._replace(embedding=self._batches[batch].result()[place])

    def __iter__(self) -> Iterator[str]:
        return iter(self._articles)

    def __len__(self) -> int:
        return len(self._articles)


@contextmanager
def with_embeddings(log: ClickLog, embed: Embed) -> Iterator[ClickLog]:
    """Quickest when the articles are in the order that the replay meets them."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        yield replace(log, articles=_Embedded(log.articles, embed, pool))
    finally:
        pool.shutdown(cancel_futures=True)
