from functools import partial

from services.classifier import store
from services.classifier.categories.classifier import Classifier
from services.classifier.categories.reclassification import reclassify
from services.classifier.intake import Intake
from services.classifier.learning.trainer import Trainer
from services.classifier.settings import ClassifierSettings
from services.classifier.solr_index import indexer
from services.common import clock
from services.common.changefeed.follower import follower_job
from services.common.context import ServiceContext
from services.common.contracts.topics import ARTICLES
from services.common.jobs.runner import Job
from services.common.settings import load


def jobs(context: ServiceContext) -> list[Job]:
    classifier = Classifier(context)
    intake = Intake(classifier)
    trainer = Trainer(classifier, load(ClassifierSettings), cache=context.settings.cache)
    return [
        # Small batches, so that the first of a large import shows within seconds.
        follower_job(context, ARTICLES, intake.apply, prepare=intake.prepare, batch=250),
        Job("train", trainer.step, pause=0.5),
        Job("reclassify", partial(reclassify, classifier), pause=0.5),
        Job("drop old deletions", partial(store.drop_old_deletions, context.database), pause=clock.HOUR),
        indexer(context).job(),
    ]
