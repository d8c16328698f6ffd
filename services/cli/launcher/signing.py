"""The secret that signs keys and tokens is kept in SQL, so that they still work wherever a backup is restored."""

from sqlalchemy import delete, insert, select

from services.common.database import Database
from services.common.settings import Settings
from services.common.tables import signing


def signing_secret(database: Database, settings: Settings) -> str:
    """A new admin key brings a new secret, except on the first start after a restore."""
    given = str(settings.signing_secret)
    with database.write() as connection:
        kept = connection.execute(select(signing)).first()
        if settings.signing_key:
            # The operator keeps this one, and it stays out of SQL and backups.
            connection.execute(delete(signing))
            return given
        if kept and kept.admins == given:
            return str(kept.secret)
        secret: str = kept.secret if kept and kept.admins is None else given
        connection.execute(delete(signing))
        connection.execute(insert(signing).values(secret=secret, admins=given))
    return secret
