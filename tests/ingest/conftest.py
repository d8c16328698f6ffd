import pytest

from tests.support.publisher import Publisher


@pytest.fixture
def site():
    with Publisher() as site:
        yield site


@pytest.fixture
def other_site():
    with Publisher() as site:
        yield site
