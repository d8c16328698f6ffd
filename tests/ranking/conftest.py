import pytest

from tests.ranking.synthetic_site import SyntheticSite


@pytest.fixture
def site():
    return SyntheticSite()
