"""Without classes: the number of clusters, and what is said of each."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu, skew
from sklearn.metrics import adjusted_rand_score, silhouette_score

from mlsom_cli import KFLANN, KFLANNSelector
from mlsom_cli.engines.kflann.network.table import make_table
from mlsom_cli.engines.kflann.segments.centroids import silhouettes
from mlsom_cli.engines.kflann.segments.choice import find_segments
from tests.cli.test_kflann import table, words

SELECT = "kflann select --dataset own.csv --no-target --holdout 0 --out out"


def blobs(clusters, features, rows):
    random = np.random.default_rng(1)
    centres = 8 * np.array([random.permutation(clusters) for _ in range(features)]).T
    truth = np.arange(rows) % clusters
    return centres[truth] + random.normal(size=(rows, features)), truth


def write(values):
    pd.DataFrame(values).round(3).add_prefix("x").to_csv("own.csv", index=False)


@pytest.fixture
def customers(cli):
    """Three kinds of customer, with a skewed amount, a category, a date and blank cells."""
    random, kind = np.random.default_rng(0), np.arange(240) % 3
    frame = pd.DataFrame(
        {
            "spend": np.exp(random.normal(2 + 2.5 * kind, 0.35)).round(2),
            "visits": random.normal(np.array([30, 10, 20])[kind], 1.5).round(),
            "plan": np.array(["free", "plus", "pro"])[kind],
            "joined": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(99, size=240), "D"),
        }
    )
    frame.loc[:3, "visits"] = frame.loc[4:5, "plan"] = np.nan
    frame.to_csv("own.csv", index=False)
    return frame.assign(kind=kind)


def test_segments_are_counted_described_and_saved(cli, customers):
    shown = cli(f"{SELECT} --save model.npz --report")
    assert max(map(len, shown.stdout.splitlines())) <= 80
    assert "3 repeats best; the runner-up" in words(shown) and "no clear" not in words(shown)
    assert "pro in 99%" in words(shown) or "pro in 100%" in words(shown)
    counts = table("cluster_counts").set_index("clusters")
    assert counts.index.tolist() == [*range(2, 13)]
    assert (counts["quality"] * counts["stability"]).idxmax() == counts["chosen"].idxmax() == 3

    labels = table("clusters")["cluster"]
    assert adjusted_rand_score(customers["kind"], labels) > 0.97
    assigned = pd.read_csv(StringIO(cli("kflann assign model.npz own.csv").stdout))
    assert assigned["cluster"].tolist() == labels.tolist()

    lines = table("profiles").set_index(["cluster", "name"])
    for cluster, own in customers.groupby(labels):
        for name in ("spend", "visits"):
            line, rest = lines.loc[cluster, name], customers[name].drop(own.index).dropna()
            assert float(line["value"]) == pytest.approx(own[name].median())
            assert float(line["overall"]) == pytest.approx(customers[name].median())
            above = mannwhitneyu(own[name].dropna(), rest).statistic / own[name].count() / len(rest)
            assert line["effect_size"] == pytest.approx(2 * above - 1)
        assert lines.loc[cluster, "plan"]["value"] == own["plan"].mode()[0]
        assert lines.loc[cluster, "joined"]["value"].startswith("2024-0")


def test_of_many_columns_at_most_half_are_kept(cli):
    values, truth = blobs(4, 14, 200)
    write(values)
    cli(SELECT)
    assert 2 <= table("summary")["size"][0] <= 7
    assert adjusted_rand_score(truth, table("clusters")["cluster"]) == 1


def test_one_long_cloud_has_no_clear_clusters(cli):
    random = np.random.default_rng(0)
    write(random.normal(size=(300, 5)) + 2 * random.normal(size=(300, 1)))
    assert "no clear clusters" in words(cli(SELECT))
    assert "no clear clusters" in words(cli("kflann cluster --dataset own.csv --no-target"))


def test_the_cap_is_named(cli):
    write(blobs(15, 6, 450)[0])
    assert "No more than 12 are tried" in words(cli(SELECT))
    assert "repeats best" not in words(cli(f"{SELECT} --clusters 15 --overwrite"))
    assert table("summary")["clusters"][0] == 15


@pytest.mark.parametrize("rows", [2, 3, 5, 9])
def test_a_few_rows(cli, rows):
    write(blobs(2, 3, rows)[0])
    cli(f"{SELECT} --report")
    assert table("profiles").groupby("cluster")["rows"].first().sum() == rows


def test_rows_beyond_the_sample_get_segments_whatever_their_order():
    values, truth = blobs(5, 4, 3000)
    forward, backward = (
        find_segments(make_table(each, np.arange(4), "tame")) for each in (values, values[::-1])
    )
    assert forward.clusters == 5 and adjusted_rand_score(truth, forward.labels) == 1
    assert forward.labels.tolist() == backward.labels[::-1].tolist()
    assert forward.scores.tolist() == backward.scores.tolist()


def test_the_silhouette_is_rousseeuws():
    values, truth = blobs(3, 2, 50)
    labels = np.append(truth[:-1], 3)  # with a cluster of one row
    assert silhouettes(values, [labels])[0] == pytest.approx(silhouette_score(values, labels))


def test_only_skewed_amounts_are_tamed():
    random = np.random.default_rng(0)
    amount = random.lognormal(0, 1, 500).clip(max=9)
    values = np.column_stack([amount, amount - 5, random.random(500), amount > 3])
    tamed, plain = (make_table(values, np.arange(4), how).points for how in ("tame", "clip"))
    assert skew(plain[0]) > 2 and skew(tamed[0]) == pytest.approx(1, abs=0.03)
    assert (np.diff(tamed[0, amount.argsort()]) >= 0).all() and (tamed[1:] == plain[1:]).all()


def test_mall_has_five_segments_by_income_and_spending(shared):
    frame = pd.read_csv(shared / "datasets/clusters/mall.csv").iloc[:, 2:]
    selector = KFLANNSelector().fit(frame)
    assert selector.support_.tolist() == [False, True, True]
    assert KFLANN(selector.n_clusters_).fit(selector.transform(frame)).n_clusters_ == 5


def test_folds_that_choose_other_numbers_are_named(cli):
    random = np.random.default_rng(0)
    write(random.normal(size=(60, 4)) + random.normal(size=(60, 1)))
    assert "so their figures do not compare" in words(cli(f"{SELECT} --details --holdout 5"))
