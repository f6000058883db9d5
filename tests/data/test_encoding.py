import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mlsom_cli.data.encoders import Category, Number
from mlsom_cli.data.encoders.categories import OTHER
from mlsom_cli.data.encoders.matrix import fit_encoding

FEATURES = (
    Number("x"),
    Category("kind", categories=("a", "b", "c")),
    Category("sex", categories=("f", "m")),
    Number("k"),
)
VALUES = np.array([[2, 0, 0, 5], [4, 1, 1, 5], [10, 2, 1, 5], [np.nan, 2, 1, 5]] * 2)


def test_the_encoding_worked_by_hand():
    encoding = fit_encoding(FEATURES, VALUES, "minmax")
    assert encoding.names == ("x", "kind=a", "kind=b", "kind=c", "sex=m", "k")
    assert encoding.sources.tolist() == [0, 1, 1, 1, 2, 3]
    new = np.array([[18, 0, 0, 9], [np.nan] * 4])
    assert encoding.apply(new).tolist() == [[2, 1, 0, 0, 0, 0], [0.25, 0.25, 0.25, 0.5, 0.75, 0]]


def test_the_other_scales():
    standard = fit_encoding(FEATURES, VALUES, "standard").apply(VALUES)
    np.testing.assert_allclose(standard.mean(axis=0), 0, atol=1e-15)
    np.testing.assert_allclose(standard.std(axis=0), [1, 1, 1, 1, 1, 0])
    assert fit_encoding(FEATURES, VALUES, "none").apply(VALUES)[3].tolist() == [4, 0, 0, 1, 1, 5]


@pytest.mark.parametrize("scale", ["minmax", "standard", "none"])
@pytest.mark.parametrize("known", ["b", "bd", "bdf"])
@pytest.mark.parametrize("new", "acz")
def test_a_category_of_the_test_rows_alone_is_as_a_new_one(new, known, scale):
    categories, rows = tuple(sorted(known + new)), 2 * known + known[:1]
    values = np.array([*map(categories.index, rows), np.nan, categories.index(new)])[:, None]
    fitted = fit_encoding(
        [Category("k", categories=categories)], values, scale, np.arange(len(rows) + 1)
    )
    alone = np.array([*map(known.index, rows), np.nan, OTHER])[:, None]
    expected = fit_encoding([Category("k", categories=tuple(known))], alone[:-1], scale)
    np.testing.assert_array_equal(fitted.apply(values), expected.apply(alone))
    assert fitted.names == expected.names and new not in fitted.features[0].categories


def test_only_the_selected_rows_are_fitted_and_none_is_changed():
    values = np.random.default_rng(0).normal(size=(50, 20_000))
    features = [Number(str(at)) for at in range(20_000)]
    rows, before = np.arange(5, 40), values.copy()
    encoded = fit_encoding(features, values, "minmax", rows).apply(values, rows)
    own = values[rows]
    np.testing.assert_allclose(encoded, (own - own.min(axis=0)) / np.ptp(own, axis=0))
    assert (values == before).all()


cells = st.floats(-1e100, 1e100) | st.sampled_from([np.nan, np.inf, 0])


@settings(max_examples=60)
@given(arrays(float, (6, 2), elements=cells), st.sampled_from(["minmax", "standard", "none"]))
def test_the_result_is_always_finite_even_squared(values, scale):
    encoding = fit_encoding([Number("x"), Number("y")], values[:3], scale)
    assert np.isfinite(encoding.apply(values) ** 2).all()


def test_only_the_commonest_categories_get_columns():
    postcode = Category("postcode", categories=tuple(map(str, range(30_000))))
    codes = np.append(np.arange(60_000.0) % 30_000, [7, 29_999] * 70)[:, None]
    names = fit_encoding([postcode], codes, "minmax").names
    assert names == ("postcode=7", "postcode=29999")
