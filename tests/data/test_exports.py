"""Files as surveys, labs and other tools write them."""

import bz2
import datetime
import io
import json
import lzma
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest

from mlsom_cli.errors import InputError

TREES = pd.DataFrame(
    {"width": [1.234, 5.5, 1.25, 6.0] * 3, "height": [3, 8, 2, 9] * 3, "kind": ["oak", "elm"] * 6}
)
BODY = TREES.to_csv(index=False, header=False)


def names(dataset):
    return [feature.name for feature in dataset.features]


def column(cells, name="c"):
    return pd.DataFrame({"x": np.arange(len(cells)) % 7 + 0.5, name: cells}).to_csv(index=False)


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def written(write, **options):
    write(stream := io.BytesIO(), **options)
    return stream.getvalue()


def as_xls(frame):
    xlwt = pytest.importorskip("xlwt")
    sheet = (book := xlwt.Workbook()).add_sheet("a")
    for row, cells in enumerate([list(frame), *frame.to_numpy().tolist()]):
        for at, cell in enumerate(cells):
            sheet.write(row, at, cell)
    return written(book.save)


def as_strict(frame):
    with zipfile.ZipFile(io.BytesIO(written(frame.to_excel, index=False))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    for kind, end in (("spreadsheetml", "main"), ("officeDocument", "relationships")):
        usual = f"schemas.openxmlformats.org/{kind}/2006/{end}".encode()
        strict = f"purl.oclc.org/ooxml/{kind}/{end}".encode()
        parts = {name: part.replace(usual, strict) for name, part in parts.items()}
    return zipped(parts)


CLEAN = "width,height,kind\n" + BODY
FORMS = {
    "types.tab": lambda: ("width,height,kind\nc,c,d\n,,class\n" + BODY).replace(",", "\t"),
    "questions.csv": lambda: (
        'width,height,kind\nHow wide?,How tall?,Which?\n"{""a"":1}",{b},{c}\n' + BODY
    ),
    "marker.dat": lambda: "2\n#n width height\n" + BODY.replace(",", " "),
    "hash.csv": lambda: "# " + CLEAN,
    "quoted.csv": lambda: 'width,height,"kind if\n' + "it holds;\n" * 70 + '"\n' + BODY,
    "trees.zip": lambda: zipped({"a/trees.csv": CLEAN, "__MACOSX/._a": "", "README.txt": "Hi"}),
    "trees.csv.bz2": lambda: bz2.compress(CLEAN.encode()),
    "trees.csv.xz": lambda: lzma.compress(CLEAN.encode()),
    "trees.jsonl": lambda: TREES.to_json(orient="records", lines=True),
    "trees.parquet": lambda: written(TREES.to_parquet),
    "trees.xlsx": lambda: written(TREES.to_excel, index=False),
    "strict.xlsx": lambda: as_strict(TREES),
    "trees.xls": lambda: as_xls(TREES),
    "trees.ods": lambda: written(TREES.to_excel, index=False, engine="odf"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_export_gives_the_clean_table(name, load, read_new):
    content = FORMS[name]()
    with warnings.catch_warnings(action="error"):
        dataset = load(content, name, target="last")
    assert names(dataset) == ["width", "height"] and dataset.class_names == ("elm", "oak")
    assert dataset.values[:].tolist() == TREES.iloc[:, :2].to_numpy().tolist()
    assert read_new(content, dataset, name)[0].tolist() == dataset.values[:].tolist()


@pytest.mark.parametrize("name", [name for name in FORMS if name.startswith("trees.")])
def test_a_container_that_is_cut_short_gets_a_message(name, load):
    with pytest.raises(InputError):
        load(FORMS[name]()[:-25], name)


def test_a_zip_of_two_tables_is_refused(load):
    with pytest.raises(InputError, match=r"holds 'a.csv', 'b.csv'"):
        load(zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "both.zip")


def test_typed_cells_stay_typed(load):
    frame = pd.DataFrame(
        {
            "zip": ["00501", "10001"] * 9,
            "size": [1.234, "2,5"] * 9,
            "day": [datetime.datetime(1970, 2, 1), datetime.datetime(1970, 1, 2, 12)] * 9,
            "live": [True, False] * 9,
        }
    )
    dataset = load(written(frame.to_excel, index=False), "a.xlsx")
    assert dataset.features[0].categories == ("00501", "10001")
    assert dataset.values[:2].tolist() == [[0, 1.234, 25600, 1], [1, 2.5, 25570.5, 0]]


def test_records_may_nest_list_and_lack_fields(load):
    records = [{"id": 10**17 + 1, "size": {"x": 1.5}, "tags": ["a, b", "c"]}, {"tags": [], "y": 4}]
    dataset = load("\n".join(map(json.dumps, records)), "a.txt", labels="tags:tags")
    assert names(dataset) == ["size.x", "y"] and dataset.label_names == ("a, b", "c")
    assert dataset.ids["id"][0] == "100000000000000001"


def test_fasttext_lines_are_tags_and_a_text(load):
    dataset = load("__label__red __label__round a tomato , ripe\n__label__green a leek\n" * 5)
    assert dataset.columns == ("labels", "text") and dataset.labels[0].tolist() == [0, 1, 1]


SURVEY = "RespondentID,Age,Home,Which fruit?,,\n,Open-Ended Response,Response,Apples,Pears,Plums\n"
SURVEY += "".join(
    f"{900 + 37 * at},{20 + at * 3 % 17},{['Flat', 'House'][at % 2]},"
    f"{'Apples' * (at % 3 > 0)},{'Pears' * (at % 4 > 1)},{'Plums' * (at > 8)}\n"
    for at in range(14)
)


@pytest.mark.parametrize("labels", ["Which fruit?", "Which fruit*", "Apples,Pears,Plums"])
def test_a_question_over_its_options_names_labels(labels, load):
    dataset = load(SURVEY, labels=labels)
    assert dataset.labels.sum(axis=0).tolist() == [9, 6, 5] and dataset.known.all()
    assert names(dataset) == ["Age", "Home"]


def test_ticked_options_are_features(load, read_new):
    dataset = load(SURVEY, target="Home")
    assert names(dataset)[1] == "Which fruit? - Apples" and dataset.missing == 0
    assert dataset.values[:, 1:].sum(axis=0).tolist() == [9, 6, 5]
    for rows in (1, 2, 14):
        head = "".join(SURVEY.splitlines(keepends=True)[: 2 + rows])
        assert read_new(head, dataset)[0].tolist() == dataset.values[:rows].tolist()


def test_a_second_row_of_words_above_words_is_no_respondent(load):
    rows = "".join(
        f"{90 + 7 * at},{['No', 'Yes'][at % 2]},{'AB'[at % 3 > 0]}\n" for at in range(14)
    )
    dataset = load("RespondentID,Cook?,Home\n,Response,Response\n" + rows, target="Home")
    assert dataset.class_names == ("A", "B") and len(dataset.values) == 14


def test_a_header_of_numbers_and_words_is_not_data(load):
    rows = "".join(f"p_{at}x,{at * 37 % 91},{'PA'[at % 2]},{at * at},P\n" for at in range(20))
    assert len(load("probe,11,flag,14,call\n" + rows).values) == 20
    with pytest.raises(InputError, match=r"dataset.header"):
        load("probe,14,11\n" + "".join(f"p_{at}x,{at * 37 % 91},{at * at}\n" for at in range(20)))


@pytest.mark.parametrize(
    ("option", "joint"),
    [
        ("Hot drinks (tea, coffee, cocoa)", ", "),
        ("Yes, but only tea", ", "),
        ("Tea, Coffee & Cocoa", ", "),
        ("Tea, Coffee", ","),
        ("Tea, coffee", ";"),
    ],
)
def test_an_option_may_hold_commas(option, joint, load, read_new):
    answers = [[option], ["Juice"], [option, "Juice"], ["Water"], ["Juice", option, "Water"], []]
    content = column([joint.join(answer) for answer in answers * 3])
    expected = sorted([option, "Juice", "Water"])
    assert list(load(content, labels="tags:c").label_names) == expected
    dataset = load(content, no_target=True)
    assert names(dataset) == ["x", *(f"c: {each}" for each in expected)]
    assert dataset.values[:, 1:].tolist() == [[o in own for o in expected] for own in answers * 3]
    assert read_new(column([option]), dataset)[0].tolist() == dataset.values[:1].tolist()


def test_a_place_with_its_country_is_one_category(load):
    places = ["Paris, France", "Lyon, France", "Rome, Italy"]
    assert load(column(places * 5)).features[1].categories == tuple(sorted(places))


@pytest.mark.parametrize(
    ("cells", "spelled"),
    [
        (["3:57", "12:01", "1:02:03"], ["0:03:57", "0:12:01", "1:02:03"]),
        (["09:44:00", "21:05"], ["9:44:00", "21:05:00"]),
        (["9:44 AM", "12:05 am", "9:05 PM"], ["9:44:00", "0:05:00", "21:05:00"]),
        (["1h 30m", "45m", "PT3M57S"], ["1:30:00", "0:45:00", "0:03:57"]),
        (["2019-11", "03/2020", "Nov 2021"], ["2019-11-01", "2020-03-01", "2021-11-01"]),
        (["13-03-24", "14-03-24", "01-04-24"], ["2024-03-13", "2024-03-14", "2024-04-01"]),
        (["24-03-13", "24-03-14", "24-04-01"], ["2024-03-13", "2024-03-14", "2024-04-01"]),
        (["5/17/67", "1/2/03"], ["1967-05-17", "2003-01-02"]),
        (
            ["25-Sep-21", " August 4, 2017", "2020-01-31"],
            ["2021-09-25", "2017-08-04", "2020-01-31"],
        ),
        (["2024/03/01 1:00:00 PM GMT+1", "2024/3/2"], ["2024-03-01 12:00:00", "2024-03-02"]),
    ],
)
def test_amounts_in_disguise(cells, spelled, load, read_new):
    dataset = load(column(cells * 4))
    feature, values = dataset.features[1], dataset.values[: len(cells), 1].tolist()
    assert not feature.categories and [*map(feature.spell, values)] == spelled
    assert [read_new(column([cell]), dataset)[0][0, 1] for cell in cells] == values


def test_a_date_is_a_feature_unless_it_only_orders_the_rows(load):
    days = pd.date_range("1980-01-01", periods=50, freq="17D").astype(str)
    assert names(load(column(days))) == names(load(column(days[::-1]))) == ["x"]
    assert names(load(column(np.random.default_rng(0).permutation(days)))) == ["x", "c"]


def test_codes_with_leading_zeros_are_categories(load, read_new, block_size):
    dataset = load(column(["33101", "10001"] * 50 + ["00501"]))
    assert dataset.features[1].categories == ("00501", "10001", "33101")
    assert read_new(column([501]), dataset)[0][0, 1] == 0  # as a spreadsheet saves it


def test_a_file_is_shown_though_a_column_cannot_be_read(cli, write):
    path = write(column(["01/02/2024", "03/04/2024"] * 5))
    output = cli(f"mlsom datasets show {path} --no-target", code=2)
    assert "10 rows, 1 feature" in output.stdout and "dataset.day_first" in output.stderr


GENES = "gene,s1,s2,s3,s4\nclass,ALL,AML,ALL,AML\nTP53,1.125,2.5,0.5,7\nMYC,4,1.5,,2\nKIT,9,8,1,2\n"


@pytest.mark.parametrize("content", [GENES, GENES.replace(",", ";").replace(".", ",")])
def test_features_in_rows(content, load, read_new):
    with pytest.raises(InputError, match="--transpose"):
        load(content, target="class")
    dataset = load(content, target="class", transpose=True)
    assert names(dataset) == ["TP53", "MYC", "KIT"] and dataset.classes.tolist() == [0, 1, 0, 1]
    assert dataset.values[:2].tolist() == [[1.125, 4, 9], [2.5, 1.5, 8]]
    assert read_new(content, dataset, transpose=True)[1] == {"gene": ["s1", "s2", "s3", "s4"]}


ARFF = "@attribute a numeric\n@attribute c {red green blue}\n@attribute d {0 1}\n@data\n"


@pytest.mark.parametrize(
    "rows",
    [
        "1.5 red 0\n2,green\t1\n",
        "1.5,red,0 {2}\n2,green,1{0.5}\n",
        "{0 1.5} {2}\n{0 2,1 green,2 1}",
    ],
)
def test_arff_as_weka_reads_it(rows, load):
    dataset = load(ARFF + rows, "r.arff")
    assert dataset.features[1].categories == ("green", "red")
    assert dataset.values[:].tolist() == [[1.5, 1, 0], [2, 0, 1]]


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [
        ("yyyy-MM-dd'T'HH:mm:ss.SSSX", "1970-02-01T01:00:00.000+01"),
        ("EEE MMM dd HH:mm:ss zzz yyyy", "Sat Jan 31 16:00:00 PST 1970"),
        ("yyyyMMdd", "19700201"),
        ("yyyy.DDD", "1970.032"),
        ("EEEE, d MMMM ''yy", "Sunday, 1 February '70"),
    ],
)
def test_javas_date_patterns(pattern, cell, load):
    content = f'@attribute x real\n@attribute day date "{pattern}"\n@data\n1,"{cell}"\n'
    assert load(content, "r.arff").values.tolist() == [[1, 25600]]


def test_a_longer_name_finds_its_xml_if_the_labels_fit(load, write):
    write('<labels><label name="d"/></labels>', "Corel5k.xml")
    assert load(ARFF + "1 red 0\n", "Corel5k-train-sparse.arff").label_names == ("d",)
    assert not load(ARFF.replace(" d ", " e ") + "1 red 0\n", "Corel5k-other.arff").label_names


def test_libsvm_with_comments_and_an_empty_row(load):
    dataset = load("# made by a tool\n#\n" * 4 + "0,1 0:1.5 1:2\n \n1 \n", "a.svm")
    assert dataset.values[:].tolist() == [[1.5, 2], [0, 0], [0, 0]]
