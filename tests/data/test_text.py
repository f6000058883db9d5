"""Text, lists and sparse numbers, from a file to the table that a method sees."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlsom_cli.data.encoders.bags import FRAGMENT, Text
from mlsom_cli.data.encoders.column import Column
from mlsom_cli.data.encoders.table import encode, fit_table
from mlsom_cli.data.new_rows import read_new_rows
from mlsom_cli.data.readers.cells import Cells, Words
from mlsom_cli.errors import InputError
from mlsom_cli.methods.scikit_learn import as_matrix

RANDOM = np.random.default_rng(0)
ROWS = 300
FIRST = ["Ann", "Bo", "Carl", "Dora", "Émile", "Fay", "Gus", "Hana", "Ivo", "Jo", "Kim", "Lars"]
NOUNS = [a + b for a in ("ca", "do", "fi", "ma", "pu", "re") for b in ("t", "lm", "sk", "nd", "pe")]
PEOPLE = [f"{first} {last.title()}son{end}" for first in FIRST for last in NOUNS for end in "as"]


def several(pool, fewest, most, between):
    sizes = RANDOM.integers(fewest, most + 1, ROWS)
    return [between.join(RANDOM.choice(pool, size, replace=False)) for size in sizes]


COLUMNS = {
    "sentences": (several(NOUNS, 4, 12, " "), "text"),
    "with commas": ([f"{a}, {b}." for a, b in pairwise([*several(NOUNS, 3, 8, " "), "x"])], "text"),
    "title": ([each.title() for each in several(NOUNS, 2, 3, " ")], "text"),
    "name": ([each.title() for each in several(NOUNS, 3, 3, " ")], "text"),
    "query": (RANDOM.choice(several(NOUNS, 2, 2, " ")[:130], ROWS).tolist(), "text"),
    "full name": ([name.lower() for name in PEOPLE[:ROWS]], None),
    "chinese": (several(list("我你他们的是不了在有人这中大为上个国"), 6, 14, ""), "text"),
    "thai": (several(["สวัสดี", "ขอบคุณ", "อาหาร", "อร่อย", "มาก", "ร้าน", "นี้"], 3, 6, ""), "text"),
    "seldom filled": (
        [s * (at % 5 == 0) for at, s in enumerate(several(NOUNS, 4, 9, " "))],
        "text",
    ),
    "cast": (several(PEOPLE[:200], 1, 6, ", "), "items"),
    "codes": (several([f"E{at}" for at in range(100, 300)], 1, 5, ";"), "items"),
    "customer": (RANDOM.permutation(PEOPLE)[:ROWS].tolist(), None),
    "contact": ([f"{NOUNS[at % 30]}.{at}@example.org" for at in range(ROWS)], None),
    "link": ([f"https://example.org/{NOUNS[at % 30]}/{at}" for at in range(ROWS)], None),
    "serial": ([f"SN {at * 7919:07} X{at % 7}" for at in range(ROWS)], None),
    "answer": (RANDOM.choice(["I agree a lot", "I do not agree"], ROWS).tolist(), "category"),
    "author": (RANDOM.choice(PEOPLE[:120], ROWS).tolist(), "category"),
}


def file_of(**columns):
    rows = len(next(iter(columns.values())))
    return pd.DataFrame({**columns, "y": np.arange(rows) % 2}).to_csv(index=False)


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("step", [1, -1])
def test_what_a_column_of_words_is(load, name, step):
    cells, kind = COLUMNS[name]
    dataset = load(file_of(x=np.arange(ROWS) / 7, **{name: cells[::step]}), labels="y")
    assert {each.name: each.kind for each in dataset.features}.get(name) == kind


def test_the_user_can_say_what_a_column_is(load):
    table = file_of(customer=COLUMNS["customer"][0], cast=COLUMNS["cast"][0])
    dataset = load(table, labels="y", text=("cast",), lists=("customer",))
    assert [each.kind for each in dataset.features] == ["items", "text"]
    with pytest.raises(InputError, match="'cast' is in more than one"):
        load(table, labels="y", text=("cast",), lists=("cast",))


def terms_of(cells, fragments=False):
    text = Cells(np.zeros((len(cells), 1)), {0: Words.of(cells)}, np.arange(len(cells)), {})
    bag = Text("t", fragments=fragments).bag(Column(text, 0, "t", (), literal=True))
    return [
        {term: count for term, count in zip(bag.terms, row, strict=True) if count}
        for row in bag.counts[bag.codes].toarray()
    ]


@settings(max_examples=60)
@given(st.lists(st.text("abAB1 \n,!é中", max_size=14), min_size=1, max_size=6))
def test_the_terms_are_those_of_the_plain_way(cells):
    expected = []
    for cell in cells:
        words = re.findall(r"[abé1]+|\S", cell.lower())
        marked = [f"<{word}>" for word in words if len(word) > 2]
        fragments = [FRAGMENT + w[at : at + 4] for w in marked for at in range(len(w) - 3)]
        expected.append(Counter([*words, *map(" ".join, pairwise(words)), *fragments]))
    assert terms_of(cells, fragments=True) == expected


def test_words_keep_their_apostrophes_and_vowel_signs():
    (terms,) = terms_of(["Don\u2019t हिन्दी STRASSE Straße"])
    assert {t: n for t, n in terms.items() if " " not in t} == {
        "don't": 1,
        "हिन्दी": 1,
        "strasse": 2,
    }


def test_the_test_rows_have_no_say_in_the_terms_or_their_weights(load):
    cells, tables = COLUMNS["sentences"][0], []
    for others in (cells[200:], ["zebra zebra crossing now"] * 100):
        dataset = load(file_of(text=cells[:200] + others), labels="y")
        *fitted, _ = fit_table(dataset.features, dataset, np.arange(200), "minmax", "sparse", 1)
        tables.append(encode(*fitted, dataset, np.arange(200)).sparse.toarray())
        assert "zebra" not in fitted[1].vocabularies[0].terms
    np.testing.assert_array_equal(*tables)


def test_a_long_document_is_read(load):
    cells = ["word after word, " * 20_000, *COLUMNS["sentences"][0]]
    assert load(file_of(text=cells), labels="y").values[0, 0] == len(cells[0].strip())


def test_a_sparse_file_is_limited_by_its_stored_cells(load, monkeypatch):
    rows = "1 7:1 50000:2\n2 8:1\n" * 10_000
    assert load(rows, "wide.svm").values.cells.nnz == 30_000
    with pytest.raises(InputError, match="20,000 rows × 50,000 columns"):
        load(rows, "wide.svm", "target", no_target=True)
    monkeypatch.setattr("mlsom_cli.data.limits.MAX_CELLS", 25_000)
    with pytest.raises(InputError, match="more than 25,000 stored cells"):
        load(rows, "wide.svm")


def test_an_index_that_is_given_twice(load):
    with pytest.raises(InputError, match="line 2: an index is given twice"):
        load("1 1:1 2:2\n0 2:1 2:5\n1 1:3\n", "twice.svm")


@pytest.mark.parametrize("pool", [NOUNS[:8], PEOPLE[:200]])
@pytest.mark.parametrize("trained_with", [", ", ";", "\n"])
def test_a_list_is_read_the_same_however_new_rows_spell_it(load, pool, trained_with):
    dataset = load(file_of(cast=several(pool, 1, 4, trained_with)), labels="y")
    fitted = fit_table(dataset.features, dataset, None, "minmax", "sparse", 1)[:2]
    items = pool[:3]
    cells = [items, tuple(items), str(items), ", ".join(items), "; ".join(items), "\n".join(items)]
    (rows,) = read_new_rows(pd.DataFrame({"cast": cells}), dataset.features)
    table = as_matrix(encode(*fitted, rows))
    table = table.toarray() if dataset.bags else table
    assert (table == table[0]).all() and np.count_nonzero(table[0]) > 1


def tags_of(load, cells, name="table.csv"):
    frame = pd.DataFrame({"x": np.arange(len(cells)) / 7, "tags": cells})
    text = (
        frame.to_csv(index=False) if "csv" in name else frame.to_json(orient="records", lines=True)
    )
    dataset = load(text, name, labels="tags:tags")
    return dict(zip(dataset.label_names, dataset.labels.sum(axis=0), strict=True))


def test_tags_keep_their_bounds(load):
    assert tags_of(load, ["Data Science\nWeb", "Web"]) == {"Data Science": 1, "Web": 2}
    listed = [["Health; safety", "Health"], ['say "hi"'], ["data science"], []]
    assert {*tags_of(load, listed, "t.jsonl")} == {*listed[0], 'say "hi"', "data science"}
    with pytest.raises(InputError, match="lists of 0 and 1"):
        tags_of(load, [[0, 1, 0], [1, 1, 0]], "t.jsonl")


def test_an_answer_written_in_does_not_swallow_the_option_before_it(load):
    cells = ["Email", "Post", "Email, Post", "Phone, landline", "Post, Phone, landline"] * 2
    found = tags_of(load, [*cells, "Email, ask my sister"])
    assert found == {"Email": 5, "Post": 6, "Phone, landline": 4, "ask my sister": 1}


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (several([*map(str, range(101, 125))], 1, 4, ","), "option"),
        (several([*"12345"], 1, 2, ","), "option"),
        ([f"{RANDOM.integers(1, 10)},{RANDOM.integers(10)}" for _ in range(ROWS)], "number"),
        (RANDOM.choice(["1", "1,5", "2", "2,5", "3", "3,5", "4", "4,5", "5"], ROWS), "number"),
        (RANDOM.choice(["1,25", "2,5", "3,75", "2", "4,25", "1,5", "2,75"], ROWS), "number"),
    ],
)
def test_codes_between_commas_are_no_number(load, cells, kind):
    assert {each.kind for each in load(file_of(q=cells), labels="y").features} == {kind}


def test_a_remark_in_one_row_is_not_stored(load):
    dataset = load(
        file_of(x=np.arange(ROWS) / 7, note=["a secret"] + [""] * (ROWS - 1)), labels="y"
    )
    assert "secret" not in repr(fit_table(dataset.features, dataset, None, "minmax", "sparse", 1))
