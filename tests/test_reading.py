"""Text files as people save them."""

import gzip
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import infoscape as isc

CLEAN = "café,size,count\noak,1.5,1200\nNone,,3\noak,-2.25,4\nNone,0.5,7\noak,8.0,1\n"
EXPECTED = pd.DataFrame(
    {"café": ["oak", "None", "oak", "None", "oak"], "size": [1.5, np.nan, -2.25, 0.5, 8], "count": [1200, 3, 4, 7, 1]}
)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        (tmp_path / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return isc.read(tmp_path / "table.csv", **options)

    return write_and_read


SAVED_FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"')
    .replace("-2.25", '"-2,25"')
    .replace("0.5", '"0,5"')
    .replace("8.0", "8"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "titles": "Trees of the park,,\nExported on Monday\n\n" + CLEAN,
    "many comments": "# written by a program, with care\n" * 300 + "\n" * 300 + CLEAN,
    "blank rows": CLEAN.replace("3\n", "3\n\n \n") + "\n,,\n\n",
    "index": EXPECTED.to_csv(),
    "row names": EXPECTED.to_csv(index_label=False),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "grouped digits": CLEAN.replace("1200", '"1,200"'),
    **{f"gap as {gap}": CLEAN.replace(",,", f",{gap},") for gap in ("NA", "?", ".", "None", "#DIV/0!")},
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_each_form_reads_like_the_clean_file(read, form):
    pd.testing.assert_frame_equal(read(SAVED_FORMS[form]), EXPECTED, check_dtype=False, check_column_type=False)


def test_a_total_is_no_observation(read):
    with pytest.warns(isc.InfoscapeWarning, match="last line, 'Total'"):
        assert len(read(CLEAN + "Total,7.75,1215\n")) == 5


def test_headers_are_told_from_data(read):
    assert read(CLEAN.split("\n", 1)[1]).shape == (5, 3)
    assert read("0,1\n1,0\n0,0\n").shape == (3, 2)
    assert read("0,1\n1,0\n0,0\n", header=True).shape == (2, 2)
    assert read("0,1\n1.5,0.25\n0.5,0.75\n").shape == (2, 2)
    assert read("city\nNew York\nSan Jose\nNew York\n").shape == (3, 1)


def test_numbers_can_be_declared_labels(read):
    text = "chromosome,n\n1,5\n2,6\n01,7\nX,8\n"
    assert read(text, categorical=["chromosome"])["chromosome"].tolist() == ["1", "2", "01", "X"]
    assert read(text, categorical=True)["n"].cat.categories.tolist() == list("5678")
    with pytest.raises(isc.InfoscapeError, match="'chromosome' holds numbers, but line 5 has 'X'"):
        read(text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        (CLEAN + "oak,1\n", "Line 7 has 2 cells"),
        (CLEAN + "oak,1,2,3\n", "Line 7 has 4 cells"),
        (CLEAN.replace("1200", "1200,9"), "Line 2 has 4 cells"),
        ("a,a\n1,2\n", "names 'a' more than once"),
        ("x\n1,5\n2,5\n3,25\n", "decimal comma or two columns"),
        (bytes(range(256)), "not text"),
        (",,\n,,\n", "empty"),
        (CLEAN + 'oak,1,"2\noak,2,3\n', "Line 7 opens a quotation mark"),
        (EXPECTED.to_json(orient="records", lines=True), "JSON"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
    ],
)
def test_a_bad_file_is_named(read, content, message):
    with pytest.raises(isc.InfoscapeError, match=message):
        read(content)


def test_lines_may_be_very_long(read):
    names = [f"{'gene' * 50}{j}" for j in range(1000)]
    table = read("\n".join([",".join(["a|b", *names]), "1," * 1000 + "2", "3," * 1000 + "4"]))
    assert table[names[-1]].tolist() == [2, 4]


def test_a_row_of_gaps_keeps_its_place_in_time(read):
    assert read("a,b\n1,2\nNA,NA\n\n,\n3,4\n")["a"].fillna(0).tolist() == [1, 0, 0, 3]


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y/%m/%d %H:%M", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"])
def test_dates_are_times(read, form):
    days = pd.Series(pd.to_datetime(["2024-03-01", None, "2023-12-31", "2024-01-02"]))
    table = read(pd.DataFrame({"day": days.dt.strftime(form), "n": range(4)}).to_csv(index=False))
    assert table["day"].tolist() == days.tolist()


def test_dates_with_two_readings_stay_labels(read):
    with pytest.warns(isc.InfoscapeWarning, match="both day/month and month/day"):
        assert read("day,n\n01/02/2024,1\n03/01/2024,2\n")["day"].tolist() == ["01/02/2024", "03/01/2024"]


def test_a_zip_of_one_table_is_unpacked(tmp_path):
    EXPECTED.to_csv(tmp_path / "table.zip", index=False)
    pd.testing.assert_frame_equal(
        isc.read(tmp_path / "table.zip"), EXPECTED, check_dtype=False, check_column_type=False
    )


def test_a_table_beyond_memory_is_refused_before_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**8))
    with pytest.raises(isc.InfoscapeError, match="128 MB of memory"):
        read(gzip.compress(b"1,2,3,4\n" * 2_000_000, 1))


def test_examples_can_come_with_their_label():
    assert isc.read("example:iris+target")["target"].value_counts()["setosa"] == 50
    assert isc.read("example:diabetes+target").shape == (442, 11)


def test_whole_number_codes_above_fractions_are_a_header(read):
    values = np.random.default_rng(0).normal(size=(50, 4)).round(3)
    text = pd.DataFrame(values).to_csv(index=False, header=False)
    assert read("1001,1002,2005,17\n" + text).columns.tolist() == ["1001", "1002", "2005", "17"]
    assert read(("1001,1002,2005,17\n" + text).replace("\n", ",\n")).shape == (50, 4)
    assert read("0,0,0,0\n" + text).shape == (51, 4)
    assert read("1,0,2,1\n" + text).shape == (51, 4)


def test_na_is_a_label_among_declared_words(read):
    table = read("region,code\nNA,1\nEU,NA\n,2\nNA,1\n", categorical=True)
    assert table.isna().to_numpy().tolist() == [[False, False], [False, True], [True, False], [False, False]]


def test_three_rows_as_r_writes_them(read):
    assert read('"a" "b"\n"1" 0.5 2\n"2" 0.7 3\n"3" 0.1 4\n').to_dict("list") == {"a": [0.5, 0.7, 0.1], "b": [2, 3, 4]}
