"""The worker's jobs, stepped by hand on real SQL."""

from itertools import count

import pytest

from services.classifier import queries, store
from services.classifier.categories import corrections, reclassification
from services.classifier.categories.classifier import Classifier
from services.classifier.categories.reclassification import reclassify
from services.classifier.categories.taxonomy import default_taxonomy, parse_taxonomy
from services.classifier.categories.taxonomy_replacement import replace_taxonomy
from services.classifier.intake import Intake
from services.classifier.learning.fitting import fit
from services.classifier.learning.trainer import Trainer
from services.classifier.settings import ClassifierSettings
from services.common import clock
from services.common.contracts.topics import ArticleChange
from services.common.errors import UnavailableError
from services.common.text.embedding import model_files

OWN = '[Sports]\ndescription = "Football and tennis"\n[Local]\ndescription = "The council and the roads"'
TAXONOMY = parse_taxonomy(OWN)
STRIKE = "Port workers in Rotterdam begin three-day strike over pay"
UNSET = dict.fromkeys(ArticleChange.model_fields) | {"summary": "", "body": "", "tags": [], "feeds": [], "url": ""}
UNSET["withdrawn"] = False


class ClassifierJobs:
    def __init__(self, context, cache, **settings):
        self.context = context
        self.classifier = Classifier(context)
        self.intake = Intake(self.classifier)
        self.trainer = Trainer(self.classifier, ClassifierSettings(**settings), cache=cache)

    def arrive(self, *changes):
        batch = self.intake.prepare(list(changes))
        with self.context.database.write() as connection:
            self.intake.apply(connection, batch)

    def learn(self):
        self.trainer.step()
        while reclassify(self.classifier):
            pass

    def correct(self, article, category):
        with self.context.database.write() as connection:
            corrections.correct(connection, self.classifier, article, {category: 1})

    @property
    def published(self):
        return {each.id: each for each in store.change_log(self.context.database).read(0, 1000).changes}

    @property
    def model(self):
        with self.context.database.read() as connection:
            return queries.model_status(connection)

    def top(self, article):
        return next(iter(self.published[article].categories))


@pytest.fixture(autouse=True)
def _fit_in_this_process(monkeypatch):
    """A process for each fit would load scikit-learn each time. test_service.py goes that way."""
    monkeypatch.setattr(
        Trainer, "_fit", lambda self, training_set: fit(self._settings.category_method, training_set).to_bytes()
    )


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def worker(new_context, cache):
    worker = ClassifierJobs(new_context("classifier"), cache)
    with worker.context.database.write() as connection:
        replace_taxonomy(connection, default_taxonomy(), TAXONOMY)
    worker.learn()
    return worker


@pytest.fixture
def later(monkeypatch):
    def move_on(seconds):
        then = clock.now() + seconds
        monkeypatch.setattr(clock, "now", lambda: then)

    return move_on


_numbers = count(1)


def change(article, title="", **fields):
    basics = {"seq": next(_numbers), "id": article, "title": title, "source": article, "published_at": 0.0}
    return ArticleChange.model_construct(**UNSET | basics | fields)


def test_articles_wait_for_the_first_model(new_context, cache):
    with pytest.raises(UnavailableError, match="still being trained"):
        ClassifierJobs(new_context("classifier"), cache).arrive(change("early", STRIKE))


def test_sections_train_the_model_once_an_import_is_over(worker, later):
    worker.arrive(change("unlabelled", "Quayside Rovers win at football"))
    worker.arrive(*(change(f"l{day}", f"Quayside Rovers win on day {day}", section="local") for day in range(30)))
    worker.arrive(*(change(f"s{day}", f"Champion takes set {day} at tennis", section="sports") for day in range(30)))
    worker.learn()
    assert (worker.model.labelled, worker.top("unlabelled")) == (0, "Sports")

    later(clock.MINUTE)
    worker.learn()
    assert (worker.model.labelled, worker.top("unlabelled")) == (60, "Local")
    assert [worker.published[each].labelled for each in ("unlabelled", "l0")] == [False, True]

    version = worker.model.version
    later(clock.DAY)
    worker.learn()
    assert worker.model.version == version


def test_a_section_that_comes_to_mean_a_category_trains_the_model(worker):
    worker.arrive(*(change(f"l{day}", f"Quayside Rovers win on day {day}", section="town") for day in range(60)))
    with worker.context.database.write() as connection:
        replace_taxonomy(connection, TAXONOMY, parse_taxonomy(f'{OWN}\nsections = ["town"]'))
    worker.learn()
    assert worker.model.labelled == 60


@pytest.mark.parametrize(
    "taxonomy",
    [
        '[Sports]\n[Town]\nformerly = ["Local"]\nsections = ["harbour"]',
        '[Sports]\n[Local]\n[Town]\nsections = ["harbour"]',
    ],
    ids=["renamed", "split"],
)
def test_new_categories_are_learned_from_their_own_labels_at_once(worker, taxonomy):
    before = parse_taxonomy(f'{OWN}\nsections = ["harbour"]')
    with worker.context.database.write() as connection:
        replace_taxonomy(connection, TAXONOMY, before)
    worker.arrive(change("unlabelled", "Quayside Rovers win"), change("given", STRIKE, categories={"local": 1}))
    worker.arrive(*(change(f"l{day}", f"Quayside Rovers win on day {day}", section="harbour") for day in range(20)))
    with worker.context.database.write() as connection:
        replace_taxonomy(connection, before, parse_taxonomy(taxonomy))
    worker.learn()
    assert (worker.model.labelled, worker.top("unlabelled")) == (21, "Town")


def test_a_routine_model_finishes_what_the_last_one_left_stale(worker, monkeypatch):
    monkeypatch.setattr(reclassification, "_BATCH", 2)
    worker.arrive(*(change(f"n{number}", f"Notice {number}") for number in range(5)))
    with worker.context.database.write() as connection:
        reclassification.mark_stale(connection, after=0)
    reclassify(worker.classifier)
    assert worker.model.reclassifying == 3
    with worker.context.database.write() as connection:
        reclassification.mark_stale(connection, after=store.before_latest(connection, 1))
    assert worker.model.reclassifying == 5
    worker.learn()
    assert worker.model.reclassifying == 0


def test_a_category_that_was_dropped_can_be_claimed_later(worker):
    with worker.context.database.write() as connection:
        replaced = replace_taxonomy(connection, TAXONOMY, parse_taxonomy('[SPORTS]\n[Town]\nformerly = ["Politics"]'))
    assert (replaced.moved, replaced.dropped) == ({"Sports": "SPORTS", "Politics": "Town"}, ["Local"])


@pytest.mark.parametrize(
    ("taxonomy", "merged"),
    [
        ('[Sports]\n[Town]\nformerly = ["Local"]', []),
        ('[Sports]\nformerly = ["Local"]\n[Arts]', ["Local"]),
        ('[SPORTS]\nformerly = ["Local"]\n[Arts]', ["Local"]),
        ('[All]\nformerly = ["Local", "Sports"]\n[Arts]', ["Sports", "Local"]),
        ('[Sports]\nformerly = ["Dropped earlier"]\n[Local]', ["Dropped earlier"]),
    ],
)
def test_a_merge_is_told_from_a_rename(new_context, taxonomy, merged):
    with new_context("classifier").database.write() as connection:
        assert replace_taxonomy(connection, TAXONOMY, parse_taxonomy(taxonomy)).merged == merged


def test_a_withdrawn_articles_correction_no_longer_trains_the_model(worker, later):
    worker.arrive(change("first", "Quayside Rovers win at football"), change("second", "Quayside Rovers play football"))
    worker.correct("first", "Local")
    worker.arrive(change("first", deleted=True, withdrawn=True))
    worker.learn()
    later(clock.MINUTE)
    worker.learn()
    assert (worker.model.labelled, worker.top("second")) == (0, "Sports")


def test_a_correction_trains_the_model_even_after_its_article_is_gone(worker, later):
    worker.arrive(change("first", "Quayside Rovers win at football"), change("second", "Quayside Rovers play football"))
    worker.correct("first", "Local")
    worker.arrive(change("first", deleted=True))
    worker.learn()
    assert worker.top("second") == "Sports"
    later(clock.MINUTE)
    worker.learn()
    assert worker.top("second") == "Local"


def test_a_correction_follows_its_article_to_a_new_id_and_outlasts_a_new_method(worker, cache):
    worker.arrive(change("from-feed", "Tennis final"))
    worker.correct("from-feed", "Local")
    worker.arrive(change("from-api", "Tennis final"), change("from-feed", deleted=True, replaced_by="from-api"))
    restarted = ClassifierJobs(worker.context, cache, category_method="knn")
    restarted.learn()
    assert restarted.model.method == "knn"
    assert restarted.published["from-api"].categories == {"Local": 1}


def test_another_embedding_model_embeds_every_article_again(worker, cache):
    worker.arrive(change("old", STRIKE))
    before = worker.published["old"]
    folder = str(model_files()[1].parent)
    worker.context.settings = worker.context.settings.model_copy(update={"embedding_model": folder})
    restarted = ClassifierJobs(worker.context, cache)
    restarted.learn()
    assert (restarted.model.embedder, restarted.model.reclassifying) == (folder, 0)
    assert restarted.published["old"].seq > before.seq


def test_stories_go_on_across_replicas_and_lost_batches(worker, cache):
    worker.arrive(change("other", "Museum returns stolen bronze"))
    ClassifierJobs(worker.context, cache).arrive(change("planet", STRIKE))
    worker.arrive(change("bugle", STRIKE))
    assert worker.published["planet"].story == worker.published["bugle"].story

    lost = change("gazette", "Museum returns stolen bronze")
    worker.intake.prepare([change("other", deleted=True)])
    worker.arrive(lost)
    assert worker.published["gazette"].story == worker.published["other"].story


def test_followers_hear_of_a_merge(worker):
    worker.arrive(change("morning", STRIKE, source="planet"), change("evening", STRIKE, source="planet"))
    assert len({each.story for each in worker.published.values()}) == 2
    heard = max(each.seq for each in worker.published.values())
    worker.arrive(change("bugle", STRIKE))
    assert len({each.story for each in worker.published.values()}) == 1
    assert sum(each.seq > heard for each in worker.published.values()) == 2


def test_a_deletion_is_published_for_a_month(worker, later):
    worker.arrive(change("kept", STRIKE), change("gone", deleted=True))
    store.drop_old_deletions(worker.context.database)
    assert worker.published["gone"].deleted
    later(31 * clock.DAY)
    store.drop_old_deletions(worker.context.database)
    assert worker.published.keys() == {"kept"}
