"""How lists share their calls to profile, which is played by a queue here."""

import asyncio

import pytest

from services.common.errors import UnavailableError
from services.common.peers import Peers
from services.common.readers import CHANGED_PATH
from services.common.settings import Settings
from services.hybrid import breaker
from services.hybrid.tastes import Tastes
from services.ranking.catalog import Catalog

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("anyio_backend", ["asyncio"])]


def tastes_and_calls():
    """Each call is the readers that it asks about, and a future to answer it with."""
    peers, calls = Peers(Settings()), asyncio.Queue()

    async def profile(known):
        calls.put_nowait((list(known), answer := asyncio.get_running_loop().create_future()))
        return await answer

    peers.shortcuts[CHANGED_PATH] = profile
    return Tastes(peers, Catalog()), calls


async def started(call):
    task = asyncio.create_task(call)
    for _ in range(10):
        await asyncio.sleep(0)
    return task


async def test_lists_that_start_while_a_call_is_out_share_the_next():
    tastes, calls = tastes_and_calls()
    lists = [await started(tastes.of(reader)) for reader in ("ada", "bo", "ada", "cy")]
    for expected in ["ada"], ["bo", "ada", "cy"]:
        readers, answer = await calls.get()
        assert (readers, calls.empty()) == (expected, True)
        answer.set_result({})
    assert [taste.reader.id for taste in await asyncio.gather(*lists)] == ["ada", "bo", "ada", "cy"]


async def test_no_list_waits_behind_the_call_that_tries_a_hung_profile_again(monkeypatch):
    monkeypatch.setattr(breaker, "_REST", 0)
    tastes, calls = tastes_and_calls()
    first = await started(tastes.of("ada"))
    calls.get_nowait()[1].set_exception(TimeoutError())
    with pytest.raises(UnavailableError):
        await first
    trying, meanwhile = await started(tastes.of("bo")), await started(tastes.of("cy"))
    assert isinstance(meanwhile.exception(), UnavailableError)
    calls.get_nowait()[1].set_result({})
    assert (await trying).reader.id == "bo"
