"""A study's results: the report, and the rows that it was worked out from."""

import csv
import io
import re
from statistics import fmean
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, select

from services.common.context import ServiceContext
from services.hybrid.studies.models import AlphaResult, PairedTest, StudyReport, System, SystemResult
from services.hybrid.studies.participants import participations
from services.hybrid.studies.pools import published_cards
from services.hybrid.tables import study_rows
from services.ranking.blend import Scores
from services.ranking.experiments.alpha_study import ALPHAS, average_precision, awp, best_alpha, estimate

_ORDER = study_rows.c.reader, study_rows.c.alpha, study_rows.c.rank
_PAIRS: list[tuple[System, System]] = [("blend", "profile"), ("blend", "popularity"), ("profile", "popularity")]
_FORMULA = re.compile(r"\s*[-=+@－＝＋＠]|[\t\r\n]")


def report(connection: Connection, study: Row[Any]) -> StudyReport:
    everyone = participations(connection, study=study.id)
    rows = connection.execute(select(study_rows.c.rating).filter_by(study=study.id).order_by(*_ORDER))
    ratings = np.array(rows.scalars().all(), float).reshape(-1, len(ALPHAS), study.depth)
    ratings = ratings[~np.isnan(ratings).any(axis=(1, 2))].astype(np.int64)
    pools = [each.total for each in everyone if each.status == "finished"]
    if not len(ratings) or not pools:
        nothing: dict[str, Any] = {"mean_pool": None, "best_alpha": None, "by_alpha": [], "by_rank": [], "tests": []}
        return StudyReport(participants=len(everyone), finished=0, **nothing)

    # For each α, a row for each participant and a column for each rank.
    awps = dict(zip(ALPHAS, awp(ratings).swapaxes(0, 1), strict=True))
    maps = average_precision(ratings)[..., -1].mean(axis=0).tolist()
    by_alpha = [_alpha_result(alpha, awps[alpha][:, -1], each) for alpha, each in zip(ALPHAS, maps, strict=True)]
    blend = best_alpha({each.alpha: each.mawp for each in by_alpha[1:-1]})
    systems: dict[System, float] = {"popularity": 1.0, "profile": 0.0, "blend": blend}
    return StudyReport(
        participants=len(everyone),
        finished=len(ratings),
        mean_pool=fmean(pools),
        best_alpha=best_alpha({each.alpha: each.mawp for each in by_alpha}),
        by_alpha=by_alpha,
        by_rank=[
            SystemResult(system=system, alpha=alpha, mawp=awps[alpha].mean(axis=0).tolist())
            for system, alpha in systems.items()
        ],
        tests=[_paired(one, other, (awps[systems[one]] - awps[systems[other]])[:, -1]) for one, other in _PAIRS],
    )


def as_csv(context: ServiceContext, study: Row[Any]) -> str:
    query = select(*_ORDER, study_rows.c.article, study_rows.c.rating).filter_by(study=study.id).order_by(*_ORDER)
    with context.database.read() as connection:
        rows = connection.execute(query).all()
    titles = {article: card.title for article, card in published_cards(context, {row.article for row in rows}).items()}
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(("reader", "alpha", "rank", "article", "title", "rating"))
    writer.writerows(map(_inert, (*row[:-1], titles.get(row.article), row.rating)) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """The apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _alpha_result(alpha: float, awps: Scores, mean_average_precision: float) -> AlphaResult:
    found = estimate(awps)
    low, high = found.low and max(found.low, 0), found.high and min(found.high, 100)
    return AlphaResult(alpha=alpha, mawp=found.mean, low=low, high=high, map=mean_average_precision)


def _paired(first: System, second: System, differences: Scores) -> PairedTest:
    found = estimate(differences)
    return PairedTest(first=first, second=second, difference=found.mean, t=found.t, df=found.df, p=found.p)
