from functools import partial

from fastapi import FastAPI

from services.classifier import routes, store
from services.classifier.categories.classifier import Classifier
from services.classifier.solr_index import indexer
from services.classifier.tables import renames
from services.common.changefeed.change_log import ChangeLog
from services.common.context import ServiceContext
from services.common.contracts.topics import RENAMES
from services.common.http.app import service_app

ROUTERS = [routes.router]


def create_app(context: ServiceContext) -> FastAPI:
    classifier = Classifier(context)
    return service_app(
        context,
        ROUTERS,
        components=[classifier],
        publishes=[store.change_log(context.database), ChangeLog(RENAMES, context.database, renames)],
        checks=[partial(context.database.read_async, classifier.model_version), indexer(context).check],
    )
