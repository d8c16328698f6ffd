from typing import Annotated

from fastapi import Depends

from services.common import clock
from services.common.access import allow, api_router
from services.common.errors import InvalidError, NotFoundError
from services.common.service import ContextDep
from services.common.wire import Id
from services.hybrid.categories import check_categories
from services.hybrid.editorial import store
from services.hybrid.editorial.desk import Desk, target_of
from services.hybrid.editorial.models import (
    WITHOUT_ARTICLE,
    Placement,
    PlacementIn,
    Placements,
    Rule,
    RuleIn,
    Rules,
    Slug,
    StoredRule,
)
from services.hybrid.newsstand import Newsstand
from services.hybrid.supply import NewsstandDep

placements = api_router("placements")
rules = api_router("rules")

PIN_LASTS = clock.DAY
FURTHEST_START = 366 * clock.DAY


async def _desk(newsstand: NewsstandDep) -> Desk:
    return newsstand.desk


DeskDep = Annotated[Desk, Depends(_desk)]


@placements.get("/v1/placements")
@allow("editorial")
async def list_placements(desk: DeskDep) -> Placements:
    """Every placement, the built-in ones first."""
    return Placements(items=sorted(desk.placements.values(), key=lambda each: "" if each.built_in else each.name))


@placements.get("/v1/placements/{name}")
@allow("editorial")
async def get_placement(name: Slug, desk: DeskDep) -> Placement:
    """One placement's settings."""
    return desk.placement(name)


@placements.put("/v1/placements/{name}")
@allow("editorial")
async def put_placement(name: Slug, body: PlacementIn, context: ContextDep, newsstand: NewsstandDep) -> Placement:
    """Make a named box, or replace its settings. Every replica serves the change by the time of the reply."""
    if body.strategy == "related" and name in WITHOUT_ARTICLE:
        raise InvalidError(f'`related` starts from an article, and "{name}" is shown without one', field="strategy")
    await check_categories(body.filters.category, newsstand.catalog, context.peers, field="filters.category")
    await store.put_placement(context, name, body)
    return newsstand.desk.placement(name)


@placements.delete("/v1/placements/{name}", status_code=204)
@allow("editorial")
async def delete_placement(name: Slug, context: ContextDep, desk: DeskDep) -> None:
    """Delete a placement and its rules, or restore a built-in one's defaults."""
    if not desk.placement(name).built_in:
        for rule in [rule for rule, its in desk.rules.items() if its.placement == name]:
            await store.remove(context, "rule", rule)
    await store.remove(context, "placement", name)


@rules.get("/v1/rules")
@allow("editorial")
async def list_rules(newsstand: NewsstandDep) -> Rules:
    """The rules that are in force or yet to start, newest first."""
    now, held = clock.now(), reversed(newsstand.desk.rules.items())
    return Rules(items=[_shown(name, rule, newsstand) for name, rule in held if (rule.expires_at or now) >= now])


@rules.post("/v1/rules")
@allow("editorial")
async def add_rule(body: RuleIn, context: ContextDep, newsstand: NewsstandDep) -> Rule:
    """Pin, boost, bury or block. It replaces any rule with the same action, target and placement."""
    if body.placement and body.placement not in newsstand.desk.placements:
        raise InvalidError(f'there is no placement "{body.placement}"', field="placement")
    if body.kind == "category":
        await check_categories([body.target], newsstand.catalog, context.peers, field="target")
    start = max(body.starts_at or 0, clock.now())
    if start > clock.now() + FURTHEST_START:
        raise InvalidError("should be within a year from now", field="starts_at")
    if body.expires_at is None and body.action == "pin":
        body.expires_at = start + PIN_LASTS
    if body.expires_at is not None and body.expires_at <= start:
        raise InvalidError("should be in the future, and after `starts_at`", field="expires_at")
    rule = newsstand.desk.to_store(body)
    return _shown(await store.put_rule(context, rule), rule, newsstand)


@rules.delete("/v1/rules/{rule}", status_code=204)
@allow("editorial")
async def delete_rule(rule: Id, context: ContextDep, desk: DeskDep) -> None:
    """End a rule now."""
    if rule not in desk.rules:
        raise NotFoundError(f'There is no rule "{rule}".')
    await store.remove(context, "rule", rule)


def _shown(name: str, rule: StoredRule, newsstand: Newsstand) -> Rule:
    rows = newsstand.rack.rows(target_of(newsstand.desk.aimed(rule)))
    title = newsstand.listings[rows.item(0)]["title"] if rule.kind in ("article", "story") and len(rows) else None
    return Rule.model_construct(id=name, title=title, matches=len(rows), **vars(rule))
