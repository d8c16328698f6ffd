"""`broadsheet serve` on one machine, with its own Solr and its own key."""

import asyncio
import shutil
import socket
import stat
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import psutil
import pytest

from services.common.settings import Settings
from services.server.embedded_solr.process import free_port
from services.server.readiness import announce
from services.server.supervisor import SupervisedProcess
from tests.support.publisher import Publisher
from tests.support.server import Server, all_ended, broadsheet, eventually

pytestmark = pytest.mark.embedded


@contextmanager
def running(server):
    try:
        yield server.start()
    finally:
        server.stop()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with running(Server(tmp_path_factory.mktemp("demo"), "--demo", admin_key=None, signing_key=None)) as server:
        eventually(lambda: "Broadsheet is serving" in server.log.read_text(), seconds=180)
        yield server


def descendants(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def child(server, word):
    return next(each for each in psutil.Process(server.process.pid).children() if word in " ".join(each.cmdline()))


def one_sentence(result):
    assert (result.returncode, result.stdout) == (1, "")
    return result.stderr.splitlines()[-1] if "Traceback" not in result.stderr else result.stderr


def test_the_demo_prints_two_different_lists_and_its_address(demo):
    printed = demo.log.read_text()
    opening, fan, lover = printed.split("For ")[:3]
    assert "fictional" in opening
    assert fan.startswith("sports-fan")
    assert lover.startswith("arts-lover")
    assert "Sports" in fan or "Because you read" in fan
    assert len(set(fan.splitlines()) - set(lover.splitlines())) > 5
    assert f"Broadsheet is serving at {demo.url}" in printed
    assert [path.name for path in demo.data.iterdir()] == ["demo"]


@pytest.mark.parametrize(("file", "options"), [("admin.key", []), ("signing.key", ["--signing"])])
def test_the_keys_are_generated_private_and_printed_on_demand(demo, file, options):
    stored = demo.data / "demo" / file
    key = broadsheet("key", *options, url=demo.url).stdout
    assert key == stored.read_text()
    assert len(key) > 40
    assert key.strip() not in demo.log.read_text()
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600


def test_commands_find_the_key_by_themselves(demo):
    assert "For sports-fan" in broadsheet("recommend", "sports-fan", url=demo.url).stdout
    assert httpx.get(f"{demo.url}/v1/recommendations?reader=sports-fan").status_code == 401


def test_everything_listens_on_loopback_only(demo):
    sockets = [
        each for process in [psutil.Process(demo.process.pid), *descendants(demo)] for each in process.net_connections()
    ]
    listening = [each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == psutil.CONN_LISTEN]
    assert listening == ["127.0.0.1", "127.0.0.1"]


def test_solr_takes_a_password(demo):
    (port,) = (each.laddr.port for each in child(demo, "start.jar").net_connections() if each.status == "LISTEN")
    assert httpx.get(f"http://127.0.0.1:{port}/solr/articles/select?q=*:*", trust_env=False).status_code == 401


def test_a_second_server_on_the_same_folder_is_told_so(demo):
    folder = demo.data / "demo"
    assert (
        one_sentence(broadsheet("serve", "--data", folder, "--port", free_port()))
        == f"Another Broadsheet is using {folder}: stop it, or choose a folder with --data."
    )


def test_a_copy_of_a_running_servers_folder_leaves_that_server_alone(tmp_path):
    original, copy = tmp_path / "original", tmp_path / "copy"
    original.mkdir()
    with SupervisedProcess("solr", ["sleep", "60"], folder=original):
        eventually(lambda: (original / "solr.pid").exists() and (original / "solr.pid").read_text())
        shutil.copytree(original, copy)
        process = psutil.Process(int((copy / "solr.pid").read_text().split()[0]))
        with SupervisedProcess("solr", ["sleep", "60"], folder=copy):
            assert not all_ended([process])
    assert all_ended([process])


def test_a_taken_port_is_told_so(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert (
            one_sentence(broadsheet("serve", "--data", tmp_path, "--port", port))
            == f"Port {port} is already in use: stop what has it, or choose one with --port."
        )


def test_a_failed_download_is_told_so(tmp_path, monkeypatch):
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    result = broadsheet("serve", "--data", tmp_path, "--port", free_port(), cache=tmp_path / "cache")
    assert one_sentence(result).startswith(f"Could not install Solr from conda-forge into {tmp_path / 'cache'}")


def test_a_wrong_setting_is_named(tmp_path):
    assert (
        one_sentence(broadsheet("serve", "--data", tmp_path, "--port", free_port(), alpha=2))
        == "The setting BROADSHEET_ALPHA is wrong: Input should be less than or equal to 1."
    )


def test_services_that_run_apart_do_not_make_up_keys_of_their_own(tmp_path):
    assert (
        one_sentence(broadsheet("serve", "hybrid", "--data", tmp_path, "--port", free_port(), admin_key="shared"))
        == "Services that run apart need the same BROADSHEET_ADMIN_KEY and BROADSHEET_SIGNING_KEY."
    )


def test_services_that_run_apart_do_not_start_a_solr_each(tmp_path):
    result = broadsheet("serve", "hybrid", "--data", tmp_path, "--port", free_port(), admin_key="a", signing_key="b")
    assert (
        one_sentence(result) == "Services that run apart must share one Solr: set BROADSHEET_SOLR_URL to its address."
    )


def test_profile_alone_runs_no_solr(tmp_path):
    with running(Server(tmp_path, "profile", url=f"http://127.0.0.1:{free_port()}")) as server:
        assert not (server.data / "solr").exists()


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_database_that_is_busy_at_the_start_does_not_stop_the_server(log_format, caplog, capsys):
    def busy(request):
        request.rfile.read(int(request.headers["Content-Length"] or 0))
        request.send_error(503)

    gateway = SimpleNamespace(system_routes=SimpleNamespace(ready=lambda: asyncio.sleep(0)))
    with Publisher() as profile, caplog.at_level("INFO", "services"):
        profile.RequestHandlerClass = type("Busy", (profile.RequestHandlerClass,), {"do_GET": busy, "do_POST": busy})
        settings = Settings(url=profile.url, log_format=log_format)
        asyncio.run(announce(gateway, settings, profile.url, None))
    assert "Cannot tell whether the site needs its first account (The profile service answered 503" in caplog.text
    assert "Ready." in caplog.text or "Broadsheet is serving" in capsys.readouterr().out


@pytest.mark.parametrize("url", ["localhost:8000", "http://", "http://127.0.0.1:port", "http://[::1"])
def test_a_command_names_a_wrong_address(url):
    assert one_sentence(broadsheet("status", url=url)).startswith("The setting BROADSHEET_URL is wrong: write it as")


def test_a_command_with_no_server_is_told_so():
    url = f"http://127.0.0.1:{free_port()}"
    assert one_sentence(broadsheet("recommend", "anyone", url=url)).startswith(f"No Broadsheet answers at {url}")


def test_a_server_beside_another_survives_kills_and_takes_its_children_with_it(demo, tmp_path):
    with running(Server(tmp_path / "a folder with spaces")) as server:
        server.add_articles({"id": "before", "title": "Ferry timetable changes"})
        for process in (child(server, "start.jar"), child(server, "server.worker")):
            process.kill()
        server.add_articles({"id": "between", "title": "Orchard has a record harvest"})

        unindexed = {"id": "acknowledged", "title": "Choir wins a prize", "url": "https://news.example/choir"}
        assert server.post("/v1/articles", json={"articles": [unindexed]}).is_success
        orphans = descendants(server)
        server.process.kill()
        server.process.wait()
        assert one_sentence(broadsheet("key", url=server.url)).startswith("You are running no Broadsheet")
        server.start()
        assert all_ended(orphans)
        server.add_articles({"id": "after", "title": "Bridge reopens to cyclists"})
        assert {item["id"] for item in server.recommend(strategy="latest")} == {
            "before",
            "between",
            "acknowledged",
            "after",
        }

        children = descendants(server)
        assert server.stop() == 0
        assert eventually(lambda: all_ended(children), seconds=2)
    assert demo.is_ready()
