import io
import json
import subprocess
import sys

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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scan", "nowhere.csv"], "Cannot read nowhere.csv"),
        (["scan", "example:irs"], "Did you mean 'iris'"),
        (["scan", "example:iris", "--target", "petal"], "Unknown column 'petal'"),
        (["scan", "example:iris", "--orders", "two"], "Cannot read the orders"),
        (["landscape", "example:digits", "--max-order", "30"], "subsets, "),
        (["landscape", "example:iris", "--colour"], "--colour"),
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
