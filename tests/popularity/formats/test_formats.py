import gzip
import io
import json

import pytest

from services.common.errors import InvalidError
from services.evaluation.popularity import read_dataset
from services.popularity.formats.detection import read_record
from services.popularity.formats.files import BadRecord, read_posts
from tests.popularity.platforms import at_uri, commit, status, tweet
from tests.support.limited import printed_under_limits

LINK = "https://news.example/ferry"
ENTITIES = {"urls": [{"url": "https://t.co/a", "expanded_url": LINK}]}
ROWS = [{"id": "1", "text": "Café closes"}, {"id": "2", "text": "Ferry late"}]
LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)


def read(content, name="posts.jsonl"):
    items = list(read_posts(io.BytesIO(content.encode() if isinstance(content, str) else content), name))
    faults = [item for item in items if isinstance(item, BadRecord)]
    return [post for item in items if not isinstance(item, BadRecord) for post in item.posts], faults


def posts_of(record):
    return read_record(record, place="1").posts


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        LINES.replace('"text"', '"Text"').replace('"1"', "1"),
        gzip.compress(LINES.encode()),
        json.dumps(ROWS),
        "\ufeff" + json.dumps(ROWS, indent=2),
        json.dumps({"posts": ROWS}, indent=2),
        "".join(json.dumps(row, indent=1) for row in ROWS),
    ],
    ids=["lines", "windows", "spelling", "gzip", "array", "indented", "request body", "objects end to end"],
)
def test_every_way_of_saving_gives_the_same_posts(content):
    posts, faults = read(content, "dump")
    assert ([{"id": post.id, "text": post.text} for post in posts], faults) == (ROWS, [])


def test_a_saved_request_keeps_its_deletions():
    delivery = read_record({"posts": ROWS, "deleted": ["9"], "deleted_authors": ["kim"]}, place="1")
    assert (len(delivery.posts), delivery.deleted, delivery.deleted_authors) == (2, ["9"], ["kim"])


def test_plain_text_is_a_post_a_line_with_lasting_ids():
    posts, _ = read("[VIDEO] Ferry aground\n\nsame\nsame\n", "posts.txt")
    assert [post.text for post in posts] == ["[VIDEO] Ferry aground", "same", "same"]
    assert len({post.id for post in posts}) == 3
    assert read("[VIDEO] Ferry aground\r\nsame\r\nsame", "again.txt")[0] == posts


def test_bad_lines_are_named_and_the_rest_are_read():
    posts, faults = read(
        b'{"id": "0", \n' + LINES.encode() + b'\n{"text": "caf\xe9"}\n7\n{"text": "", "created_at": "1/2/26"}'
    )
    assert len(posts) == 2
    assert [(fault.place, fault.cause[:20]) for fault in faults] == [
        ("line 1", "it is not valid JSON"),
        ("line 4", "it is not UTF-8; sav"),
        ("line 5", "it is not shaped lik"),
        ("line 6", "created_at: should b"),
    ]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (LINES.encode("utf-16"), "posts.jsonl", "is not UTF-8"),
        (gzip.compress(LINES.encode())[:-12], "posts.gz", "damaged or unfinished gzip"),
        (json.dumps(ROWS)[:-9], "posts.json", "stops being valid JSON"),
        ("id,text\n1,Hello", "posts.CSV", "is a table"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(content, name, cause):
    with pytest.raises(InvalidError, match=cause):
        read(content, name)


def v1(number, **fields):
    return {"id_str": str(number), "user": {"id_str": "7"}, "created_at": "Sun Mar 01 09:30:00 +0000 2026", **fields}


def test_a_truncated_v1_retweet_has_its_originals_whole_text_and_links():
    long = v1(1, text="Fish &amp;…", extended_tweet={"full_text": "Fish &amp; chips", "entities": ENTITIES})
    original, retweet = posts_of(v1(2, text="RT @kim: Fish…", retweeted_status=long))
    assert (original.id, original.text, original.links, original.created_at) == (
        "x:1",
        "Fish & chips",
        [LINK],
        1772357400,
    )
    assert (retweet.kind, retweet.original, retweet.text, retweet.links) == ("repost", "x:1", "Fish & chips", [LINK])


def test_an_accounts_own_archive():
    archived = {"tweet": {"id_str": "1", "full_text": "Hello", "entities": ENTITIES, "favorite_count": "3"}}
    [post], _ = read(f"window.YTD.tweets.part0 = {json.dumps([archived], indent=2)}", "tweets.js")
    assert (post.id, post.text, post.links, post.likes) == ("x:1", "Hello", [LINK], 3)


@pytest.mark.parametrize("word", ["tweet", "post"])
def test_v2_long_posts_and_retweets_under_both_names(word):
    long = tweet(1, "Cut…", **{f"note_{word}": {"text": "Whole", "entities": {"urls": [{"unwound_url": LINK}]}}})
    retweet = tweet(2, "RT…", **{f"referenced_{word}s": [{"type": "retweeted", "id": "1"}]})
    posts = posts_of({"data": [retweet], "includes": {f"{word}s": [long]}})
    assert [(post.id, post.text, post.links) for post in posts] == [("x:1", "Whole", [LINK]), ("x:2", "Whole", [LINK])]


def test_an_edited_tweet_keeps_its_first_id():
    [edit] = posts_of(tweet(2, edit_history_tweet_ids=["1", "2"]))
    assert (edit.id, edit.alias, edit.edited_at) == ("x:1", "x:2", 1772357400)


def test_notices_delete_or_say_nothing():
    assert read_record({"delete": {"status": {"id_str": "1"}}}, place="1").deleted == ["x:1"]
    assert not read_record({"limit": {"track": 5}}, place="1")
    assert not read_record({"meta": {"result_count": 0}}, place="1")
    gone = {"did": "did:plc:kim", "kind": "account", "account": {"active": False, "status": "deleted"}}
    assert read_record(gone, place="1").deleted_authors == ["did:plc:kim"]


def test_bluesky_links_quotes_and_a_nonsense_date():
    facets = [{"features": [{"tag": "news"}, {"uri": LINK}]}]
    embed = {"media": {"external": {"uri": f"{LINK}/2"}}, "record": {"record": {"uri": at_uri(9)}}}
    [post] = posts_of(commit(1, {"text": "See", "createdAt": "soon", "facets": facets, "embed": embed}))
    assert (post.links, post.original, post.author) == ([LINK, f"{LINK}/2"], at_uri(9), "did:plc:kim")
    assert post.created_at == pytest.approx(1_780_000_000, abs=1)


def test_a_mastodon_status_is_text_with_its_links_but_not_its_tags():
    content = (
        f'<p>One &amp; two<br>three</p><p><a href="{LINK}">news.example/fe…</a> '
        '<a href="https://toots.example/tags/news" class="mention hashtag">#<span>news</span></a></p>'
    )
    [post] = posts_of(status(1, content, card={"url": f"{LINK}/2"}, reblogs_count=4))
    assert (post.text, post.links, post.reposts) == ("One & two\nthree\nnews.example/fe… #news", [LINK, f"{LINK}/2"], 4)


def test_a_boost_is_a_repost_and_a_private_status_is_not_read():
    original, boost = posts_of(status(2, "", reblog=status(1, reblogs_count=1)))
    assert (boost.id, boost.kind, boost.original, original.reposts) == (status(2)["uri"], "repost", original.id, 0)
    assert posts_of(status(3, visibility="direct")) == []


@pytest.mark.parametrize(("content", "text"), [("<html></html>", ""), ("<!DOCTYPE html>", ""), ("<html><p>Hi", "Hi")])
def test_a_status_that_looks_like_a_whole_page(content, text):
    assert [post.text for post in posts_of(status(1, content))] == [text]


def test_our_own_row_with_an_author_id_is_not_a_tweet():
    [post] = posts_of({"id": "1", "text": "See", "author_id": 7, "links": [LINK], "likes": 3})
    assert (post.id, post.author, post.links, post.likes) == ("1", "7", [LINK], 3)
    assert [post.id for post in posts_of(tweet(1))] == ["x:1"]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["posts.json", "posts"])
def test_an_array_of_texts(indent, name):
    texts = ['"Café" closes', "Ferry late"]
    posts, faults = read(json.dumps(texts, indent=indent), name)
    assert ([post.text for post in posts], faults) == (texts, [])


def test_judged_posts_in_another_encoding_are_refused(tmp_path):
    (tmp_path / "articles.jsonl").write_bytes(LINES.encode("windows-1252"))
    with pytest.raises(InvalidError, match=r"articles\.jsonl is not UTF-8 text"):
        read_dataset(tmp_path, [])


@pytest.mark.parametrize("column", ["createdAt", "Created at", "timestamp", "date"])
def test_the_usual_names_of_a_posts_time(column):
    assert [post.created_at for post in posts_of({"text": "Hi", column: "2021-01-01T00:00:00Z"})] == [1609459200]


def test_unread_fields_are_named_and_an_unread_time_stops_the_file():
    content, named = f'{LINES}\n{{"text": "Hi", "mood": "calm", "sent": "2021-01-01"}}'.encode(), []
    with pytest.raises(InvalidError, match='"sent" looks like the date'):
        next(read_posts(io.BytesIO(content), "posts.jsonl"))
    assert len(list(read_posts(io.BytesIO(content), "posts.jsonl", ignored=["sent"], on_left_out=named.extend))) == 3
    assert named == ["mood"]


@pytest.mark.parametrize("opening", ['[{"a":', '{\n"a":'])
def test_deep_json_is_refused_in_little_memory(opening):
    code = f"""
import io
from services.popularity.formats.files import read_posts
try:
    list(read_posts(io.BytesIO({opening.encode()} + b'[' * 200_000), 'posts.json'))
except Exception as error:
    print(error)"""
    assert printed_under_limits(code) == "posts.json is nested more than 100 deep."


def test_a_huge_record_of_empty_objects_is_refused_in_little_memory():
    code = """
import io
from services.ingest.articles.from_files import read_articles
from services.popularity.formats.files import read_posts

empty = "{}," * 10_000_000
for read in read_articles, lambda text: read_posts(io.BytesIO(text.encode()), "posts.json"):
    for text in '{"posts": [' + empty + "{}]}", '{\\n"posts": [' + empty + "{}]}":
        try:
            print(next(read(text)))
        except Exception as error:
            print(error)"""
    assert printed_under_limits(code).count("has more than 1,000,000 JSON objects and lists") == 4
