"""A challenger's trial on real readers: who gets it, and when their clicks have decided it."""

import math
from typing import Literal

from services.common.clock import DAY
from services.ranking.experiments.ab_tests import ClickSums, bucket, standard_error

Arm = Literal["challenger", "champion"]
Outcome = Literal["running", "won", "lost"]

# The rest get the champion too, but are not measured. With arms of one size, limits on weight bear alike on both.
SHARE = 0.1
TIME_LIMIT = DAY
# An origin weighs at most this many views, so that its influence shrinks faster than the standard error does.
MAX_VIEWS = 20
# The normal approximation needs this many in each arm.
_MIN_ORIGINS = 100
_SIGNIFICANCE = 0.05
# The relative difference in click rates that the test is quickest to find.
_EXPECTED_EFFECT = 0.15

_ARMS: dict[str, Arm] = {"challenger": "challenger", "champion": "champion"}
_WEIGHTS = dict.fromkeys(_ARMS, SHARE) | {"neither": 1 - 2 * SHARE}


def arm_of(trial: int, reader: str) -> Arm | None:
    return _ARMS.get(bucket(f"trial {trial}", reader, _WEIGHTS))


def decide(challenger: ClickSums | None, champion: ClickSums | None, *, elapsed: float) -> Outcome:
    """A mixture sequential probability ratio test, whose error rate holds however often this is called.

    If time runs out first, the offline tests that the challenger passed stand, unless it is a standard error behind.
    """
    is_over = elapsed >= TIME_LIMIT
    if challenger and champion and min(challenger.origins, champion.origins) >= _MIN_ORIGINS:
        difference, error = challenger.rate - champion.rate, standard_error(challenger, champion)
        effect = _EXPECTED_EFFECT * (challenger.rate + champion.rate) / 2
        if error and _log_likelihood_ratio(difference, error, effect) >= -math.log(_SIGNIFICANCE):
            return "won" if difference > 0 else "lost"
        if is_over and difference < -error:
            return "lost"
    return "won" if is_over else "running"


def _log_likelihood_ratio(difference: float, error: float, effect: float) -> float:
    """Of a true difference that is normal with the deviation `effect`, against none."""
    noise_share = error**2 / (error**2 + effect**2)
    return (math.log(noise_share) + (1 - noise_share) * (difference / error) ** 2) / 2
