import csv
import gzip
import io
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlsom_cli.data.spelling import read_number
from mlsom_cli.errors import InputError

HEADER = ["id", "tempo", "gain", "genre", "happy", "sad"]
GAINS = [-1488.5, 2060.25, 353.5, -7.75, 12345.5]
GENRES = ["pop", "hard rock", "électro"]
ROWS = [
    [f"{7 * at:03}", f"{90 + at * at / 8}", f"{GAINS[at % 5]}", GENRES[at % 3], at % 2, at // 2 % 2]
    for at in range(30)
]
VALUES = [[90 + at * at / 8, GAINS[at % 5], (1, 0, 2)[at % 3]] for at in range(30)]


def text(rows=ROWS, header=HEADER, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return stream.getvalue()


def respelled(spell, columns=(2,), **dialect):
    rows = [[spell(cell) if at in columns else cell for at, cell in enumerate(row)] for row in ROWS]
    return text(rows, **dialect)


def german(cell):
    return f"{float(cell):,}".translate(str.maketrans(",.", ".,"))


CLEAN = text()
FORMS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "ascii crlf": CLEAN.replace("\n", "\r\n").replace("électro", "techno"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bars": text(delimiter="|"),
    "spaces": text(delimiter=" "),
    "quoted": text(quoting=csv.QUOTE_ALL),
    "space after comma": text(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": text([[*row, ""] for row in ROWS]),
    "margin": text([["", *row] for row in ROWS], ["", *HEADER]),
    "no final newline": CLEAN.strip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n  \n"),
    "blank rows": text([*ROWS[:9], [""] * 6, *ROWS[9:], [""] * 6]),
    "sep line": "sep=;\n" + text(delimiter=";"),
    "title": "Songs,,,,,\nExported,2024,,,,\n,,,,,\n" + CLEAN,
    "comments": "# songs, live, and loud, of, all, the, years\n" + CLEAN,
    "joined": text([*ROWS[:9], HEADER, *ROWS[9:]]),
    "fence": f"```csv\n{CLEAN}```\n",
    "groups above": "Song,,Sound,,Mood,\n" + CLEAN,
    "full groups above": "Song,Sound,Sound,Sound,Mood,Mood\n" + CLEAN,
    "units": text([["", "bpm", "dB", "", "", ""], *ROWS]),
    "dashes for units": text([["", "-", "-", "", "-", "-"], *ROWS]),
    "total and source": CLEAN + "Total,3769.4,1,,15,14\n\nSource: our survey,,,,,\n",
    "decimal comma": respelled(lambda cell: cell.replace(".", ","), (1, 2), delimiter=";"),
    "quoted decimal comma": respelled(lambda cell: cell.replace(".", ","), (1, 2)),
    "thousands points": respelled(german, (1, 2), delimiter=";"),
    "thousands commas": respelled(lambda cell: f"{float(cell):,}"),
    "accounting": respelled(lambda cell: f"(${cell[1:]})" if "-" in cell else f"${cell}"),
    "minus sign": respelled(lambda cell: cell.replace("-", "−")),
    "yes and no": respelled(["No", "YES"].__getitem__, (4, 5)),
    "true and false": respelled(["FALSE", "True"].__getitem__, (4, 5)),
    "minus one": respelled([-1, 1].__getitem__, (4, 5)),
    "one respelled category": CLEAN.replace("pop", " POP. ", 1).replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_files_result(form, load, read_new, block_size):
    dataset = load(FORMS[form], labels="last:2")
    assert dataset.values.tolist() == VALUES
    assert dataset.labels.tolist() == [row[4:] for row in ROWS]
    assert list(dataset.ids["id"]) == [row[0] for row in ROWS]
    assert [feature.name for feature in dataset.features] == HEADER[1:4]
    values, ids, _ = read_new(FORMS[form], dataset)
    assert values.tolist() == VALUES and ids == {"id": [row[0] for row in ROWS]}
    if form != "ascii crlf":
        assert dataset.checksum == load(CLEAN, labels="last:2").checksum


def test_the_checksum_follows_the_content(load):
    changes = [CLEAN, CLEAN.replace("353.5", "353.6", 1), CLEAN[:-2] + "1\n", text(ROWS[::-1])]
    assert len({load(content, labels="last:2").checksum for content in changes}) == 4


def test_a_late_accent_decides_the_encoding(load):
    content = "x,place\n" + "1.5,town\n2.5,city\n" * 70_000 + "3,café crème\n"
    assert "café crème" in load(content.encode("cp1252")).features[1].categories


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        (CLEAN + "999,1.5,2\n", "line 32: .* 3 cells"),
        (CLEAN.replace("pop", "pop,rock", 1), "line 2: .* 7 cells"),
        (CLEAN + '999,1,2,pop,0,"1\n998,1,2,pop,0,1\n', "line 32: a quote is opened"),
        ('a,b\n"1,234",7\n"2,345",9\n', "line 2, column 'a'.*dataset.decimal"),
        ("a;b\n1.234;7\n2.345;9\n", "line 2.*dataset.decimal"),
        ("2019,2020,2021\n5,3,4\n9,7,8\n6,6,1\n", "dataset.header"),
        (gzip.compress(CLEAN.encode())[:-20], "damaged or cut short"),
        (bytes(range(256)) * 9, "not text"),
    ],
    ids=range(10),
)
def test_a_broken_or_ambiguous_file_gets_its_cause(content, message, load, block_size):
    with pytest.raises(InputError, match=message):
        load(content)


def test_one_column_with_decimal_commas_is_one_column(load):
    assert load("x\n1,5\n4\n-2,25\n7,5\n").values.tolist() == [[1.5], [4], [-2.25], [7.5]]
    assert load("1,5\n4,25\n", decimal="comma").values.tolist() == [[1.5], [4.25]]
    assert load("x,y\n1,5\n4,25\n").values.tolist() == [[1, 5], [4, 25]]


def test_settings_settle_what_is_ambiguous(load):
    assert load('a,b\n"1,234",7\n"2,345",9\n', decimal="point").values[0, 0] == 1234
    assert load('a,b\n"1,234",7\n"2,345",9\n', decimal="comma").values[0, 0] == 1.234
    assert load("a;b\n1.234;7\n2.345;9\n", decimal="comma").values[0, 0] == 1234
    years = "2019,2020,2021\n5,3,4\n9,7,8\n6,6,1\n"
    assert [len(load(years, header=header).values) for header in (True, False)] == [3, 4]
    assert load("x,y,z\n" * 3 + "a,b\n1.5,2\n4,3\n", skip_lines=3).columns == ("a", "b")


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("1.5,2,a\n3,1,b\n2,2,a\n", ("column1", "column2", "column3"), 3),
        ("1.5,,\n3,1,4\n2,2,1\n5,2,1\n", ("column1", "column2", "column3"), 4),
        ("p,x\ne,x\np,b\ne,b\n", ("column1", "column2"), 4),
        ("cap,odor\ne,x\np,b\ne,b\n", ("cap", "odor"), 3),
        ("0,1,2\n.1,.2,.3\n.5,.2,.1\n", ("0", "1", "2"), 2),
        ("400,410,class\n.1,.2,1\n.5,.2,2\n", ("400", "410", "class"), 2),
        ("# x y\n1.5 2\n3 1\n", ("x", "y"), 2),
        ('"x" "y"\n"r1" 1.5 2\n"r2" 3 1\n"r3" 2 1\n', ("column1", "x", "y"), 3),
        ("x,x\n1.5,2\n3,1\n", ("x", "x (2)"), 2),
        ("Date,2024-01-01\n\nx,c\n1.5,u\n3,v\n2,u\n", ("x", "c"), 3),
        ("My table of sizes\nx y\n1.5 2\n3 1\n2 2\n", ("x", "y"), 3),
        ("who,x,y\nAnn Lee,1.5,2\nBo Li,3,4\nDi Wu,,\n", ("who", "x", "y"), 3),
        ("grade,x\n" + "Poor,1.5\n" * 70 + "Average,2\n" * 3, ("grade", "x"), 73),
        ("x\n1.5\n4\n", ("x",), 2),
        ("name,mfr,x\nAll Bran,K,1.5\nKix,G,4\nTotal,G,2\n", ("name", "mfr", "x"), 3),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_header_is_told_from_the_data(content, columns, rows, load):
    dataset = load(content)
    assert (dataset.columns, len(dataset.values)) == (columns, rows)


numbers = st.floats(-1e9, 1e9).map(lambda number: round(number, 3)) | st.just(math.nan)
names = st.text("ab \"',;\n%{#é", max_size=6).map(lambda word: f"k{word}k")


@settings(max_examples=40)
@given(
    rows=st.lists(st.tuples(names, numbers, numbers), min_size=2, max_size=70),
    separator=st.sampled_from(["comma", "semicolon", "tab"]),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_what_csv_writes_is_read_back(rows, separator, end, load, block_size):
    cells = [[name, *("" if math.isnan(x) else x for x in rest), 0.5] for name, *rest in rows]
    mark = {"comma": ",", "semicolon": ";", "tab": "\t"}[separator]
    content = text(cells, ["id", "x", "y", "z"], delimiter=mark, lineterminator=end)
    dataset = load(content, separator=separator, no_target=True, keep=("x", "y"))
    assert list(dataset.ids["id"]) == [row[0] for row in rows]
    np.testing.assert_allclose(dataset.values[:, :2], [row[1:] for row in rows], rtol=1e-15)


@settings(max_examples=400)
@given(st.text('01.,; \t\r\n"-?ax:@%{}\0é', max_size=60), st.sampled_from(["", "a,b,c\n1,2,x\n"]))
def test_any_text_gives_a_table_or_a_message(load, content, start):
    try:
        dataset = load(start + content)
    except InputError:
        return
    assert dataset.values.shape == (len(dataset.known), len(dataset.features))
    assert not (np.abs(dataset.values) > 1e100).any()


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "\u00a0,", "'."]))
def test_a_number_is_read_in_any_locale(cents, marks):
    spelled = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert read_number(spelled, "point" if marks[1] == "." else "comma") == cents / 100
    assert read_number(spelled, None) == cents / 100


@pytest.mark.parametrize("word", ["1_000", "10²", "1,2,3", "1.2.3", "555-1234", "$", "1e999", "()"])
def test_what_only_resembles_a_number_is_none(word):
    assert math.isnan(read_number(word, None))
