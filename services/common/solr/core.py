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
        self._timeout = timeout
        self._session = session = requests.Session()
        # Looking up proxies costs more than a query does, and Solr is never behind one.
        session.trust_env = False
        # Solr is near, so compressing its replies would only cost both sides time.
        session.headers["Accept-Encoding"] = "identity"
        self._url = (settings.solr_url or "").rstrip("/")
        self._solr = pysolr.Solr(
            f"{self._url}/{name}",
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
            # pysolr's own delete() sends XML, which cannot carry every id.
            self._request("POST", f"{self.name}/update", json={"delete": ids})

    def clear(self, q: str = "*:*") -> None:
        with self._errors():
            self._solr.delete(q=q, softCommit=True)

    def clear_and_reload(self) -> None:
        """Empty it for a new schema. Lucene holds each field to its old type until the index is opened again."""
        with self._errors():
            self._solr.delete(q="*:*", commit=True)
        if self._request("GET", "admin/info/system")["mode"] == "solrcloud":
            self._request("GET", "admin/collections", params={"action": "RELOAD", "name": self.name})
        else:
            self._request("GET", "admin/cores", params={"action": "RELOAD", "core": self.name})

    def roll_back(self) -> None:
        """Go back to the last commit. This is the only way to replace a failed index writer; a reload keeps it."""
        self._request("GET", f"{self.name}/update", params={"rollback": "true"})

    def schema(self) -> Document:
        """As Solr has it loaded."""
        schema: Document = self._request("GET", f"{self.name}/schema")["schema"]
        return schema

    def _request(self, method: str, path: str, **options: Any) -> Any:
        """For the calls that pysolr has no public method for."""
        with self._errors():
            reply = self._session.request(method, f"{self._url}/{path}", timeout=self._timeout, **options)
        if reply.status_code != 200:
            raise self._unavailable(f"(HTTP {reply.status_code}): [Reason: {_reason_of(reply)}]")
        return orjson.loads(reply.content)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (pysolr.SolrError, requests.RequestException) as error:
            # Only Solr's own answers are repeated: the other messages hold its address, and maybe a password.
            answer = re.match(r"Solr responded with an error (.*)", str(error))
            raise self._unavailable(answer[1] if answer else None) from error

    def _unavailable(self, answer: str | None) -> UnavailableError:
        cause = f"answered {answer.splitlines()[0][:300]}" if answer else "cannot be reached."
        return UnavailableError(f"Solr's {self.name} core {cause}", dependency="solr")


def _reason_of(reply: requests.Response) -> str:
    try:
        return str(reply.json()["error"]["msg"])
    except (ValueError, KeyError):
        return reply.reason
