import datetime
import io
import math

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlsom_cli.errors import InputError

ARFF = """% a comment
@RELATION 'songs: -C -2'
@attribute 'Swainson\\'s size' INTEGER [0,9]
@Attribute\tkind\t{'a, b',"c d",e} % why not
@attribute seen {YES,NO}
@attribute day date 'dd/MM/yyyy'
@attribute a{0,1}
@attribute b {0,1}
@data
% another
3,'a, b',NO,02/01/1970,0,1 % and one more
?, "c d", YES, ?, 1, 1, {0.5}
{0 7, 1 'c d', 4 1}
{}
"""
PLAIN = "@relation r\n@attribute x real\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n"


def test_arff_rows_may_be_dense_sparse_weighted_and_commented(load):
    dataset = load(ARFF, "songs.txt", "labels")
    assert dataset.features[0].name == "Swainson's size"
    assert dataset.features[1].categories == ("a, b", "c d")
    expected = [[3, 0, 0, 25570], [np.nan, 1, 1, np.nan], [7, 1, 1, 25569], [0, 0, 1, 25569]]
    np.testing.assert_array_equal(dataset.values, expected)
    assert dataset.labels.tolist() == [[0, 1], [1, 1], [1, 0], [0, 0]]


def test_mulans_xml_is_found_beside_the_file_or_named(load, write):
    xml = '<labels xmlns="x"><label name="a"><label name="b"/></label></labels>'
    path = write(xml, "birds.xml")
    found = load(PLAIN + "1.5,0,1\n", "birds-train.arff", "labels")
    assert found.label_names == ("a", "b") and path in found.files
    assert load(PLAIN + "1.5,0,1\n", "other.arff", labels=path).label_names == ("a", "b")


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ('<!DOCTYPE l [<!ENTITY e "aaaa">]><l><label name="&e;"/></l>', "entity"),
        ('<labels><label name="c"/></labels>', "does not have: 'c'"),
        ("<labels><label", "not valid XML"),
    ],
)
def test_a_bad_label_file_is_refused(xml, message, load, write):
    with pytest.raises(InputError, match=message):
        load(PLAIN + "1.5,0,1\n", "r.arff", labels=write(xml, "labels.xml"))


def test_keel_names_its_target_and_arff_does_not(load):
    header = "@relation r\n@attribute c {u, v}\n@attribute x real[0.0, 9.0]\n"
    rows = "@data\nu, 1.5\nv, <null>\n"
    keel = load(f"{header}@inputs x\n@outputs c\n{rows}", "r.dat", "target")
    assert (keel.class_names, keel.missing) == (("u", "v"), 1)
    with pytest.raises(InputError, match="no target is named"):
        load(header + rows, "r.arff", "target")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN + "1,0,1\n2,0\n", "line 7: .* 2 cells"),
        (PLAIN + "{0 1}\n{3 1}\n", "line 7: expected an index from 0 to 2"),
        (PLAIN + "{0 1, 2}\n", "line 6: expected an index"),
        (PLAIN + "{0 1\n", "line 6: .* closing brace"),
        (PLAIN, "no rows"),
        (PLAIN.replace("@data", ""), "no @data"),
        (PLAIN.replace("real", "relational"), "line 2: .*'relational'"),
        (ARFF.replace("02/01/1970", "soon"), "line 11: 'soon' is not a date"),
    ],
    ids=range(8),
)
def test_a_broken_arff_gets_its_line(content, message, load):
    with pytest.raises(InputError, match=message):
        load(content, "r.arff")


words = st.text("ab'\",%{}\\ ", max_size=4).map(lambda word: f"k{' '.join(word.split())}k")
numbers = st.sampled_from([0.0, 1.0, -2.5, 1e-7, math.nan])


def escaped(word):
    return "'" + word.replace("\\", "\\\\").replace("'", "\\'") + "'"


@settings(max_examples=40)
@given(st.lists(st.tuples(numbers, words, st.booleans()), min_size=1, max_size=60), words)
def test_what_weka_would_write_is_read_back(load, block_size, rows, name):
    kinds = sorted({word for _, word, _ in rows})
    lines = [
        f"@attribute {escaped(name)} real",
        f"@attribute kind {{{','.join(map(escaped, kinds))}}}",
        "@data",
    ]
    for number, word, sparse in rows:
        cells = [str(number).replace("nan", "?"), escaped(word)]
        pairs = [f"{at} {cells[at]}" for at in range(2) if (number != 0, word != kinds[0])[at]]
        lines.append(f"{{{','.join(pairs)}}}" if sparse else ",".join(cells))
    dataset = load("\n".join(lines), "r.arff", no_target=True, keep=("1-2",))
    assert dataset.features[0].name == name
    np.testing.assert_array_equal(dataset.values[:, 0], [row[0] for row in rows])
    read = [dataset.features[1].categories[int(code)] for code in dataset.values[:, 1]]
    assert read == [row[1] for row in rows]


@settings(max_examples=300)
@given(st.text("01 ,'\"\\{}%?\n-x", max_size=30), st.integers(0, len(ARFF)))
def test_a_damaged_arff_gives_a_table_or_a_message(load, damage, at):
    try:
        dataset = load(ARFF[:at] + damage + ARFF[at:], "r.arff")
    except InputError:
        return
    assert not (np.abs(dataset.values) > 1e100).any()


@settings(max_examples=50)
@given(
    st.lists(st.tuples(st.sets(st.integers(0, 11)), st.lists(numbers, min_size=3, max_size=3))),
    st.booleans(),
)
def test_libsvm_and_extreme_classification_text_are_read_back(load, rows, sizes):
    rows = [({2, 10}, [1.0, 2.0, 3.0]), *rows]
    lines = [f"{len(rows)} 3 12"] if sizes else []
    rows = [(tags, cells) if tags else ({1}, cells) for tags, cells in rows]
    for tags, cells in rows:
        pairs = [f"{at + (not sizes)}:{cell}" for at, cell in enumerate(cells) if cell]
        lines.append(" ".join([",".join(map(str, tags)), *pairs]))
    dataset = load("\n".join(lines), "r.txt", "labels", keep=("feature*",))
    np.testing.assert_array_equal(dataset.values[:], [cells for _, cells in rows])
    names = np.array(dataset.label_names, dtype=int)
    assert [set(names[row]) for row in dataset.labels] == [tags for tags, _ in rows]
    assert (np.diff(names) > 0).all()


def test_a_libsvm_file_need_not_mention_every_feature_or_label(load, write, read_new):
    test = write("5 1:4 9:1\n 2:1\n", "test.txt")
    dataset = load("0,1 1:1 3:2 # a remark\n 2:5\n", "train.txt", test=test)
    assert dataset.values[:].tolist() == [[1, 0, 2], [0, 5, 0], [4, 0, 0], [0, 1, 0]]
    assert dataset.labels.tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 1], [0, 0, 0]]
    assert read_new("2:7\n", dataset, "new.txt")[0].tolist() == [[0, 7, 0]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


TABLE = [["id", "x", "y", "day", "a"]] + [
    [f"{at:03}", 1.234, f"{at},5", datetime.date(1970, 1, 1 + at % 2), at > 2] for at in range(6)
]


def test_a_sheet_is_found_and_read_wherever_its_table_lies(load):
    placed = [
        ["My songs"],
        [],
        *([None, *row] for row in TABLE + TABLE[1:] * 5),
        [None, "Total", 7],
    ]
    content = workbook(Notes=[["Read me"], ["x", "the size"]], Songs=placed)
    dataset = load(content, "songs.xlsx", labels="a", keep=("y",))
    assert dataset.values[:].tolist() == [[1.234, at + 0.5, 25569 + at % 2] for at in range(6)] * 6
    assert dataset.ids["id"][1] == "001" and dataset.labels.sum() == 18


def test_of_two_tables_one_must_be_named(load):
    content = workbook(Old=TABLE, New=TABLE[:5])
    with pytest.raises(InputError, match=r"dataset.sheet"):
        load(content, "songs.xlsx")
    assert len(load(content, "songs.xlsx", sheet="New").values) == 4
    with pytest.raises(InputError, match="Did you mean 'New'"):
        load(content, "songs.xlsx", sheet="news")


def test_other_files_are_refused_by_name(load):
    with pytest.raises(InputError, match="not a readable workbook"):
        load(workbook(Songs=TABLE)[:900], "songs.xlsx")
    with pytest.raises(InputError, match=r".sav files are not read"):
        load(b"$FL2", "songs.sav")
