"""The deployments under test, and the faults that can be injected into each. A fault yields while it lasts."""

import json
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import psutil

from services.common.contracts.topics import SERVICES
from services.server.embedded_solr.process import free_port
from tests.support.compose import ROOT, Stack, docker
from tests.support.server import Api, Server, eventually

_NOT_SOURCE = shutil.ignore_patterns(".git", ".venv", ".env", ".*_cache", "__pycache__")
_FILL = "cat /dev/zero >{}/filler"
_MIGRATION = """from alembic import op
revision, down_revision = "profile_upgrade", {last!r}
def upgrade(): op.execute("CREATE TABLE upgraded (id text)")
"""


class FaultyCompose(Stack):
    """Two replicas of each service."""

    jetstream = "ws://outside:9000"

    def __init__(self, folder, overlay):
        """It runs from a copy of the checkout, which an upgrade can change."""
        super().__init__(overlay, root=shutil.copytree(ROOT, folder / "checkout", ignore=_NOT_SOURCE))

    def start(self, *arguments):
        self.up(*arguments, **dict.fromkeys(SERVICES, 2))

    def faults(self):
        return {f"kill-{each}": partial(self.kill_both, each) for each in SERVICES} | {
            "kill-solr": partial(self.kill, "solr"),
            "kill-postgres": partial(self.kill, "postgres"),
            "delete-solr-data": partial(self.delete_data, "solr"),
            "full-disk": self.full_disk,
            "freeze-solr": partial(self.freeze, "solr"),
            "upgrade": self.upgrade,
        }

    def internal(self, service, path, body):
        headers = ["-H", f"Authorization: Bearer {self.api.key}", "--json", json.dumps(body)]
        return json.loads(self.run("exec", "-T", "nginx", "curl", "-s", *headers, f"{service}:8000{path}").stdout)

    def kill(self, service):
        containers = self.containers(service)
        docker("kill", *containers)
        yield
        docker("start", *containers)

    def freeze(self, service):
        """It takes connections and never answers, which must not hold up the services that call it."""
        self.run("pause", service)
        yield
        services = self.api.read("/v1/status")["services"]
        assert [each["service"] for each in services if not each["ready"]] == ["ingest", "classifier"], services
        assert all(each["on_duty"] for each in services), services
        self.run("unpause", service)

    def upgrade(self):
        """To a release with a migration, and a schema under which no word in the old index can be found."""
        migrations = self.root / "services/profile/migrations"
        last = max(path.name[: len("profile_001")] for path in migrations.glob("profile_*.py"))
        (migrations / "profile_upgrade.py").write_text(_MIGRATION.format(last=last))
        schema = self.root / "solr/configsets/articles/conf/schema.xml"
        schema.write_text(schema.read_text().replace("</analyzer>", '<filter name="reverseString"/></analyzer>'))
        # All but `outside`, which holds the small disks and the stream.
        self.start("--build", "nginx", "web", "solr", *SERVICES)
        assert "reverseString" in self.solr("articles/schema")
        self.run("exec", "-T", "postgres", "psql", "broadsheet", "-c", "TABLE profile.upgraded")
        yield

    def solr(self, path):
        call = f"source /etc/broadsheet/start/common.sh; call '127.0.0.1:8983/solr/{path}'"
        return self.run("exec", "-T", "solr", "bash", "-c", call).stdout

    def kill_both(self, service):
        """First the replica that holds the lease, and once the other has taken over, that one too."""
        holder = self._lease_holder(service)
        name = "import services.common.context as c; print(c.ServiceContext('profile', c.Settings()).replica)"
        first, second = sorted(
            self.containers(service), key=lambda c: holder not in docker("exec", c, "python", "-c", name)
        )
        docker("kill", first)
        eventually(lambda: self._lease_holder(service) not in (None, holder), seconds=120)
        time.sleep(5)
        docker("kill", second)
        yield
        docker("start", first, second)

    def delete_data(self, service):
        (each,) = self.containers(service)
        for _ in self.kill(service):
            docker("run", "--rm", "--network=none", "--volumes-from", each, "solr:10.0.0", "rm", "-r", "/var/solr/data")
            yield

    def full_disk(self):
        for disk in ("postgres", "solr"):
            self.run("exec", "-T", "outside", "sh", "-c", _FILL.format(f"/disks/{disk}"), check=False)
        yield
        self.run("exec", "-T", "outside", "rm", "/disks/postgres/filler", "/disks/solr/filler")

    def back_up(self, file):
        with file.open("wb") as output:
            self.cli("backup", "-", stdout=output)

    def restore_afresh(self, file):
        self.env["BROADSHEET_SIGNING_KEY"] = self.cli("key", "--signing").stdout.strip()
        self.down()
        self.start()
        with file.open("rb") as source:
            self.cli("restore", "-", stdin=source)

    def _lease_holder(self, service):
        return next(each["on_duty"] for each in self.api.read("/v1/status")["services"] if each["service"] == service)


class FaultySolrCloud(FaultyCompose):
    def start(self):
        self.up()

    def faults(self):
        return {
            "lose-solr-node-1": partial(self.lose, "solr"),
            "lose-solr-node-2": partial(self.lose, "solr2"),
            "kill-a-zookeeper": partial(self.kill, "zookeeper1"),
        }

    def lose(self, node):
        """It is over once the node has its replicas again."""
        yield from self.delete_data(node)
        while (health := docker("inspect", "--format={{.State.Health.Status}}", *self.containers(node))) != "healthy\n":
            assert health == "starting\n"
            time.sleep(5)


class FaultyOneMachine:
    """`broadsheet serve`, on a small disk of its own. Mounting that takes root."""

    def __init__(self, folder):
        self.api = Server(folder)
        self._port = free_port()
        self.outside, self.jetstream = Api(f"http://127.0.0.1:{self._port}"), f"ws://127.0.0.1:{self._port}"

    def __enter__(self):
        self.api.data.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", self.api.data], check=True)
        self._outside = subprocess.Popen([sys.executable, ROOT / "tests/support/outside.py", str(self._port)])
        return self

    def __exit__(self, *_):
        self._outside.kill()
        self.api.stop()
        subprocess.run(["umount", "--lazy", self.api.data], check=True)

    def start(self):
        self.api.start()

    def faults(self):
        return {
            "kill-server": self.kill_server,
            "kill-worker": partial(self.kill, "worker"),
            "kill-solr": partial(self.kill, "solr"),
            "delete-solr-data": self.delete_solr_data,
            "full-disk": self.full_disk,
        }

    def warnings(self):
        return self.api.log.read_text()

    def internal(self, _, path, body):
        return self.api.write(path, body)

    def kill(self, child):
        psutil.Process(int((self.api.data / f"{child}.pid").read_text().split()[0])).send_signal(signal.SIGKILL)
        yield

    def kill_server(self):
        self.api.process.kill()
        yield
        self.start()

    def delete_solr_data(self):
        for _ in self.kill("solr"):
            # In the second before it is started again.
            for index in self.api.data.glob("solr/*/data"):
                shutil.rmtree(index)
            yield

    def full_disk(self):
        subprocess.run(["sh", "-c", _FILL.format(".")], cwd=self.api.data, capture_output=True, check=False)
        yield
        (self.api.data / "filler").unlink()

    def back_up(self, file):
        assert self.api.cli("backup", file).stderr == ""

    def restore_afresh(self, file):
        self.api.stop()
        with suppress(OSError):
            shutil.rmtree(self.api.data)
        self.start()
        assert self.api.cli("restore", file).stderr == ""
