"""Placements and rules in SQL, from where every replica mirrors them."""

from collections.abc import Callable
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
from services.common.http.versions import Precondition
from services.common.text.hashing import hash_hex
from services.hybrid.editorial import variant_history
from services.hybrid.editorial.models import BUILT_IN, Placement, PlacementIn, RuleIn, StoredRule
from services.hybrid.editorial.rules import no_such_placement, target_of
from services.hybrid.tables import editorial_settings

MAX_ENTRIES = {"placement": 1_000, "rule": 10_000}

_ENTRIES = select(editorial_settings).where(~editorial_settings.c.deleted)
# The key in a placement's settings for all the variants that it has run. It outlasts the placement, as their clicks do.
_HISTORY = "variant_history"


async def put_placement(context: ServiceContext, name: str, placement: PlacementIn, precondition: Precondition) -> None:
    await _change(context, lambda connection: _put_placement(connection, name, placement, precondition))


async def change_placement(context: ServiceContext, name: str, precondition: Precondition, **settings: Any) -> None:
    """Its other settings stay."""

    def write(connection: Connection) -> None:
        if (current := _placement(connection, name)) is None:
            raise no_such_placement(name)
        changed = PlacementIn.model_validate(dict(current) | settings)
        _put_placement(connection, name, changed, precondition)

    await _change(context, write)


async def remove_placement(context: ServiceContext, name: str, precondition: Precondition) -> None:
    def write(connection: Connection) -> None:
        _put_placement(connection, name, None, precondition)
        if name not in BUILT_IN:
            for row in connection.execute(_ENTRIES.where(editorial_settings.c.id.startswith("rule/"))).all():
                if row.settings["placement"] == name:
                    _write(connection, row.id, None)

    await _change(context, write)


async def put_rule(context: ServiceContext, rule: StoredRule, precondition: Precondition) -> str:
    """Returns its id."""
    name = _id_of(rule)

    def write(connection: Connection) -> None:
        current = _rule(connection, name)
        precondition.check(current, _in_words(current or rule))
        _check_room(connection, "rule", name)
        _write_rule(connection, rule)

    await _change(context, write)
    return name


async def remove_rule(context: ServiceContext, name: str, precondition: Precondition) -> None:
    def write(connection: Connection) -> None:
        precondition.check(_rule(connection, name), "this rule")
        _write(connection, f"rule/{name}", None)

    await _change(context, write)


def retire_expired(connection: Connection) -> None:
    for entry in connection.scalars(
        select(editorial_settings.c.id).where(editorial_settings.c.expires_at < clock.now())
    ).all():
        _write(connection, entry, None)


def rename_categories(connection: Connection, changes: list[RenameChange]) -> None:
    """Give filters and rules a renamed category's new name. Those on a merged one keep the old, and its articles."""
    successor = successors(changes, through_merges=False)
    for row in connection.execute(_ENTRIES.order_by(editorial_settings.c.seq)).all():
        if row.id.startswith("placement/"):
            placement = PlacementIn.model_validate(row.settings)
            names = tuple(dict.fromkeys(map(successor, placement.filters.category)))
            if names != placement.filters.category:
                placement.filters.category = names
                _write(connection, row.id, row.settings | placement.model_dump(mode="json"))
            continue
        rule = StoredRule.model_validate(row.settings)
        if rule.kind == "category" and successor(rule.target) != rule.target:
            rule.target = successor(rule.target)
            _write(connection, row.id, None)
            _write_rule(connection, rule)


def _id_of(rule: RuleIn) -> str:
    """The same for the same action on the same target, so that a retry makes no second rule."""
    identity = "\n".join([rule.action, *target_of(rule), rule.placement or ""])
    return hash_hex(identity)


async def _change(context: ServiceContext, write: Callable[[Connection], None]) -> None:
    """Returns once every replica has it."""
    await context.database.write_async(write)
    await wait_for_followers(context, [EDITORIAL])


def _placement(connection: Connection, name: str) -> Placement | None:
    row = connection.execute(_ENTRIES.filter_by(id=f"placement/{name}")).first()
    return Placement(name=name, built_in=name in BUILT_IN, **row.settings) if row else BUILT_IN.get(name)


def _put_placement(connection: Connection, name: str, new: PlacementIn | None, precondition: Precondition) -> None:
    entry, current = f"placement/{name}", _placement(connection, name)
    precondition.check(current, f"the placement {name}")
    stored = connection.scalar(select(editorial_settings.c.settings).filter_by(id=entry)) or {}
    history = variant_history.extended(stored.get(_HISTORY, {}) | variant_history.rankings_of(current), new)
    if new:
        _check_room(connection, "placement", name)
    _write(connection, entry, (new.model_dump(mode="json") if new else {}) | {_HISTORY: history}, deleted=new is None)


def _rule(connection: Connection, name: str) -> StoredRule | None:
    row = connection.execute(_ENTRIES.filter_by(id=f"rule/{name}")).first()
    is_current = row and (row.expires_at is None or row.expires_at > clock.now())
    return StoredRule.model_validate(row.settings) if row and is_current else None


def _in_words(rule: RuleIn) -> str:
    details = [f"at position {rule.position}"] * (rule.action == "pin") + [f"noted “{rule.note}”"] * bool(rule.note)
    return f"a rule to {rule.action} this {rule.kind}" + (f" ({', '.join(details)})" if details else "")


def _check_room(connection: Connection, kind: str, name: str) -> None:
    entry = editorial_settings.c.id
    others = _ENTRIES.with_only_columns(func.count()).where(entry.startswith(kind), entry != f"{kind}/{name}")
    if connection.execute(others).scalar_one() >= MAX_ENTRIES[kind]:
        raise InvalidError(f"There can be {MAX_ENTRIES[kind]:,} {kind}s at most; delete one first.")


def _write_rule(connection: Connection, rule: StoredRule) -> None:
    settings = rule.model_dump(mode="json", exclude={"version"})
    _write(connection, f"rule/{_id_of(rule)}", settings, expires_at=rule.expires_at)


def _write(
    connection: Connection,
    entry: str,
    settings: dict[str, Any] | None,
    *,
    expires_at: float | None = None,
    deleted: bool = False,
) -> None:
    seq = next(next_sequence_numbers(connection, editorial_settings, 1))
    state = {"settings": settings or {}, "expires_at": expires_at, "deleted": deleted or settings is None}
    upsert(connection, editorial_settings, [{"id": entry, "seq": seq, **state}])
