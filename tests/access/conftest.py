from itertools import count

import pytest

from tests.support.callers import Visitor

ADDRESSES = (f"198.18.{number // 256}.{number % 256}" for number in count(1))


@pytest.fixture(scope="module")
def publishable(server):
    return server.write("/v1/keys", {"name": "pages", "kind": "publishable"})["key"]


@pytest.fixture
def visitor(server):
    """Someone with no key, at an address of their own so that no other test has used up their allowances."""
    with Visitor(server.url, address=next(ADDRESSES)) as visitor:
        yield visitor
