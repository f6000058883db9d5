import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlsom_cli.storage.tables import TableFacts, csv_bytes, read_table


def cells(table):
    return list(csv.reader(io.StringIO(csv_bytes(table).decode(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "\n=1"])
def test_a_formula_becomes_text_in_cells_and_header(text):
    assert cells(pd.DataFrame({text: [text]})) == [[f"'{text}"], [f"'{text}"]]


def test_a_carriage_return_cannot_start_a_new_row():
    assert cells(pd.DataFrame({"id": ["a\r=1"]})) == [["id"], ["a\n=1"]]


def test_missing_cells_are_empty():
    columns = {"a": pd.array([1, None], "Int64"), "b": [0.5, None], "c": ["x", None], "d": [1, 2]}
    assert cells(pd.DataFrame(columns))[1:] == [["1", "0.5", "x", "1"], ["", "", "", "2"]]


def test_numbers_and_plain_ids_stay_as_they_are():
    table = pd.DataFrame({"id": ["-5", "007", "a=b"], "gap": [-0.25, 1e-9, 1 / 3]})
    assert cells(table)[1:] == [["-5", "-0.25"], ["007", "1e-09"], ["a=b", "0.33333333"]]


@given(st.lists(st.text("'=-+@ \t\n\",1aNé") | st.sampled_from(["NA", "null"]), min_size=1))
def test_text_comes_back_as_it_was(tmp_path, names):
    table = pd.DataFrame({"name": names, "count": range(len(names))})
    (tmp_path / "table.csv").write_bytes(csv_bytes(table))
    assert read_table(tmp_path / "table.csv", TableFacts.of(table))["name"].tolist() == names
