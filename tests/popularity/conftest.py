import pytest

from tests.popularity.platforms import Platform


@pytest.fixture
def platform():
    with Platform() as platform:
        yield platform
