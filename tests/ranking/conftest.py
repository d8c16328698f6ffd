import pytest

from tests.ranking.newsroom import Newsroom


@pytest.fixture
def newsroom():
    return Newsroom()
