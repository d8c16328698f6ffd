"""How the server's processes log: as text for a terminal, or a JSON object a line."""

import logging
from collections.abc import Sequence

import orjson

from services.common import clock
from services.common.http.client import request_id
from services.common.settings import Settings

requests = logging.getLogger("services.requests")


class _Json(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": clock.iso(record.created),
            "level": record.levelname.lower(),
            "service": self._service,
            "request_id": request_id.get(),
            "message": record.getMessage().encode(errors="replace").decode(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info).encode(errors="replace").decode()
        return orjson.dumps(line).decode()


def configure_logging(settings: Settings, services: Sequence[str]) -> None:
    handler = logging.StreamHandler()
    text = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S")
    handler.setFormatter(text if settings.log_format == "text" else _Json(",".join(services)))
    # Libraries stay at warnings whatever the setting: below that they log queries, posts and tokens.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("services").setLevel(settings.log_level.upper())
    # A line for each request would drown a terminal.
    requests.disabled = settings.log_format == "text" and settings.log_level != "debug"
    # It logs a traceback for each error that it then raises.
    logging.getLogger("pysolr").disabled = True
