"""What becomes a label, a target, a feature or an id."""

import numpy as np
import pytest

from mlsom_cli.errors import InputError

X = [round(at * at / 7 + 0.5, 2) for at in range(40)]
BITS = [at % 2 for at in range(40)]


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return "\n".join(",".join(map(str, row)) for row in [list(columns), *rows]) + "\n"


def names(dataset):
    return [feature.name for feature in dataset.features]


@pytest.mark.parametrize(
    "choice", ["tag_a,tag_b", ("tag_b", "tag_a"), "last:2", "tag_*", "TAG_?", "2-3", "Tag A, 3"]
)
def test_each_way_to_name_labels(choice, load):
    dataset = load(table(x=X, tag_a=BITS, tag_b=BITS[::-1]), labels=choice)
    assert dataset.label_names == ("tag_a", "tag_b") and names(dataset) == ["x"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "'happy', 'sad'.*--labels last:2"),
        ({"labels": "hapy"}, "Did you mean 'happy'"),
        ({"labels": "last:9"}, "has 3 columns"),
        ({"labels": "first:2"}, "line 2, column 'x'.*'0.5'"),
        ({"labels": "last:2", "ignore": ("x",)}, "no features"),
    ],
)
def test_labels_are_never_guessed_or_forced(settings, message, load):
    with pytest.raises(InputError, match=message):
        load(table(x=X, happy=BITS, sad=BITS), job="labels", **settings)


def test_an_unknown_label_is_not_a_zero(load):
    content = "x,a,b\n1.5,1,0\n2,?,1\n4,0,\n3,0,0\n"
    dataset = load(content, labels="a,b")
    assert dataset.known.tolist() == [True, False, False, True] and dataset.missing == 2
    with pytest.raises(InputError, match=r"dataset.missing=-1"):
        load(content.replace("?", "-1"), labels="a,b")
    assert not load(content.replace("?", "-1"), labels="a,b", missing=("-1",)).known[1]


def test_blanks_beside_ticks_are_zeros_only_on_request(load, block_size):
    content = "x,a,b\n1.5,x,\n2,,x\n4,x,x\n"
    with pytest.raises(InputError, match="blank_label_is_zero"):
        load(content, labels="a,b")
    dataset = load(content, labels="a,b", blank_label_is_zero=True)
    assert dataset.labels.tolist() == [[1, 0], [0, 1], [1, 1]] and dataset.known.all()
    assert not load(content + "3,?,x\n", labels="a,b", blank_label_is_zero=True).known[3]


@pytest.mark.parametrize(
    "both", ['"pop, rock"', "rock;Pop", "pop|rock", "rock pop", "\"['pop', 'rock']\""]
)
def test_tags_in_one_column(both, load):
    dataset = load(table(x=X[:5], t=["pop", both, "", "?", "rock"]), labels="tags:t")
    assert dataset.label_names in (("pop", "rock"), ("Pop", "rock"))
    assert dataset.labels.tolist() == [[1, 0], [1, 1], [0, 0], [0, 0], [0, 1]]
    assert dataset.known.tolist() == [True, True, True, False, True]


def test_a_space_in_tags_may_be_ambiguous(load):
    content = table(x=X[:2], t=["hard rock", "pop"])
    with pytest.raises(InputError, match="tag_separator"):
        load(content, labels="tags:t")
    assert load(content, labels="tags:t", tag_separator="comma").label_names[0] == "hard rock"


def test_classes_keep_their_names(load):
    dataset = load(table(x=X[:5], c=[10, 20, "?", 2, "10.0"]), target="2")
    assert dataset.class_names == ("2", "10", "20")
    assert dataset.classes.tolist() == [1, 2, -1, 0, 1] and not dataset.known[2]
    assert load(table(x=X[:4], c=["a", "A", "a", "A"]), target="c").class_names == ("A", "a")


def test_a_target_must_be_named_and_hold_classes(load):
    content = table(x=X, name=[f"n{at}" for at in range(40)], kind=BITS)
    for target, message in [(None, "--target kind"), ("x", "continuous"), ("name", "names rows")]:
        with pytest.raises(InputError, match=message):
            load(content, job="target", target=target)
    assert len(load(content, target="x", categorical=("x",)).class_names) == 40


@pytest.mark.parametrize(
    ("name", "cells", "is_id"),
    [
        ("code", [f"p{at}" for at in range(40)], True),
        ("PassengerId", [at * at % 17 for at in range(40)], True),
        ("user_id", [f"{at % 5:03}" for at in range(40)], True),
        ("n", range(1, 41), True),
        ("n", [at * 7 % 40 for at in range(40)], True),
        ("n", [f"{at:03}" for at in range(40)], True),
        ("", [at * at for at in range(40)], True),
        ("acid", X, False),
        ("index", X, False),
        ("state_ID", BITS, False),
        ("income", [at * at for at in range(40)], False),
    ],
)
def test_what_is_an_id(name, cells, is_id, load, block_size):
    content = table(**{name: cells, "x": X})
    dataset = load(content)
    assert names(dataset) == (["x"] if is_id else [name, "x"])
    assert [list(ids) for ids in dataset.ids.values()] == [list(map(str, cells))] * is_id
    assert len(load(content, keep=("1",)).features) == 2


def test_for_kflann_free_text_is_neither_a_feature_nor_an_id(load):
    remarks = [f"it was fine on day {at % 25}" for at in range(40)]
    dataset = load(table(remark=remarks, x=X), job="target", no_target=True)
    assert names(dataset) == ["x"] and not dataset.ids
    assert dataset.notes == (
        "Not used as features: 'remark' (text or lists, which kflann does not use).",
    )


@pytest.mark.parametrize("cells", [X, BITS], ids=["measured", "binary"])
@pytest.mark.parametrize("row", [1, 37])
def test_a_stray_word_is_placed_and_leaves_the_column_numeric(cells, row, load, block_size):
    content = table(w=X, x=[*cells[:row], "oops", *cells[row + 1 :]]).replace("\n", "\n\n", 1)
    dataset = load(content, no_target=True)
    assert not dataset.features[1].categories and dataset.missing == 1
    assert np.isnan(dataset.values[row, 1])
    assert f"'oops' in table.csv, line {row + 3}, column 'x'" in dataset.notes[-1]


def test_many_words_among_numbers_are_codes_or_a_feature_of_their_own(load):
    doors = load(table(x=X, doors=[2, 3, 4, "5more"] * 10))
    assert doors.features[1].categories == ("2", "3", "4", "5more")
    content = table(w=X, x=[*X[:30], *["n.d."] * 10])
    mixed = load(content)
    assert names(mixed) == ["w", "x", "x (unit)"]
    assert mixed.features[2].categories == ("n.d", "number")
    np.testing.assert_array_equal(mixed.values[:, 1], X[:30] + [np.nan] * 10)
    assert load(content, missing=("n.d.",)).missing == 10


def test_serial_numbers_with_letters_are_left_out(load):
    tickets = [*range(3000, 3090, 3), *(f"A/{at}" for at in range(25))] * 2
    assert names(load(table(x=(X * 3)[:110], ticket=tickets))) == ["x"]


def test_numbered_tags_are_no_decimal_commas(load):
    content = table(x=["1.234", "2.345", "0.5"], t=['"1,2"', '"1,3"', '"2,3"'])
    assert load(content, labels="tags:t").values[:, 0].tolist() == [1.234, 2.345, 0.5]


def test_missing_and_infinite_cells(load, block_size):
    cells = ["", "?", "NA", "n/a", "inf", "-inf", "1e300", "#DIV/0!", "-", "-999"]
    dataset = load(table(w=X, x=[*X[:30], *cells]), missing=("-999",))
    assert np.isnan(dataset.values[:, 1]).tolist() == [False] * 30 + [True] * 10


def test_none_and_na_can_be_categories(load, block_size):
    dataset = load(table(x=X, a=["none", "half", "NA", ""] * 10, b=["EU", "NA", "AS", "?"] * 10))
    assert [each.categories for each in dataset.features[1:]] == [
        ("half", "none"),
        ("AS", "EU", "NA"),
    ]
    assert dataset.missing == 30


def test_constant_columns_keep_their_number_and_are_reported(load):
    content = table(a=[3] * 40, x=X, b=["no"] * 40, c=["u"] * 40, zone=BITS)
    dataset = load(content, no_target=True, categorical=("zone",))
    assert names(dataset) == ["a", "x", "b", "c", "zone"]
    assert "3 constant features ('a', 'b', 'c')" in dataset.notes[0]
    assert dataset.features[4].categories == ("0", "1")


@pytest.mark.parametrize(
    "dates",
    [
        ["1970-01-13", "1970-02-01"],
        ["13/01/1970", "01/02/1970"],
        ["1/13/1970", "2/1/1970"],
        ["13.01.1970", "01.02.1970"],
        ["13 Jan 1970", "1 Feb 1970"],
    ],
)
def test_dates_that_repeat_become_days(dates, load):
    dataset = load(table(x=X, day=dates * 20))
    assert dataset.values[:2, 1].tolist() == [25581, 25600]
    assert dataset.features[1].spell(dataset.values[0, 1]) == "1970-01-13"


def test_an_ambiguous_date_needs_a_setting(load):
    content = table(x=X, day=["01/02/1970", "01/03/1970"] * 20)
    with pytest.raises(InputError, match=r"dataset.day_first"):
        load(content)
    assert [load(content, day_first=first).values[0, 1] for first in (True, False)] == [
        25600,
        25570,
    ]


def test_a_test_file_is_matched_by_name(load, write):
    test = write("A;Kind;X\nyes;w;2,5\n?;u;7\n", "test.csv")
    dataset = load("id,x,kind,a\n1,1.5,u,0\n2,4,v,1\n3,2,u,1\n", labels="a", test=test)
    assert dataset.test_rows == 2 and dataset.features[1].categories == ("u", "v")
    np.testing.assert_array_equal(dataset.values[3:], [[2.5, -1], [7, 0]])
    assert "test.csv: Categories that the training rows lacked" in dataset.notes[-1]
    assert dataset.known.tolist() == [True] * 4 + [False]
    with pytest.raises(InputError, match="lacks the column 'a'"):
        load("x,a\n1.5,0\n4,1\n", labels="a", test=write("x,b\n2,1\n", "test.csv"))


def test_a_test_file_has_no_say_in_what_a_column_is(load, write):
    content = table(x=X, kids=[0, 1, 2, 3] * 10, a=BITS)
    test = write(table(x=X[:30], kids=["some"] * 10 + [1] * 20, a=BITS[:30]), "test.csv")
    dataset = load(content, labels="a", test=test)
    assert dataset.features == load(content, labels="a").features
    assert np.isnan(dataset.values[40:, 1]).tolist() == [True] * 10 + [False] * 20
    assert "'some' in test.csv, line 2, column 'kids'" in " ".join(dataset.notes)
    write(table(x=X, kids=["some"] * 40, a=BITS), "test.csv")
    with pytest.raises(InputError, match=r"test.csv, line 2, column 'kids': the column held"):
        load(content, labels="a", test=test)


def test_a_row_without_a_group_is_refused(load):
    with pytest.raises(InputError, match=r"line 3, column 'who'.*20 such rows.*merged"):
        load(table(who=["ann", "", "bob", ""] * 10, x=X, a=BITS), labels="a", group="who")


def test_each_label_of_each_file_is_checked_for_ticks(load, write):
    ticked, clean = table(x=X, a=["x", ""] * 20, b=BITS), table(x=X, a=BITS, b=BITS)
    with pytest.raises(InputError, match=r"table.csv, the cells of 'a' are ticked"):
        load(ticked, labels="a,b")
    with pytest.raises(InputError, match=r"test.csv, the cells of 'a' are ticked"):
        load(clean, labels="a,b", test=write(ticked, "test.csv"))


def test_no_target_is_named_as_what_hides_the_labels(load):
    with pytest.raises(InputError, match=r"dataset.no_target sets the labels aside"):
        load(table(x=X, a=BITS), job="labels", labels="a", no_target=True)


@pytest.mark.parametrize("other", ['"rock, jazz"', "rock/jazz", "rock|jazz"])
def test_mixed_tag_separators_are_refused(other, load, write):
    content = table(x=X[:4], t=["pop;rock", "pop;jazz", other, "pop"])
    with pytest.raises(InputError, match=r"line 4, column 't'.*several tags.*=semicolon"):
        load(content, labels="tags:t")
    assert len(load(content, labels="tags:t", tag_separator="semicolon").label_names) == 4
    test = write(table(x=X[:2], t=["pop", other]), "test.csv")
    with pytest.raises(InputError, match=r"test.csv, line 3, column 't'"):
        load(table(x=X[:2], t=["pop;rock", "pop;jazz"]), labels="tags:t", test=test)


def test_a_tag_may_hold_a_mark_and_none_is_no_tag(load):
    dataset = load(table(x=X[:4], t=["AC/DC;pop", '"Earth, Wind"', "-", "None"]), labels="tags:t")
    assert dataset.label_names == ("AC/DC", "Earth, Wind", "pop")
    assert dataset.known.all() and not dataset.labels[2:].any() and "no tags" in dataset.notes[0]


def test_a_group_may_not_lie_in_both_files(load, write):
    test = write("x,who,a\n2,bob,1\n", "test.csv")
    with pytest.raises(InputError, match="'bob' have rows in both"):
        load("x,who,a\n1.5,ann,0\n4,bob,1\n", labels="a", group="who", test=test)
