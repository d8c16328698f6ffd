"""Fits a category model. A server runs this module as a process of its own, to get scikit-learn's memory back."""

import pickle
import sys
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from services.classifier.learning.predictors import CategoryMethod, KnnPredictor, LinearPredictor, Predictor
from services.classifier.learning.tf_idf import Vocabulary
from services.classifier.learning.training_set import Example, TrainingSet
from services.common.text.embedding import Vectors

_NEAR_DUPLICATE_COSINE = 0.6


def fit(method: CategoryMethod, training_set: TrainingSet) -> Predictor:
    examples = [*training_set.examples, *training_set.labelled]
    if method == "knn":
        return _fit_knn(training_set.names, examples)
    return _fit_linear(training_set.names, [*examples, *_pseudo_labels(training_set)])


def _pseudo_labels(training_set: TrainingSet) -> list[Example]:
    """Unlabelled articles, under their likeliest category, for the categories that are short of labelled ones.

    A site has sections for only some categories. Left at that, the model learns that whatever reads like the site's
    own articles belongs to those few, and does far worse than with no labels at all.
    """
    if not training_set.labelled or not training_set.unlabelled:
        return []
    texts, embeddings = zip(*training_set.unlabelled, strict=True)
    predictions = _fit_linear(training_set.names, training_set.examples).predict(texts, embeddings)
    counts = Counter(example.category for example in training_set.labelled)
    enough = max(counts.values())
    known = np.array([example.embedding for example in training_set.labelled])

    def contradicted(embedding: Vectors, predicted: str) -> bool:
        # Otherwise the very guesses that an editor is correcting would be fed back into the model.
        cosines = known @ embedding
        return (
            bool(cosines.max() > _NEAR_DUPLICATE_COSINE)
            and training_set.labelled[int(cosines.argmax())].category != predicted
        )

    chosen = []
    for row in sorted(range(len(texts)), key=lambda row: -max(predictions[row].values())):
        category = next(iter(predictions[row]))
        if counts[category] < enough and not contradicted(embeddings[row], category):
            counts[category] += 1
            chosen.append(Example(texts[row], embeddings[row], category))
    return chosen


def _fit_linear(names: list[str], examples: Sequence[Example]) -> Predictor:
    vocabulary, words = _tf_idf([LinearPredictor.terms(example.text) for example in examples])
    embeddings = np.array([example.embedding for example in examples])
    svm = LinearSVC(C=0.3, class_weight="balanced", dual=True, max_iter=5000, random_state=0).fit(
        sparse.hstack([embeddings, words], format="csr"),
        [names.index(example.category) for example in examples],
        sample_weight=[example.weight for example in examples],
    )
    weights = np.vstack([svm.coef_.T, svm.intercept_]).astype(np.float32)
    if len(names) == 2:
        weights = np.hstack([-weights, weights])
    split = embeddings.shape[1]
    return LinearPredictor(names, vocabulary, meanings=weights[:split], words=weights[split:-1], bias=weights[-1])


def _fit_knn(names: list[str], examples: Sequence[Example]) -> Predictor:
    vocabulary, words = _tf_idf([KnnPredictor.terms(example.text) for example in examples])
    by_term = words.tocsc()
    labels = np.array([names.index(example.category) for example in examples])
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
