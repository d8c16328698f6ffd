"""Brings a service's database up to date. Its history has two branches: the shared tables', and its own."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError
from sqlalchemy.schema import CreateSchema

from services.common.database import Database
from services.common.errors import ConflictError, UnavailableError

_HERE = Path(__file__).parent


def migrate(database: Database) -> None:
    try:
        # Replicas that start together take turns here, and the later ones find nothing to do.
        with database.write() as connection:
            if not database.embedded:
                connection.execute(CreateSchema(database.service, if_not_exists=True))
            command.upgrade(alembic_config(database.service, connection), "heads")
    except CommandError as error:
        raise ConflictError(f"The {database.service} data is from a newer Broadsheet ({error}); upgrade.") from error
    except OperationalError as error:
        cause = str(error.orig).splitlines()[0]
        raise UnavailableError(f"Cannot open the {database.service} database: {cause}.") from error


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
