"""X's API v2 (pages, stream events and twarc's flattened tweets), API v1.1, and an account's own archive."""

import html
from collections.abc import Iterable, Iterator, Mapping
from email.utils import parsedate_to_datetime

from services.popularity.formats.shared import JsonObject, dig, platform_post
from services.popularity.models import Delivery, Post


def read_v2(reply: JsonObject, *, retweets_follow: bool = True) -> Delivery:
    """Search leaves retweets out, so without `retweets_follow` a post's own count of them is used."""
    data = reply.get("data") or []
    if deleted := dig(data, "delete", "tweet", "id"):
        return Delivery(deleted=[_id(deleted)])
    by_id = {tweet["id"]: tweet for tweet in included_in(reply)}
    delivery = Delivery()
    for tweet in data if isinstance(data, list) else [data]:
        delivery.posts += _v2_with_original(tweet, by_id, retweets_follow=retweets_follow)
    return delivery


def included_in(reply: JsonObject) -> list[JsonObject]:
    """The originals that come with a reply's retweets and quotes."""
    return dig(reply, "includes", "tweets") or dig(reply, "includes", "posts") or []


def read_v1(tweet: JsonObject) -> Delivery:
    if "delete" in tweet:
        return Delivery(deleted=[_id(tweet["delete"]["status"]["id_str"])])
    return Delivery(posts=list(_v1_with_original(tweet)))


def _v2_with_original(
    tweet: JsonObject, included: Mapping[str, JsonObject], *, retweets_follow: bool
) -> Iterator[Post]:
    post = _v2_post(tweet, retweets_follow=retweets_follow)
    for reference in tweet.get("referenced_tweets") or tweet.get("referenced_posts") or []:
        if reference["type"] not in ("retweeted", "reposted", "quoted"):
            continue
        whole = reference if "text" in reference else included.get(reference["id"])
        original = _v2_post(whole, retweets_follow=retweets_follow) if whole else None
        if original:
            yield original
        post = _linked_to_original(post, original, _id(reference["id"]), repost=reference["type"] != "quoted")
    # A retweet that search does return is in its original's count already.
    if retweets_follow or post.kind != "repost":
        yield post


def _v2_post(tweet: JsonObject, *, retweets_follow: bool) -> Post:
    note = tweet.get("note_tweet") or tweet.get("note_post") or {}
    # An edit gets a new id, so a post goes by its first.
    versions = tweet.get("edit_history_tweet_ids") or tweet.get("edit_history_post_ids") or [tweet["id"]]
    metrics = tweet.get("public_metrics") or {}
    return platform_post(
        id=_id(versions[0]),
        alias=_id(tweet["id"]) if tweet["id"] != versions[0] else None,
        edited_at=tweet.get("created_at") if tweet["id"] != versions[0] else None,
        source="x",
        author=_id(tweet["author_id"]) if tweet.get("author_id") else None,
        created_at=tweet.get("created_at"),
        text=html.unescape(note.get("text") or tweet["text"]),
        links=_links([tweet, note]),
        likes=metrics.get("like_count") or 0,
        reposts=0 if retweets_follow else metrics.get("retweet_count") or metrics.get("repost_count") or 0,
    )


def _v1_with_original(tweet: JsonObject) -> Iterator[Post]:
    post = _v1_post(tweet)
    if retweeted := tweet.get("retweeted_status"):
        *quoted, original = _v1_with_original(retweeted)
        yield from (*quoted, original, _linked_to_original(post, original, original.id, repost=True))
    elif tweet.get("quoted_status"):
        original = _v1_post(tweet["quoted_status"])
        yield from (original, _linked_to_original(post, original, original.id, repost=False))
    else:
        yield post


def _v1_post(tweet: JsonObject) -> Post:
    whole = tweet.get("extended_tweet") or tweet
    author = dig(tweet, "user", "id_str") or dig(tweet, "user", "id")
    return platform_post(
        id=_id(tweet.get("id_str") or tweet["id"]),
        source="x",
        author=_id(author) if author else None,
        created_at=_v1_time(tweet.get("created_at")),
        text=html.unescape(whole["full_text"] if "full_text" in whole else whole["text"]),
        links=_links([whole]),
        likes=tweet.get("favorite_count") or 0,
    )


def _v1_time(text: str | None) -> object:
    """`Thu Jun 08 15:23:27 +0000 2017`, unless the tool that saved it wrote ISO 8601."""
    if not isinstance(text, str) or text[:1].isdigit():
        return text
    _, month, day, time, zone, year = text.split()
    return parsedate_to_datetime(f"{day} {month} {year} {time} {zone}")


def _linked_to_original(post: Post, original: Post | None, original_id: str, *, repost: bool) -> Post:
    changes: JsonObject = {"original": original.id if original else original_id}
    if repost:
        # A retweet's text is cut short, and its counts are its original's.
        changes |= {"kind": "repost", "likes": 0, "reposts": 0}
        changes |= {"text": original.text, "links": original.links} if original else {}
    return post.model_copy(update=changes)


def _links(parts: Iterable[JsonObject]) -> Iterator[object]:
    for part in parts:
        for link in dig(part, "entities", "urls") or []:
            # Either may be the article's own address: unwinding can end at a consent page.
            yield link.get("unwound_url") or dig(link, "unwound", "url")
            yield link.get("expanded_url")


def _id(number: object) -> str:
    return f"x:{number}"
