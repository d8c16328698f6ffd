import threading

from services.common import jobs
from tests.support.server import eventually


def test_an_endless_job_is_well_again_once_it_has_stopped_failing(new_context, monkeypatch):
    monkeypatch.setattr(jobs, "_STEADY_SECONDS", 0.05)
    context, mended = new_context("ingest"), threading.Event()

    def poll():
        if not mended.is_set():
            raise OSError("no route")
        threading.Event().wait()

    lease = jobs.start(context, [jobs.Job("poll", poll, endless=True)])
    eventually(lambda: context.troubles == {"poll": "no route"})
    mended.set()
    eventually(lambda: context.troubles == {})
    lease.hand_over()
