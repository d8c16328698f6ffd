"""What is one article and what is two, and how long it lasts, on real SQL."""

import pytest
from sqlalchemy import func, select

from services.common import clock
from services.common.errors import NotFoundError, UnavailableError
from services.ingest import tables
from services.ingest.articles import from_api, listing, retention, store
from services.ingest.articles.from_feeds import FeedOrigin, store_feed_items
from services.ingest.articles.models import ArticleIn, ArticlesQuery
from services.ingest.feeds.models import FeedIn
from services.ingest.feeds.store import subscribe
from services.ingest.formats.feeds import parse_feed
from tests.support.publisher import item, rss

START = 1773757800.0
URL = "https://post.example/ferry"
SUMMARY = "The island ferry will stay in port until Friday while engineers replace a cracked propeller shaft."
FERRY = {"title": "Ferry out of servise", "link": URL, "guid": "41", "description": SUMMARY}
FERRY |= {"pubDate": clock.iso(START - 60)}
OTHER = {"title": "Choir wins a cup", "link": "https://post.example/choir", "description": "They sang well."}
OTHER |= {"guid": "42", "pubDate": clock.iso(START - 30)}


class Desk:
    def __init__(self, database):
        self.database = database
        self.now = START

    def poll(self, *items, feed="main"):
        with self.database.write() as connection:
            parsed = parse_feed(rss(*(item(**one) for one in items)))
            return store_feed_items(connection, parsed, FeedOrigin(id=feed, subscribed=True))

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
def desk(new_context, monkeypatch):
    desk = Desk(new_context("ingest").database)
    monkeypatch.setattr(clock, "now", lambda: desk.now)
    return desk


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
def test_one_article_through(desk, edit):
    first = FERRY | EDITS[edit][0]
    second = first | EDITS[edit][1]
    (article,) = desk.poll(first).created
    published_at = desk.rows()[0].published_at
    desk.now += 600
    desk.poll(second)
    assert [(row.id, row.title, row.published_at) for row in desk.rows()] == [(article, second["title"], published_at)]


SHARED = {
    "a guid": {"guid": "41"},
    "a link": {"link": URL},
    "a link, with no guids": {"link": f"{URL}#second", "guid": None},
    "a headline": {"title": FERRY["title"]},
    "a summary and a date": {"description": SUMMARY, "pubDate": FERRY["pubDate"]},
}


@pytest.mark.parametrize("shared", SHARED)
@pytest.mark.parametrize("arrival", ["together", "one more", "in turn"])
def test_two_articles_that_share(desk, shared, arrival):
    second = OTHER | SHARED[shared]
    if arrival != "together":
        desk.poll(FERRY)
    if arrival == "in turn":
        desk.poll(second)
    for _ in range(2):
        desk.poll(second, FERRY)
    assert sorted(desk.titles()) == sorted([FERRY["title"], second["title"]])


@pytest.mark.parametrize("guid", [None, URL])
@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize(
    ("days", "text", "kept"),
    [(56, OTHER, [FERRY["title"]]), (2, OTHER, []), (56, FERRY | FIXED, [])],
    ids=["reused", "a live blog", "corrected late"],
)
def test_a_link_with_no_guid_of_its_own_comes_again(desk, guid, dated, days, text, kept):
    desk.poll(FERRY | {"guid": guid})
    desk.now += days * clock.DAY
    again = text | {"link": URL, "guid": guid, "pubDate": clock.iso(desk.now) if dated else None}
    desk.poll(again)
    desk.poll(again | {"title": "Latest"})
    assert desk.titles() == ["Latest", *kept]


def test_items_that_share_a_guid_are_still_corrected(desk):
    desk.poll(FERRY, OTHER | {"guid": "41"})
    desk.poll(FERRY | FIXED, OTHER | {"guid": "41"})
    assert desk.titles() == [OTHER["title"], FIXED["title"]]


def test_items_with_no_guid_that_all_link_to_the_front_page(desk):
    notes = [{"title": f"Note {number}", "link": "https://post.example/"} for number in range(3)]
    desk.poll(notes[0])
    desk.poll(notes[1])
    desk.poll(*notes)
    assert sorted(desk.titles()) == ["Note 0", "Note 1", "Note 2"]


def test_an_item_listed_twice(desk):
    assert len(desk.poll(FERRY, FERRY | FIXED, FERRY | {"guid": "9", "link": f"{URL}?utm_source=x"}).created) == 1


def test_five_feeds_give_one_article_and_do_not_take_turns_rewriting_it(desk):
    def poll_all():
        for feed in "abcde":
            desk.poll(FERRY | {"title": f"Ferry {feed}", "link": f"{URL}?utm_source={feed}", "guid": feed}, feed=feed)
        return desk.rows()

    (row,) = poll_all()
    assert (row.title, row.feeds) == ("Ferry a", list("abcde"))
    assert poll_all() == [row]


def test_two_publishers_of_one_wire_story_stay_apart(desk):
    desk.poll(FERRY)
    desk.poll(FERRY | {"link": "https://herald.example/ferry"}, feed="herald")
    assert sorted(row.source for row in desk.rows()) == ["herald.example", "post.example"]


def test_a_stale_copy_of_the_feed_does_not_undo_a_correction(desk):
    desk.poll(FERRY | FIXED | {"atom_updated": clock.iso(START - 10)})
    desk.poll(FERRY | {"atom_updated": clock.iso(START - 50)})
    assert desk.titles() == [FIXED["title"]]


def test_a_correction_keeps_the_full_text(desk):
    desk.poll(FERRY | {"content_encoded": SUMMARY * 20})
    desk.poll(FERRY | FIXED | {"content_encoded": SUMMARY * 2})
    assert [(row.title, row.body) for row in desk.rows()] == [(FIXED["title"], SUMMARY * 20)]


def test_the_api_takes_over_a_feeds_article(desk):
    (from_feed,) = desk.poll(FERRY).created
    desk.post(url=f"{URL}/?utm_medium=cms")
    desk.poll(FERRY | FIXED | {"link": f"{URL}-2"})
    assert [(row.id, row.title, row.feeds) for row in desk.rows()] == [("cms", "By API", ["main"])]
    assert [(row.id, row.replaced_by) for row in desk.rows(deleted=True)] == [(from_feed, "cms")]
    with desk.database.read() as connection:
        assert store.article_of(connection, from_feed).id == "cms"


def test_a_feed_adds_nothing_to_what_the_api_posted(desk):
    desk.post()
    assert desk.poll(FERRY).created == []
    assert [(row.title, row.summary) for row in desk.rows()] == [("By API", "")]


def test_the_callers_ids_are_kept_and_ours_are_short(desk):
    made = desk.post(id=None).ids
    assert len(made[0]) == 12
    assert desk.post(id=None, url=f"{URL}?fbclid=1").ids == made
    desk.post(id="one", url=OTHER["link"])
    desk.post(id="two", url=OTHER["link"])
    assert {row.id for row in desk.rows()} == {*made, "one", "two"}


def test_an_older_version_loses_even_to_a_withdrawal(desk):
    desk.post(title="Second", updated_at=START - 10)
    assert desk.post(title="First", updated_at=START - 20).unchanged == 1
    assert desk.titles() == ["Second"]
    desk.withdraw("cms")
    desk.post(title="Second", updated_at=START - 10)
    assert desk.titles() == []
    desk.post(title="Third")
    assert desk.titles() == ["Third"]


def test_a_poll_never_undoes_a_withdrawal(desk):
    desk.withdraw(*desk.poll(FERRY).created)
    moved = FERRY | FIXED | {"link": f"{URL}-2"}
    desk.poll(moved)
    desk.poll(moved | {"guid": "900"}, feed="other")
    assert desk.titles() == []


def test_missing_and_future_dates_become_the_arrival_and_stay_put(desk):
    items = [FERRY | {"pubDate": None}, OTHER | {"pubDate": "2099-01-01"}]
    for _ in range(2):
        desk.poll(*items)
        desk.post(url="https://post.example/api", published_at="2099-01-01T00:00:00Z")
        assert [row.published_at for row in desk.rows()] == pytest.approx([START] * 3, abs=0.01, rel=0)
        desk.now += clock.HOUR
    assert desk.titles().index(FERRY["title"]) < desk.titles().index(OTHER["title"])


def test_an_embargoed_article_is_published_when_the_embargo_lifts(desk):
    desk.post(embargo_until=START + 500)
    assert desk.rows()[0].published_at == START + 500


def test_a_feeds_five_newest_stay_live_for_thirty_days(desk):
    for day in range(7):
        desk.poll({"title": f"Day {day}", "link": f"{URL}/{day}"})
        desk.now += clock.DAY
    lives = [row.live_until and (row.live_until - row.published_at) / clock.DAY for row in desk.rows()]
    assert lives == [30] * 5 + [None] * 2


def test_retention_spares_saved_and_posted_articles_and_nothing_purged_returns(desk):
    ferry, choir = desk.poll(FERRY, OTHER).created
    desk.post(url="https://post.example/api")
    desk.now += 89 * clock.DAY
    desk.purge()
    assert len(desk.rows()) == 3
    for days in (2, 31):
        desk.now += days * clock.DAY
        desk.purge(lambda ids: [choir])
        assert desk.poll(FERRY | FIXED, OTHER).created == desk.poll(FERRY | {"guid": None}, feed="new").created == []
        assert {row.id for row in desk.rows()} == {choir, "cms"}
    with desk.database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.articles)) == 2
        with pytest.raises(NotFoundError):
            store.article_of(connection, ferry)
    assert len(desk.poll({"title": "Guid reused", "link": f"{URL}/new", "guid": "41"}).created) == 1


def test_nothing_is_purged_while_saved_articles_are_unknown(desk):
    def unreachable(ids):
        raise UnavailableError("down")

    desk.poll(FERRY)
    desk.now += 100 * clock.DAY
    with pytest.raises(UnavailableError):
        desk.purge(unreachable)
    assert len(desk.rows()) == 1


def test_a_feed_and_its_folder_list_each_article_once_by_its_current_date(desk):
    with desk.database.write() as connection:
        one, two = (subscribe(connection, FeedIn(url=f"{URL}/{name}", folder="Coast"))[0] for name in "ab")
    desk.poll(FERRY, OTHER, feed=one)
    desk.poll(FERRY, feed=two)
    assert desk.listed(folder="Coast") == desk.listed(feed=one) == [OTHER["title"], FERRY["title"]]
    desk.post(published_at=START - 10)
    assert desk.listed(folder="Coast") == ["By API", OTHER["title"]]
    desk.post(published_at=START - 90, section="Sea")
    assert desk.listed(feed=one) == [OTHER["title"], "By API"]
    assert desk.listed(feed=one, section="Sea") == ["By API"]
    desk.post(expires_at=START - 1)
    assert (desk.listed(folder="Coast"), desk.listed(feed=two)) == ([OTHER["title"]], [])


@pytest.mark.parametrize(
    ("garbled", "kept"),
    [
        ("Tue, 10 Mar 2026 14:30:00 XYZT", "2026-03-10T14:30:00Z"),
        ("Tue, 10 Mar 2026 14:30:00 0000", "2026-03-10T14:30:00Z"),
        ("2026-03-10T14:30:00+00:00Z", "2026-03-10T14:30:00Z"),
        ("Tue, 10 Mar 2026 24:10:00 GMT", "2026-03-10T00:00:00Z"),
    ],
)
def test_a_garbled_zone_or_time_does_not_make_old_news_new(desk, garbled, kept):
    desk.poll(FERRY | {"pubDate": garbled})
    assert clock.iso(desk.rows()[0].published_at) == kept
