from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import Column, MetaData, Table, Text

from services.common import clock
from services.common.changefeed.change_log import FOLLOWER_TIMEOUT, ChangeLog, next_sequence_numbers
from services.common.contracts.topics import INDEX, Change, Topic
from services.common.db.database import upsert
from services.common.errors import UnavailableError
from services.common.solr.core import SolrCore
from services.common.solr.indexer import Indexer, checkpoint, request_reindex
from services.common.tables import published_columns
from tests.support.server import eventually

scores = Table("scores", MetaData(), Column("id", Text, primary_key=True), *published_columns())
TOPIC = Topic("scores", "profile", Change, followers=(INDEX,))


@pytest.fixture
def new_log(new_context):
    def make():
        database = new_context("profile").database
        scores.create(database.engine)
        return ChangeLog(TOPIC, database, scores)

    return make


@pytest.fixture
def core(backend, new_context):
    with backend.solr() as url:
        core = SolrCore("categories", new_context("profile", solr_url=url).settings)
        eventually(lambda: answers(core))
        yield core


def answers(core):
    try:
        checkpoint(core)
    except UnavailableError:
        return False
    return True


def publish(log, *ids, deleted=False):
    with log.database.write() as connection:
        numbers = next_sequence_numbers(connection, scores, len(ids))
        upsert(connection, scores, [{"id": each, "deleted": deleted, "seq": next(numbers)} for each in ids])


def index(log, core, *, document=lambda change: {"id": change.id}, document_version="1"):
    step = Indexer(log, core, document, document_version=document_version).job().step
    while step():
        pass
    return {found["id"] for found in core.search("*:*", rows=5000)["response"]["docs"]}


def test_a_follower_gets_each_rows_latest_state_in_pages(new_log):
    log = new_log()
    publish(log, "a", "b", "c")
    publish(log, "a", deleted=True)
    first = log.read(0, 2)
    second = log.read(first.position, 2)
    assert ([change.id for change in first.changes], first.caught_up) == (["b", "c"], False)
    assert ([(change.id, change.deleted) for change in second.changes], second.caught_up) == ([("a", True)], True)


def test_a_follower_misses_nothing_while_writers_race(new_log):
    log, seen, position = new_log(), [], 0
    with ThreadPoolExecutor(4) as pool:
        writes = [pool.submit(publish, log, f"{number}a", f"{number}b") for number in range(60)]
        while not (all(write.done() for write in writes) and log.read(position, 1).position == position):
            page = log.read(position, 7)
            seen += [change.seq for change in page.changes]
            position = page.position
    assert seen == list(range(1, 121))


def test_a_silent_mirror_is_not_waited_for_but_a_durable_follower_is(new_log, monkeypatch):
    log = new_log()
    log.report("hybrid@1", 3)
    with log.database.read() as connection:
        assert log.progress(connection) == {INDEX: 0, "hybrid@1": 3}
        later = clock.now() + FOLLOWER_TIMEOUT + 1
        monkeypatch.setattr(clock, "now", lambda: later)
        assert log.progress(connection) == {INDEX: 0}


def test_the_index_follows_additions_and_deletions(new_log, core):
    log = new_log()
    publish(log, *(str(number) for number in range(1500)), 'a <b> & "c"')
    assert len(index(log, core)) == 1501
    publish(log, *(str(number) for number in range(1, 1500)), 'a <b> & "c"', deleted=True)
    assert index(log, core) == {"0"}


def test_a_lost_index_refills(new_log, core):
    log = new_log()
    publish(log, "a", "b")
    index(log, core)
    core.clear()
    assert index(log, core) == {"a", "b"}


def test_an_index_of_another_database_is_replaced(new_log, core):
    old, new = new_log(), new_log()
    publish(old, "old")
    publish(new, "new", "newer")
    index(old, core)
    assert index(new, core) == {"new", "newer"}


def test_a_core_with_someone_elses_documents_is_left_alone(new_log, core):
    log = new_log()
    publish(log, "a")
    core.clear()
    core.add([{"id": "theirs"}])
    with pytest.raises(UnavailableError, match="holds documents that Broadsheet did not write"):
        index(log, core)
    assert core.search("*:*", fl="id")["response"]["docs"] == [{"id": "theirs"}]
    core.clear()
    core.add([{"id": "ours, before a crash", "edition": "1"}])
    assert index(log, core) == {"a"}


def test_a_new_document_version_rewrites_every_document(new_log, core):
    log = new_log()
    publish(log, "a")
    index(log, core)
    index(log, core, document=lambda change: {"id": change.id, "edition": "rewritten"}, document_version="2")
    assert core.search("id:a", fl="edition")["response"]["docs"] == [{"edition": "rewritten"}]


def test_a_reindex_repairs_the_core_and_drops_what_sql_does_not_have(new_log, core):
    log = new_log()
    publish(log, "a", "b")
    index(log, core)
    core.delete(["a"])
    core.add([{"id": "stray"}])
    assert index(log, core) == {"b", "stray"}
    request_reindex(log.database)
    assert index(log, core) == {"a", "b"}
