from importlib import import_module

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from services.common import tables
from services.common.contracts.topics import SERVICES
from services.common.errors import ConflictError
from services.common.migrations import migrate


@pytest.mark.parametrize("service", SERVICES)
def test_migrations_build_exactly_the_declared_tables(service, new_context):
    database = new_context(service).database
    migrate(database)
    declared = [tables.metadata, import_module(f"services.{service}.tables").metadata]
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), declared) == []


def test_data_from_a_later_release_is_refused(new_context):
    database = new_context("profile").database
    with database.write() as connection:
        connection.execute(text("INSERT INTO alembic_version VALUES ('profile_999')"))
    with pytest.raises(ConflictError, match="from a newer Broadsheet"):
        migrate(database)
