from services.common.context import Context
from services.common.jobs import Job


def jobs(context: Context) -> list[Job]:
    return []
