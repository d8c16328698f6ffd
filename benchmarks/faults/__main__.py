"""Breaks a running Broadsheet under load, and checks that nothing is lost or counted twice.

python -m benchmarks.faults compose|cloud|one-machine [FAULT…]
"""

import sys
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import httpx

from benchmarks.faults.audit import discrepancies
from benchmarks.faults.deployments import FaultyCompose, FaultyOneMachine, FaultySolrCloud
from benchmarks.faults.load import FIXED_TIME, RecordedLoad
from services.cli.demo import dated
from tests.support.server import Server

OUTAGE_SECONDS = 20
CATCH_UP_SECONDS = 300
# The faults that stop everything which could answer.
WITHOUT_LISTS = {"kill-hybrid", "kill-server", "upgrade"}


def wait_until_caught_up(deployment, acknowledged, **options):
    """Waits, with no help given, for the audit to find nothing and for the status to be ok."""
    began = time.monotonic()
    while True:
        try:
            status = deployment.api.read("/v1/status")
            wrong = [] if status["ok"] else [each["what"] for s in status["services"] for each in s["problems"]]
            wrong = wrong or list(islice(discrepancies(deployment, acknowledged, **options), 1))
        except (AssertionError, httpx.TransportError) as error:
            wrong = [error]
        if not wrong:
            return
        waited = time.monotonic() - began
        assert waited < CATCH_UP_SECONDS, wrong
        if waited > 60:
            print(f"Still catching up: {wrong}", file=sys.stderr, flush=True)
        time.sleep(2 + waited / 10)


def run_with_fault(deployment, name, fault):
    workload = RecordedLoad(deployment, name)
    with workload.active():
        time.sleep(5)
        for _ in fault():
            time.sleep(OUTAGE_SECONDS)
            # A disk has room left in the pages and logs that it already holds.
            for _ in range(120 if name == "full-disk" else 0):
                time.sleep(0 if workload.counts["refused"] else 1)
        time.sleep(5)
    wait_until_caught_up(deployment, workload.acknowledged)
    report(name, workload)
    assert workload.counts["refused"] or name != "full-disk", "the disk never filled"
    assert name in WITHOUT_LISTS or not workload.counts["failed lists"]
    return workload.acknowledged


def restore(deployment, earlier, file):
    """What was acknowledged before the backup began must be in it. What came later is sent again, with the rest."""
    workload = RecordedLoad(deployment, "restore")
    key = deployment.api.write("/v1/keys", {"name": "Our pages", "kind": "publishable"})["key"]
    with workload.active():
        time.sleep(10)
        before = list(workload.acknowledged)
        deployment.back_up(file)
        time.sleep(3)
    deployment.restore_afresh(file)
    wait_until_caught_up(deployment, before, complete=False)
    deployment.api.get("/v1/recommendations", headers={"Authorization": f"Bearer {key}"}).raise_for_status()
    for kind, item in [*(write for write in earlier if write[0] == "streamed"), *workload.acknowledged]:
        workload.send(kind, item)
    wait_until_caught_up(deployment, earlier + workload.acknowledged)
    report("restore", workload)


def report(name, workload):
    writes = sum(len(item) if isinstance(item, list) else 1 for _, item in workload.acknowledged)
    counts = workload.counts
    lists = f"{counts['lists']} of {counts['lists'] + counts['failed lists']} lists answered"
    print(f"{name:<18} {writes:>5} writes intact, {counts['refused']:>3} tries refused, {lists}", flush=True)


def rankings(api):
    """Of the demo's sample, which must be all that the server holds."""
    for kind, field in (("articles", "published_at"), ("posts", "created_at")):
        rows = [row | {field: FIXED_TIME} for row in dated(f"{kind}.jsonl", field)]
        given = [
            {"categories": {row["section"]: 1 / (1 + n)}} if "section" in row else {} for n, row in enumerate(rows)
        ]
        api.write(f"/v1/{kind}", {kind: [row | more for row, more in zip(rows, given, strict=True)]})
    api.set_profile("fan", {"Sports": 70, "Crime": 30})
    lists = [api.recommend(reader="fan", strategy=each, limit=20) for each in ("popular", "personal", "hybrid")]
    lists += [api.read("/v1/popularity", limit=50)["items"]]
    found = [item["id"] for item in api.read("/v1/search", q="city")["items"]]
    return found, [[(item["id"], round(item["score"], 4)) for item in each] for each in lists]


def compare_rankings(cloud, folder):
    with closing(Server(folder).start()) as alone:
        try:
            expected = rankings(alone)
        finally:
            alone.stop()
    got = rankings(cloud.api)
    assert got == expected, f"{got}\n{expected}"
    print("SolrCloud gives the same rankings and scores as one Solr.", flush=True)


def main(kind, *chosen):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        deployments = {
            "compose": lambda: FaultyCompose(folder, "benchmarks/faults/small-disks.yml"),
            "cloud": lambda: FaultySolrCloud(folder, "deploy/solrcloud/compose.yml"),
            "one-machine": lambda: FaultyOneMachine(folder),
        }
        with deployments[kind]() as deployment:
            deployment.start()
            try:
                if kind == "cloud":
                    compare_rankings(deployment, folder)
                deployment.api.write("/v1/sources", {"id": "stream", "kind": "bluesky", "url": deployment.jetstream})
                acknowledged = []
                for name, fault in deployment.faults().items():
                    acknowledged += run_with_fault(deployment, name, fault) if name in chosen or not chosen else []
                assert deployment.outside.read("/")["most_listening"] == 1, "two replicas read the stream at once"
                if kind != "cloud" and ("restore" in chosen or not chosen):
                    restore(deployment, acknowledged, folder / "backup")
            except Exception:
                print(deployment.warnings(), file=sys.stderr)
                raise
    print("Nothing was lost, and nothing was counted twice.")


if __name__ == "__main__":
    main(*sys.argv[1:])
