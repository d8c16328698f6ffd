import asyncio
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.common.clock import DAY
from services.ranking.catalog.catalog import Card, Catalog
from services.ranking.readers.interactions import Action
from services.ranking.tree.similarity_tree import SimilarityTree
from tests.ranking.synthetic_site import NOW, SyntheticSite, reader, subjects

WORDS = ["alpha", "bravo", "delta", "hotel", "india", "kilo", "lima", "oscar"]


def grow(titles):
    catalog = Catalog()
    tree = SimilarityTree(catalog)
    for article, title in titles.items():
        put(catalog, article, title)
    tree.catch_up()
    return catalog, tree


def put(catalog, article, title, *, live=True):
    row = catalog.put(Card(article, title, float(len(title))))
    mask = catalog.live.copy()
    mask[row] = live
    catalog.set_live(mask)


def nodes(catalog, tree):
    layout = tree.layout
    ids = [catalog.cards[row].id for row in layout.leaves]
    return [tuple(ids[start:stop]) for start, stop in zip(layout.start[1:], layout.stop[1:], strict=True)]


titles = st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join)
changes = st.lists(
    st.tuples(st.sampled_from("abcdefghijklmnop"), st.sampled_from(["put", "put", "age", "drop"]), titles),
    min_size=20,
    max_size=60,
)


@given(changes)
def test_the_tree_depends_only_on_what_is_in_it(history):
    catalog, tree = grow({})
    for article, change, title in history:
        catalog.remove(article) if change == "drop" else put(catalog, article, title, live=change == "put")
        if len(title) % 3:
            tree.catch_up()
            tree.anchors(np.array(list(catalog.cards), np.intp))
    tree.catch_up()

    fresh_catalog, fresh = grow({})
    for row, card in sorted(catalog.cards.items(), key=lambda item: item[1].id):
        put(fresh_catalog, card.id, card.title, live=catalog.live[row])
    fresh.catch_up()
    assert nodes(catalog, tree) == nodes(fresh_catalog, fresh)
    rows = [np.array([each.rows[article] for article in catalog.rows], np.intp) for each in (catalog, fresh_catalog)]
    assert tree.anchors(rows[0]).tolist() == fresh.anchors(rows[1]).tolist()


@given(st.lists(titles, min_size=2, max_size=40))
def test_each_node_joins_two_subtrees_and_carries_their_newest_time(texts):
    catalog, tree = grow({str(n): title for n, title in enumerate(texts)})
    layout = tree.layout
    spans = set(zip(layout.start[1:], layout.stop[1:], strict=True)) | {(n, n + 1) for n in range(len(texts))}
    assert (0, len(texts)) in spans
    for node in range(1, len(texts)):
        start, stop = layout.start[node], layout.stop[node]
        assert {(start, node), (node, stop)} <= spans
        assert layout.newest[node] == catalog.published[layout.leaves[start:stop]].max()


def test_the_most_similar_articles_are_siblings():
    found = nodes(*grow({"a": "alpha bravo delta", "x": "kilo lima oscar", "b": "alpha bravo hotel", "y": "kilo lima"}))
    assert {frozenset(node) for node in found} == {frozenset("ab"), frozenset("xy"), frozenset("abxy")}


@pytest.mark.parametrize(
    "title",
    [
        lambda n: "every title alike",
        lambda n: "",
        lambda n: " ".join("w" + "".join(chr(97 + int(digit)) for digit in f"{k:04}") for k in range(n, n + 5)),
        lambda n: " ".join(f"section{chr(97 + n // 100)}{word}" for word in random.Random(n).sample(WORDS, 4)),
    ],
    ids=["identical", "wordless", "each like the last", "sorted by section"],
)
def test_depth_is_logarithmic(title):
    _, tree = grow({str(n): title(n) for n in range(2000)})
    assert tree.layout.depths().max() <= 3 * math.log2(2000)


def test_interests_are_where_reads_merge_and_have_keywords(site):
    found = (
        site.fill(40)
        .context(reader(read=[f"{subject}-{n}" for subject in ("opera", "comet") for n in range(8)]))
        .interests
    )
    assert {interest.keywords()[0] for interest in found[:6]} == {"opera", "comet"}
    assert all(len(interest.reads) >= 2 and set(interest.reads) < set(interest.articles) for interest in found)


@pytest.mark.parametrize(("hours_ago", "relevance"), [(1, 2 / 10), (25, 1 / 10)])
def test_relevance_is_the_share_read_halved_for_each_day_without_news(site, hours_ago, relevance):
    for n in range(10):
        site.publish(f"opera-{n}", "opera", title="soprano", hours_ago=hours_ago)
    for n in range(30):
        site.publish(f"comet-{n}", "comet", hours_ago=1)
    site.ranker.tree.catch_up()
    leaves = [site.catalog.cards[row].id for row in site.ranker.tree.layout.leaves]
    first, *_, last = (article for article in leaves if article.startswith("opera"))
    merge = next(each for each in site.context(reader(read=[first, last])).interests if len(each.reads) == 2)
    assert (len(merge.articles), merge.relevance) == (10, pytest.approx(relevance))


def test_nested_interests_with_the_same_reads_count_once(site):
    found = site.fill(40).context(reader(read=["opera-1", "opera-2", "opera-3"])).interests
    assert len({frozenset(interest.reads) for interest in found}) == len(found) > 1


def test_the_list_takes_each_interests_newest_before_any_second(site):
    who = reader(read=["opera-9", "comet-9", "budget-9"])
    found = site.fill(40).context(who).interests
    unread = [[row for row in interest.newest_first if row not in interest.reads] for interest in found[:3]]
    picks = site.picks("tree", who)
    assert [pick.row for pick in picks.values()][:3] == [row[0] for row in unread]
    assert set(subjects(picks)[:3]) == {"opera", "comet", "budget"}


@pytest.mark.parametrize(("days_ago", "anchors"), [(29, True), (31, False)])
def test_a_read_anchors_for_thirty_days_after_its_article_has_left(site, days_ago, anchors):
    row = site.fill(40).publish("vaccine-old", "vaccine", hours_ago=24 * days_ago, live=False)
    who = reader(actions=[Action("vaccine-old", "read", NOW - days_ago * DAY)])
    assert bool(site.context(who).interests) is anchors
    assert (subjects(site.ids("tree", who))[:4] == ["vaccine"] * 4) is anchors
    assert row not in site.ranker.tree.layout.leaves


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_a_large_tree_serves_from_its_last_layout_until_the_next_is_made(site):
    tree = site.ranker.tree = SimilarityTree(site.catalog, max_inline_leaves=20)
    who = reader(read=["opera-1", "opera-2", "opera-50"])
    before = site.fill(10).ids("tree", who)
    site.catalog.remove(before[0])
    for n in range(10, 60):
        site.publish(f"opera-{n}", "opera", hours_ago=0)
    meanwhile = site.ids("tree", who)
    assert (len(tree.layout.leaves), len(meanwhile), before[0] in meanwhile) == (60, 10, False)
    tree.catch_up()
    assert len(tree.layout.leaves) == 60
    await tree.lay_out(asyncio.to_thread)
    assert len(tree.layout.leaves) == 109


def test_a_request_does_not_wait_for_a_large_import():
    site = SyntheticSite()
    for n in range(300):
        site.publish(f"opera-{n}", "opera")
    assert len(site.ids("tree", reader(read=["opera-299"]))) == 10
    assert len(site.ranker.tree.layout.leaves) < 300
