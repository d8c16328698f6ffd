"""Every other read, one at a time: each GET of the OpenAPI document, each page of the site, and the commands."""

import os
import random
from contextlib import contextmanager

import httpx

from benchmarks.speed.dataset import BUSIEST_READER
from benchmarks.speed.report import Figure
from benchmarks.speed.timing import median_ms
from tests.support.callers import PASSWORD

GOAL_MS, HELP_GOAL_MS = 100, 300

# What a route's required parameters leave untried.
VARIANTS = """
    /v1/articles?source={publisher} /v1/search?q={word} /v1/search?q={word}&sort=newest&source={publisher}
    /v1/recommendations?reader={reader}&strategy=personal /v1/recommendations?reader={reader}&strategy=popular
    /v1/recommendations?reader={reader}&strategy=latest /v1/recommendations?reader={reader}&category=Sports&limit=50
    /v1/boxes?reader={reader}&article={article}&placement=for-you&placement=most-talked-about&placement=related
    /v1/related?article={article} /v1/trending?category=Business /v1/atom?reader={reader}
    /v1/categories/articles?category=Business
"""
PAGES = """
    / /section?name=Business /talked-about /latest /blend /article?id={article} /search?q={word} /feeds /saved /history
    /interests /rate /account /desk /desk/feeds /desk/sources /desk/categories /desk/rules /desk/placements
    /desk/placements/for-you /desk/preview?reader={reader} /desk/studies /desk/studies/{study} /desk/keys /desk/people
"""
COMMANDS = ["recommend {reader}", "profile {reader}", "status", "feeds list", "stories"]
WORDS = ["bank", "minister", "film", "match", "music", "election", "price", "mobile", "court", "growth"]


def everything(deployment, size, corpus):
    api = deployment.api
    with _things_to_read(api, size, corpus) as values:

        def timed(client, path):
            return median_ms(lambda number: client.get(path.format(**values(number))).raise_for_status())

        for path in sorted([*_gets(api), *VARIANTS.split()]):
            yield Figure(f"`GET {path}`", timed(api, path), "ms", GOAL_MS)
        classify = median_ms(lambda number: api.write("/v1/classify", {"texts": [corpus.article(number)["summary"]]}))
        yield Figure("`POST /v1/classify`", classify, "ms", GOAL_MS)
        with _browser(api) as browser:
            for path in PAGES.split():
                yield Figure(f"page `{path}`", timed(browser, path), "ms", GOAL_MS)

        def run(command):
            return median_ms(lambda number: api.cli(*command.format(**values(number)).split()).check_returncode())

        yield Figure("`broadsheet --help`", run("--help"), "ms", HELP_GOAL_MS)
        for command in COMMANDS:
            yield Figure(f"`broadsheet {command}`", run(command), "ms")


def _gets(api):
    """With their required parameters. Those that need more than that are among the variants, or take a session."""
    elsewhere = {"/v1/related", "/v1/atom", "/v1/sessions/current"}
    for path, operations in api.read("/openapi.json")["paths"].items():
        if "get" in operations and path not in elsewhere:
            parameters = operations["get"].get("parameters", [])
            required = [each["name"] for each in parameters if each["in"] == "query" and each.get("required")]
            if "{feed}" not in path or api.read("/v1/feeds")["items"]:
                yield path + "?" * bool(required) + "&".join(f"{name}={{{name}}}" for name in required)


@contextmanager
def _things_to_read(api, size, corpus):
    """Gives the values for a round. The reader is always the one with the most events."""
    name, rng = f"timed-{os.urandom(3).hex()}", random.Random()
    api.write("/v1/sources", {"id": name, "kind": "bluesky", "paused": True})
    api.write("/v1/studies", {"id": name, "name": name})
    api.add_posts({"id": name, "links": [corpus.article(0)["url"]]})
    feeds = [feed["id"] for feed in api.read("/v1/feeds")["items"]] or [None]
    same = {
        "reader": BUSIEST_READER,
        "name": "for-you",
        "placement": "for-you",
        "source": name,
        "study": name,
        "post": name,
    }
    yield (
        lambda number: (
            same
            | {
                "article": rng.randrange(size.articles),
                "feed": rng.choice(feeds),
                "word": WORDS[number],
                "publisher": f"paper{number}.example",
            }
        )
    )
    api.write(f"/v1/sources/{name}", method="DELETE")
    api.write(f"/v1/studies/{name}", method="DELETE")


def _browser(api):
    api.put("/v1/accounts/timer", json={"password": PASSWORD, "role": "admin", "reader": BUSIEST_READER})
    browser = httpx.Client(base_url=api.url, trust_env=False, timeout=60)
    token = api.write("/v1/sessions", {"username": "timer", "password": PASSWORD})["token"]
    browser.cookies[f"broadsheet_session_{api.base_url.port}"] = token
    return browser
