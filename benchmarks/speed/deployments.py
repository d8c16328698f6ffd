"""The two ways to run Broadsheet, as far as a benchmark needs to tell them apart."""

import time

import psutil

from services.common.contracts.topics import ARTICLES, CARDS, CLASSIFICATIONS, SERVICES
from tests.support.server import Server, broadsheet


class TimedDeployment:
    def wait_until_idle(self, *, most_seconds=300):
        """Waits for the background work to end, so that it is not timed with what comes next."""
        for _ in range(most_seconds):
            before = self._cpu_seconds()
            time.sleep(1)
            if self._cpu_seconds() - before < self.idle_cores:
                return

    def until_recommendable(self):
        """Unlike `?wait=true`, this does not also wait for the last hour's posts to be matched to the new articles."""
        while True:
            lags = {
                topic: lag for each in self.api.read("/v1/status")["services"] for topic, lag in each["lag"].items()
            }
            if not any(behind for topic in (ARTICLES, CARDS, CLASSIFICATIONS) for behind in lags[topic.name].values()):
                return
            time.sleep(0.25)

    def _cpu_seconds(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.processes())


class TimedOneMachine(TimedDeployment):
    idle_cores = 0.2

    def __init__(self, folder):
        self.api = Server(folder)

    def processes(self):
        server = psutil.Process(self.api.process.pid)
        return [server, *server.children(recursive=True)]

    def megabytes(self):
        return sum(process.memory_info().rss for process in self.processes()) / 2**20

    def solr_url(self):
        worker = next(process for process in self.processes() if "services.server.worker" in process.cmdline())
        return worker.environ()["BROADSHEET_SOLR_URL"]

    def back_up(self, file):
        broadsheet("backup", file, "--data", self.api.data).check_returncode()


class TimedCompose(TimedDeployment):
    """One replica of each service, behind nginx."""

    idle_cores = 0.4

    def __init__(self, stack):
        self._stack = stack
        self.api = stack.api
        self._processes = None

    def processes(self):
        if self._processes is None:
            containers = ("nginx", "web", *SERVICES, "solr", "postgres")
            self._processes = [process for name in containers for process in self._stack.processes(name)]
        return [process for process in self._processes if process.is_running()]

    def megabytes(self):
        """Proportional sizes, or PostgreSQL's shared buffers would count once for each of its connections."""
        return sum(process.memory_full_info().pss for process in self.processes()) / 2**20


def listening_port(process):
    return next((each.laddr.port for each in process.net_connections() if each.status == psutil.CONN_LISTEN), None)
