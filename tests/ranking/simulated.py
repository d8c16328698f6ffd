"""A small log of a busy site."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.dense_log import write_log
from services.evaluation.ranking.mind import read_mind
from tests.ranking.synthetic_site import direction


def with_word_embeddings(article):
    vector = sum(map(direction, article.card.title.lower().split()))
    return article._replace(embedding=(vector / np.linalg.norm(vector)).astype(np.float32))


@cache
def busy_log(impressions=2_000):
    with tempfile.TemporaryDirectory() as folder:
        write_log(Path(folder), impressions=impressions, readers=100, days=3)
        log = read_mind(Path(folder))
    return replace(log, articles={name: with_word_embeddings(article) for name, article in log.articles.items()})
