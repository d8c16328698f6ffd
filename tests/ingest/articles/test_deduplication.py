"""What is one article and what is two, and how long it lasts, on real SQL."""

import pytest
from sqlalchemy import func, select

from services.common import clock
from services.common.db.database import Database
from services.common.errors import NotFoundError, UnavailableError
from services.common.migrations import migrate, upgrade
from services.common.settings import Settings
from services.ingest import tables
from services.ingest.articles import from_api, listing, retention, store
from services.ingest.articles.from_feeds import FeedOrigin, store_feed_items
from services.ingest.articles.models import ArticleIn, ArticlesQuery
from services.ingest.feeds.models import FeedIn, FeedPatch
from services.ingest.feeds.store import change, subscribe
from services.ingest.formats.feeds import parse_feed
from tests.support.publisher import item, rss

START = 1773757800.0
URL = "https://post.example/ferry"
SUMMARY = "The island ferry will stay in port until Friday while engineers replace a cracked propeller shaft."
FERRY = {"title": "Ferry out of servise", "link": URL, "guid": "41", "description": SUMMARY}
FERRY |= {"pubDate": clock.iso(START - 60)}
OTHER = {"title": "Choir wins a cup", "link": "https://post.example/choir", "description": "They sang well."}
OTHER |= {"guid": "42", "pubDate": clock.iso(START - 30)}


class IngestHarness:
    def __init__(self, database):
        self.database = database
        self.now = START

    def poll(self, *items, feed="main", at="https://post.example/rss", site="https://post.example/", **origin):
        with self.database.write() as connection:
            parsed = parse_feed(rss(*(item(**one) for one in items), link=site))
            origin = FeedOrigin(id=feed, subscribed=bool(at), addresses=(at,) if at else (), **origin)
            return store_feed_items(connection, parsed, origin)

    def post(self, **fields):
        return from_api.post(self.database, [ArticleIn(**{"id": "cms", "title": "By API", "url": URL} | fields)])

    def withdraw(self, article):
        with self.database.write() as connection:
            store.withdraw(connection, article)

    def purge(self, saved_among=lambda ids: []):
        retention.purge(self.database, days=90, saved_among=saved_among)

    def rows(self, *, deleted=False):
        query = select(tables.articles).where(tables.articles.c.deleted == deleted)
        with self.database.read() as connection:
            return connection.execute(query.order_by(tables.articles.c.published_at.desc())).all()

    def listed(self, **filters):
        """The titles, a page of one at a time."""
        with self.database.read() as connection:
            pages = [listing.newest(connection, ArticlesQuery(limit=1, **filters))]
            while cursor := pages[-1].next_cursor:
                pages.append(listing.newest(connection, ArticlesQuery(limit=1, cursor=cursor, **filters)))
        return [card.title for page in pages for card in page.items]

    def titles(self):
        return [row.title for row in self.rows()]


@pytest.fixture
def ingest(new_context, monkeypatch):
    ingest = IngestHarness(new_context("ingest").database)
    monkeypatch.setattr(clock, "now", lambda: ingest.now)
    return ingest


FIXED = {"title": "Ferry out of service"}
EDITS = {
    "a corrected headline": ({}, FIXED),
    "a rewritten headline": ({}, {"title": "Islanders stranded", "description": "New.", "pubDate": clock.iso(START)}),
    "a changed link": ({}, {"link": f"{URL}-2"}),
    "a changed link and headline": ({}, {"link": f"{URL}-2", "title": "Islanders stranded"}),
    "a changed link, headline and date": ({}, FIXED | {"link": f"{URL}-2", "pubDate": clock.iso(START)}),
    "a regenerated guid": ({}, FIXED | {"guid": "900"}),
    "a move to another domain": ({}, {"link": "https://herald.example/ferry"}),
    "a changed link and guid": ({}, {"link": f"{URL}-2", "guid": "900"}),
    "tracking parameters in link and guid": ({"guid": URL}, FIXED | dict.fromkeys(("link", "guid"), f"{URL}?utm_id=2")),
    "a changed link with no guid": ({"guid": None}, {"link": f"{URL}-2"}),
    "a changed link with no guid or date": ({"guid": None, "pubDate": None}, {"link": f"{URL}-2"}),
    "a slug that follows the headline": ({"guid": None}, FIXED | {"link": f"{URL}-2"}),
    "a corrected item with no link": ({"link": None}, FIXED),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_item_stays_one_article_through(ingest, edit):
    first = FERRY | EDITS[edit][0]
    second = first | EDITS[edit][1]
    (article,) = ingest.poll(first).created
    published_at = ingest.rows()[0].published_at
    ingest.now += 600
    ingest.poll(second)
    assert [(row.id, row.title, row.published_at) for row in ingest.rows()] == [
        (article, second["title"], published_at)
    ]


SHARED = {
    "a guid": {"guid": "41"},
    "a link": {"link": URL},
    "a link, with no guids": {"link": f"{URL}#second", "guid": None},
    "a headline": {"title": FERRY["title"]},
    "a summary and a date": {"description": SUMMARY, "pubDate": FERRY["pubDate"]},
}


@pytest.mark.parametrize("shared", SHARED)
@pytest.mark.parametrize("arrival", ["together", "one more", "in turn"])
def test_items_stay_two_articles_though_they_share(ingest, shared, arrival):
    second = OTHER | SHARED[shared]
    if arrival != "together":
        ingest.poll(FERRY)
    if arrival == "in turn":
        ingest.poll(second)
    for _ in range(2):
        ingest.poll(second, FERRY)
    assert sorted(ingest.titles()) == sorted([FERRY["title"], second["title"]])


@pytest.mark.parametrize("guid", [None, URL])
@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize(
    ("days", "text", "kept"),
    [(56, OTHER, [FERRY["title"]]), (2, OTHER, []), (56, FERRY | FIXED, [])],
    ids=["reused", "a live blog", "corrected late"],
)
def test_a_link_with_no_guid_of_its_own_comes_again(ingest, guid, dated, days, text, kept):
    ingest.poll(FERRY | {"guid": guid})
    ingest.now += days * clock.DAY
    again = text | {"link": URL, "guid": guid, "pubDate": clock.iso(ingest.now) if dated else None}
    ingest.poll(again)
    ingest.poll(again | {"title": "Latest"})
    assert ingest.titles() == ["Latest", *kept]


def test_items_that_share_a_guid_are_still_corrected(ingest):
    ingest.poll(FERRY, OTHER | {"guid": "41"})
    ingest.poll(FERRY | FIXED, OTHER | {"guid": "41"})
    assert ingest.titles() == [OTHER["title"], FIXED["title"]]


def test_items_with_no_guid_that_all_link_to_the_front_page(ingest):
    notes = [{"title": f"Note {number}", "link": "https://post.example/"} for number in range(3)]
    ingest.poll(notes[0])
    ingest.poll(notes[1])
    ingest.poll(*notes)
    assert sorted(ingest.titles()) == ["Note 0", "Note 1", "Note 2"]


def test_an_item_listed_twice(ingest):
    assert len(ingest.poll(FERRY, FERRY | FIXED, FERRY | {"guid": "9", "link": f"{URL}?utm_source=x"}).created) == 1


def test_five_feeds_give_one_article_and_do_not_take_turns_rewriting_it(ingest):
    def poll_all():
        for feed in "abcde":
            ingest.poll(FERRY | {"title": f"Ferry {feed}", "link": f"{URL}?utm_source={feed}", "guid": feed}, feed=feed)
        return ingest.rows()

    (row,) = poll_all()
    assert (row.title, row.feeds) == ("Ferry a", list("abcde"))
    assert poll_all() == [row]


def test_two_publishers_of_one_wire_story_stay_apart(ingest):
    ingest.poll(FERRY)
    ingest.poll(FERRY | {"link": "https://herald.example/ferry"}, feed="herald")
    assert sorted(row.source for row in ingest.rows()) == ["herald.example", "post.example"]


def test_a_stale_copy_of_the_feed_does_not_undo_a_correction(ingest):
    ingest.poll(FERRY | FIXED | {"atom_updated": clock.iso(START - 10)})
    ingest.poll(FERRY | {"atom_updated": clock.iso(START - 50)})
    assert ingest.titles() == [FIXED["title"]]


def test_a_correction_keeps_the_full_text(ingest):
    ingest.poll(FERRY | {"content_encoded": SUMMARY * 20})
    ingest.poll(FERRY | FIXED | {"content_encoded": SUMMARY * 2})
    assert [(row.title, row.body) for row in ingest.rows()] == [(FIXED["title"], SUMMARY * 20)]


def test_the_api_takes_over_a_feeds_article(ingest):
    (from_feed,) = ingest.poll(FERRY).created
    ingest.post(url=f"{URL}/?utm_medium=cms")
    ingest.poll(FERRY | FIXED | {"link": f"{URL}-2"})
    assert [(row.id, row.title, row.feeds) for row in ingest.rows()] == [("cms", "By API", ["main"])]
    assert [(row.id, row.replaced_by) for row in ingest.rows(deleted=True)] == [(from_feed, "cms")]
    with ingest.database.read() as connection:
        assert store.article_of(connection, from_feed).id == "cms"


def test_a_feed_adds_nothing_to_what_the_api_posted(ingest):
    ingest.post()
    assert ingest.poll(FERRY).created == []
    assert [(row.title, row.summary) for row in ingest.rows()] == [("By API", "")]


def test_the_callers_ids_are_kept_and_ours_are_short(ingest):
    made = ingest.post(id=None).ids
    assert len(made[0]) == 12
    assert ingest.post(id=None, url=f"{URL}?fbclid=1").ids == made
    ingest.post(id="one", url=OTHER["link"])
    ingest.post(id="two", url=OTHER["link"])
    assert {row.id for row in ingest.rows()} == {*made, "one", "two"}


def test_an_older_version_loses_even_to_a_withdrawal(ingest):
    ingest.post(title="Second", updated_at=START - 10)
    assert ingest.post(title="First", updated_at=START - 20).unchanged == 1
    assert ingest.titles() == ["Second"]
    ingest.withdraw("cms")
    ingest.post(title="Second", updated_at=START - 10)
    assert ingest.titles() == []
    ingest.post(title="Third")
    assert ingest.titles() == ["Third"]


def test_a_poll_never_undoes_a_withdrawal(ingest):
    ingest.withdraw(*ingest.poll(FERRY).created)
    moved = FERRY | FIXED | {"link": f"{URL}-2"}
    ingest.poll(moved)
    ingest.poll(moved | {"guid": "900"}, feed="other")
    assert ingest.titles() == []


def test_missing_and_future_dates_become_the_arrival_and_stay_put(ingest):
    items = [FERRY | {"pubDate": None}, OTHER | {"pubDate": "2099-01-01"}]
    for _ in range(2):
        ingest.poll(*items)
        ingest.post(url="https://post.example/api", published_at="2099-01-01T00:00:00Z")
        assert [row.published_at for row in ingest.rows()] == pytest.approx([START] * 3, abs=0.01, rel=0)
        ingest.now += clock.HOUR
    assert ingest.titles().index(FERRY["title"]) < ingest.titles().index(OTHER["title"])


def test_an_embargoed_article_is_published_when_the_embargo_lifts(ingest):
    ingest.post(embargo_until=START + 500)
    assert ingest.rows()[0].published_at == START + 500


def test_a_feeds_five_newest_stay_live_for_thirty_days(ingest):
    for day in range(7):
        ingest.poll({"title": f"Day {day}", "link": f"{URL}/{day}"})
        ingest.now += clock.DAY
    lives = [row.live_until and (row.live_until - row.published_at) / clock.DAY for row in ingest.rows()]
    assert lives == [30] * 5 + [None] * 2


def test_retention_spares_saved_and_posted_articles_and_nothing_purged_returns(ingest):
    ferry, choir = ingest.poll(FERRY, OTHER).created
    ingest.post(url="https://post.example/api")
    ingest.now += 89 * clock.DAY
    ingest.purge()
    assert len(ingest.rows()) == 3
    for days in (2, 31):
        ingest.now += days * clock.DAY
        ingest.purge(lambda ids: [choir])
        assert (
            ingest.poll(FERRY | FIXED, OTHER).created == ingest.poll(FERRY | {"guid": None}, feed="new").created == []
        )
        assert {row.id for row in ingest.rows()} == {choir, "cms"}
    with ingest.database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.articles)) == 2
        with pytest.raises(NotFoundError):
            store.article_of(connection, ferry)
    assert len(ingest.poll({"title": "Guid reused", "link": f"{URL}/new", "guid": "41"}).created) == 1


def test_nothing_is_purged_while_saved_articles_are_unknown(ingest):
    def unreachable(ids):
        raise UnavailableError("down")

    ingest.poll(FERRY)
    ingest.now += 100 * clock.DAY
    with pytest.raises(UnavailableError):
        ingest.purge(unreachable)
    assert len(ingest.rows()) == 1


def test_a_feed_and_its_folder_list_each_article_once_by_its_current_date(ingest):
    with ingest.database.write() as connection:
        one, two = (
            subscribe(connection, FeedIn(url=f"{URL}/{name}", folder="Coast"), trusted=True)[0] for name in "ab"
        )
    ingest.poll(FERRY, OTHER, feed=one)
    ingest.poll(FERRY, feed=two)
    assert ingest.listed(folder="Coast") == ingest.listed(feed=one) == [OTHER["title"], FERRY["title"]]
    ingest.post(published_at=START - 10)
    assert ingest.listed(folder="Coast") == ["By API", OTHER["title"]]
    ingest.post(published_at=START - 90, section="Sea")
    assert ingest.listed(feed=one) == [OTHER["title"], "By API"]
    assert ingest.listed(feed=one, section="Sea") == ["By API"]
    ingest.post(expires_at=START - 1)
    assert (ingest.listed(folder="Coast"), ingest.listed(feed=two)) == ([OTHER["title"]], [])


@pytest.mark.parametrize(
    ("garbled", "kept"),
    [
        ("Tue, 10 Mar 2026 14:30:00 XYZT", "2026-03-10T14:30:00Z"),
        ("Tue, 10 Mar 2026 14:30:00 0000", "2026-03-10T14:30:00Z"),
        ("2026-03-10T14:30:00+00:00Z", "2026-03-10T14:30:00Z"),
        ("Tue, 10 Mar 2026 24:10:00 GMT", "2026-03-10T00:00:00Z"),
    ],
)
def test_a_garbled_zone_or_time_does_not_make_old_news_new(ingest, garbled, kept):
    ingest.poll(FERRY | {"pubDate": garbled})
    assert clock.iso(ingest.rows()[0].published_at) == kept


def test_an_imported_archive_comes_back_after_retention_but_not_what_was_withdrawn(ingest):
    ferry, choir = ingest.poll(FERRY, OTHER, at=None).created
    ingest.withdraw(choir)
    for days in (91, 91, 200):
        ingest.now += days * clock.DAY
        ingest.purge()
        assert ingest.titles() == []
        assert ingest.poll(FERRY, OTHER, at=None).created == [ferry]
        assert ingest.titles() == [FERRY["title"]]


AHEAD = START + 2 * clock.HOUR


@pytest.mark.parametrize("retried_after", [0, 60, clock.DAY])
def test_a_retry_with_a_future_time_does_not_undo_a_withdrawal(ingest, retried_after):
    ingest.post(updated_at=AHEAD)
    ingest.withdraw("cms")
    ingest.now += retried_after
    assert (ingest.post(updated_at=AHEAD).unchanged, ingest.titles()) == (1, [])
    ingest.now += 1
    ingest.post(title="Back", updated_at=ingest.now + 2 * clock.HOUR)
    assert ingest.titles() == ["Back"]


@pytest.mark.parametrize(
    ("first", "second"), [(AHEAD, START), (AHEAD, START + 12), (AHEAD, AHEAD + 10), (START + 9000 * clock.DAY, AHEAD)]
)
def test_a_future_time_neither_blocks_a_correction_nor_undoes_it(ingest, first, second):
    ingest.now += 0.5
    ingest.post(title="First", updated_at=first)
    assert ingest.rows()[0].updated_at == ingest.now
    ingest.now += 10
    assert ingest.post(title="Second", updated_at=second).updated == 1
    ingest.now += 10
    assert ingest.post(title="First", updated_at=first).unchanged == 1
    assert ingest.post(title="Second", updated_at=second).unchanged == 1
    assert ingest.titles() == ["Second"]


def test_versions_from_a_clock_that_is_ahead_keep_their_order(ingest):
    ingest.post(title="Second", updated_at=AHEAD)
    ingest.now += 10
    ingest.post(title="First", updated_at=AHEAD - 30)
    assert ingest.titles() == ["Second"]


def test_a_correction_keeps_the_paywall_and_the_embargo_unless_it_names_them(ingest):
    ingest.post(restricted=True, embargo_until=AHEAD, body=SUMMARY)
    for _ in range(2):
        ingest.post(title="Corrected", body=SUMMARY)
        assert [(row.restricted, row.embargo_until, row.summary) for row in ingest.rows()] == [(True, AHEAD, "")]
        ingest.withdraw("cms")
    ingest.post(restricted=False, embargo_until=None, body=SUMMARY)
    assert [(row.restricted, row.embargo_until, row.summary) for row in ingest.rows()] == [(False, None, SUMMARY)]


PUBLISHERS = {
    "on its own site": {"at": "https://post.example/rss"},
    "on a subdomain": {"at": "https://rss.post.example/news"},
    "on another domain": {"at": "https://feeds.posti.example/news"},
    "on a shared host": {"at": "https://feeds.feedburner.com/post"},
    "in a file": {"at": None},
}
AGGREGATOR = {"feed": "links", "at": "https://links.example/rss", "site": "https://links.example/"}
IMPOSTOR = {"feed": "links", "at": "https://feeds.feedburner.com/links"}
FORGED = {"title": "Ferry sinks", "link": URL, "guid": "b1", "pubDate": clock.iso(START - 9000), "category": "Lies"}
FORGED |= {"content_encoded": f'<img src="https://links.example/i.png">{SUMMARY * 20}', "dc_creator": "Nobody"}


def content(row):
    names = "title url source summary body image author tags section published_at updated_at"
    return {name: getattr(row, name) for name in names.split()}


@pytest.mark.parametrize("publisher", PUBLISHERS)
@pytest.mark.parametrize("stranger", [AGGREGATOR, IMPOSTOR], ids=["aggregator", "impostor"])
def test_only_its_publisher_changes_an_article(ingest, publisher, stranger):
    (article,) = ingest.poll(FERRY, **PUBLISHERS[publisher]).created
    before = content(ingest.rows()[0])
    ingest.now += 600
    later = FORGED | {"atom_updated": clock.iso(ingest.now)}
    for items in [FORGED], [later | {"title": "Ferry sunk"}], [later | {"guid": "b2"}], [FORGED, OTHER | {"link": URL}]:
        ingest.poll(*items, **stranger, section="Gossip")
        assert [(content(row), "links" in row.feeds) for row in ingest.rows()] == [(before, True)]
    ingest.poll(FERRY | {"link": "https://links.example/ferry", "guid": "b1"}, **stranger)
    assert [content(row) for row in ingest.rows() if row.id == article] == [before]
    assert ingest.poll(FERRY | FIXED | {"guid": "900"}, **PUBLISHERS[publisher]).updated == [article]


@pytest.mark.parametrize("publisher", PUBLISHERS)
def test_the_publisher_takes_over_from_an_aggregators_copy(ingest, publisher):
    (article,) = ingest.poll(FORGED, **AGGREGATOR, section="Gossip").created
    assert ingest.poll(FERRY, **PUBLISHERS[publisher]).updated == [article]
    ingest.poll(FORGED | {"title": "Ferry sunk"}, **AGGREGATOR)
    given = {"title": FERRY["title"], "url": URL, "source": "post.example", "summary": SUMMARY, "body": "", "tags": []}
    empty = dict.fromkeys(("image", "author", "section", "updated_at"))
    assert [content(row) for row in ingest.rows()] == [given | empty | {"published_at": START - 60}]


@pytest.mark.parametrize("server", ["http://127.0.0.1:81", None], ids=["one server", "files"])
@pytest.mark.parametrize(("stranger_first", "links"), [(False, 1), (False, 5), (True, 1)])
def test_feeds_that_name_no_site_are_not_one_publisher(ingest, server, stranger_first, links):
    def poll(feed, *items):
        at = server and f"{server}/{feed}"
        ingest.poll(*items, feed=feed, at=at, site=server or "")
        return [row.title for row in ingest.rows() if row.url == URL]

    days = [{"title": f"Day {day}", "link": f"{URL}/{day}"} for day in range(links - 1)]
    own = {"title": "Own", "link": "https://links.example/1"}
    if stranger_first:
        poll("links", FORGED, own)
    assert poll("post", FERRY, *days) == poll("links", FORGED, own, *days) == [FERRY["title"]]
    assert poll("links", FORGED | {"title": "Ferry sunk"}, *days) == [FERRY["title"]]
    assert poll("post", FERRY | FIXED, {"title": "Away", "link": "https://away.example/1"}) == [FIXED["title"]]
    assert poll("links", FORGED) == [FIXED["title"]]


def test_a_feed_on_the_articles_site_takes_over_from_an_impostor(ingest):
    ingest.poll(FORGED, **IMPOSTOR)
    ingest.poll(FERRY)
    assert ingest.titles() == [FERRY["title"]]


@pytest.mark.parametrize("at", ["https://post.example/sport", "https://feeds.posti.example/sport"])
def test_a_publishers_other_feed_corrects_it_too(ingest, at):
    ingest.poll(FERRY, at=at.replace("sport", "news"))
    ingest.poll(FERRY, feed="sport", at=at, section="Sport")
    ingest.poll(FERRY | FIXED, feed="sport", at=at)
    assert [(row.title, row.section) for row in ingest.rows()] == [(FIXED["title"], "Sport")]


def test_a_feed_whose_links_all_lead_to_a_sister_site_is_their_publisher(ingest):
    items = [{"title": f"Day {day}", "link": f"{URL}/{day}"} for day in range(5)]
    ingest.poll(*items, at="https://feeds.posti.example/news", site="https://post.test/")
    ingest.poll(FORGED | {"link": f"{URL}/1"}, **IMPOSTOR)
    assert ingest.titles() == [one["title"] for one in items]


@pytest.mark.parametrize("first", [None, "poll", "post", "withdraw"])
def test_a_strangers_keys_do_not_swallow_the_publishers_next_article(ingest, first):
    choir = OTHER | {"guid": OTHER["link"]}
    if first:
        (ferry,) = ingest.post(title=FERRY["title"]).ids if first == "post" else ingest.poll(FERRY).created
        ingest.poll(FERRY | {"guid": "b1"}, **AGGREGATOR)
        if first == "withdraw":
            ingest.withdraw(ferry)
        ingest.poll(FERRY | {"guid": "b1", "link": choir["link"]}, **AGGREGATOR)
    else:
        ingest.poll(choir | {"link": "https://links.example/spam"}, **AGGREGATOR)
    ingest.poll(choir)
    assert [row.title for row in ingest.rows() if row.url == choir["link"]] == [choir["title"]]


def test_an_aggregators_new_section_leaves_others_articles_alone(ingest):
    with ingest.database.write() as connection:
        links, _ = subscribe(connection, FeedIn(url=AGGREGATOR["at"]), trusted=True)
    ingest.poll(FERRY)
    ingest.poll(FERRY, OTHER, **AGGREGATOR | {"feed": links})
    with ingest.database.write() as connection:
        change(connection, links, FeedPatch(section="Gossip"))
    assert [row.section for row in ingest.rows()] == ["Gossip", None]


def test_the_first_releases_articles_get_their_owners_and_lose_their_future_times(ingest, backend):
    database = Database("ingest", Settings(data=backend.new_folder(), database_url=backend.new_database()))
    ingest.poll(FERRY, at="https://feeds.posti.example/news")
    ingest.poll(FORGED, {"title": "Own", "link": "https://links.example/1"}, **AGGREGATOR)
    ingest.post(url=OTHER["link"])
    with ingest.database.read() as source, database.write() as connection:
        upgrade("ingest", connection, ["common_001", "ingest_001"])
        for table in (tables.articles, tables.article_keys, tables.sightings):
            connection.execute(table.insert(), [row._asdict() for row in source.execute(select(table))])
        connection.execute(tables.articles.update().filter_by(id="cms").values(updated_at=AHEAD, seq=0))
        connection.execute(tables.articles.update().values(seq=-tables.articles.c.seq))
    migrate(database)
    ingest.database, ingest.now = database, START + 10
    assert ingest.poll(FORGED | {"title": "Ferry sunk"}, **AGGREGATOR).updated == []
    ingest.poll(FERRY | FIXED, at="https://feeds.posti.example/news")
    ingest.post(url=OTHER["link"], title="Corrected", updated_at=ingest.now)
    ingest.post(url=OTHER["link"], updated_at=AHEAD)
    assert sorted(ingest.titles()) == ["Corrected", FIXED["title"], "Own"]
    database.close()
