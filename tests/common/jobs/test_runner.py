import asyncio
import threading

from services.common.http.app import service_app
from services.common.jobs import runner
from tests.support.server import eventually


def test_an_endless_job_is_healthy_again_once_it_has_stopped_failing(new_context, monkeypatch):
    monkeypatch.setattr(runner, "_RECOVERY_SECONDS", 0.05)
    context, fixed = new_context("ingest"), threading.Event()

    def poll():
        if not fixed.is_set():
            raise OSError("no route")
        threading.Event().wait()

    lease = runner.start(context, [runner.Job("poll", poll, endless=True)])
    eventually(lambda: context.failures == {"poll": "no route"})
    fixed.set()
    eventually(lambda: context.failures == {})
    lease.release()


def test_a_task_of_the_api_that_fails_is_reported_and_started_again(new_context, monkeypatch, caplog):
    monkeypatch.setattr(runner, "_RECOVERY_SECONDS", 0.05)
    monkeypatch.setattr("services.common.changefeed.follower.Mirror.run", lambda _: asyncio.sleep(0))
    context, seen = new_context("ingest"), []

    async def tick():
        if not caplog.records:
            raise ValueError("a bug")
        seen.append(list(context.failures.values()))
        await asyncio.sleep(0.2)
        seen.append(list(context.failures.values()))

    async def serve():
        app = service_app(context, [], tasks=[tick])
        async with app.router.lifespan_context(app):
            await asyncio.to_thread(eventually, lambda: len(seen) == 2)

    asyncio.run(serve())
    assert seen == [["a bug"], []]
    assert "tick failed, and will keep trying: a bug" in caplog.text
