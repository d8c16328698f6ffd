"""The Solr and SQL that test servers run on."""

from contextlib import ExitStack, contextmanager

from services.common.settings import Settings
from services.server.embedded_solr.process import embedded_solr
from tests.support.server import Server


class Backend:
    """Embedded Solr and SQLite. A Solr is slow to start, so it is lent to one server after another."""

    def __init__(self, new_folder):
        self.new_folder = new_folder
        self.running = ExitStack()
        self._idle_solrs = []

    @contextmanager
    def solr(self):
        url = self._idle_solrs.pop() if self._idle_solrs else self.new_solr()
        try:
            yield url
        finally:
            self._idle_solrs.append(url)

    @contextmanager
    def server(self, *arguments, **settings):
        with self.solr() as solr_url:
            stores = {"solr_url": solr_url, "database_url": self.new_database()}
            server = Server(self.new_folder(), *arguments, **stores | settings).start()
            try:
                yield server
            finally:
                server.stop()
                server.close()
                # Shown when a test fails.
                print(server.log.read_text())

    def new_solr(self):
        return self.running.enter_context(embedded_solr(Settings(data=self.new_folder()))).url

    def new_database(self):
        """A value for BROADSHEET_DATABASE_URL."""
        return
