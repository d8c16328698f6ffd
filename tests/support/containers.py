"""Solr and PostgreSQL in containers, for `pytest --backend containers`."""

import itertools
from functools import cached_property
from pathlib import Path

import httpx
import psycopg
from testcontainers.core.container import DockerContainer
from testcontainers.core.network import Network

from services.common.solr.core import CORES
from tests.support.backends import Backend
from tests.support.server import eventually

ROOT = Path(__file__).parents[2]


class Containers(Backend):
    """The images that docker-compose.yml runs. One PostgreSQL holds a database for each server."""

    _numbers = itertools.count()

    def new_solr(self):
        secrets = self.new_folder()
        secrets.chmod(0o755)
        (secrets / "security.json").write_text("{}")
        (secrets / "security.json").chmod(0o644)
        solr = DockerContainer(
            "solr:10.0.0",
            command="bash /etc/broadsheet/start/standalone.sh",
            volumes=[
                (ROOT / "solr", "/etc/broadsheet/solr", "ro"),
                (ROOT / "deploy/solr", "/etc/broadsheet/start", "ro"),
                (secrets, "/run/secrets", "ro"),
            ],
        )
        url = f"http://{self._start(solr, 8983)}/solr"
        eventually(lambda: all(_answers(f"{url}/{core}/get?id=none") for core in CORES), seconds=180)
        return url

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self._postgres, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self._postgres}/{name}"

    @cached_property
    def _postgres(self):
        postgres = DockerContainer(
            "postgres:18", command="postgres -c fsync=off -c max_connections=300", env={"POSTGRES_PASSWORD": "test"}
        )
        url = f"postgresql://postgres:test@{self._start(postgres, 5432)}"
        eventually(lambda: _connects(url), seconds=180)
        return url

    @cached_property
    def _network(self):
        return self.running.enter_context(Network())

    def _start(self, container, port):
        container.with_network(self._network).ports[str(port)] = ("127.0.0.1", None)
        self.running.enter_context(container)
        return f"127.0.0.1:{container.get_exposed_port(port)}"


def _answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def _connects(url):
    try:
        psycopg.connect(url, connect_timeout=5).close()
    except psycopg.OperationalError:
        return False
    return True
