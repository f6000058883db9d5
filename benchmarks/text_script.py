"""The usual script for tagging text: `text_script.py PEER C TRAIN TEST TAGS OUT`.

PEER is `logistic` or `napkinxc`. It writes the test rows' scores, with the labels in sorted order.
"""

import sys

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer

TEXTS, LISTS = ("text", "title", "description"), ("director", "cast", "country")
CATEGORIES = ("type", "rating", "release_year", "duration")


def items(cell):
    return [item.strip() for item in cell.replace(";", ",").split(",") if item.strip()]


def vectorizer(column):
    if column in TEXTS:
        words = {"token_pattern": r"\w+(?:'\w+)?|[^\w\s]", "ngram_range": (1, 2)}
        return TfidfVectorizer(sublinear_tf=True, min_df=2, dtype=np.float32, **words)
    return TfidfVectorizer(analyzer=items, min_df=2, dtype=np.float32)


def tables(train, test, tags):
    """The training rows, their labels, the test rows and theirs."""
    frames = [pd.read_csv(path, dtype=str, keep_default_na=False) for path in (train, test)]
    blocks = []
    for column in frames[0].columns.intersection(TEXTS + LISTS + CATEGORIES):
        fitted = vectorizer(column)
        blocks.append(
            [fitted.fit_transform(frames[0][column]), fitted.transform(frames[1][column])]
        )
    binarizer = MultiLabelBinarizer().fit(frames[0][tags].map(items))
    labels = [binarizer.transform(frame[tags].map(items)) > 0 for frame in frames]
    rows = [hstack(parts, format="csr") for parts in zip(*blocks, strict=True)]
    return rows[0], labels[0], rows[1], labels[1]


def scores(peer, c, rows, labels, new):
    if peer == "logistic":
        from sklearn.linear_model import LogisticRegression
        from sklearn.multiclass import OneVsRestClassifier

        # The dual form is the quickest of scikit-learn's solvers on text.
        base = LogisticRegression(C=c, solver="liblinear", dual=True, max_iter=1000, random_state=0)
        return OneVsRestClassifier(base).fit(rows, labels).predict_proba(new)
    from tempfile import TemporaryDirectory

    from napkinxc.models import PLT

    with TemporaryDirectory() as folder:
        model = PLT(folder, liblinear_c=c, threads=1, seed=0)
        model.fit(csr_matrix(rows), [np.flatnonzero(row).tolist() for row in labels])
        found = np.zeros((new.shape[0], labels.shape[1]))
        for row, best in zip(found, model.predict_proba(csr_matrix(new), top_k=50), strict=True):
            for label, chance in best:
                row[label] = chance
    return found


if __name__ == "__main__":
    peer, c, train, test, tags, out = sys.argv[1:]
    np.save(out, scores(peer, float(c), *tables(train, test, tags)[:3]))
