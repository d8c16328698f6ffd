from functools import partial

from services.classifier import store
from services.classifier.classifier import Classifier
from services.classifier.index import indexer
from services.classifier.intake import Intake
from services.classifier.learning import Trainer
from services.classifier.reclassifying import reclassify
from services.classifier.settings import ClassifierSettings
from services.common import clock
from services.common.context import Context
from services.common.following import follower
from services.common.jobs import Job
from services.common.settings import load
from services.common.topics import ARTICLES


def jobs(context: Context) -> list[Job]:
    classifier = Classifier(context)
    intake = Intake(classifier)
    trainer = Trainer(classifier, load(ClassifierSettings), cache=context.settings.cache)
    return [
        # Small batches, so that the first of a large import shows within seconds.
        follower(context, ARTICLES, intake.apply, prepare=intake.prepare, batch=250),
        Job("train", trainer.step, pause=0.5),
        Job("reclassify", partial(reclassify, classifier), pause=0.5),
        Job("drop old deletions", partial(store.drop_old_deletions, context.database), pause=clock.HOUR),
        indexer(context).job(),
    ]
