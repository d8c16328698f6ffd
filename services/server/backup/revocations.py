"""What a restore keeps of the data that it replaces, so that it gives back no access and no erased reader."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self, get_args

from more_itertools import chunked
from sqlalchemy import Connection, Row, delete, inspect, select, update

from services.common.auth.callers import revocation_key
from services.common.changefeed.change_log import next_sequence_numbers
from services.common.db.database import upsert
from services.common.db.lookups import MAX_BOUND_VALUES
from services.common.db.personal_data import erase_from
from services.hybrid import tables as hybrid_tables
from services.profile.accounts.models import Role
from services.profile.tables import accounts, invitations, keys, readers, revocations
from services.server.backup import archive

_READERS = select(readers.c.id, readers.c.created_at)
_REVOCATIONS = select(*revocations.c["id", "at", "until"])
_ACCOUNTS = select(*accounts.c["reader", "password_hash", "role"])


class KnownRevocations(NamedTuple):
    revocations: Sequence[Row[Any]] = ()
    keys: Sequence[dict[str, Any]] = ()
    accounts: Sequence[Row[Any]] = ()
    invitations: Sequence[str] = ()
    signed_out: frozenset[tuple[str, float]] = frozenset()
    """The readers, with when each was made, whose tokens were all revoked but who were not erased."""

    @classmethod
    def read(cls, profile: Connection) -> Self:
        """The tables may be an earlier release's, or not there at all."""
        if not inspect(profile).has_table(revocations.name):
            return cls()
        revoked = profile.execute(_REVOCATIONS).all()
        names = {row.id for row in revoked}
        stored_keys = next(table for table in archive.tables_of(profile) if table.name == keys.name)
        return cls(
            revoked,
            [row._asdict() for row in profile.execute(select(stored_keys))],
            profile.execute(_ACCOUNTS).all(),
            profile.scalars(select(invitations.c.id)).all(),
            frozenset((id_, at) for id_, at in profile.execute(_READERS) if revocation_key(id_) in names),
        )

    def apply(self, profile: Connection, hybrid: Connection) -> bool:
        """To the restored tables, once they are migrated. Returns whether it erased anyone."""
        restored = {row.id: row.at for row in profile.execute(_REVOCATIONS)}
        newer = [row for row in self.revocations if row.at > restored.get(row.id, 0)]
        numbers = next_sequence_numbers(profile, revocations, len(newer))
        upsert(profile, revocations, [row._asdict() | {"seq": next(numbers)} for row in newer])
        # A key that was made after the backup still works, so it must be listed, or it could never be revoked.
        # One that only the backup knows as revoked stays so.
        upsert(profile, keys, [key for key in self.keys if key["revoked_at"] or key["id"] not in restored])
        self._keep_accounts(profile)
        return self._erase_again({row.id: row.at for row in newer}, profile, hybrid)

    def _erase_again(self, revoked_at: dict[str, float], profile: Connection, hybrid: Connection) -> bool:
        """All that an erasure leaves is a revocation of the reader's tokens, with no reader behind it."""
        erased = [
            reader
            for reader, created_at in profile.execute(_READERS).all()
            if created_at <= revoked_at.get(revocation_key(reader), 0) and (reader, created_at) not in self.signed_out
        ]
        for some in chunked(erased, MAX_BOUND_VALUES):
            profile.execute(delete(readers).where(readers.c.id.in_(some)))
            erase_from(hybrid, hybrid_tables.metadata, some)
        return bool(erased)

    def _keep_accounts(self, profile: Connection) -> None:
        """An account keeps its current password, and the lower of its two roles."""
        roles = {row.reader: row.role for row in profile.execute(_ACCOUNTS)}
        in_both = [row for row in self.accounts if row.reader in roles]
        for row in in_both:
            lower = min(row.role, roles[row.reader], key=get_args(Role).index)
            kept = {"password_hash": row.password_hash, "role": lower}
            profile.execute(update(accounts).filter_by(reader=row.reader).values(kept))
        # Shared accounts show that this is the same site, where a missing invitation was used or withdrawn.
        if in_both:
            profile.execute(delete(invitations).where(invitations.c.id.not_in(self.invitations)))
