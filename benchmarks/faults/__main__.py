"""Breaks a running Broadsheet under load, and checks that nothing is lost or counted twice.

python -m benchmarks.faults compose|cloud|one-machine [FAULT…]
"""

import json
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import httpx

from benchmarks.faults.audit import discrepancies
from benchmarks.faults.load import MOMENT, RecordedLoad
from benchmarks.faults.sites import Cloud, Compose, OneMachine
from services.cli.demo import SAMPLE
from tests.support.server import Server

OUTAGE_SECONDS = 20
PATIENCE_SECONDS = 300
# The faults that stop everything which could answer.
WITHOUT_LISTS = {"kill-hybrid", "kill-server", "upgrade"}


def caught_up(site, acknowledged, **options):
    """Waits, with no help given, for the audit to find nothing and for the status to be well."""
    began = time.monotonic()
    while True:
        try:
            status = site.api.read("/v1/status")
            wrong = [] if status["ok"] else [each["what"] for s in status["services"] for each in s["problems"]]
            wrong = wrong or list(islice(discrepancies(site, acknowledged, **options), 1))
        except (AssertionError, httpx.TransportError) as error:
            wrong = [error]
        if not wrong:
            return
        waited = time.monotonic() - began
        assert waited < PATIENCE_SECONDS, wrong
        if waited > 60:
            print(f"Still catching up: {wrong}", file=sys.stderr, flush=True)
        time.sleep(2 + waited / 10)


def undergo(site, name, fault):
    ledger = RecordedLoad(site, name)
    with ledger.load():
        time.sleep(5)
        for _ in fault():
            time.sleep(OUTAGE_SECONDS)
            # A disk has room left in the pages and logs that it already holds.
            for _ in range(120 if name == "full-disk" else 0):
                time.sleep(0 if ledger.counts["refused"] else 1)
        time.sleep(5)
    caught_up(site, ledger.acknowledged)
    report(name, ledger)
    assert ledger.counts["refused"] or name != "full-disk", "the disk never filled"
    assert name in WITHOUT_LISTS or not ledger.counts["failed lists"]
    return ledger.acknowledged


def restore(site, earlier, file):
    """What was acknowledged before the backup began must be in it. What came later is sent again, with the rest."""
    ledger = RecordedLoad(site, "restore")
    key = site.api.write("/v1/keys", {"name": "Our pages", "kind": "publishable"})["key"]
    with ledger.load():
        time.sleep(10)
        before = list(ledger.acknowledged)
        site.back_up(file)
        time.sleep(3)
    site.restore_afresh(file)
    caught_up(site, before, complete=False)
    site.api.get("/v1/recommendations", headers={"Authorization": f"Bearer {key}"}).raise_for_status()
    for kind, item in [*(write for write in earlier if write[0] == "streamed"), *ledger.acknowledged]:
        ledger.send(kind, item)
    caught_up(site, earlier + ledger.acknowledged)
    report("restore", ledger)


def report(name, ledger):
    writes = sum(len(item) if isinstance(item, list) else 1 for _, item in ledger.acknowledged)
    counts = ledger.counts
    lists = f"{counts['lists']} of {counts['lists'] + counts['failed lists']} lists answered"
    print(f"{name:<18} {writes:>5} writes intact, {counts['refused']:>3} tries refused, {lists}", flush=True)


def rankings(api):
    """Of the demo's sample, which must be all that the server holds."""
    for kind, dated in (("articles", "published_at"), ("posts", "created_at")):
        rows = [json.loads(line) | {dated: MOMENT} for line in (SAMPLE / f"{kind}.jsonl").read_text().splitlines()]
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
        sites = {
            "compose": lambda: Compose(folder, "benchmarks/faults/small-disks.yml"),
            "cloud": lambda: Cloud(folder, "deploy/solrcloud/compose.yml"),
            "one-machine": lambda: OneMachine(folder),
        }
        with sites[kind]() as site:
            site.start()
            try:
                if kind == "cloud":
                    compare_rankings(site, folder)
                site.api.write("/v1/sources", {"id": "stream", "kind": "bluesky", "url": site.jetstream})
                acknowledged = []
                for name, fault in site.faults().items():
                    acknowledged += undergo(site, name, fault) if name in chosen or not chosen else []
                assert site.outside.read("/")["most_listening"] == 1, "two replicas read the stream at once"
                if kind != "cloud" and ("restore" in chosen or not chosen):
                    restore(site, acknowledged, folder / "backup")
            except Exception:
                print(site.warnings(), file=sys.stderr)
                raise
    print("Nothing was lost, and nothing was counted twice.")


if __name__ == "__main__":
    main(*sys.argv[1:])
