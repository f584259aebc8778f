"""Each kind of file gives the table that was saved in it."""

import bz2
import gzip
import io
import lzma
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import infoscape as isc

TABLE = pd.DataFrame(
    {"größe": [1.5, np.nan, -2.25, 0.5, 8], "n": [12, 3, 4, 7, 1], "tree": ["oak", "elm"] * 2 + ["oak"]}
)
MATRIX = np.arange(15.0).reshape(5, 3) ** 1.5


def assert_same(table, expected=TABLE):
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, check_column_type=False)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_text_from_a_file_and_from_standard_input(pack, tmp_path, monkeypatch):
    packed = pack(TABLE.to_csv(sep="\t").encode())
    (tmp_path / "table").write_bytes(packed)
    assert_same(isc.read(tmp_path / "table"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed[:-9])))
    with pytest.raises(isc.InfoscapeError, match="standard input: The compressed file is damaged"):
        isc.read("-")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert_same(isc.read("-"))


def test_a_workbook_follows_the_rules_of_text(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(["See the next sheet"]).to_excel(book, sheet_name="Notes")
        TABLE.to_excel(book, sheet_name="Titled", startrow=3, startcol=2, na_rep="n/a")
        book.sheets["Titled"]["A1"] = "Trees of the park"
        TABLE.T.to_excel(book, sheet_name="Turned", header=False)
        TABLE.replace({4: "four"}).to_excel(book, sheet_name="Stray", index=False)
        pd.DataFrame(MATRIX).to_excel(book, sheet_name="Bare", startcol=1, header=False, index=False)
    with pytest.warns(isc.InfoscapeWarning, match="largest sheet, 'Titled'.*'Turned'"):
        assert_same(isc.read(path))
    assert_same(isc.read(path, sheet=2, variables_in_rows=True))
    assert_same(isc.read(path, sheet="Bare"), pd.DataFrame(MATRIX))
    with pytest.raises(isc.InfoscapeError, match="'n' holds numbers, but line 4 has 'four'"):
        isc.read(path, sheet="Stray")
    assert_same(isc.read(path, sheet="Stray", columns=["tree", 0]), TABLE[["tree", "größe"]])
    with pytest.raises(isc.InfoscapeError, match="Did you mean 'Titled'"):
        isc.read(path, sheet="titled")


@pytest.mark.parametrize("options", [{}, {"header": False}, {"index_label": False}, {"sep": ";"}])
def test_variables_in_rows(options, tmp_path):
    (tmp_path / "t.csv").write_text("A title\n\n" + TABLE.T.add_prefix("sample ").to_csv(**options), encoding="utf-8")
    assert_same(isc.read(tmp_path / "t.csv", variables_in_rows=True))


def test_a_bare_matrix_with_variables_in_rows(tmp_path):
    np.savetxt(tmp_path / "m.txt", MATRIX.T)
    np.save(tmp_path / "m.npy", MATRIX.T.astype(">f8"))
    for name in ("m.txt", "m.npy"):
        assert_same(isc.read(tmp_path / name, variables_in_rows=True), pd.DataFrame(MATRIX))


def test_positions_do_not_count_an_index_column(tmp_path):
    TABLE.to_csv(tmp_path / "t.csv")
    assert isc.read(tmp_path / "t.csv", categorical=1).dtypes.astype(str).tolist()[:2] == ["float64", "category"]


def test_parquet_keeps_a_named_index_only(tmp_path):
    for saved in (TABLE.set_axis([9, 4, 5, 1, 2]), TABLE.set_index("größe")):
        saved.to_parquet(tmp_path / "t.parquet")
        assert_same(isc.read(tmp_path / "t.parquet"))


def save_hdf5_matlab(path, arrays):
    import h5py

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=np.atleast_2d(array).T).attrs["MATLAB_class"] = np.bytes_("double")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize(
    ("name", "save"), [("a.npz", lambda path, a: np.savez(path, **a)), ("a.mat", savemat), ("b.mat", save_hdf5_matlab)]
)
def test_named_arrays(name, save, tmp_path):
    path = tmp_path / name
    save(path, {"X": MATRIX, "rate": 2.0, "y": np.arange(5.0)})
    assert_same(isc.read(path), pd.DataFrame(MATRIX).assign(y=range(5)))
    save(path, {"first": MATRIX, "second": 2 * MATRIX})
    with pytest.raises(isc.InfoscapeError, match=r"'second' \(5 x 3\). Choose one"):
        isc.read(path)
    assert_same(isc.read(path, sheet="second"), pd.DataFrame(2 * MATRIX))


def test_a_matlab_struct_with_names(tmp_path):
    savemat(tmp_path / "s.mat", {"study": {"signal": MATRIX, "regions": np.array(["V1", "insula", "M1"], object)}})
    assert_same(isc.read(tmp_path / "s.mat"), pd.DataFrame(MATRIX, columns=["V1", "insula", "M1"]))


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "o.npy", TABLE.to_numpy())
    with pytest.raises(isc.InfoscapeError, match="arrays of numbers or text"):
        isc.read(tmp_path / "o.npy")


def test_plink(tmp_path):
    from bed_reader import to_bed

    calls = np.array([[0, 1, 2], [2, np.nan, 0], [1, 1, 0], [0, 0, 1]])
    to_bed(tmp_path / "g.bed", calls, {"sid": ["rs1", ".", "."], "pheno": ["1", "2", "-9", "0"]})
    expected = pd.DataFrame(calls, columns=["rs1", ". (1)", ". (2)"]).assign(phenotype=[1, 2, np.nan, np.nan])
    assert_same(isc.read(tmp_path / "g.bed"), expected)
    (tmp_path / "g.fam").unlink()
    with pytest.raises(isc.InfoscapeError, match=r"g\.fam"):
        isc.read(tmp_path / "g.bed")


def test_anndata(tmp_path):
    from scipy.sparse import csr_matrix

    anndata = pytest.importorskip("anndata")
    cells = anndata.AnnData(csr_matrix(MATRIX), TABLE[["tree"]].rename(index=str), layers={"counts": MATRIX.round()})
    cells.var_names = ["CD4", "CD8", "tree"]
    cells.write_h5ad(tmp_path / "c.h5ad")
    table = isc.read(tmp_path / "c.h5ad", sheet="counts")
    assert table.columns.tolist() == ["CD4", "CD8", "tree", "tree (obs)"]
    assert table.to_numpy().tolist() == [[*row, tree] for row, tree in zip(MATRIX.round(), TABLE["tree"], strict=True)]
    np.testing.assert_array_equal(isc.read(tmp_path / "c.h5ad", columns=range(3)), MATRIX)


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat", "parquet", "bed", "h5ad", "xlsx"])
def test_a_damaged_file_is_named(suffix, tmp_path):
    (tmp_path / f"t.{suffix}").write_bytes(b"PK\x03\x04" + bytes(range(200)))
    with pytest.raises(isc.InfoscapeError, match=rf"t\.{suffix}"):
        isc.read(tmp_path / f"t.{suffix}")


@pytest.mark.parametrize(("suffix", "module"), [("bed", "bed_reader"), ("h5ad", "anndata"), ("parquet", "pyarrow")])
def test_a_missing_reader_names_its_install_command(suffix, module, tmp_path, monkeypatch):
    (tmp_path / f"t.{suffix}").touch()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(isc.InfoscapeError, match=f"pip install {module.replace('_', '-')}"):
        isc.read(tmp_path / f"t.{suffix}")
