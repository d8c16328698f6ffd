from functools import partial

from fastapi import FastAPI

from services.classifier import routes, store
from services.classifier.classifier import Classifier
from services.classifier.index import indexer
from services.classifier.tables import renames
from services.common.changes import ChangeLog
from services.common.context import Context
from services.common.service import service_app
from services.common.topics import RENAMES

ROUTERS = [routes.router]


def create_app(context: Context) -> FastAPI:
    classifier = Classifier(context)
    return service_app(
        context,
        ROUTERS,
        parts=[classifier],
        publishes=[store.change_log(context.database), ChangeLog(RENAMES, context.database, renames)],
        checks=[partial(context.database.glance, classifier.model_version), indexer(context).check],
    )
