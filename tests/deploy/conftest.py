import pytest

from services.common.contracts.topics import SERVICES
from tests.support.compose import Stack


@pytest.fixture(scope="session")
def compose():
    """The Compose stack, with two replicas of each service. Tests that use it run with `--backend compose`."""
    with Stack() as stack:
        yield stack.up(**dict.fromkeys([*SERVICES, "web"], 2))
        # Shown when the last test fails, or with -rP.
        print(stack.warnings())
