import numpy as np
import pytest

from mlsom_cli.data.new_rows import read_new_rows
from mlsom_cli.errors import InputError

TRAINING = "code,x,live,kind,a\nk1,1.5,yes,pop,0\nk2,4,no,rock,1\nk3,2,no,pop,1\nk4,-999,no,pop,0\n"


@pytest.fixture
def trained(load):
    return load(TRAINING, labels="a", missing=("-999",))


def test_columns_are_matched_by_name_and_ids_keep_their_spelling(trained, read_new):
    values, ids, _ = read_new(
        "Kind,extra,LIVE,code,x\nROCK,1,1,1.50,7\npop,2,false,007,8\n", trained
    )
    assert values.tolist() == [[7, 1, 1], [8, 0, 0]]
    assert ids == {"code": ["1.50", "007"]}


def test_the_rows_keep_their_order_across_chunks(trained, read_new, block_size):
    rows = [f"{at * 37 % 300:04},{at},no,pop\n" for at in range(300)]
    rows[200] = "?,?,?,?\n"
    values, ids, _ = read_new("code,x,live,kind\n" + "".join(rows), trained)
    assert ids["code"] == [row.split(",")[0] for row in rows]
    assert np.delete(values[:, 0], 200).tolist() == [*range(200), *range(201, 300)]


def test_a_missing_column_is_named(trained, read_new):
    with pytest.raises(InputError, match=r"lacks the column 'kind'.*Did you mean 'kinds'"):
        read_new("x,live,kinds\n1,no,pop\n", trained)


def test_strays_and_the_users_mark_are_missing_and_a_new_category_is_not(trained, read_new):
    values, _, notes = read_new("x,live,kind\n-999,no,jazz\noops,yes,pop\n3,no,pop\n", trained)
    np.testing.assert_array_equal(values, [[np.nan, 0, -1], [np.nan, 1, 0], [3, 0, 0]])
    assert "'jazz' in 'kind'" in notes and "'oops' in new.csv, line 3, column 'x'" in notes


def test_a_column_of_words_in_place_of_numbers_is_refused(trained, read_new):
    with pytest.raises(InputError, match="column 'x': the column held numbers"):
        read_new("x,live,kind\n" + "low,no,pop\n" * 5, trained)


def test_an_id_of_a_new_kind_is_kept(trained, read_new):
    content = "title,x,live,kind\nAa,1,no,pop\nBb,7,no,pop\nCc,2,no,pop\n"
    assert read_new(content, trained)[1] == {"title": ["Aa", "Bb", "Cc"]}


@pytest.mark.parametrize("row", ["7.5,yes,rock", "k9,7.5,yes,rock", "k9,7.5,yes,rock,?"])
def test_a_file_with_no_header_goes_by_position(row, trained, read_new):
    assert read_new(row, trained)[0].tolist() == [[7.5, 1, 1]]


def test_positions_are_never_guessed(load, read_new):
    trained = load("1,1.5,2,9\n2,4,1,8\n1,3,1,8\n", target="1", ignore=("4",))
    for row in ("7.5,3", "7.5,3,9", "1,7.5,3,9", "u,v\n7.5,3"):
        assert read_new(row, trained)[0].tolist() == [[7.5, 3]]
    with pytest.raises(InputError, match=r"5 columns.*2 or 3 or 4"):
        read_new("9,1,7.5,3,9", trained)


@pytest.mark.parametrize("first", ["X1,,,north", "X1,,,west", "X1,unknown,,north"])
def test_a_first_row_without_numbers_is_no_row_of_units(first, load, read_new):
    header, rows = "code,x,y,side\n", "007,1.5,2,north\n012,4,9,south\n031,2,1,north\n"
    values, _, notes = read_new(f"{header}{first}\n{rows}", load(header + rows, ignore=("code",)))
    assert len(values) == 4 and "Skipped" not in notes


@pytest.mark.parametrize("blank", [",,,\n", "\n", "code,x,live,kind\n"])
@pytest.mark.parametrize("before", [0, 1, 70])
def test_blank_rows_keep_their_places(before, blank, trained, write, block_size):
    header, row = "code,x,live,kind\n", '"k\n1",1.5,no,pop\n'
    path = write(header + row * before + (blank + row * 40) * 2 + "\n\n", "new.csv")
    gaps = np.concatenate([part.blank for part in read_new_rows(path, trained.features)])
    if before or blank != header:  # which is then the header's second row
        assert len(gaps) == before + 82 and np.flatnonzero(gaps).tolist() == [before, before + 41]
    assert np.count_nonzero(~gaps) == before + 80


@pytest.mark.parametrize(
    ("training", "settings"),
    [("n;x\n5;8.550\n2;679\n", {"decimal": "comma"}), ("n;x\n5;8.550,5\n2;679\n", {})],
)
def test_the_decimal_mark_is_remembered(training, settings, load, read_new, write):
    trained = load(training, **settings)
    for separator in ";\t":
        values, _, notes = read_new("n;x\n1;6.520\n".replace(";", separator), trained)
        assert values.tolist() == [[1, 6520]] and "read as 6520" in notes
    with pytest.raises(InputError, match=r"dataset.decimal"):  # 0.5 must not change the other row
        read_new("n;x\n0.5;1\n1;6.520\n", trained)
    test = write("n;x\n1;6.520\n", "test.csv")
    assert load(training, test=test, **settings).values[-1, 1] == 6520


@pytest.mark.parametrize(("day", "settings"), [("01/13", {}), ("01/03", {"day_first": False})])
def test_the_order_of_day_and_month_is_remembered(day, settings, load, read_new, block_size):
    trained = load("x,day\n" + f"1.5,{day}/1970\n4,01/02/1970\n" * 5, **settings)
    doubtful, own = "1,01/02/1970\n" * 99, "1,13/01/1970\n"
    values, _, notes = read_new("x,day\n" + doubtful, trained)
    assert values[0, 1] == 25570 and "as in the training file" in notes
    for rows in (own + doubtful, doubtful + own):
        with pytest.raises(InputError, match=r"dataset.day_first"):
            read_new("x,day\n" + rows, trained)
        assert set(read_new("x,day\n" + rows, trained, day_first=True)[0][:, 1]) == {25581, 25600}


def test_a_file_shows_its_own_order_where_training_had_none(load, read_new, block_size):
    trained = load("x,day\n" + "1.5,1970-01-13\n4,1970-02-01\n" * 5)
    doubtful = "x,day\n" + "1,01/02/1970\n" * 99
    assert read_new(doubtful + "1,13/01/1970\n", trained)[0][0, 1] == 25600
    with pytest.raises(InputError, match=r"dataset.day_first"):
        read_new(doubtful, trained)
