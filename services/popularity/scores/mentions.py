"""Turns posts' hits into mentions and totals, in the transaction that stores the hits."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from more_itertools import chunked
from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from services.common.db.lookups import MAX_BOUND_VALUES, select_in
from services.common.settings import Settings
from services.popularity.matching.solr_search import Hits
from services.popularity.scores.spam_limits import WEIGHTS, CreditLimiter, reach
from services.popularity.scores.totals import Adjustments
from services.popularity.tables import mentions, posts, totals

_originals = posts.alias("originals")
_WITH_ORIGINALS = select(
    *(column for column in posts.c if column.name not in ("text", "links")),
    _originals.c.hits.label("inherited"),
    _originals.c.deleted.label("original_deleted"),
).outerjoin(_originals, (_originals.c.id == posts.c.original) & ~_originals.c.plain)
_UNDELETED = _WITH_ORIGINALS.where(~posts.c.deleted, ~posts.c.plain)
_PLAIN_HITS = select(posts.c.hits).where(posts.c.plain)
_CHECKED_POSTS = select(posts.c.id).where(~posts.c.plain)
_CHECKED_MENTIONS = select(mentions).where(~mentions.c.plain)
_CREDITED = _CHECKED_MENTIONS.where(mentions.c.credit > 0)
_FINGERPRINT_AND_ARTICLE = (mentions.c.wording, mentions.c.article)
_DUPLICATES = _CREDITED.with_only_columns(*_FINGERPRINT_AND_ARTICLE, func.count()).group_by(*_FINGERPRINT_AND_ARTICLE)
_UPDATE = update(posts).where(posts.c.id == bindparam("post"))


class Match(NamedTuple):
    post: Row[Any]
    hits: Hits
    fingerprint: int | None = None
    """The same for all duplicates of a text. It is stored in the `wording` column."""


class MentionRecorder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def record_plain(self, connection: Connection, matched: Sequence[Match]) -> None:
        """The published rule: every hit is added as it is. Only a post's best hit is kept as a mention."""
        adjustments = Adjustments(self._settings)
        # A post that already has hits was edited, so what it added before is subtracted.
        self._subtract(connection, [post.id for post, _, _ in matched if post.hits], adjustments)
        best = []
        for post, hits, _ in matched:
            adjustments.add_plain(hits)
            best += [_mention(post, article, hits[article], plain=True) for article in list(hits)[:1]]
        done = _UPDATE.values(ticket=None, plain=True, text=None, links=None)
        connection.execute(done, [{"post": post.id, "hits": hits or None} for post, hits, _ in matched])
        if best:
            connection.execute(insert(mentions), best)
        adjustments.save(connection)

    def record_checked(self, connection: Connection, matched: Sequence[Match]) -> None:
        adjustments = Adjustments(self._settings)
        counted_before = [post.id for post, _, _ in matched if post.hits or post.original]
        changed = [post.id for post, hits, _ in matched if hits != (post.hits or {})]
        affected = {*counted_before, *changed, *_reposts_likes_and_quotes(connection, changed)}
        affected |= _capped_by(connection, affected)
        self._subtract(connection, affected, adjustments)
        # Most posts are about nothing, and one statement does for all of those.
        done = update(posts).where(posts.c.id.in_([post.id for post, _, _ in matched]))
        connection.execute(done.values(ticket=None, plain=False, hits=None, wording=None))
        if rows := [
            {"post": post.id, "hits": hits, "wording": fingerprint} for post, hits, fingerprint in matched if hits
        ]:
            connection.execute(_UPDATE, rows)
        self._count(connection, affected, adjustments)

    def erase(self, connection: Connection, ids: Sequence[str]) -> None:
        """Take back what posts that are now marked deleted had added, with their reposts and likes."""
        adjustments = Adjustments(self._settings)
        affected = {*ids, *_reposts_likes_and_quotes(connection, ids)}
        affected |= _capped_by(connection, affected)
        self._subtract(connection, affected, adjustments)
        connection.execute(update(posts).where(posts.c.id.in_(ids)).values(hits=None, wording=None))
        self._count(connection, affected, adjustments)

    def move(self, connection: Connection, old: str, new: str) -> None:
        """An article has taken another's place, and takes over its posts."""
        adjustments = Adjustments(self._settings)
        its_posts = select(mentions.c.post).where(mentions.c.article == old)
        for post in connection.execute(select(posts.c.id, posts.c.hits).where(posts.c.id.in_(its_posts))).all():
            if post.hits and old in post.hits:
                hits = {new if article == old else article: score for article, score in post.hits.items()}
                connection.execute(_UPDATE, {"post": post.id, "hits": hits})
        connection.execute(update(mentions).where(mentions.c.article == old).values(article=new))
        for total in connection.execute(select(totals).where(totals.c.id == old)).all():
            adjustments.add_plain({old: -total.plain, new: total.plain})
            adjustments.add_checked(old, -total.checked, total.at)
            adjustments.add_checked(new, total.checked, total.at)
        adjustments.save(connection)

    def _subtract(self, connection: Connection, ids: Collection[str], adjustments: Adjustments) -> None:
        for post in select_in(connection, _PLAIN_HITS, posts.c.id, ids):
            adjustments.add_plain(post.hits or {}, sign=-1)
        for chunk in chunked(ids, MAX_BOUND_VALUES):
            removal = delete(mentions).where(mentions.c.post.in_(chunk))
            for gone in connection.execute(removal.returning(*mentions.c["article", "credit", "at", "plain"])):
                adjustments.add_checked(gone.article, 0 if gone.plain else -gone.credit, gone.at)

    def _count(self, connection: Connection, ids: Collection[str], adjustments: Adjustments) -> None:
        undeleted = select_in(connection, _UNDELETED, posts.c.id, ids)
        counted = [(post, scores) for post in undeleted if (scores := _scores(post))]
        limiter, rows = _limiter_for(connection, [post for post, _ in counted]), []
        for post, scores in sorted(counted, key=lambda pair: (pair[0].created_at, pair[0].id)):
            given = limiter.credit(scores, account=post.account, fingerprint=post.wording, at=post.created_at)
            for article, credit in given.items():
                adjustments.add_checked(article, credit, post.created_at)
                rows.append(_mention(post, article, credit, plain=False) | {"wording": post.wording})
        if rows:
            connection.execute(insert(mentions), rows)
        adjustments.save(connection)


def _scores(post: Row[Any]) -> dict[str, float]:
    own, inherited = post.hits or {}, post.inherited or {}
    # A repost may carry its original's text, which stands in for an original that we never saw.
    if post.kind != "post" and post.original_deleted is not None:
        own = {}
    weight = WEIGHTS[post.kind] * reach(reposts=post.reposts, likes=post.likes)
    return {article: weight * max(own.get(article, 0), inherited.get(article, 0)) for article in {**own, **inherited}}


def _mention(post: Row[Any], article: str, credit: float, *, plain: bool) -> dict[str, Any]:
    return {
        "post": post.id,
        "article": article,
        "source": post.source,
        "account": post.account,
        "at": post.created_at,
        "voices": 1 + post.reposts,
        "plain": plain,
        "credit": credit,
    }


def _reposts_likes_and_quotes(connection: Connection, ids: Iterable[str]) -> set[str]:
    return {row.id for row in select_in(connection, _CHECKED_POSTS, posts.c.original, ids)}


def _capped_by(connection: Connection, ids: Iterable[str]) -> set[str]:
    """The posts that were capped on account of these, and so may be worth more once these are taken back."""
    credited = select_in(connection, _CREDITED, mentions.c.post, ids)
    found = set()
    for key in (mentions.c.account, mentions.c.wording):
        shared = {(row._mapping[key], row.article) for row in credited if row._mapping[key] is not None}
        rows = select_in(connection, _CHECKED_MENTIONS, key, (value for value, _ in shared))
        found |= {row.post for row in rows if (row._mapping[key], row.article) in shared}
    return found


def _limiter_for(connection: Connection, counted: Sequence[Row[Any]]) -> CreditLimiter:
    limiter = CreditLimiter()
    by_post: defaultdict[tuple[str, int, float], dict[str, float]] = defaultdict(dict)
    for row in select_in(connection, _CREDITED, mentions.c.account, (p.account for p in counted)):
        by_post[row.post, row.account, row.at][row.article] = row.credit
    for (_, account, at), given in by_post.items():
        limiter.remember(given, account=account, at=at)
    fingerprints = (post.wording for post in counted)
    for fingerprint, article, count in select_in(connection, _DUPLICATES, mentions.c.wording, fingerprints):
        limiter.duplicates[fingerprint, article] = count
    return limiter
