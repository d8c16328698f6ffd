"""A temporary data folder and Solr, so that an evaluation never touches the operator's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from services.common.settings import Settings, load
from services.server.embedded_solr.process import embedded_solr


@contextmanager
def scratch_settings() -> Iterator[Settings]:
    with TemporaryDirectory(prefix="broadsheet-") as folder:
        settings = load(Settings).model_copy(update={"data": Path(folder).resolve(), "database_url": None})
        with embedded_solr(settings) as solr:
            yield settings.model_copy(update={"solr_url": solr.url})
