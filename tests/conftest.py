import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from services.common.context import ServiceContext
from services.common.migrations import migrate
from services.common.settings import Settings
from tests.support.backends import Backend
from tests.support.containers import Containers

pytest_plugins = ["tests.support.browser"]

# A Solr that lives for seconds spends most of its time in Java's optimising compiler, so leave that out.
os.environ.setdefault("SOLR_OPTS", "-XX:TieredStopAtLevel=1")
# Otherwise each server would compile all of the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--backend",
        choices=["embedded", "containers", "compose"],
        default="embedded",
        help="containers: the tests that need Solr or SQL, on Solr and PostgreSQL in Docker. compose: the stack's own.",
    )


def pytest_collection_modifyitems(config, items):
    def suits(item):
        if "compose" in item.fixturenames:
            return config.option.backend == "compose"
        if config.option.backend == "containers":
            # A browser sees only the API, whose own tests run here.
            in_a_browser = "browser" in item.fixturenames
            return "backend" in item.fixturenames and not in_a_browser and not item.get_closest_marker("embedded")
        return config.option.backend == "embedded"

    config.hook.pytest_deselected(items=[item for item in items if not suits(item)])
    items[:] = filter(suits, items)


@pytest.fixture(scope="session")
def backend(tmp_path_factory, pytestconfig):
    kind = Containers if pytestconfig.option.backend == "containers" else Backend
    backend = kind(lambda: tmp_path_factory.mktemp("broadsheet"))
    with backend.running:
        yield backend


@pytest.fixture(scope="module")
def server(backend, request):
    """An empty server that a module's tests share. The module's `SETTINGS`, if any, are its settings."""
    with backend.server(**getattr(request.module, "SETTINGS", {})) as server:
        yield server


@pytest.fixture
def start_server(backend):
    """Starts a server for one test: `start_server(matching="plain")`."""
    with ExitStack() as running:
        yield lambda *arguments, **settings: running.enter_context(backend.server(*arguments, **settings))


@pytest.fixture
def new_context(backend):
    """A service's context on an empty database, for tests of its SQL that need no server: `new_context("profile")`."""
    contexts = []

    def make(service, **settings):
        context = ServiceContext(
            service, Settings(data=backend.new_folder(), database_url=backend.new_database(), **settings)
        )
        migrate(context.database)
        contexts.append(context)
        return context

    yield make
    for context in contexts:
        context.database.close()
