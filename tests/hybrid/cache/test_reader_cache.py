"""How lists share their calls to profile, which is played by a queue here."""

import asyncio

import pytest

from services.common.contracts.readers import CHANGED_PATH
from services.common.errors import UnavailableError
from services.common.http import circuit_breaker
from services.common.http.client import ServiceClient
from services.common.settings import Settings
from services.hybrid.cache.reader_cache import ReaderCache
from services.ranking.catalog.catalog import Catalog

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("anyio_backend", ["asyncio"])]


def cache_and_calls():
    """Each call is the readers that it asks about, and a future to answer it with."""
    service_client, calls = ServiceClient(Settings()), asyncio.Queue()

    async def profile(known):
        calls.put_nowait((list(known), answer := asyncio.get_running_loop().create_future()))
        return await answer

    service_client.local_handlers[CHANGED_PATH] = profile
    return ReaderCache(service_client, Catalog()), calls


async def started(call):
    task = asyncio.create_task(call)
    for _ in range(10):
        await asyncio.sleep(0)
    return task


async def test_lists_that_start_while_a_call_is_out_share_the_next():
    reader_cache, calls = cache_and_calls()
    lists = [await started(reader_cache.of(reader)) for reader in ("ada", "bo", "ada", "cy")]
    for expected in ["ada"], ["bo", "ada", "cy"]:
        readers, answer = await calls.get()
        assert (readers, calls.empty()) == (expected, True)
        answer.set_result({})
    assert [reader_features.reader.id for reader_features in await asyncio.gather(*lists)] == ["ada", "bo", "ada", "cy"]


async def test_no_list_waits_behind_the_call_that_tries_a_hung_profile_again(monkeypatch):
    monkeypatch.setattr(circuit_breaker, "_OPEN_SECONDS", 0)
    reader_cache, calls = cache_and_calls()
    first = await started(reader_cache.of("ada"))
    calls.get_nowait()[1].set_exception(TimeoutError())
    with pytest.raises(UnavailableError):
        await first
    trying, meanwhile = await started(reader_cache.of("bo")), await started(reader_cache.of("cy"))
    assert isinstance(meanwhile.exception(), UnavailableError)
    calls.get_nowait()[1].set_result({})
    assert (await trying).reader.id == "bo"
