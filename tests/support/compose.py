"""The Compose stack, as a project of its own on a free loopback port."""

import json
import os
import subprocess
from pathlib import Path

import psutil

from services.server.embedded_solr.process import free_port
from tests.support.server import Api, environment, eventually

ROOT = Path(__file__).parents[2]


class Stack:
    """COMPOSE_FILE is honoured, and `overlays` go on top. Leaving the `with` removes it, volumes and all."""

    def __init__(self, *overlays, root=ROOT, **settings):
        self.root = root
        self.project = f"broadsheet-test-{os.urandom(3).hex()}"
        self.url = f"http://127.0.0.1:{free_port()}"
        files = [os.environ.get("COMPOSE_FILE", "docker-compose.yml"), "tests/support/outside.yml", *overlays]
        self.outside = Api(f"http://127.0.0.1:{free_port()}")
        ports = {"listen": self.url.removeprefix("http://"), "outside_port": self.outside.base_url.port}
        self.env = environment(image="broadsheet:test", **ports, **settings) | {
            "COMPOSE_PROJECT_NAME": self.project,
            "COMPOSE_FILE": os.pathsep.join(files),
        }
        self.api = None

    def __enter__(self):
        self.run("build")
        return self

    def __exit__(self, *_):
        self.down()

    def run(self, *arguments, check=True, **streams):
        """`docker compose …`."""
        command = ["docker", "compose", *map(str, arguments)]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        done = subprocess.run(command, cwd=self.root, env=self.env, text=True, timeout=900, **streams)
        assert not (check and done.returncode), f"{command}: {done.stdout or ''}{done.stderr}"
        return done

    def cli(self, *arguments, **options):
        return self.run("run", "--rm", "-T", "cli", *arguments, **options)

    def up(self, *arguments, **replicas):
        scales = [f"--scale={service}={count}" for service, count in replicas.items()]
        started = self.run("up", "--detach", "--wait", "--wait-timeout=600", *scales, *arguments, check=False)
        assert started.returncode == 0, started.stderr + self.warnings()
        self.api = Api(self.url, self.cli("key").stdout.strip())
        eventually(self.api.is_ready)
        return self

    def down(self):
        self.run("down", "--volumes", "--remove-orphans", "--timeout=1")

    def processes(self, service):
        """Of its first replica."""
        pids = set(map(int, docker("top", self.containers(service)[0], "-o", "pid").split()[1:]))
        # A health check may have ended since.
        return [process for process in psutil.process_iter() if process.pid in pids]

    def containers(self, *services):
        return self.run("ps", "--quiet", *services).stdout.split()

    def logs(self, service):
        return [json.loads(line) for line in self.run("logs", "--no-log-prefix", service).stdout.splitlines()]

    def warnings(self):
        lines = self.run("logs", "--timestamps").stdout.splitlines()
        routine = ('"level":"info"', '"service":"nginx"', " LOG: ", " INFO ", "\tat ")
        return "\n".join([line[:3000] for line in lines if not any(each in line for each in routine)][-300:])


def docker(*arguments):
    return subprocess.run(["docker", *arguments], capture_output=True, text=True, timeout=300, check=True).stdout
