"""Brings a service's database up to date. Alembic has one branch for the shared tables and one for its own."""

from collections.abc import Sequence
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.util import CommandError
from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError
from sqlalchemy.schema import CreateSchema

from services.common.db.database import Database
from services.common.errors import ConflictError, UnavailableError

_HERE = Path(__file__).parent


def migrate(database: Database) -> None:
    try:
        # Replicas that start together take turns here, and the later ones find nothing to do.
        with database.write() as connection:
            upgrade(database.service, connection)
    except OperationalError as error:
        cause = str(error.orig).splitlines()[0]
        raise UnavailableError(f"Cannot open the {database.service} database: {cause}.") from error


def upgrade(service: str, connection: Connection, targets: Sequence[str] = ("heads",)) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(CreateSchema(service, if_not_exists=True))
    try:
        for target in targets:
            command.upgrade(alembic_config(service, connection), target)
    except CommandError as error:
        raise ConflictError(f"The {service} data is from a newer Broadsheet ({error}); upgrade.") from error


def revisions(connection: Connection) -> list[str]:
    return sorted(MigrationContext.configure(connection).get_current_heads())


def folder_of(service: str) -> Path:
    return _HERE.parent.parent / service / "migrations"


def alembic_config(service: str, connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    options = {
        "script_location": str(_HERE),
        "path_separator": "newline",
        "version_locations": f"{_HERE / 'versions'}\n{folder_of(service)}",
    }
    for name, value in options.items():
        config.set_main_option(name, value.replace("%", "%%"))
    return config
