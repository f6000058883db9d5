import numpy as np
import pytest

from mlsom_cli.engines.multilabel.ensemble.blending import fit_blend
from mlsom_cli.engines.multilabel.ensemble.members import View, fit_member
from mlsom_cli.engines.multilabel.ensemble.rank_scale import fit_rank_scale
from mlsom_cli.engines.multilabel.trend import fit_trend, relevance
from mlsom_cli.engines.som.projection import principal_axes


def centred(table):
    return (table - table.mean(axis=0)).astype(np.float32)


def test_the_rank_scale_interpolates_between_its_knots():
    generator = np.random.default_rng(0)
    features, new = generator.lognormal(0, 2, (2, 500, 3)).round(1)
    features[:, 2] = features[:, 2] > 9
    scale = fit_rank_scale(features)
    for column, knots, levels in zip(range(3), scale.knots.T, scale.levels.T, strict=True):
        expected = np.interp(new[:, column], knots, levels)
        assert scale.apply(new)[:, column] == pytest.approx(expected, abs=1e-6)


def test_a_rare_count_of_one_stands_clear_of_zero():
    counts = np.zeros((1000, 1))
    counts[:10, 0] = [1, 1, 1, 1, 1, 1, 2, 2, 5, 400]
    zero, one, two, most = fit_rank_scale(counts).apply(np.array([[0], [1], [2], [400]]))[:, 0]
    assert zero == 0
    assert 0.45 < one < two < most == 1


def test_relevance_sees_a_line_and_a_parabola():
    table = centred(np.random.default_rng(0).random((400, 20)))
    targets = centred(np.column_stack([table[:, 3] > 0, np.abs(table[:, 7]) > 0.25]))
    found = relevance(table, targets)
    assert found[[3, 7]].min() > 20 * np.delete(found, [3, 7]).max()


@pytest.mark.parametrize("columns", [10, 900])  # with and without the Gram matrix
def test_the_trend_finds_a_linear_law(columns):
    table = centred(np.random.default_rng(0).normal(size=(400, columns)))
    slopes = np.zeros((columns, 2), dtype=np.float32)
    slopes[[0, 1, 2], [0, 0, 1]] = 1, -1, 2
    targets = table @ slopes
    found = fit_trend(table[:300], targets[:300], table[300:], targets[300:])
    assert found == pytest.approx(slopes, abs=0.15)


def test_principal_axes_are_the_leading_ones():
    generator = np.random.default_rng(0)
    table = generator.normal(size=(500, 5)) * [1, 20, 1, 5, 1]
    axes = principal_axes(table, 2, generator)
    assert np.abs(axes) == pytest.approx(np.eye(5)[:, [1, 3]], abs=0.05)


def test_sensitivity_is_the_squared_slope_of_the_smooth_opinion():
    generator = np.random.default_rng(0)
    table = centred(generator.random((300, 3)))
    labels = table[:, :1] + table[:, 1:2] / 2 > 0
    view = View(np.float32([1, 2, 3]), np.empty((3, 0), dtype=np.float32))
    member = fit_member(view, 6, 4, table, labels, centred(labels), generator)
    smooth = [member.opinions(table + step)[1] for step in 1e-6 * np.eye(4, 3)]
    slopes = np.mean(np.square(smooth[:3] - smooth[3]), axis=(1, 2))
    found = member.sensitivity(table, generator)
    assert found / found.sum() == pytest.approx(slopes / slopes.sum(), rel=0.01)


def test_the_blend_trusts_the_informed_opinion_and_never_a_contrary_one():
    generator = np.random.default_rng(0)
    chances = generator.random((2000, 3))
    truth = generator.random(chances.shape) < chances
    noise = generator.normal(0, 0.3, (2, *chances.shape))
    opinions = np.float32([noise[0], chances - 0.5, 0.5 - truth + noise[1]])
    blend = fit_blend(opinions, truth, truth.mean(axis=0), generator)
    assert blend.weights == pytest.approx([0, 1, 0], abs=0.05)
    assert np.abs(blend.chances(chances - 0.5) - chances).mean() < 0.02
