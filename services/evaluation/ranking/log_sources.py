"""Where the click log to evaluate comes from: a folder in MIND's format, or the running server."""

from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import SecretStr

from services.common.errors import InvalidError
from services.common.http.client import ServiceClient
from services.common.settings import Settings, load
from services.common.text.embedding import load_embedder
from services.evaluation.ranking.embeddings import with_embeddings
from services.evaluation.ranking.mind import read_mind
from services.hybrid.learning.site_history import site_click_log
from services.ranking.offline.click_log import ClickLog


def folder_click_log(folder: Path, language: str | None) -> AbstractContextManager[ClickLog]:
    """Its articles are embedded in the background, for as long as the `with` block lasts."""
    log = read_mind(folder, language=language)
    return with_embeddings(log, load_embedder(load(Settings).embedding_model).embed)


def server_click_log(admin_key: str | None) -> ClickLog:
    settings = load(Settings).model_copy(update={"admin_key": SecretStr(admin_key or "none")})
    log = site_click_log(ServiceClient(settings))
    if not log.impressions:
        raise InvalidError("The server has no `shown` events to replay; report the lists that readers see.")
    return log
