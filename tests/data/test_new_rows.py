import numpy as np
import pytest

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


def test_the_rows_keep_their_order_across_chunks(trained, read_new, parser):
    rows = [f"{at * 37 % 300:04},{at},no,pop\n" for at in range(300)]
    rows[200] = "?,?,?,?\n"
    values, ids, _ = read_new("code,x,live,kind\n" + "".join(rows), trained)
    assert ids["code"] == [row.split(",")[0] for row in rows]
    assert np.delete(values[:, 0], 200).tolist() == [*range(200), *range(201, 300)]


def test_a_missing_column_is_named(trained, read_new):
    with pytest.raises(InputError, match=r"lacks the column 'kind'.*Did you mean 'kinds'"):
        read_new("x,live,kinds\n1,no,pop\n", trained)


def test_new_categories_strays_and_the_users_missing_mark_are_missing(trained, read_new):
    values, _, notes = read_new("x,live,kind\n-999,no,jazz\noops,yes,pop\n3,no,pop\n", trained)
    np.testing.assert_array_equal(values, [[np.nan, 0, np.nan], [np.nan, 1, 0], [3, 0, 0]])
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
