"""Indexes articles' categories in Solr's `categories` core, where a reader's profile is run as a query."""

from services.classifier import store
from services.common import clock
from services.common.categories import category_key
from services.common.context import ServiceContext
from services.common.contracts.topics import ClassificationChange
from services.common.solr.core import Document, SolrCore, payload_term
from services.common.solr.indexer import Indexer


def indexer(context: ServiceContext) -> Indexer[ClassificationChange]:
    return Indexer(store.change_log(context.database), SolrCore("categories", context.settings), _document)


def _document(change: ClassificationChange) -> Document:
    return {
        "id": change.id,
        "published_at": clock.iso(change.published_at),
        "top_category": category_key(next(iter(change.categories))),
        "weights": [f"{payload_term(name)}|{weight}" for name, weight in change.categories.items()],
    }
