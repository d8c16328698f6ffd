"""Status, metrics, logs and reindexing."""

import json
import os
import re
import signal

import httpx
import pytest

from services.common.settings import Settings
from services.common.solr.core import SolrCore
from services.server.embedded_solr.process import free_port
from tests.support.compose import ROOT
from tests.support.server import Api, eventually

SETTINGS = {"log_format": "json"}


def found(server, words):
    return [item["id"] for item in server.read("/v1/search", q=words)["items"]]


def test_status_is_well_until_something_fails_and_then_says_what_to_do(server):
    eventually(lambda: server.read("/v1/status")["ok"])
    well = server.cli("status")
    assert (well.returncode, well.stdout.splitlines()[0].rpartition(": ")[2]) == (0, "all is well.")

    server.write("/v1/sources", {"id": "sky", "kind": "bluesky", "url": f"ws://127.0.0.1:{free_port()}"})
    eventually(lambda: not server.read("/v1/status")["ok"])
    failing = server.cli("status")
    assert failing.returncode == 1
    assert "    ! Sources failing: 1.\n      `broadsheet sources list` says why.\n" in failing.stdout


def test_reindex_repairs_a_damaged_core(server):
    server.add_articles({"id": "a", "title": "Storm wrecks the lighthouse"})
    core = SolrCore("articles", Settings(solr_url=server.settings["solr_url"]))
    core.clear("id:a")
    assert found(server, "lighthouse") == []
    assert server.cli("reindex").returncode == 0
    assert found(server, "lighthouse") == ["a"]


def test_metrics_take_a_monitor_key_and_have_all_that_the_alerts_and_dashboard_use(server):
    assert httpx.get(f"{server.url}/metrics", trust_env=False).status_code == 401
    key = server.write("/v1/keys", {"name": "prometheus", "kind": "server", "scopes": ["monitor"]})["key"]
    server.recommend(reader="private-name")
    with Api(server.url, key) as prometheus:
        assert prometheus.get("/v1/articles").status_code == 403
        metrics = prometheus.get("/metrics").text
    assert 'broadsheet_request_seconds_count{method="GET",route="/v1/recommendations",status="200"} 1.0' in metrics
    used = "".join((ROOT / "deploy/monitoring" / name).read_text() for name in ("alerts.yml", "dashboard.json"))
    names = set(re.findall(r"\bbroadsheet_\w+", used))
    assert len(names) > 5
    assert names <= set(re.findall(r"^\w+", metrics, re.MULTILINE))


def test_a_request_is_logged_by_its_id_in_each_service_without_its_reader_or_key(server):
    weights = {"categories": {"Sports": 1}}
    server.put("/v1/readers/private-name/profile", json=weights, headers={"X-Request-Id": "trace-me"})

    def routes():
        lines = map(json.loads, server.log.read_text().splitlines())
        return {line["route"].split("/")[2] for line in lines if line["request_id"] == "trace-me"}

    eventually(lambda: routes() == {"readers", "categories"})
    assert not re.search(f"private-name|{server.key}", server.log.read_text())


def test_json_logs_say_how_to_make_the_first_account_and_leave_out_the_link(server):
    eventually(lambda: "`broadsheet accounts invite --role admin`" in server.log.read_text())
    assert "invitation=" not in server.log.read_text()


@pytest.mark.embedded
def test_a_changed_solr_schema_is_reindexed_by_itself(start_server):
    server = start_server(solr_url=None)
    server.add_articles({"id": "a", "title": "Storm wrecks the lighthouse"})
    schema = server.data / "solr/configsets/articles/conf/schema.xml"
    # Every word is now indexed backwards, and a field changes its kind.
    changed = schema.read_text().replace("</analyzer>", '<filter name="reverseString"/></analyzer>')
    schema.write_text(re.sub(r'(name="source" type="string")', r'\1 multiValued="true"', changed))
    os.kill(int((server.data / "solr.pid").read_text().split()[0]), signal.SIGTERM)
    eventually(lambda: "Writing Solr's articles core again from SQL." in server.log.read_text(), seconds=180)
    eventually(lambda: found(server, "lighthouse") == ["a"])
