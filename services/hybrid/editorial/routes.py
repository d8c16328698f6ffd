"""The routes with which editors manage placements and rules."""

from typing import Annotated

from fastapi import Depends

from services.common import clock
from services.common.auth.access import allow, api_router
from services.common.contracts.fields import Id
from services.common.errors import InvalidError, NotFoundError
from services.common.http.app import ContextDep
from services.common.http.versions import PreconditionDep
from services.hybrid.cache.article_cache import ArticleCache
from services.hybrid.cache.sync import ArticleCacheDep
from services.hybrid.editorial import store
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
    needs_article,
)
from services.hybrid.editorial.rules import EditorialRules, target_of
from services.hybrid.filters import check_categories

placements = api_router("placements")
rules = api_router("rules")

DEFAULT_PIN_DURATION = clock.DAY
FURTHEST_START = 366 * clock.DAY


async def _editorial(article_cache: ArticleCacheDep) -> EditorialRules:
    return article_cache.editorial


EditorialDep = Annotated[EditorialRules, Depends(_editorial)]


@placements.get("/v1/placements")
@allow("editorial")
async def list_placements(editorial: EditorialDep) -> Placements:
    """Every placement, the built-in ones first."""
    return Placements(items=sorted(editorial.placements.values(), key=lambda each: "" if each.built_in else each.name))


@placements.get("/v1/placements/{name}")
@allow("editorial")
async def get_placement(name: Slug, editorial: EditorialDep) -> Placement:
    """One placement's settings."""
    return editorial.placement(name)


@placements.put("/v1/placements/{name}")
@allow("editorial")
async def put_placement(
    name: Slug, body: PlacementIn, context: ContextDep, article_cache: ArticleCacheDep, precondition: PreconditionDep
) -> Placement:
    """Make a named box, or replace its settings. Every replica serves the change by the time of the reply."""
    if needs_article(body.strategy) and name in WITHOUT_ARTICLE:
        raise InvalidError(f'`related` starts from an article, and "{name}" is shown without one', field="strategy")
    # A category that has been merged away may stay where it is.
    kept = article_cache.editorial.placements.get(name, PlacementIn()).filters.category
    added = [category for category in body.filters.category if category not in kept]
    await check_categories(added, article_cache.catalog, context.service_client, field="filters.category")
    await store.put_placement(context, name, body, precondition)
    return article_cache.editorial.placement(name)


@placements.delete("/v1/placements/{name}", status_code=204)
@allow("editorial")
async def delete_placement(
    name: Slug, context: ContextDep, editorial: EditorialDep, precondition: PreconditionDep
) -> None:
    """Delete a placement and its rules, or restore a built-in one's defaults."""
    await store.remove_placement(context, editorial.placement(name).name, precondition)


@rules.get("/v1/rules")
@allow("editorial")
async def list_rules(article_cache: ArticleCacheDep) -> Rules:
    """The rules that are in force or yet to start, newest first."""
    now, stored = clock.now(), reversed(article_cache.editorial.rules.items())
    return Rules(
        items=[_rule_reply(name, rule, article_cache) for name, rule in stored if (rule.expires_at or now) >= now]
    )


@rules.post("/v1/rules")
@allow("editorial")
async def add_rule(
    body: RuleIn, context: ContextDep, article_cache: ArticleCacheDep, precondition: PreconditionDep
) -> Rule:
    """Pin, boost, bury or block. It replaces any rule with the same action, target and placement."""
    if body.placement and body.placement not in article_cache.editorial.placements:
        raise InvalidError(f'there is no placement "{body.placement}"', field="placement")
    if body.kind == "category":
        await check_categories([body.target], article_cache.catalog, context.service_client, field="target")
    start = max(body.starts_at or 0, clock.now())
    if start > clock.now() + FURTHEST_START:
        raise InvalidError("should be within a year from now", field="starts_at")
    if body.expires_at is None and body.action == "pin":
        body.expires_at = start + DEFAULT_PIN_DURATION
    if body.expires_at is not None and body.expires_at <= start:
        raise InvalidError("should be in the future, and after `starts_at`", field="expires_at")
    rule = article_cache.editorial.to_store(body)
    return _rule_reply(await store.put_rule(context, rule, precondition), rule, article_cache)


@rules.delete("/v1/rules/{rule}", status_code=204)
@allow("editorial")
async def delete_rule(rule: Id, context: ContextDep, editorial: EditorialDep, precondition: PreconditionDep) -> None:
    """End a rule now."""
    if rule not in editorial.rules:
        raise NotFoundError(f'There is no rule "{rule}".')
    await store.remove_rule(context, rule, precondition)


def _rule_reply(name: str, rule: StoredRule, article_cache: ArticleCache) -> Rule:
    rows = article_cache.filter_index.rows(target_of(article_cache.editorial.retargeted(rule)))
    title = article_cache.listings[rows.item(0)]["title"] if rule.kind in ("article", "story") and len(rows) else None
    return Rule.model_construct(id=name, title=title, matches=len(rows), **vars(rule))
