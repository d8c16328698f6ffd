from services.common import clock
from services.common.context import Context
from services.common.jobs import Job
from services.hybrid.learning.rounds import retraining
from services.hybrid.settings import HybridSettings


def jobs(context: Context) -> list[Job]:
    minutes = HybridSettings().retrain_minutes
    return [retraining(every=minutes * clock.MINUTE)] if minutes else []
