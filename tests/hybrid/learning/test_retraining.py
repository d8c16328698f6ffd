"""A site's own events train the ranker, and can be evaluated."""

import asyncio
import json
import random
import subprocess
import sys
import threading
import time

import psutil
import pytest
from filelock import FileLock

from services.common.context import ServiceContext
from services.common.errors import ConflictError, UnavailableError
from services.common.settings import Settings
from services.hybrid.jobs import jobs
from services.hybrid.learning import retraining, store
from services.ranking.model.ranking_model import UNTRAINED_MODEL
from services.ranking.offline.challenger import ChallengerResult
from tests.support.publisher import Publisher
from tests.support.server import all_ended, environment, eventually

SETTINGS = {"retrain_minutes": 0}
SHOWN = 6


def article(number):
    """The odd ones are a day older."""
    age = 3600 * (30 if number % 2 else 6)
    return {
        "id": f"a{number}",
        "title": f"Bulletin {number}",
        "published_at": time.time() - age,
    }


def visits(articles, count, *, hours_ago):
    """Readers of this site open the older article, which the starting weights would never guess."""
    draw, events = random.Random(count), []
    for visit in range(count):
        at = time.time() - 3600 * hours_ago + visit
        older = draw.choice(articles[1::2])
        common = {"reader": f"reader {hours_ago} {visit}", "list_id": f"list {visit}"}
        shown = [older, *draw.sample(articles[::2], SHOWN - 1)]
        events += [common | {"id": each["id"], "article": each["id"], "type": "shown", "at": at} for each in shown]
        events.append(common | {"id": "click", "article": older["id"], "type": "read", "at": at + 0.5})
    return {"events": events}


def challenger_result(*, won):
    figures = {"trained_on": 200, "tested_on": 50, "challenger_auc": 0.7, "champion_auc": 0.6}
    figures |= {"challenger_recall": 0.4, "champion_recall": 0.3, "trained_until": 0}
    return ChallengerResult(challenger=UNTRAINED_MODEL, won=won, **figures)


def older_share(server):
    return sum(int(item["id"][1:]) % 2 for item in server.recommend(reader="newcomer")) / 10


@pytest.fixture(scope="module")
def articles(server):
    articles = [article(number) for number in range(600)]
    server.add_articles(*articles)
    return articles


def test_with_no_clicks_there_is_nothing_to_train_on_or_evaluate(server, articles):
    assert server.write("/v1/models") == {
        "message": "Training needs 200 shown lists with a click in them, and there are 0.",
        "live": None,
    }
    assert "no `shown` events" in server.cli("evaluate", "ranking").stderr
    assert older_share(server) <= 0.1


def test_the_background_job_puts_a_better_model_live_and_the_next_must_beat_it(server, articles, monkeypatch, caplog):
    server.write("/v1/events", visits(articles, 250, hours_ago=2))
    ours = {"url": server.url, "data": server.data, "retrain_minutes": 1e-9}
    for name, value in environment(**server.settings | ours).items():
        monkeypatch.setenv(name, value)
    with caplog.at_level("INFO", "services"):
        jobs(ServiceContext("hybrid", Settings()))[-1].step()
    assert "A new model is live" in caplog.text
    eventually(lambda: older_share(server) >= 0.8)
    assert server.write("/v1/models")["message"].startswith("The live model stays")
    models = server.read("/v1/models")
    assert (models["live"], [item["won"] for item in models["items"]]) == (1, [False, True])
    assert (models["items"][1]["trained_on"], models["items"][1]["tested_on"]) == (200, 50)

    assert server.delete("/v1/models/1").status_code == 204
    assert server.read("/v1/models")["live"] is None
    assert server.delete("/v1/models/1").json()["detail"] == "There is no model 1."


def test_the_sites_own_events_can_be_evaluated(server, articles):
    server.write("/v1/events", visits(articles, 210, hours_ago=3))
    report = json.loads(server.cli("evaluate", "ranking", "--json").stdout)
    assert report["learned"]["auc"] > 0.9
    assert report["latest"]["auc"] == 0


def test_the_winner_before_outlasts_any_number_of_lost_rounds(new_context):
    with new_context("hybrid").database.write() as connection:
        for won in [True, *[False] * 60, True]:
            store.add(connection, challenger_result(won=won))
        assert len(store.history(connection)) == 51
        store.remove(connection, 62)
        assert store.live_id(connection) == 1


def test_deleting_the_champion_cancels_a_trial(new_context):
    with new_context("hybrid").database.write() as connection:
        store.add(connection, challenger_result(won=True))
        store.add(connection, challenger_result(won=True), on_trial=True)
        assert (store.live_id(connection), store.running_trial(connection).id) == (1, 2)
        store.remove(connection, 1)
        store.update_trial(connection, 2, "won", {})
        assert (store.live_id(connection), store.history(connection)[0].trial) == (None, "cancelled")


def test_no_round_starts_while_another_process_has_one(server):
    with FileLock(server.data / "training.lock"):
        reply = server.post("/v1/models")
    assert reply.status_code == 409
    assert reply.json()["detail"] == "A round of training is under way; try again when it has ended."


def test_a_round_that_hangs_is_stopped(new_context, monkeypatch):
    monkeypatch.setattr(retraining, "_TRAINER", [sys.executable, "-c", "import signal; signal.pause()"])
    monkeypatch.setattr(retraining, "_TIMEOUT", 0.1)
    with pytest.raises(UnavailableError, match="Training was stopped after"):
        asyncio.run(retraining.retrain(new_context("hybrid")))


def test_a_round_keeps_others_out_until_it_is_cancelled_and_its_trainer_ends(new_context, monkeypatch, tmp_path):
    pid = tmp_path / "pid"
    monkeypatch.setattr(retraining, "_TRAINER", ["sh", "-c", 'echo $$ >"$0"; exec sleep 600', pid])
    context = new_context("hybrid")

    async def cancel_a_round():
        first = asyncio.create_task(retraining.retrain(context))
        trainer = psutil.Process(int(await asyncio.to_thread(eventually, lambda: pid.exists() and pid.read_text())))
        with pytest.raises(ConflictError):
            await retraining.retrain(context)
        first.cancel()
        return trainer

    assert all_ended([asyncio.run(cancel_a_round())])
    monkeypatch.setattr(retraining, "_TRAINER", ["echo", "Trained."])
    assert asyncio.run(retraining.retrain(context)) == "Trained."


_START_A_ROUND = """
import asyncio
from services.common.context import ServiceContext
from services.common.settings import Settings
from services.hybrid.learning.retraining import retrain
asyncio.run(retrain(ServiceContext("hybrid", Settings())))
"""


def test_the_trainer_ends_with_whoever_started_it(server):
    called = threading.Event()
    with Publisher() as stalled:
        ours = environment(**server.settings | {"url": stalled.url, "data": server.data})
        stalled.finish_request = lambda *_: (called.set(), stalled.closing.wait())
        with subprocess.Popen([sys.executable, "-c", _START_A_ROUND], env=ours, stderr=subprocess.PIPE) as parent:
            assert called.wait(60)
            children = psutil.Process(parent.pid).children()
            assert any(retraining._TRAINER[-1] in child.cmdline() for child in children)
            parent.kill()
            # Sooner than the trainer would give up on the stalled server by itself.
            eventually(lambda: all_ended(children), seconds=10)
            assert parent.stderr.read() == b""
