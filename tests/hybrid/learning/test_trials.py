"""On a busy site a challenger first serves a few readers, and their clicks decide it."""

import time

import pytest

from services.common import clock
from services.common.context import ServiceContext
from services.common.settings import Settings
from services.hybrid.learning import trials
from services.ranking.experiments.model_trial import TIME_LIMIT, arm_of
from tests.hybrid.learning.test_retraining import article, visits
from tests.support.callers import Visitor
from tests.support.server import environment, eventually

SETTINGS = {"retrain_minutes": 0, "trial_min_readers": 20}


@pytest.fixture
def hybrid(server, monkeypatch):
    """The context that the server's background jobs have."""
    for name, value in environment(**server.settings | {"url": server.url, "data": server.data}).items():
        monkeypatch.setenv(name, value)
    context = ServiceContext("hybrid", Settings())
    yield context
    context.database.close()


@pytest.fixture(scope="module", autouse=True)
def news(server):
    articles = [article(number) for number in range(600)]
    server.add_articles(*articles)
    server.write("/v1/events", visits(articles, 250, hours_ago=2))


@pytest.fixture
def trial(server, hybrid):
    """The id of a model that has just been put on trial against the starting weights."""
    # This is the site's traffic. It is older than the clicks above, which stay the ones to test on.
    browse(server, [f"regular {n}" for n in range(20)], at=time.time() - 20 * clock.HOUR)
    outcome = server.write("/v1/models")
    assert outcome["message"].startswith("A new model is on trial with 10 % of readers: ")
    assert outcome["live"] is None
    model = server.read("/v1/models")["items"][0]["id"]
    yield model
    server.delete(f"/v1/models/{model}")


def readers_in(trial, arm, count):
    return [name for name in (f"visitor {trial} {n}" for n in range(20 * count)) if arm_of(trial, name) == arm][:count]


def list_for(server, reader, **query):
    return server.read("/v1/recommendations", reader=reader, **{"placement": "for-you"} | query)


def scores(server, reader, **query):
    """These readers have no history, so their scores differ only if their models do."""
    return [item["score"] for item in list_for(server, reader, **query)["items"][:5]]


def browse(server, readers, *, clicking=0, **fields):
    """Each reader sees the first item of their list, and the first `clicking` of them open it."""
    events = []
    for number, reader in enumerate(readers):
        page = list_for(server, reader, limit=1)
        event = {"id": "seen", "reader": reader, "article": page["items"][0]["id"], "list_id": page["id"]} | fields
        events.append(event | {"type": "read" if number < clicking else "shown"})
    server.write("/v1/events", {"events": events})


def reviewed(server, hybrid):
    trials.review(hybrid)
    models = server.read("/v1/models")
    return models["live"], models["items"][0]["won"], models["items"][0]["trial"]


def test_an_imported_log_is_no_traffic(server, hybrid):
    assert not trials.has_traffic(hybrid)


def test_a_challenger_serves_only_its_share_and_no_editors_experiment(server, hybrid, trial):
    (chosen,), (control,), (other,) = (readers_in(trial, arm, 1) for arm in ("challenger", "champion", None))
    champions = pytest.approx(scores(server, other), rel=0.01)
    assert scores(server, control) == champions != scores(server, chosen)
    assert server.read("/v1/recommendations", reader=chosen)["id"].startswith(f"@{trial}-challenger.")
    server.place("tested", experiment={"name": "same", "variants": [{"name": "a"}, {"name": "b"}]})
    assert scores(server, chosen, placement="tested") == champions
    assert server.write("/v1/models")["message"].startswith(f"Model {trial} is on trial")

    key = server.write("/v1/keys", {"name": "site", "kind": "publishable"})["key"]
    with Visitor(server.url, address="203.0.113.9") as guest:
        guest.become_guest(key)
        guest.report("read", "a1", list_id=list_for(server, chosen)["id"])
        guest.report("read", "a3", list_id=f"for-you.@{trial}-challenger.{'0' * 24}")
    assert reviewed(server, hybrid)[2]["challenger"] is None

    server.delete(f"/v1/models/{trial}")
    assert scores(server, chosen) == pytest.approx(scores(server, other), rel=0.01)


def test_a_trial_with_no_clear_difference_ends_at_its_time_limit(server, hybrid, trial, monkeypatch):
    (chosen,), (other,) = (readers_in(trial, arm, 1) for arm in ("challenger", None))
    challengers = pytest.approx(scores(server, chosen), rel=0.01)
    assert reviewed(server, hybrid)[2]["state"] == "running"
    monkeypatch.setattr(clock, "now", lambda: time.time() + TIME_LIMIT)
    live, won, report = reviewed(server, hybrid)
    assert (live, won, report["state"]) == (trial, True, "won")
    eventually(lambda: scores(server, other) == challengers)


def test_clicks_drop_a_challenger_and_still_count_for_their_placement(server, hybrid, trial):
    challengers, champions = readers_in(trial, "challenger", 150), readers_in(trial, "champion", 150)
    browse(server, challengers, clicking=30)
    assert reviewed(server, hybrid)[2]["state"] == "running"
    browse(server, champions, clicking=90)
    live, won, report = reviewed(server, hybrid)
    assert (live, won, report["state"]) == (None, False, "lost")
    assert report["challenger"] == {"readers": 150, "shown": 150, "reads": 30, "rate": 0.2}
    assert report["champion"]["rate"] == 0.6
    eventually(lambda: f"@{trial}" not in list_for(server, challengers[-1])["id"])
    (rate,) = server.read("/v1/attribution", placement="for-you")["items"]
    assert (rate["experiment"], rate["readers"], rate["reads"]) == (None, 320, 120)
