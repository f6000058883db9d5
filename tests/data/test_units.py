import numpy as np
import pytest

from mlsom_cli.errors import InputError

NUMBERS = [round(at * at / 7 + 0.5, 1) for at in range(40)]
WEIGHTS = [f"{number} kg" for number in NUMBERS]
SHARES = [f"{at * 2 + 3}%" for at in range(40)]


def column(cells):
    return "n;x\n" + "".join(f"{at % 3};{cell}\n" for at, cell in enumerate(cells))


@pytest.mark.parametrize("unit", [" kg", "kg", " EUR", " years", "°C", "m", " m²", " widgets"])
@pytest.mark.parametrize("mark", ".,")
def test_a_shared_unit_is_set_aside(unit, mark, load, read_new, block_size):
    content = column(f"{number}{unit}".replace(".", mark) for number in NUMBERS)
    dataset = load(content, no_target=True)
    values, _, _ = read_new(content, dataset)
    assert dataset.values[:, 1].tolist() == values[:, 1].tolist() == NUMBERS
    assert "numbers with a unit: 'x'" in dataset.notes[0]


def test_a_unit_may_be_respelled_or_left_out(load, read_new):
    dataset = load(column(["1 year", "45 years", "7 Years", "9", "3 yrs"] * 4))
    assert dataset.values[:5, 1].tolist() == [1, 45, 7, 9, 3]
    assert read_new(column(["8", "2 years"]), dataset)[0][:, 1].tolist() == [8, 2]


@pytest.mark.parametrize(
    "codes",
    [
        ("12A", "14A"),
        ("12A", "12B"),
        ("1st", "2nd"),
        ("4G", "5G"),
        ("1 low", "2 high"),
        ("$5", "a"),
    ],
)
def test_codes_stay_categories(codes, load):
    assert load(column(codes * 9)).features[1].categories == codes


@pytest.mark.parametrize(("cells", "odd"), [(WEIGHTS, "130 lb"), (["$5", "$7.5"] * 20, "€6")])
def test_mixed_units_are_two_features_and_a_new_unit_is_refused(
    cells, odd, load, read_new, block_size
):
    mixed = load(column([*cells, odd]))
    assert [feature.name for feature in mixed.features] == ["n", "x", "x (unit)"]
    assert mixed.values[-1, 1] in (130, 6) and mixed.values[-1, 2] != mixed.values[0, 2]
    assert read_new(column([odd]), mixed)[0][0, 1:].tolist() == mixed.values[-1, 1:].tolist()
    assert np.isnan(read_new(column(["3 oz"]), mixed)[0][0, 1:]).all()
    with pytest.raises(InputError, match=f"line 2, column 'x': '{odd}' has another unit"):
        read_new(column([odd]), load(column(cells)))


def test_words_among_numbers_with_a_unit_are_as_among_any_numbers(load):
    assert load(column([*WEIGHTS, "oops"])).missing == 1
    assert load(column([*WEIGHTS, *["unknown"] * 9])).features[2].categories == ("kg", "unknown")


def test_percentages_agree_with_fractions_only(load, read_new, block_size):
    assert load(column([*SHARES, "0.71"])).values[-2:, 1].tolist() == [0.81, 0.71]
    with pytest.raises(InputError, match="line 42, column 'x': '71' has no % sign"):
        load(column([*SHARES, "71"]))
    signed, fractions = load(column(SHARES)), load(column([0.5, 0.25]))
    for dataset in (signed, fractions):
        assert read_new(column(["71%", "0.71"]), dataset)[0][:, 1].tolist() == [0.71, 0.71]
    with pytest.raises(InputError, match="'71' has no % sign, unlike the training rows"):
        read_new(column(["71"]), signed)
    with pytest.raises(InputError, match="the training rows had no % sign"):
        read_new(column(["71%"]), load(column([71, 8])))


@pytest.mark.parametrize(
    ("unit", "limit", "value"),
    [
        ("", "<0.25", 0.25),
        ("", ">= 890", 890),
        (" kg", "≤0.25 kg", 0.25),
        (" kg", ">890", 890),
        (" kg", ">890 lb", np.nan),
        ("%", "<0.5%", 0.005),
        ("%", "<0.5", np.nan),
        ("", "<LOD", np.nan),
    ],
)
@pytest.mark.parametrize("mark", ".,")
def test_a_limit_among_numbers_is_its_number(unit, limit, value, mark, load, read_new):
    content = column([*(f"{number}{unit}" for number in NUMBERS), limit]).replace(".", mark)
    dataset = load(content, no_target=True)
    values, _, notes = read_new(content, dataset)
    np.testing.assert_array_equal([dataset.values[-1, 1], values[-1, 1]], value)
    for said in (" ".join(dataset.notes), notes):
        assert ("taken as missing" if np.isnan(value) else "is read as its number") in said


def test_bands_with_limits_stay_categories(load):
    assert len(load(column(["<=50K", ">50K"] * 9)).features[1].categories) == 2
    assert len(load(column(["<5", ">5", "5"] * 9)).features[1].categories) == 3
