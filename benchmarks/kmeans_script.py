"""The usual script for segments: python kmeans_script.py FILE.csv [COLUMN TO LEAVE OUT ...]."""

import sys

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale


def by_silhouette(values):
    values = scale(values)
    found = (KMeans(count, random_state=0).fit_predict(values) for count in range(2, 13))
    return max(found, key=lambda labels: silhouette_score(values, labels))


if __name__ == "__main__":
    frame = pd.read_csv(sys.argv[1]).drop(columns=sys.argv[2:])
    print(by_silhouette(frame.fillna(frame.median())).max() + 1)
