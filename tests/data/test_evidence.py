"""What a cell means does not depend on the order of the rows, the separator or the blocks."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.config.loading import read_config
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.errors import InputError

# Each kind of column: the cells that most rows have, and those that only a few do.
KINDS = [
    (["115", "7", "980"], ["2.398", "1,250", "0.5", "0,5", "2398", "1.234,5", "oops", "", "NA"]),
    (["1.250", "2.398", "17.000"], ["0.125", "3,5", "12", "1.234.567"]),
    (["0.5", "12.25", "3"], ["1,250", "2.398", "-", "1e3", "5 kg"]),
    (["0,5", "12,25", "3"], ["1,250", "2.398", "?"]),
    (["01/02/2024", "03/04/2024"], ["13/01/2024", "01/13/2024", "2024-05-06", "May 6, 2024"]),
    (["10001", "33101", "94110"], ["00501", "K1A"]),
    (["NA"], ["EU", "AS", "12"]),
    (["0", "1"], ["yes", "no", "", "none", "2"]),
    (["3:57", "4:01"], ["1:02:03", "14:30", "soon"]),
    (["90 min", "45 min"], ["2 Seasons", "12", ""]),
]
ROWS = 90


@st.composite
def tables(draw):
    random, columns = np.random.default_rng(draw(st.integers(0, 99))), []
    for usual, rare in draw(st.lists(st.sampled_from(KINDS), min_size=1, max_size=3)):
        odd = draw(st.lists(st.sampled_from(rare), max_size=2))
        columns.append([*random.choice(usual, ROWS - len(odd)), *odd])
    return [[f"r{at}", *row] for at, row in enumerate(zip(*columns, strict=True))]


def text(rows, separator=","):
    stream = io.StringIO()
    header = ["id", *"xyz"][: len(rows[0])]
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows([header, *rows])
    return stream.getvalue()


def by_id(ids, values):
    return dict(zip(ids["id"], np.nan_to_num(values, nan=-1).tolist(), strict=True))


@settings(max_examples=150)
@given(rows=tables(), seed=st.integers(0, 9), separator=st.sampled_from(",;\t|"))
def test_a_column_means_the_same_however_the_file_is_arranged(rows, seed, separator, load):
    def meaning(content):
        try:
            dataset = load(content, no_target=True)
        except InputError as error:
            assert "dataset." in str(error)
            return "a stop that names a setting"
        return dataset.features, by_id(dataset.ids, dataset.values)

    expected = meaning(text(rows))
    shuffled = [rows[at] for at in np.random.default_rng(seed).permutation(ROWS)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mlsom_cli.data.readers.text.BLOCK_BYTES", 200)
        for arranged in (rows, rows[::-1], shuffled):
            assert meaning(text(arranged, separator)) == expected


@settings(max_examples=150)
@given(data=st.data(), kinds=st.lists(st.sampled_from(KINDS), min_size=1, max_size=2))
def test_the_other_rows_can_stop_a_new_row_but_not_change_it(data, kinds, load, read_new):
    training = [[f"t{at}", *(own[at % len(own)] for own, _ in kinds)] for at in range(30)]
    try:
        trained = load(text(training), day_first=False)
    except InputError:
        return
    cells = st.tuples(*(st.sampled_from(usual + rare) for usual, rare in kinds))
    rows = [[f"r{at}", *row] for at, row in enumerate(data.draw(st.lists(cells, max_size=6)))]
    seen = {}
    for part in filter(None, [rows, rows[::-1], rows[::2], *([row] for row in rows)]):
        try:
            values, ids, _ = read_new(text(part), trained)
        except InputError:
            continue
        assert len(values) == len(part)
        for name, row in by_id(ids, values).items():
            assert seen.setdefault(name, row) == row


PRICES = [115 + 12 * at for at in range(200)]


def prices(spell, order=1):
    return text([[f"a{p}", spell(p), p % 7] for p in PRICES[::order]], ";")


def with_points(price):
    return f"{price:,}".replace(",", ".")


@pytest.mark.parametrize("separator", ";\t,")
def test_points_before_thousands_are_never_taken_for_decimals(separator, load, block_size):
    content = prices(with_points).replace(";", separator)
    with pytest.raises(InputError, match=r"'1.003'.*dataset.decimal"):
        load(content)
    assert load(content, decimal="comma").values[:, 0].tolist() == PRICES


@pytest.mark.parametrize("order", [1, -1])
def test_new_rows_with_thousands_agree_with_plain_training_rows(order, load, read_new, block_size):
    assert (
        read_new(prices(with_points, order), load(prices(str)))[0][:, 0].tolist() == PRICES[::order]
    )


def test_three_decimals_throughout_are_decimals(load):
    rows = [[f"r{at}", f"{4 + at / 7:.3f}", f"{9 + at / 3:.3f}", at % 5] for at in range(20)]
    assert load(text(rows)).values[1].tolist() == [4.143, 9.333, 1]


def test_every_digit_of_a_number_is_kept(load):
    numbers = (np.random.default_rng(0).random(5000) * 1e-9).tolist()
    dataset = load("x\n" + "".join(f"{number:.30f}\n" for number in numbers))
    assert dataset.values[:, 0].tolist() == numbers


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["€", "£", "°", "é", "✓", "≥65", "Ærø", "Москва", "東京"])
def test_text_is_decoded_as_it_was_written(word, encoding, load, write):
    content, config = "x,kind\n" + f"1.5,a{word}\n2,b\n" * 9, f"dataset: {{target: a{word}}}"
    if encoding == "cp1252" and word.encode(encoding, "ignore").decode(encoding) != word:
        return
    assert load(content.encode(encoding)).features[1].categories == (f"a{word}", "b")
    assert read_config(write(config.encode(encoding), "c.yaml"))["dataset"]["target"] == f"a{word}"


def test_a_sign_of_money_is_no_reason_to_drop_a_column(load):
    content = "p,q\n" + "".join(f"£{at * at},€{at * 37 % 101}\n" for at in range(30))
    for encoding in ("utf-8", "cp1252"):
        assert load(content.encode(encoding)).values[3].tolist() == [9, 10]


@pytest.mark.parametrize("tail", ["", "% a comment\n"])
@pytest.mark.parametrize(
    "values",
    [["NA", "Gd", "N/A"], ["none", "yes"], ["1.1", "1.10", "01", "1", "001"], ["'?'", "a", "A"]],
)
def test_a_value_that_arff_declares_is_that_value(values, tail, write, read_new, block_size):
    rows = "".join(f"{at}.5,{value}\n" for at, value in enumerate([*values * 20, "?"]))
    content = f"@attribute x real\n@attribute c {{{','.join(values)}}}\n@data\n{rows}{tail}"
    dataset = load_dataset(DatasetSettings(write(content, "r.arff")), "any")
    read = [dataset.features[1].spell(code) for code in dataset.values[:-1, 1]]
    assert read == [value.strip("'") for value in values] * 20 and dataset.missing == 1
    np.testing.assert_array_equal(read_new(content, dataset, "new.arff")[0], dataset.values)


@pytest.mark.parametrize(
    "numbers",
    [
        [*range(1, 70), *range(75, 156)],
        [at for at in range(400) if at % 7 in (0, 1, 3)],
        [*range(1, 51), *range(1001, 1051), "", *range(2001, 2051)],
    ],
)
def test_a_counter_with_gaps_is_an_id(numbers, load):
    dataset = load("sample,x\n" + "".join(f"{n},{at % 9}.5\n" for at, n in enumerate(numbers)))
    assert list(dataset.ids) == ["sample"]
