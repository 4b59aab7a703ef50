import gzip
import zipfile

import numpy as np
import pytest

import svmopt as so
from svmopt.io.data.data_file import Choices
from svmopt.io.data.reading import read_data
from tests.io.tables import WRITERS, write_sheets

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAMES = ["wing span", "isle", "ringed", "kind"]
ROWS = [[0.1, "Île", True, 1], [None, "N", False, 2], [2e-9, None, True, 1], [7.0, "N", True, 2]]
ARFF = "@relation toy\n@attribute a numeric\n@attribute class {no,yes}\n@data\n0.5,no\n0,yes\n"


@pytest.mark.parametrize("ending", WRITERS)
def test_every_format_gives_the_same_rows(tmp_path, ending):
    WRITERS[ending](path := tmp_path / "table", NAMES, ROWS)
    path.write_bytes(gzip.compress(path.read_bytes()))
    rows = read_data(path, Choices("kind", one_hot=("isle",), missing="impute"))
    assert rows.feature_names == ("wing span", "isle=N", "isle=Île", "ringed")
    assert rows.X.tolist() == [[0.1, 0, 1, 1], [0.1, 1, 0, 0], [2e-9, 1, 0, 1], [7, 1, 0, 1]]
    assert (repr(rows.y.tolist()), rows.fill_values.tolist()) == ("[1, 2, 1, 2]", [0.1, 1, 0, 1])
    place = {"csv": "line 3", "parquet": "row 2", "xlsx": "row 3", "arff": "line 8"}[ending]
    with pytest.raises(so.FormatError, match=f"{place}, column 1.*missing='impute'"):
        so.read(path, label="kind", one_hot="isle")


@pytest.mark.parametrize("ending", ["parquet", "xlsx"])
def test_a_cut_file_is_refused(tmp_path, ending):
    WRITERS[ending](path := tmp_path / "table", NAMES, ROWS)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(so.FormatError, match="damaged"):
        so.read(path)


def test_a_zip_archive_is_no_workbook(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "rows.zip", "w") as archive:
        archive.writestr("rows.csv", "1.5,a\n")
    with pytest.raises(so.FormatError, match="Unpack it"):
        so.read(path)


def test_pandas_index_is_no_feature(tmp_path):
    pytest.importorskip("pyarrow")
    columns = {"0": np.float32([0.1, 2]), "label": ["a", "b"]}
    pytest.importorskip("pandas").DataFrame(columns, index=[7, 3]).to_parquet(tmp_path / "table")
    assert so.read(tmp_path / "table")[0].tolist() == [[float(np.float32(0.1))], [2]]


def test_a_sheet_has_titles_margins_and_neighbours(tmp_path):
    table = [["Birds"], [], [None, "x", "label"], [None, 1.234, "a"], [], [None, "2,5", "b"]]
    write_sheets(path := tmp_path / "book", notes=[["Read me"]], birds=table)
    assert so.read(path, decimal="comma")[0].tolist() == [[1.234], [2.5]]
    write_sheets(path, old=table, new=[["x", "label"], [5.5, "a"]])
    with pytest.raises(so.FormatError, match=r"'old', 'new'.*sheet='old'"):
        so.read(path)
    assert so.read(path, sheet="New")[0].tolist() == [[5.5]]
    with pytest.raises(so.InvalidProblem, match="has 'old', 'new'"):
        so.read(path, sheet="other")


def test_a_merged_cell_counts_for_each_of_its_rows(tmp_path):
    pytest.importorskip("python_calamine")
    with pytest.importorskip("xlsxwriter").Workbook(path := tmp_path / "book") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["x", 0.5, 1.5, 2.5])
        sheet.write_column("B1", ["label", "a"])
        sheet.merge_range("B3:B4", "b")
    assert so.read(path)[1].tolist() == ["a", "b", "b"]


def test_an_open_document_sheet(tmp_path):
    pytest.importorskip("python_calamine")
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    lines = ["".join(map(cell.format, row)) for row in [("x", "label"), (0.5, "a"), (1.5, "b")]]
    body = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    with zipfile.ZipFile(path := tmp_path / "book", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="data">{body}</table:table>')
    X, y = so.read(path)[:2]
    assert (X.tolist(), y.tolist()) == ([[0.5], [1.5]], ["a", "b"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("@relation toy", "% toy, a table\n\n@RELATION\ttwo words"),
        ("@attribute a numeric", "@ATTRIBUTE\t'a'\tinteger [0, 1] % a comment"),
        ("class {no,yes}", "class{ 'no' , maybe, \"yes\" } % a comment"),
        ("{no,yes}", "string"),
        ("class {no,yes}", "'class' {no,yes,' other'}"),
        ("0.5,no\n0,yes", "{0 0.5}\n% a comment\n{1 yes}"),
        ("0.5,no", " 0.5 , 'no'"),
    ],
)
def test_arff_as_people_write_it(file, old, new):
    X, y = so.read(file(ARFF.replace(old, new)))
    assert (X.tolist(), y.tolist()) == ([[0.5], [0]], ["no", "yes"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0,yes", "0,yes,3", "line 6.*one value for each"),
        ("0,yes", "0,yes,{3}", "line 6.*ARFF"),
        ("0,yes", "0,Yes", "line 6.*not among"),
        ("0,yes", "zero,yes", "line 6, column 1"),
        ("numeric", "relational", "line 2.*the type"),
        ("@attribute class", "@atribute class", "line 3.*ARFF"),
        ("@data\n0.5,no\n0,yes\n", "", "@data"),
    ],
)
def test_a_fault_in_arff_is_named(file, old, new, message):
    with pytest.raises(so.FormatError, match=message):
        so.read(file(ARFF.replace(old, new)))


def test_arffs_categories_are_encoded_unless_they_are_numbers(file):
    head = "@relation t\n@attribute c {u,v}\n@attribute n {1,2,3}\n@attribute class {a,b}\n@data\n"
    with pytest.warns(UserWarning, match=r"column 2 \('n'\) is nominal"):
        X, _ = so.read(file(head + "v,1,a\nu,2,b\nu,3,b\n"))
    assert X.tolist() == [[0, 1, 1], [1, 0, 2], [1, 0, 3]]
    for options in ({"header": False}, {"sheet": "t"}, {"index_base": 0}):
        with pytest.raises(so.InvalidProblem, match="is ARFF"):
            so.read(file(ARFF), **options)


@pytest.mark.parametrize("form", ["'{}'", "b'{}'", "‘{}’", " “{}”"])
def test_quotes_are_no_part_of_a_cell(file, form):
    cells = [["x", "label"], [0.5, -1], [1.5, 1]]
    rows = read_data(file("\n".join(",".join(map(form.format, r)) for r in cells)), Choices())
    assert (rows.feature_names, rows.X.tolist()) == (("x",), [[0.5], [1.5]])
    assert rows.y.tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("classes", "written"),
    [(("<=50K", ">50K"), ">50K."), (("no.", "yes."), "yes"), (("'-1'", "'1'"), "'1'")],
)
def test_a_label_is_its_class_but_for_a_dot_or_quotes(file, classes, written):
    model = so.Classifier([so.Model.linear([1])], classes, feature_names=["'x'"])
    assert read_data(file(f"'x',kind\n0.5,{written}\n"), Choices(), model).y == [classes[1]]


SHUFFLED = np.random.default_rng(0).permutation(40)


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        ("id", [*range(1, 40), 39], True),
        ("patient_id", np.arange(40) * 2 // 3 * 1009, True),
        ("id", [*map(float, range(39)), "NA"], True),
        ("record", SHUFFLED * 1009, True),
        ("a", SHUFFLED, True),
        ("a", np.arange(40, 0, -1) ** 3, True),
        ("income", SHUFFLED * 1009, False),
        ("age", SHUFFLED // 2, False),
        ("id", SHUFFLED % 3, False),
    ],
)
def test_an_imperfect_id_is_told(file, name, values, is_id):
    path = file(f"{name},x,label\n" + "".join(f"{value},0.5,a\n" for value in values))
    told = read_data(path, Choices(missing="drop")).warnings
    assert any(f"drop='{name}'" in warning for warning in told) == is_id
    assert "drop=" not in str(read_data(path, Choices(keep=(name,), missing="drop")).warnings)


def test_a_label_is_never_imputed(file):
    with pytest.warns(UserWarning, match="left out 1 of 4 rows, which lack a label"):
        X, _ = so.read(file("x,label\n1,a\n,b\n100,\n2,a\n"), missing="impute")
    assert X.tolist() == [[1], [1.5], [2]]
    with pytest.raises(so.FormatError, match=r"column 2.*no value to impute from"):
        so.read(file("x,z,label\n1,,a\n2,,b\n"), missing="impute")
