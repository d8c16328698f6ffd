"""How the server's processes log."""

import logging

from services.common.settings import Settings


def configure_logging(settings: Settings) -> None:
    # Libraries stay at warnings whatever the setting: below that they log queries, posts and tokens.
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("services").setLevel(settings.log_level.upper())
    # It logs a traceback for each error that it then raises.
    logging.getLogger("pysolr").disabled = True
