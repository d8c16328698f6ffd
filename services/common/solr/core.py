"""One Solr core, through pysolr."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import orjson
import pysolr
import requests

from services.common.errors import UnavailableError
from services.common.settings import Settings

Document = dict[str, Any]

CORES = ("articles", "categories")


def payload_term(category: str) -> str:
    """A category's name as the `categories` core spells it, where `|` comes between a name and its weight."""
    return category.replace("%", "%25").replace("|", "%7C")


class SolrCore:
    def __init__(self, name: str, settings: Settings, *, timeout: float = 60) -> None:
        self.name = name
        self._settings = settings
        session = requests.Session()
        # Looking up proxies costs more than a query does, and Solr is never behind one.
        session.trust_env = False
        # Solr is near, so compressing its replies would only cost both sides time.
        session.headers["Accept-Encoding"] = "identity"
        url = (settings.solr_url or "").rstrip("/")
        self._server = pysolr.Solr(url, session=session, timeout=timeout)
        self._solr = pysolr.Solr(
            f"{url}/{name}",
            decoder=SimpleNamespace(decode=orjson.loads),
            results_cls=dict,
            session=session,
            timeout=timeout,
        )

    def with_timeout(self, seconds: float) -> "SolrCore":
        return SolrCore(self.name, self._settings, timeout=seconds)

    def search(self, q: str, *, handler: str = "select", **params: Any) -> dict[str, Any]:
        """Solr's whole reply. Pass users' text in a parameter of its own, never inside query syntax."""
        with self._errors():
            # Otherwise Solr would expand `${…}` in that text.
            reply: dict[str, Any] = self._solr.search(q, search_handler=handler, expandMacros="false", **params)
        return reply

    def add(self, documents: Sequence[Document]) -> None:
        """Returns once they, and any deletions before them, are searchable."""
        with self._errors():
            self._solr.add(list(documents), softCommit=True)

    def delete(self, ids: Sequence[str]) -> None:
        if ids:
            with self._errors():
                # pysolr's own delete() speaks XML, which cannot carry every id.
                self._solr._update(orjson.dumps({"delete": ids}), clean_ctrl_chars=False, solrapi="JSON")

    def clear(self, q: str = "*:*") -> None:
        with self._errors():
            self._solr.delete(q=q, softCommit=True)

    def start_over(self) -> None:
        """Empty it for a new schema. Lucene holds each field to its old type until the index is opened again."""
        with self._errors():
            self._solr.delete(q="*:*", commit=True)
            cloud = orjson.loads(self._server._send_request("get", "admin/info/system"))["mode"] == "solrcloud"
            reload = "collections?action=RELOAD&name=" if cloud else "cores?action=RELOAD&core="
            self._server._send_request("get", f"admin/{reload}{self.name}")

    def roll_back(self) -> None:
        """Go back to the last commit. It is the one way to replace a writer that has failed: a reload keeps it."""
        with self._errors():
            self._solr._send_request("get", "update?rollback=true")

    def schema(self) -> Document:
        """As Solr has it loaded."""
        with self._errors():
            schema: Document = orjson.loads(self._solr._send_request("get", "schema"))["schema"]
        return schema

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (pysolr.SolrError, requests.RequestException) as error:
            # Only Solr's own answers are repeated: the other messages hold its address, and maybe a password.
            answer = re.match(r"Solr responded with an error (.*)", str(error))
            cause = f"answered {answer[1][:300]}" if answer else "cannot be reached."
            raise UnavailableError(f"Solr's {self.name} core {cause}", dependency="solr") from error
