"""Waiting for posts to be matched."""

import asyncio

import pytest
from sqlalchemy import update

from services.common.errors import UnavailableError
from services.common.jobs.leases import Lease
from services.popularity.models import Delivery, Post
from services.popularity.posts import backlog, post_store
from services.popularity.scores.mentions import MentionRecorder
from services.popularity.tables import posts


@pytest.fixture
def context(new_context, monkeypatch):
    """It has a post that has waited longer than the stall timeout."""
    monkeypatch.setattr(backlog, "_STALL_SECONDS", 0)
    context = new_context("popularity")
    with context.database.write() as connection:
        post_store.receive(connection, MentionRecorder(context.settings), Delivery(posts=[Post(id="1", text="Hello")]))
    return context


def test_slow_matching_is_waited_for(context):
    Lease(context).renew()

    async def match_late():
        waiting = asyncio.create_task(backlog.wait_until_matched(context.database))
        assert not (await asyncio.wait([waiting], timeout=0.2))[0]
        await context.database.write_async(lambda connection: connection.execute(update(posts).values(ticket=None)))
        await waiting

    asyncio.run(match_late())


def test_failing_matching_ends_the_wait_with_its_cause(context):
    context.failures[backlog.JOB] = "Solr's articles core cannot be reached."
    Lease(context).renew()
    with pytest.raises(UnavailableError, match=r"The posts are stored.* cannot be reached"):
        asyncio.run(backlog.wait_until_matched(context.database))


def test_having_no_worker_ends_the_wait(context):
    with pytest.raises(UnavailableError, match="No replica"):
        asyncio.run(backlog.wait_until_matched(context.database))
