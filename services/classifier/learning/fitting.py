"""Fits a category model. A server runs this module as a process of its own, to get scikit-learn's memory back."""

import pickle
import sys
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from services.classifier.learning.examples import Example, TrainingSet
from services.classifier.learning.predictors import KnnPredictor, LinearPredictor, Method, Predictor
from services.classifier.learning.vocabulary import Vocabulary
from services.common.text.embedding import Vectors

_MUCH_ALIKE = 0.6


def fit(method: Method, training_set: TrainingSet) -> Predictor:
    lessons = [*training_set.examples, *training_set.labelled]
    if method == "knn":
        return _fit_knn(training_set.names, lessons)
    return _fit_linear(training_set.names, [*lessons, *_pseudo_labels(training_set)])


def _pseudo_labels(training_set: TrainingSet) -> list[Example]:
    """Unlabelled articles, under their likeliest category, for the categories that are short of labelled ones.

    A site has sections for only some categories. Left at that, the model learns that whatever reads like the site's
    own articles belongs to those few, and does far worse than with no labels at all.
    """
    if not training_set.labelled or not training_set.unlabelled:
        return []
    texts, embeddings = zip(*training_set.unlabelled, strict=True)
    guesses = _fit_linear(training_set.names, training_set.examples).predict(texts, embeddings)
    counts = Counter(lesson.category for lesson in training_set.labelled)
    enough = max(counts.values())
    known = np.array([lesson.embedding for lesson in training_set.labelled])

    def contradicted(embedding: Vectors, guess: str) -> bool:
        # Otherwise the very guesses that an editor is correcting would be taught back to the model.
        cosines = known @ embedding
        return bool(cosines.max() > _MUCH_ALIKE) and training_set.labelled[int(cosines.argmax())].category != guess

    chosen = []
    for row in sorted(range(len(texts)), key=lambda row: -max(guesses[row].values())):
        category = next(iter(guesses[row]))
        if counts[category] < enough and not contradicted(embeddings[row], category):
            counts[category] += 1
            chosen.append(Example(texts[row], embeddings[row], category))
    return chosen


def _fit_linear(names: list[str], lessons: Sequence[Example]) -> Predictor:
    vocabulary, words = _tf_idf([LinearPredictor.terms(lesson.text) for lesson in lessons])
    meanings = np.array([lesson.embedding for lesson in lessons])
    svm = LinearSVC(C=0.3, class_weight="balanced", dual=True, max_iter=5000, random_state=0).fit(
        sparse.hstack([meanings, words], format="csr"),
        [names.index(lesson.category) for lesson in lessons],
        sample_weight=[lesson.weight for lesson in lessons],
    )
    weights = np.vstack([svm.coef_.T, svm.intercept_]).astype(np.float32)
    if len(names) == 2:
        weights = np.hstack([-weights, weights])
    split = meanings.shape[1]
    return LinearPredictor(names, vocabulary, meanings=weights[:split], words=weights[split:-1], bias=weights[-1])


def _fit_knn(names: list[str], lessons: Sequence[Example]) -> Predictor:
    vocabulary, words = _tf_idf([KnnPredictor.terms(lesson.text) for lesson in lessons])
    by_term = words.tocsc()
    labels = np.array([names.index(lesson.category) for lesson in lessons])
    return KnnPredictor(
        names, vocabulary, starts=by_term.indptr, examples=by_term.indices, weights=by_term.data, labels=labels
    )


def _tf_idf(documents: Sequence[Sequence[str]]) -> tuple[Vocabulary, sparse.csr_matrix]:
    vocabulary = Vocabulary.of(documents)
    columns, values = zip(*map(vocabulary.vector, documents), strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    shape = len(documents), len(vocabulary)
    return vocabulary, sparse.csr_matrix((np.concatenate(values), np.concatenate(columns), starts), shape=shape)


if __name__ == "__main__":
    sys.stdout.buffer.write(fit(*pickle.load(sys.stdin.buffer)).to_bytes())
