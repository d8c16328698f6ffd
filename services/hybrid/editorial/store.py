"""Placements and rules in SQL, from where every replica mirrors them."""

import asyncio
from typing import Any

from sqlalchemy import Connection, func, select

from services.common import clock
from services.common.categories import successors
from services.common.changefeed.change_log import next_sequence_numbers
from services.common.changefeed.publisher import wait_for_followers
from services.common.context import ServiceContext
from services.common.contracts.topics import EDITORIAL, RenameChange
from services.common.db.database import upsert
from services.common.errors import InvalidError
from services.common.text.hashing import hash_hex
from services.hybrid.editorial.models import PlacementIn, RuleIn, StoredRule
from services.hybrid.editorial.rules import target_of
from services.hybrid.tables import editorial_settings

MAX_ENTRIES = {"placement": 1_000, "rule": 10_000}


async def put_placement(context: ServiceContext, name: str, placement: PlacementIn) -> None:
    await _change(context, "placement", name, placement.model_dump(mode="json"))


async def put_rule(context: ServiceContext, rule: StoredRule) -> str:
    """Returns its id."""
    name = _id_of(rule)
    await _change(context, "rule", name, rule.model_dump(mode="json"), expires_at=rule.expires_at)
    return name


async def remove(context: ServiceContext, kind: str, name: str) -> None:
    await _change(context, kind, name, None)


def retire_expired(connection: Connection) -> None:
    for entry in connection.scalars(
        select(editorial_settings.c.id).where(editorial_settings.c.expires_at < clock.now())
    ).all():
        _write(connection, entry, None, None)


def rename_categories(connection: Connection, changes: list[RenameChange]) -> None:
    """Move filters and rules from a former category to the one that took over from it."""
    successor = successors(changes)
    for row in connection.execute(
        select(editorial_settings).where(~editorial_settings.c.deleted).order_by(editorial_settings.c.seq)
    ).all():
        if row.id.startswith("placement/"):
            placement = PlacementIn.model_validate(row.settings)
            names = tuple(dict.fromkeys(map(successor, placement.filters.category)))
            if names != placement.filters.category:
                placement.filters.category = names
                _write(connection, row.id, placement.model_dump(mode="json"), None)
            continue
        rule = StoredRule.model_validate(row.settings)
        if rule.kind == "category" and successor(rule.target) != rule.target:
            rule.target = successor(rule.target)
            _write(connection, row.id, None, None)
            _write(connection, f"rule/{_id_of(rule)}", rule.model_dump(mode="json"), rule.expires_at)


def _id_of(rule: RuleIn) -> str:
    """The same for the same action on the same target, so that a retry makes no second rule."""
    identity = "\n".join([rule.action, *target_of(rule), rule.placement or ""])
    return hash_hex(identity)


async def _change(
    context: ServiceContext, kind: str, name: str, settings: dict[str, Any] | None, *, expires_at: float | None = None
) -> None:
    """Returns once every replica has it."""
    entry = f"{kind}/{name}"

    def write() -> None:
        with context.database.write() as connection:
            others = select(func.count()).where(
                editorial_settings.c.id.startswith(kind),
                editorial_settings.c.id != entry,
                ~editorial_settings.c.deleted,
            )
            if settings and connection.execute(others).scalar_one() >= MAX_ENTRIES[kind]:
                raise InvalidError(f"There can be {MAX_ENTRIES[kind]:,} {kind}s at most; delete one first.")
            _write(connection, entry, settings, expires_at)

    await asyncio.to_thread(write)
    await wait_for_followers(context, [EDITORIAL])


def _write(connection: Connection, entry: str, settings: dict[str, Any] | None, expires_at: float | None) -> None:
    seq = next(next_sequence_numbers(connection, editorial_settings, 1))
    row = {"id": entry, "settings": settings or {}, "expires_at": expires_at, "deleted": settings is None, "seq": seq}
    upsert(connection, editorial_settings, [row])
