import numpy as np
import pytest

from services.classifier.learning.fitting import fit
from services.classifier.learning.predictors import from_bytes
from services.classifier.learning.training_set import Example, TrainingSet

NAMES = ["Sports", "Arts", "Money"]
AXES = np.eye(5, dtype=np.float32)
EXAMPLES = [
    Example("cup final goal", AXES[0], "Sports"),
    Example("cup winners parade", AXES[0], "Sports"),
    Example("opera final aria", AXES[1], "Arts"),
    Example("savings rates", AXES[2], "Money"),
]


def test_knn_votes_by_tf_idf_cosine():
    knn = fit("knn", TrainingSet(NAMES, EXAMPLES, [], []))
    # Of four examples, "cup" and "final" are in two, and each other word is in one.
    common, rare = 1 + np.log(5 / 3), 1 + np.log(5 / 2)
    sports, arts = common / np.hypot(common * 2**0.5, rare), common / np.hypot(common, rare * 2**0.5)
    expected = {"Sports": sports / (sports + arts), "Arts": arts / (sports + arts), "Money": 0.001}
    assert knn.predict(["Final!"], AXES[:1]) == [pytest.approx(expected, abs=0.001)]


@pytest.mark.parametrize("method", ["linear", "knn"])
@pytest.mark.parametrize("text", ["savings", "", "unheard of", "東京"])
def test_a_saved_model_answers_the_same_and_always_with_three(method, text):
    predictor = fit(method, TrainingSet(NAMES, EXAMPLES, [], []))
    (answer,) = from_bytes(predictor.to_bytes()).predict([text], AXES[2:3])
    assert [answer] == predictor.predict([text], AXES[2:3])
    assert answer.keys() == set(NAMES)
    assert min(answer.values()) > 0


def test_two_categories_are_enough():
    predictor = fit("linear", TrainingSet(NAMES[:2], EXAMPLES[:3], [], []))
    assert [list(each) for each in predictor.predict(["", ""], AXES[:2])] == [["Sports", "Arts"], ["Arts", "Sports"]]


def test_labels_for_one_category_do_not_pull_the_others_into_it():
    house_style = AXES[4]
    labelled = [Example("our reporter writes", (AXES[0] + house_style) / 2**0.5, "Sports")] * 30
    review = ("our reporter writes", (AXES[1] + house_style) / 2**0.5)

    def category_of_the_review(unlabelled):
        predictor = fit("linear", TrainingSet(NAMES, EXAMPLES, labelled, unlabelled))
        return next(iter(predictor.predict([review[0]], review[1][None])[0]))

    assert category_of_the_review([]) == "Sports"
    assert category_of_the_review([review] * 30) == "Arts"
