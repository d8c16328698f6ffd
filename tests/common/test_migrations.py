from importlib import import_module

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from services.classifier import store as classified
from services.common import tables
from services.common.contracts.topics import SERVICES
from services.common.db.database import Database
from services.common.errors import ConflictError
from services.common.migrations import migrate, upgrade
from services.common.settings import Settings
from services.hybrid.learning import store as models
from services.profile.accounts import store as accounts
from services.profile.readers import interests
from services.ranking.model.ranking_model import UNTRAINED_MODEL


@pytest.mark.parametrize("service", SERVICES)
def test_migrations_build_exactly_the_declared_tables(service, new_context):
    database = new_context(service).database
    migrate(database)
    declared = [tables.metadata, import_module(f"services.{service}.tables").metadata]
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), declared) == []


def test_the_first_releases_classifications_and_renames_are_published_whole(backend):
    database = Database("classifier", Settings(data=backend.new_folder(), database_url=backend.new_database()))
    with database.write() as connection:
        upgrade("classifier", connection, ["common_001", "classifier_001"])
        connection.exec_driver_sql(
            "INSERT INTO classifications VALUES ('a', 1, false, NULL, 1, 'Title', '', '', '', NULL, 1, NULL, '{}', '',"
            """ '', 'a', '{"Arts": 1}', 'Arts', 'model')"""
        )
        connection.exec_driver_sql("INSERT INTO renames VALUES ('Culture', 1, false, 'Arts')")
    migrate(database)
    with database.read() as connection:
        (article,) = classified.by_id(connection, ["a"]).values()
        assert (article.categories, article.former_categories) == ({"Arts": 1}, [])
        assert not connection.scalar(text("SELECT merged FROM renames"))
    database.close()


def test_the_first_releases_model_is_listed_but_not_live(backend):
    database = Database("hybrid", Settings(data=backend.new_folder(), database_url=backend.new_database()))
    with database.write() as connection:
        upgrade("hybrid", connection, ["common_001", "hybrid_001"])
        connection.exec_driver_sql(
            """INSERT INTO ranking_models VALUES (1, 9, 8, 200, 50, 0.7, 0.6, true, '{"features": ["age"]}')"""
        )
    migrate(database)
    with database.read() as connection:
        assert (models.live_id(connection), models.live_model(connection)) == (None, (UNTRAINED_MODEL, 0))
        assert [(row.challenger_auc, row.challenger_recall) for row in models.history(connection)] == [(0.7, None)]
    database.close()


def test_data_from_a_later_release_is_refused(new_context):
    database = new_context("profile").database
    with database.write() as connection:
        connection.execute(text("INSERT INTO alembic_version VALUES ('profile_999')"))
    with pytest.raises(ConflictError, match="from a newer Broadsheet"):
        migrate(database)


def test_the_first_releases_readers_keep_their_profiles_and_accounts(backend):
    database = Database("profile", Settings(data=backend.new_folder(), database_url=backend.new_database()))
    with database.write() as connection:
        upgrade("profile", connection, ["common_001", "profile_001"])
        connection.exec_driver_sql(
            "INSERT INTO readers (id, version, rewritten, typed, rated, follows, mutes, stated_at, created_at)"
            """ VALUES ('ada', 1, 1, '{"Arts": 100}', '{"Crime": 100}', '[]', '[]', 1, 1)"""
        )
        connection.exec_driver_sql("INSERT INTO accounts VALUES ('ada', 'Ada', 'ada', 'a hash', 'admin', 1)")
    migrate(database)
    with database.read() as connection:
        assert interests.profile_of(connection, "ada").categories == {"Arts": 50, "Crime": 50}
        assert accounts.named(connection, "ada").known_addresses == []
    database.close()
