"""The words that a post and an article share, and the evidence that they give."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import delete, update

from services.common.contracts.topics import ARTICLES
from services.common.db.database import upsert
from services.common.tables import positions
from services.common.text.tokens import words_of
from services.popularity.matching.evidence import evidence_matrices, pack_evidence, shared_evidence
from services.popularity.matching.evidence_cache import EvidenceCache
from services.popularity.matching.word_frequencies import language_code, stem_frequencies
from services.popularity.tables import articles

TEXTS = st.lists(st.sampled_from(["the", "ferry", "ferries", "Skerrow", "comet", "storm", "ponte"])).map(" ".join)


def test_rare_and_headline_words_give_most_evidence_and_common_ones_none():
    evidence = stem_frequencies("en").evidence("Skerrow ferry", "The people saw a ferry and a lifeboat.")
    assert evidence["skerrow"] > evidence["lifeboat"] > evidence["saw"]
    assert not {"the", "peopl"} & evidence.keys()


@pytest.mark.parametrize(
    ("tag", "text", "code"),
    [
        ("pt-BR", "Douro", "pt"),
        ("en", "Okonjo hat-trick stuns Tarn Athletic", "en"),
        ("en-US", "A ponte sobre o rio caiu ontem e três aldeias ficaram sem estrada para a cidade", "pt"),
        ("any", "В городе закрыли мост, и теперь все жители едут на работу через реку", "ru"),
    ],
)
def test_a_language_that_is_plainly_wrong_is_put_right(tag, text, code):
    assert language_code(tag, text) == code


@given(news=st.lists(st.tuples(st.sampled_from(["en", "pt"]), TEXTS)), posts=st.lists(TEXTS), least=st.integers(1, 300))
def test_the_matrices_find_exactly_the_articles_that_share_enough_with_a_post(news, posts, least):
    by_stem = [stem_frequencies(code).evidence(title, "") for code, title in news]
    rows = [
        SimpleNamespace(id=n, language=code, evidence=pack_evidence(by_stem[n])) for n, (code, _) in enumerate(news)
    ]

    def one_by_one(post):
        for n, (code, _) in enumerate(news):
            evidence = sum(by_stem[n].get(stem, -3) for stem in stem_frequencies(code).post_stems(words_of(post)))
            if evidence >= least:
                yield n, evidence

    assert shared_evidence(posts, evidence_matrices(rows), least=least) == [dict(one_by_one(post)) for post in posts]


def test_the_cache_follows_new_edited_and_withdrawn_articles(new_context):
    database, cache = new_context("popularity").database, EvidenceCache()
    blank = {"link": 0, "arrived_at": 0, "screened": True, "language": "en", "opening": ""}
    comet, storm = pack_evidence({"comet": 100}), pack_evidence({"storm": 100})

    def about_comets(position, change):
        with database.write() as connection:
            connection.execute(change)
            upsert(connection, positions, [{"topic": ARTICLES.name, "position": position}])
            cache.refresh(connection)
        return sorted(shared_evidence(["comet"], cache.matrices, least=100)[0])

    assert about_comets(1, articles.insert().values(id="a", seq=1, evidence=comet, **blank)) == ["a"]
    assert about_comets(2, articles.insert().values(id="b", seq=2, evidence=comet, **blank)) == ["a", "b"]
    assert about_comets(9000, update(articles).where(articles.c.id == "a").values(seq=9000, evidence=storm)) == ["b"]
    assert about_comets(9001, update(articles).where(articles.c.id == "a").values(seq=9001, evidence=comet)) == [
        "a",
        "b",
    ]
    assert about_comets(9002, delete(articles).where(articles.c.id == "b")) == ["a"]
