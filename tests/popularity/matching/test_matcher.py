"""The matcher on a real Solr, without a server."""

import json
from collections import Counter

import pytest
from sqlalchemy import insert, select, update

from services.common import clock
from services.common.context import ServiceContext
from services.common.errors import UnavailableError
from services.common.settings import Settings
from services.common.text.hashing import hash64
from services.evaluation.popularity import evaluate, ndcg, read_dataset
from services.popularity.matching.matcher import Matcher
from services.popularity.matching.solr_search import PostSearcher
from services.popularity.models import Delivery, Post
from services.popularity.posts import post_store
from services.popularity.scores.mentions import MentionRecorder
from services.popularity.tables import articles, posts
from services.server.embedded_solr.process import free_port
from tests.popularity.samples import ABOUT, ARTICLES, EVERYDAY_POSTS, url_of

OTHER_LANGUAGES = {
    "pt": (
        "Ponte sobre o rio Douro desaba após cheias e isola três aldeias",
        "A ponte do Douro desabou com as cheias, há aldeias isoladas",
        "Hoje o dia está tão bonito que vou passear com a minha mãe até ao rio",
    ),
    "ja": (
        "東京で大規模な停電、地下鉄が全線で運転を見合わせ",
        "東京の停電で地下鉄が運転見合わせ",
        "東京でラーメンを食べた",
    ),
}


@pytest.fixture(scope="module")
def evaluated(backend, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    foreign = [{"id": code, "title": texts[0], "language": code} for code, texts in OTHER_LANGUAGES.items()]
    about = ABOUT | {code: texts[1] for code, texts in OTHER_LANGUAGES.items()}
    labelled = [*((text, article) for article, text in about.items()), *((text, None) for text in EVERYDAY_POSTS)]
    labelled += [(texts[2], None) for texts in OTHER_LANGUAGES.values()]
    files = {
        "articles": [article | {"url": url_of(article["id"])} for article in [*ARTICLES, *foreign]],
        "posts": [{"id": n, "text": text, "about": article} for n, (text, article) in enumerate(labelled)],
    }
    for name, rows in files.items():
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with backend.solr() as solr_url:
        settings = Settings(data=backend.new_folder(), solr_url=solr_url)
        yield (
            evaluate(read_dataset(folder, []), settings),
            settings.model_copy(update={"data": settings.data / "checked"}),
        )


def deliver(context, **texts):
    with context.database.write() as connection:
        delivery = Delivery(posts=[Post(id=name, text=text) for name, text in texts.items()])
        post_store.receive(connection, MentionRecorder(context.settings), delivery)


def hits(context, name):
    with context.database.read() as connection:
        return connection.scalar(select(posts.c.hits).where(posts.c.id == name))


def test_checked_matching_tells_news_from_everyday_posts_in_each_articles_language(evaluated):
    results, _ = evaluated
    assert results["checked"] == {"ndcg@10": 1, "everyday_counted": 0, "true_counted": 1}
    assert results["plain"]["everyday_counted"] == 1


def test_ndcg_weighs_an_article_by_its_true_posts():
    assert ndcg(["b", "x", "a"], Counter(a=3, b=1)) == pytest.approx((1 + 3 / 2) / (3 + 1 / 1.585), rel=1e-4)


def test_equal_texts_go_to_solr_once_and_those_without_evidence_not_at_all(evaluated, monkeypatch):
    context, queries, top_hits = ServiceContext("popularity", evaluated[1]), [], PostSearcher.top_hits
    monkeypatch.setattr(
        PostSearcher, "top_hits", lambda *call, **options: queries.extend(call[1]) or top_hits(*call, **options)
    )
    matcher = Matcher(context)
    deliver(context, unrelated=EVERYDAY_POSTS[1])
    for batch in ({"copy 1": ABOUT["cup"], "copy 2": ABOUT["cup"]}, {"copy 3": f"@kim {ABOUT['cup']}"}):
        deliver(context, **batch)
        matcher.step()
    assert queries == [ABOUT["cup"]]
    assert list(hits(context, "copy 3")) == ["cup"]


def test_posts_wait_while_solr_is_down(evaluated):
    context = ServiceContext("popularity", evaluated[1])
    deliver(context, patient=ABOUT["comet"])
    cut_off = ServiceContext(
        "popularity", context.settings.model_copy(update={"solr_url": f"http://127.0.0.1:{free_port()}"})
    )
    with pytest.raises(UnavailableError):
        Matcher(cut_off).step()
    assert hits(context, "patient") is None
    Matcher(context).step()
    assert list(hits(context, "patient")) == ["comet"]


@pytest.mark.parametrize(("days", "counted"), [(3, ["ferry"]), (9, [])])
def test_words_count_only_for_articles_that_arrived_near_the_newest(evaluated, days, counted):
    context = ServiceContext("popularity", evaluated[1])
    with context.database.write() as connection:
        connection.execute(
            update(articles).where(articles.c.id == "cup").values(arrived_at=clock.now() + days * clock.DAY)
        )
        connection.execute(update(articles).where(articles.c.id == "rates").values(arrived_at=0))
    deliver(context, **{f"text {days}": ABOUT["ferry"], f"link {days}": url_of("ferry")})
    Matcher(context).step()
    assert list(hits(context, f"text {days}") or {}) == counted
    assert list(hits(context, f"link {days}")) == ["ferry"]


def test_a_post_with_many_links_is_worth_ten_of_them(evaluated):
    context, names = ServiceContext("popularity", evaluated[1]), [f"listed {n}" for n in range(40)]
    with context.database.write() as connection:
        ferry = connection.execute(select(articles).where(articles.c.id == "ferry")).one()._asdict()
        links = [{"link": hash64(url_of(n)), "id": name, "evidence": b""} for n, name in enumerate(names)]
        connection.execute(insert(articles), [ferry | each for each in links])
    deliver(context, one=url_of(0), all=" ".join(map(url_of, range(40))))
    Matcher(context).step()
    assert hits(context, "all") == pytest.approx(dict.fromkeys(names, hits(context, "one")["listed 0"] / 4))
