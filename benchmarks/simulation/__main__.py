"""Simulate a week of three sites under each strategy: python -m benchmarks.simulation [SITE ...]

The assumptions are in world.py. The figures say how the strategies compare under them, and nothing of any real site.
"""

import argparse

import numpy as np
from numpy.typing import NDArray

from benchmarks.simulation.closed_loop import ClosedLoop, Policy
from benchmarks.simulation.world import DAYS, SITES, SiteSize, World
from services.evaluation.ranking.served_lists import most_read_lists
from services.ranking.ranker import recommend

MOST_READ_VARIANTS = ("half-life 1h", "half-life 6h", "half-life 48h")


def served_by(strategy: str) -> Policy:
    return lambda context: [pick.row for pick in recommend(strategy, context)]


def most_read(variant: str) -> Policy:
    return lambda context: most_read_lists(context)[variant]


def simulate(
    size: SiteSize, policy: Policy, seed: int, *, retrain: bool = False
) -> tuple[NDArray[np.float64], list[float]]:
    """Each day's clicks for 100 lists, and `Week.promotions` of all the runs."""
    weeks = [ClosedLoop(World(size, seed + run), policy).run(retrain=retrain) for run in range(size.runs)]
    clicks = 100 * np.mean([week.clicks for week in weeks], axis=0) / size.visits_a_day
    return clicks, [ratio for week in weeks for ratio in week.promotions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", metavar="SITE", help=f"of {list(SITES)}; by default all")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    policies = {"learned": served_by("learned"), "untrained": served_by("learned"), "hybrid": served_by("hybrid")}
    policies |= {"most-read": served_by("most-read")} | {name: most_read(name) for name in MOST_READ_VARIANTS}
    for site in arguments.sites or SITES:
        print(f"\n{site}, simulated: clicks for 100 lists, over the week and on each of its {DAYS} days")
        for name, policy in policies.items():
            clicks, promotions = simulate(SITES[site], policy, arguments.seed, retrain=name == "learned")
            days = " ".join(f"{each:5.0f}" for each in clicks)
            print(f"{name:14} {clicks.mean():6.1f} | {days}", flush=True)
            for ratio in promotions:
                print(
                    f"  a challenger went live, and got {ratio - 1:+.1%} clicks over its predecessor at the same visits"
                )


if __name__ == "__main__":
    main()
