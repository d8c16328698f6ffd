"""Articles, search and file imports, on one running server. Each test keeps to a section of its own."""

from urllib.parse import quote

import pytest

from services.common import clock
from tests.support.publisher import item, rss


def ids(page):
    return [article["id"] for article in page["items"]]


def test_an_article_comes_back_cleaned_and_complete(server):
    body = '<p>Gales <b>closed</b> the <a href="/port">port</a>.</p><script>alert(1)</script><p>Ferries wait.</p>'
    server.add_articles({"id": "world/2026/x|1", "title": " A <b> tag & more ", "body": body, "language": "en-GB"})
    article = server.read(f"/v1/articles/{quote('world/2026/x|1')}")
    assert article["title"] == "A <b> tag & more"
    assert article["body"] == "Gales closed the port.\n\nFerries wait."
    assert article["summary"] == "Gales closed the port. Ferries wait."
    assert 'href="https://news.example/port"' in article["body_html"]
    assert "script" not in article["body_html"]
    assert (article["source"], article["language"]) == ("news.example", "en")


def test_posting_again_is_safe_and_updates(server):
    assert server.add_articles({"id": "again"})["created"] == 1
    assert server.add_articles({"id": "again"})["unchanged"] == 1
    assert server.add_articles({"id": "again", "title": "Quokka census"})["updated"] == 1
    assert ids(server.read("/v1/search", q="quokka")) == ["again"]


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"title": " "}, "articles[0].title: should not be blank"),
        ({"url": "javascript:alert(1)"}, "articles[0].url: should be an http:// or https:// address"),
        ({"published_at": "soon"}, "articles[0].published_at: should be an ISO 8601 time"),
        ({"categories": {"Sports": -1}}, "articles[0].categories.Sports: Input should be greater than or equal to 0"),
    ],
)
def test_a_bad_article_is_refused_by_name(server, fields, detail):
    reply = server.post("/v1/articles", json={"articles": [{"title": "t", "url": "https://a.example/"} | fields]})
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith(detail)


def test_pages_have_no_gaps_or_repeats_when_times_tie(server):
    server.add_articles(*({"id": f"tie{n}", "section": "ties", "published_at": "2026-01-01T00:00Z"} for n in range(5)))
    for path in ("/v1/articles", "/v1/search"):
        page = server.read(path, section="ties", limit=2)
        seen = ids(page)
        while page["next_cursor"]:
            page = server.read(path, section="ties", limit=2, cursor=page["next_cursor"])
            seen += ids(page)
        assert sorted(seen) == [f"tie{n}" for n in range(5)]
        assert server.get(path, params={"cursor": "é"}).status_code == 422


def test_withdrawn_embargoed_and_expired_articles_are_in_no_list(server):
    soon, past = clock.iso(clock.now() + 3600), clock.iso(clock.now() - 3600)
    extras = {"shown": {"embargo_until": past, "expires_at": soon}, "pulled": {}}
    extras |= {"early": {"embargo_until": soon}, "late": {"expires_at": past}}
    server.add_articles(*({"id": name, "section": "timed"} | extra for name, extra in extras.items()))
    for _ in range(2):
        server.write("/v1/articles/pulled", method="DELETE")
    assert ids(server.read("/v1/articles", section="timed")) == ["shown"]
    assert server.read("/v1/search", section="timed")["total"] == 1
    assert server.get("/v1/articles/pulled").status_code == 404
    assert server.delete("/v1/articles/never").status_code == 404


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Café owners protest in Besançon", "besancon CAFE"),
        ("Выборы в Мурманске перенесли", "выборы"),
        ("東京の地下鉄が運転を再開", "地下鉄"),
        ("北京的猫咖啡馆", "猫"),
        ("서울시장 선거 연기", "선거"),
        ("انتخابات المغرب", "المغرب"),
        ("Beekeepers are swarming", "beekeeper swarms"),
        ("The A380 returns in 2031", "a380 2031"),
    ],
)
def test_every_script_is_searchable(server, title, query):
    server.add_articles({"id": title, "title": title})
    assert [hit["title"] for hit in server.read("/v1/search", q=query)["items"]] == [title]


def test_search_filters_facets_and_highlights(server):
    server.add_articles(
        {"id": "s1", "title": "Walrus <i> visits", "source": "Post", "tags": ["sea, cold"], "body": "It slept."},
        {"id": "s2", "title": "Harbour news", "source": "Herald", "body": "A walrus & a seal sank the dinghy."},
        {"id": "s3", "title": "Members", "source": "Herald", "body": "The walrus has a secret.", "restricted": True},
    )
    hits = {hit["id"]: hit["highlights"] for hit in server.read("/v1/search", q="walrus")["items"]}
    assert next(iter(hits)) == "s1"
    assert hits["s1"] == {"title": "<mark>Walrus</mark> &lt;i&gt; visits", "text": "It slept."}
    assert hits["s2"]["text"] == "A <mark>walrus</mark> &amp; a seal sank the dinghy."
    assert hits["s3"]["text"] == ""
    only_post = server.read("/v1/search", q="walrus", source="Post")
    assert ids(only_post) == ["s1"]
    assert only_post["facets"]["source"] == [{"value": "Herald", "count": 2}, {"value": "Post", "count": 1}]
    assert ids(server.read("/v1/search", tag=["sea, cold", "other"])) == ["s1"]
    assert ids(server.read("/v1/search", q="walrus -seal", restricted=False)) == ["s1"]
    assert ids(server.read("/v1/search", q='"seal sank"')) == ["s2"]
    assert ids(server.read("/v1/search", q='"sank seal"')) == []
    assert ids(server.read("/v1/search", q="walrus", until="2020-01-01")) == []


@pytest.mark.parametrize(
    "text", ["{!func}log(0)", "${x}", "id:*", "*:*", 'a" OR (', "x^1000 \\", "AND", "猫" * 200, "-"]
)
def test_solr_syntax_in_a_search_is_text(server, text):
    server.add_articles({"id": "bystander", "title": "Bystander"})
    assert "bystander" not in ids(server.read("/v1/search", q=text, limit=200))
    assert server.read("/v1/search", source=text)["total"] == 0


def test_import_articles_reports_a_bad_row_and_loads_the_rest(server, tmp_path):
    rows = "Headline;Link;Section\nSmørbrød;https://csv.example/1;csv\nNo link;;csv\nLast;https://csv.example/2;csv\n"
    (path := tmp_path / "export.csv").write_text(rows, encoding="utf-16")
    result = server.cli("import", "articles", path)
    assert (result.returncode, result.stdout) == (1, "Articles: 2 new, 0 updated, 0 unchanged.\n")
    assert f"{path}, line 3: url: Field required" in result.stderr
    assert server.read("/v1/search", q="smørbrød")["total"] == 1

    path.write_text(rows, encoding="cp1252")
    assert "--encoding windows-1252" in server.cli("import", "articles", path).stderr
    assert "0 new, 0 updated, 2 unchanged" in server.cli("import", "articles", path, "--encoding", "cp1252").stdout


def test_import_feeds_fetches_nothing_and_adds_nothing_twice(server, site, tmp_path):
    (tmp_path / "a.xml").write_bytes(rss(item("Tram plan", f"{site.url}/1"), item("Bus plan", f"{site.url}/2")))
    (tmp_path / "b.xml").write_bytes(rss(item("Tram plan", f"{site.url}/1?utm_source=b"), title="Transport"))
    (tmp_path / "c.html").write_text("<html><body>Hello</body></html>")
    result = server.cli("import", "feeds", tmp_path, "--section", "files")
    assert "Feeds: 2, with 3 items. Articles: 2 new, 1 already known" in result.stdout
    assert "c.html: This is not a feed: it is a web page." in result.stderr
    assert server.read("/v1/search", section="files")["total"] == 2
    assert "Articles: 0 new, 3 already known" in server.cli("import", "feeds", tmp_path).stdout
    assert site.requests == []


@pytest.mark.parametrize("field", ["body", "summary"])
def test_html_that_would_exhaust_the_parser_is_refused(server, field):
    html = "".join(f"<p><b x={number}>" for number in range(300)) + "<p>x" * 1000
    reply = server.post("/v1/articles", json={"articles": [{"title": "T", "url": "https://a.example/", field: html}]})
    assert (reply.status_code, reply.json()["detail"]) == (
        422,
        f"articles[0].{field}: the HTML leaves too many formatting tags, such as <b> or <a>, open; close them",
    )


def test_a_file_with_an_unread_paywall_column_stores_nothing_until_it_is_ignored(server, tmp_path):
    file = tmp_path / "articles.csv"
    file.write_text("id,title,url,Desk,Access tier\nf1,A,https://a.example/f1,1,\nf2,B,https://a.example/f2,2,gold\n")
    done = server.cli("import", "articles", file)
    assert (done.returncode, server.get("/v1/articles/f1").status_code) == (1, 404)
    assert 'Rename it to restricted, or pass --ignore-column "Access tier".' in done.stderr
    done = server.cli("import", "articles", file, "--ignore-column", "access tier")
    assert (done.returncode, done.stderr) == (0, f'{file}: columns left out: "Desk".\n')
    assert server.read("/v1/articles/f2")["title"] == "B"
