import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mlsom_cli.engines.multilabel.baselines.mlknn import fit_mlknn


def test_six_rows_worked_by_hand():
    features = np.array([[0.0], [1], [3], [10], [12], [15]])
    labels = np.array([[1], [1], [0], [0], [0], [0]], dtype=bool)
    # The nearest other rows are 1, 0, 1, 4, 3, 4, so the counts are 1, 1, 1, 0, 0, 0.
    # Priors: 3/8 with the label and 5/8 without.
    # Likelihoods of a count of 0 and 1: (1/4, 3/4) with the label, and (4/6, 2/6) without.
    none, one = 3 / 32 / (3 / 32 + 20 / 48), 9 / 32 / (9 / 32 + 10 / 48)
    prediction = fit_mlknn(features, labels, k=1, smoothing=1).classify(np.array([[0.2], [11.5]]))
    np.testing.assert_allclose(prediction.scores, [[one], [none]])
    assert prediction.labels.tolist() == [[True], [False]]


def literal_scores(features, labels, queries, k):
    def count(row, label, skip=None):
        others = [at for at in range(len(features)) if at != skip]
        others.sort(key=lambda at: ((features[at] - row) ** 2).sum())
        return labels[others[:k], label].sum()

    scores = np.empty((len(queries), labels.shape[1]))
    for label, has in enumerate(labels.T):
        counts = np.array([count(row, label, at) for at, row in enumerate(features)])
        for at, query in enumerate(queries):
            same = counts == count(query, label)
            yes, no = (
                (1 + side.sum()) / (2 + len(side)) * (1 + same[side].sum()) / (k + 1 + side.sum())
                for side in (has, ~has)
            )
            scores[at, label] = yes / (yes + no)
    return scores


@given(st.integers(0, 10_000), st.integers(1, 14), st.integers(1, 6))
def test_equals_the_literal_rule_with_ties_and_one_valued_labels(seed, rows, k):
    random = np.random.default_rng(seed)
    features, queries = (random.integers(3, size=(n, 2)) + 1e9 for n in (rows, 4))
    labels = random.random((rows, 4)) < [0, 0.3, 0.6, 1]
    np.testing.assert_allclose(
        fit_mlknn(features, labels, k, smoothing=1).classify(queries).scores,
        literal_scores(features, labels, queries, min(k, rows - 1)),
    )
