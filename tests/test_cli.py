import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from tables import XOR

import infoscape as isc
from infoscape.cli.main import run


@pytest.fixture
def xor_file(tmp_path):
    frame = pd.DataFrame(XOR, columns=["=1+1", "[red]b, c", "\x1b[2J"]).assign(row=range(200))
    frame.to_csv(tmp_path / "xor.csv", index=False)
    return str(tmp_path / "xor.csv")


def test_scan_prints_json_and_keeps_notes_apart(xor_file, capsys):
    assert run(["scan", xor_file, "synergy", "--target", "[red]b, c", "--bins", "2", "--format", "json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["table"] == [{"subset": ["=1+1", "\x1b[2J"], "order": 2, "value": 1.0, "rows": 200}]
    assert err == "Note: Left out 'row': an identifier.\n"


def test_names_stay_text(xor_file, capsys):
    run(["landscape", xor_file])
    assert "=1+1, [red]b, c, \\x1b[2J      3  -1.0000" in capsys.readouterr().out
    run(["scan", xor_file, "--subset", "0,1", "--format", "csv"])
    assert pd.read_csv(io.StringIO(capsys.readouterr().out))["subset"].tolist() == ["'=1+1, [red]b, c"]


def test_landscape_of_an_example_is_saved(tmp_path):
    command = ["landscape", "example:iris", "--bins", "9", "--strategy", "infotopo", "--out", str(tmp_path / "iris")]
    assert run(command) == 0
    assert isc.load(tmp_path / "iris").value("entropy", range(4)) == pytest.approx(6.3725155440034)
    assert run(command) == 2
    assert run([*command, "--overwrite"]) == 0


def test_measure_leaves_out_row_numbers_and_gives_a_p_value(xor_file, capsys):
    run(["measure", xor_file, "co_information", "--format", "json"])
    assert json.loads(capsys.readouterr().out)["table"][0]["value"] == -1
    run(
        [
            "measure",
            xor_file,
            "--columns",
            "0",
            "--target",
            "1",
            "--given",
            "2",
            "--permutations",
            "99",
            "--format",
            "json",
        ]
    )
    printed = json.loads(capsys.readouterr().out)
    assert (printed["table"][0]["value"], printed["table"][0]["p_value"]) == (1, 0.01)
    assert "within strata" in printed["null"]


def test_measure_reaches_gaussianization_and_the_fitted_correlations(tmp_path, capsys, rng):
    x, path, other = rng.normal(size=600), str(tmp_path / "p.csv"), str(tmp_path / "q.csv")
    table = pd.DataFrame({"x": x, "y": x**2 + rng.normal(size=600) / 10})
    table.to_csv(path, index=False)
    table.assign(x=x + 1).to_csv(other, index=False)

    def printed(*words):
        assert run(["measure", path, *words, "--format", "json"]) == 0
        return json.loads(capsys.readouterr().out)

    (split,) = printed("dependence_split", "--seed", "3")["table"]
    assert split["second_order"] < 0.1 < split["higher_order"]
    assert printed("--estimator", "rbig", "--seed", "3")["table"][0]["value"] == split["total"]
    (curve,) = printed("integrated_correlation", "--target", "y")["table"]
    assert curve["strength"] > 0.8 > 0.3 > abs(curve["pearson"])
    assert printed("autoencoder_correlation")["bottleneck"] == 2
    assert printed("kl_divergence", "--against", other)["table"][0]["value"] > 0.5
    assert printed("total_correlation_change", "--against", other)["table"][0]["value"] == pytest.approx(0, abs=0.01)


def test_a_table_with_no_names_on_its_side(tmp_path, capsys):
    np.savetxt(tmp_path / "xor.txt", XOR.T, "%d")
    words = ["measure", str(tmp_path / "xor.txt"), "co_information", "--format", "json"]
    assert run([*words, "--variables-in-rows"]) == 0
    assert json.loads(capsys.readouterr().out)["table"] == [{"subset": [0, 1, 2], "value": -1}]
    run([*words, "--columns", "0,1"])
    assert "add --variables-in-rows" in capsys.readouterr().err


def test_scan_tests_its_hits(xor_file, capsys):
    words = ["scan", xor_file, "synergy", "--target", "0", "--rank-by", "irreducibility", "--format", "json"]
    assert run([*words, "--permutations", "99", "--null", "target"]) == 0
    (hit,) = json.loads(capsys.readouterr().out)["table"]
    assert hit["p_familywise"] == 0.01
    assert hit["p_irreducible_familywise"] < 1e-6


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_export_holds_every_subset(suffix, xor_file, tmp_path, monkeypatch):
    monkeypatch.setattr("infoscape.engine.runner.MOST_BLOCK_VALUES", 2)
    path, saved = tmp_path / f"all.{suffix}", str(tmp_path / "land")
    assert run(["landscape", xor_file, "--out", saved]) == 0
    assert [run(["export", saved, "--out", str(path)]) for _ in range(2)] == [0, 2]
    readers = {"csv": pd.read_csv, "parquet": pd.read_parquet}
    table = readers[suffix](path) if suffix in readers else pd.DataFrame(json.loads(path.read_text())["table"])
    assert table["entropy"].tolist() == [1, 1, 1, 2, 2, 2, 2]
    assert table["co_information"].tolist() == [1, 1, 1, 0, 0, 0, -1]
    assert "".join(table["subset"][0]) == ("'=1+1" if suffix == "csv" else "=1+1")


def test_report_of_a_scan_by_irreducibility_counts_as_tested(tmp_path, capsys, rng):
    isc.scan(rng.permutation(XOR), "synergy", 2, target=2, rank_by="irreducibility").save(tmp_path / "xor")
    assert run(["report", str(tmp_path / "xor"), "--out", str(tmp_path / "xor.html")]) == 0
    assert "Found interaction" in capsys.readouterr().out


def test_report_of_a_saved_landscape(tmp_path, capsys):
    run(["landscape", "example:iris", "--out", str(tmp_path / "iris")])
    assert run(["report", str(tmp_path / "iris"), "--out", str(tmp_path / "iris.html")]) == 0
    assert "petal length (cm) and petal width (cm): mutual information" in capsys.readouterr().out
    assert "Landscape of co-information" in (tmp_path / "iris.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scan", "nowhere.csv"], "Cannot read nowhere.csv"),
        (["scan", "example:irs"], "Did you mean 'iris'"),
        (["scan", "example:iris", "--target", "petal"], "Unknown column 'petal'"),
        (["scan", "example:iris", "--orders", "two"], "Cannot read the orders"),
        (["landscape", "example:digits", "--max-order", "30"], "subsets, "),
        (["landscape", "example:iris", "--colour"], "--colour"),
        (["scan", "example:iris", "--null", "shift"], "Add --permutations"),
        (["analyze", "example:iris", "--permutations", "19"], "nothing could be significant"),
        (["analyze", "example:iris", "--columns", "0"], "at least two columns"),
        (["analyze", "example:iris", "--out", "."], "not a file"),
        (["measure", "example:iris", "dependence_split", "--given", "0"], "does not take --given"),
        (["measure", "example:iris", "kl_divergence"], "--against"),
        (["export", "nowhere"], "not a saved result"),
    ],
)
def test_bad_input_exits_with_2(arguments, message, capsys):
    assert run(arguments) == 2
    out, err = capsys.readouterr()
    assert not out
    assert message in err


def test_help_imports_nothing_heavy():
    code = "import sys; from infoscape.cli.main import run; run(['scan', '--help']); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "--target" in words
    assert not {"numba", "pandas", "sklearn"} & set(words)
