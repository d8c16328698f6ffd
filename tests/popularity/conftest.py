import pytest

from tests.popularity.platforms import FakePlatform


@pytest.fixture
def platform():
    with FakePlatform() as platform:
        yield platform
