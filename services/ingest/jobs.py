import orjson

from services.common import clock
from services.common.context import ServiceContext
from services.common.jobs.runner import Job
from services.common.settings import load
from services.ingest.articles import retention
from services.ingest.articles.search import ArticleSearch
from services.ingest.feeds.full_text import FullTextFetcher
from services.ingest.feeds.polling import Poller
from services.ingest.settings import IngestSettings


def jobs(context: ServiceContext) -> list[Job]:
    settings = load(IngestSettings)

    def saved_among(ids: list[str]) -> list[str]:
        reply = context.service_client.call_blocking(
            "profile", "POST", "/internal/profile/saved", json={"articles": ids}
        )
        saved: list[str] = orjson.loads(reply)["articles"]
        return saved

    def purge() -> None:
        if settings.retention_days:
            retention.purge(context.database, days=settings.retention_days, saved_among=saved_among)

    return [
        ArticleSearch(context).indexer.job(),
        Job("poll feeds", Poller(context, settings).run, endless=True),
        Job("read pages", FullTextFetcher(context, settings).run, endless=True),
        Job("purge old articles", purge, pause=min(clock.HOUR, max(1, settings.retention_days * clock.DAY / 10))),
    ]
