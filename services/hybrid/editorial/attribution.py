"""Click rates by placement and variant, from the list ids in readers' events."""

from typing import Annotated

from fastapi import Query

from services.common import clock
from services.common.auth.access import allow, api_router
from services.common.contracts.fields import ApiModel, Time
from services.common.contracts.readers import CLICKS_PATH, ClicksQuery
from services.common.http.app import ContextDep
from services.hybrid.editorial.models import Placement, Slug
from services.hybrid.editorial.routes import EditorialDep
from services.ranking.experiments.ab_tests import Clicks, compare

router = api_router("placements")

DEFAULT_SPAN = 30 * clock.DAY


class AttributionQuery(ApiModel):
    placement: Slug | None = None
    since: Time | None = None
    """By default 30 days before `until`. The period is widened to whole hours."""
    until: Time | None = None
    """By default now."""


class Comparison(ApiModel):
    difference: float
    """This variant's rate less the control's."""
    low: float
    high: float
    p: float
    """Two-sided. It holds for one look at a test whose length was fixed beforehand."""


class ClickRate(ApiModel):
    placement: str
    experiment: str | None
    """Null for the lists that were served outside any experiment."""
    variant: str | None
    readers: int
    shown: int
    """Articles seen in lists, each once a list. One that was opened was seen."""
    reads: int
    rate: float
    """Reads over views, after the most active readers, and addresses' guests, are scaled down to a limit."""
    low: float
    """With `high`, the rate's 95 % interval."""
    high: float
    versus_control: Comparison | None


class Attribution(ApiModel):
    items: list[ClickRate]


@router.get("/v1/attribution")
@allow("editorial")
async def get_attribution(
    query: Annotated[AttributionQuery, Query()], context: ContextDep, editorial: EditorialDep
) -> Attribution:
    """How often what each placement and variant showed was read, with confidence intervals."""
    placements = [editorial.placement(query.placement)] if query.placement else list(editorial.placements.values())
    until = clock.now() if query.until is None else query.until
    clicks_query = ClicksQuery(
        since=until - DEFAULT_SPAN if query.since is None else query.since,
        until=until,
        placements=[placement.name for placement in placements],
    )
    found = await context.service_client.post_json("profile", CLICKS_PATH, clicks_query.model_dump())
    arms = {tuple(kind.split(".")): Clicks.from_json(clicks) for kind, clicks in found.items()}
    return Attribution(items=[rate for placement in placements for rate in _rates(placement, arms)])


def _rates(placement: Placement, arms: dict[tuple[str, ...], Clicks]) -> list[ClickRate]:
    rates = [_rate(placement.name, None, None, plain, None)] if (plain := arms.get((placement.name,))) else []
    experiments: dict[str, dict[str, Clicks]] = {}
    for arm in sorted(arm for arm in arms if len(arm) == 3 and arm[0] == placement.name):
        experiments.setdefault(arm[1], {})[arm[2]] = arms[arm]
    for name, variants in experiments.items():
        running = placement.experiment if placement.experiment and placement.experiment.name == name else None
        # The order of an ended experiment's variants is not kept.
        control = running.variants[0].name if running else "control" if "control" in variants else min(variants)
        for variant in sorted(variants, key=control.__ne__):
            against = None if variant == control else variants.get(control)
            rates.append(_rate(placement.name, name, variant, variants[variant], against))
    return rates


def _rate(
    placement: str, experiment: str | None, variant: str | None, own: Clicks, control: Clicks | None
) -> ClickRate:
    low, high = own.sums.interval()
    return ClickRate(
        placement=placement,
        experiment=experiment,
        variant=variant,
        readers=own.readers,
        shown=own.shown,
        reads=own.reads,
        rate=own.sums.rate,
        low=low,
        high=high,
        versus_control=control and Comparison(**compare(own.sums, control.sums)._asdict()),
    )
