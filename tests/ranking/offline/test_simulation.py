from benchmarks.simulation.__main__ import most_read, served_by, simulate
from benchmarks.simulation.world import SiteSize
from services.common.clock import DAY

SMALL = SiteSize(readers=30, articles_a_day=30, visits_a_day=100, half_life=DAY, runs=1)


def test_in_a_simulated_week_learned_gets_more_clicks_than_most_read_and_the_blend():
    learned, _ = simulate(SMALL, served_by("learned"), 0, retrain=True)
    for rival in (most_read("half-life 1h"), served_by("hybrid")):
        assert learned.sum() > 1.1 * simulate(SMALL, rival, 0)[0].sum()
