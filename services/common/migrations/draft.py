"""`make migration SERVICE=profile NAME="Add notes"`: draft a migration from what changed in a `tables.py`."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

from alembic import command

from services.common import tables
from services.common.db.database import Database
from services.common.migrations import alembic_config, folder_of, migrate
from services.common.settings import Settings


def draft(service: str, message: str) -> None:
    folder = folder_of(service)
    folder.mkdir(exist_ok=True)
    earlier = len(list(folder.glob("*.py")))
    with tempfile.TemporaryDirectory() as scratch:
        database = Database(service, Settings(data=Path(scratch), database_url=None))
        migrate(database)
        with database.read() as connection:
            config = alembic_config(service, connection)
            config.attributes["metadata"] = [tables.metadata, import_module(f"services.{service}.tables").metadata]
            command.revision(
                config,
                message,
                autogenerate=True,
                rev_id=f"{service}_{earlier + 1:03}",
                head=f"{service}_{earlier:03}" if earlier else "base",
                version_path=folder,
            )


if __name__ == "__main__":
    draft(*sys.argv[1:])
