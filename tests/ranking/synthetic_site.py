"""A catalog of made-up articles, in which each subject has its own words, category and direction."""

import random
from itertools import product

import numpy as np

from services.common.text.hashing import hash63
from services.ranking.catalog.catalog import Card, Catalog
from services.ranking.ranker import Ranker, recommend
from services.ranking.readers.history import History
from services.ranking.readers.interactions import Action, summarise
from services.ranking.readers.reader import Reader, ReaderFeatures

NOW = 1_800_000_000.0
SUBJECTS = {
    "hockey": "Sports",
    "tennis": "Sports",
    "opera": "Arts",
    "budget": "Politics",
    "comet": "Science",
    "vaccine": "Health",
}


def direction(name):
    return np.random.default_rng(hash63(name)).normal(size=128)


def reader(*, read=(), actions=(), **fields):
    everything = [*(Action(article, "read", NOW - 60 * (len(read) - n)) for n, article in enumerate(read)), *actions]
    articles = dict.fromkeys(action.article for action in everything)
    summaries = [summarise([action for action in everything if action.article == article]) for article in articles]
    fields.setdefault("has_stated_interests", "categories" in fields)
    return Reader(id="ada", history=History().updated(summaries, NOW)[0], **fields)


class SyntheticSite:
    def __init__(self):
        self.catalog = Catalog()
        self.ranker = Ranker(self.catalog)

    def publish(self, article, subject="hockey", *, hours_ago=1.0, story=None, live=True, title=None, **fields):
        vocabulary = [subject + "".join(letters) for letters in product("abcd", repeat=2)]
        title = title or " ".join([subject, *random.Random(article).sample(vocabulary, 6)])
        row = self.catalog.put(Card(article, title, NOW - 3600 * hours_ago, **fields))
        vector = direction(subject) + 0.9 * direction(article + "!")
        embedding = (vector / np.linalg.norm(vector)).astype(np.float32)
        self.catalog.classify(article, categories={SUBJECTS[subject]: 1.0}, story=story, embedding=embedding)
        self.set_live(article, live)
        return row

    def set_live(self, article, live):
        mask = self.catalog.live.copy()
        mask[self.catalog.rows[article]] = live
        self.catalog.set_live(mask)

    def fill(self, each, order=list):
        for subject, n in order(list(product(SUBJECTS, range(each)))):
            self.publish(f"{subject}-{n}", subject, hours_ago=1 + 24 * n / each, source=f"paper {n % 5}")
        self.ranker.tree.catch_up()
        return self

    def context(self, who=None, **options):
        return self.ranker.context(ReaderFeatures(who or Reader(), self.catalog), NOW, **options)

    def picks(self, strategy, who=None, limit=10, eligible=None):
        picks = recommend(strategy, self.context(who), eligible, limit)
        return {self.catalog.cards[pick.row].id: pick for pick in picks}

    def ids(self, *arguments, **options):
        return list(self.picks(*arguments, **options))


def subjects(ids):
    return [article.split("-")[0] for article in ids]
