"""The embedded Solr: real Solr on a loopback port, with its home in the data folder."""

import secrets
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from services.common.errors import UnavailableError
from services.common.settings import Settings
from services.common.solr.core import CORES
from services.server.embedded_solr.install import install_solr
from services.server.embedded_solr.security import USER, solr_security
from services.server.supervisor import SupervisedProcess

# A wheel carries the checkout's solr/ folder inside this package.
_PACKAGED = Path(__file__).with_name("configuration")
CONFIGURATION = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "solr"


@dataclass(frozen=True)
class EmbeddedSolr:
    url: str
    process: SupervisedProcess
    log: Path

    def check_started(self) -> None:
        if self.process.exit_count > 1:
            raise UnavailableError(f"Solr keeps stopping as it starts; {self.log} says why.")


@contextmanager
def embedded_solr(settings: Settings) -> Iterator[EmbeddedSolr]:
    """Starts it, without waiting for it to answer."""
    prefix = install_solr(settings.cache).resolve()
    # Solr's security manager refuses symbolic links, and configsets outside the home.
    home = (settings.data / "solr").resolve()
    # Loopback is open to every user of this machine, and the index holds restricted articles.
    password = secrets.token_urlsafe(32)
    _write_home(home, password)
    port = free_port()
    command: list[str | Path] = [prefix / "libexec/apache-solr/bin/solr", "start", "-f", "--user-managed", "--force"]
    command += ["--solr-home", home, "-p", str(port)]
    env = {
        "SOLR_JAVA_HOME": str(prefix / "lib/jvm"),
        "SOLR_HOST_BIND": "127.0.0.1",
        # Otherwise it could read the solr.in.sh of some other Solr on this machine.
        "SOLR_INCLUDE": "/dev/null",
        "SOLR_LOGS_DIR": str(home / "logs"),
        "SOLR_PID_DIR": str(home),
        "LOG4J_PROPS": str(home / "log4j2.xml"),
        "SOLR_LOGS_REQUESTLOG_ENABLED": "false",
        # The JVM metrics stream flight-recorder events through the heap, which a busy Solr then spends its time
        # collecting.
        "SOLR_METRICS_JVM_ENABLED": "false",
        "SOLR_ULIMIT_CHECKS": "false",
        "STOP_PORT": "-1",
        # A heap that starts at its limit fills with garbage up to it.
        "SOLR_JAVA_MEM": f"-Xms112m -Xmx{settings.solr_heap}",
        # Half the memory of the default collector, and no slower on a heap this small.
        "GC_TUNE": "-XX:+UseSerialGC -Xmn48m -XX:TrimNativeHeapInterval=5000",
        "MALLOC_ARENA_MAX": "2",
        "GC_LOG_OPTS": "-Xlog:disable",
    }
    log = home / "console.log"
    with (
        log.open("wb") as output,
        SupervisedProcess("solr", command, folder=settings.data, env=env, output=output) as process,
    ):
        yield EmbeddedSolr(f"http://{USER}:{password}@127.0.0.1:{port}/solr", process, log)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _write_home(home: Path, password: str) -> None:
    shutil.copytree(CONFIGURATION, home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    (home / "security.json").write_text(solr_security(password))
    for core in CORES:
        (home / core).mkdir(exist_ok=True)
        (home / core / "core.properties").write_text(f"name={core}\nconfigSet={core}\n")
