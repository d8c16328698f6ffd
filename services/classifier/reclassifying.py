"""Brings stale articles up to the current model, the newest first."""

from sqlalchemy import update

from services.classifier import store
from services.classifier.classifier import Classifier
from services.classifier.predictors import Weights
from services.classifier.tables import classifications

_BATCH = 200
# Every follower and Solr must apply what we publish, which a shift smaller than this is not worth.
_NOTICEABLE = 0.05

STALE = store.ARTICLES.where(classifications.c.stale.is_(True))


def reclassify(classifier: Classifier) -> bool:
    """One batch. Returns whether there was any."""
    with classifier.database.read() as connection:
        stale = store.load(connection, STALE.order_by(classifications.c.article_seq.desc()).limit(_BATCH))
        if not stale:
            return False
        classifier.model_version(connection)
    outdated = [article.text for article in stale if article.embedder != classifier.embedder]
    embeddings = dict(zip(outdated, map(store.packed, classifier.embed(outdated)), strict=True))

    with classifier.database.write() as connection:
        # They may have been rewritten or withdrawn meanwhile.
        articles = list(store.by_id(connection, [article.id for article in stale]).values())
        before = {article.id: (article.categories, article.origin, article.embedder) for article in articles}
        for article in articles:
            if article.text in embeddings:
                article.embedding, article.embedder = embeddings[article.text], classifier.embedder
        classifier.decide(connection, articles)
        names = set(classifier.scheme(connection).names)
        changed = []
        for article in articles:
            categories, *basis = before[article.id]
            if basis != [article.origin, article.embedder] or _differ(categories, article.categories, names):
                changed.append(article)
        fresh = [article.id for article in articles if not article.stale]
        connection.execute(update(classifications).where(classifications.c.id.in_(fresh)).values(stale=False))
        store.publish(connection, changed)
        store.count(connection, "embedded", len(embeddings))
    return True


def _differ(old: Weights, new: Weights, names: set[str]) -> bool:
    shift = max(abs(old.get(name, 0) - new.get(name, 0)) for name in old | new)
    return shift >= _NOTICEABLE or next(iter(old)) != next(iter(new)) or bool(old.keys() - new.keys() - names)
