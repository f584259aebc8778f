import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tables import XOR

import infoscape as isc


@pytest.fixture
def saved(tmp_path):
    isc.landscape(XOR, 3).save(tmp_path / "result")
    return tmp_path / "result"


@pytest.mark.filterwarnings("ignore:Left out")
def test_results_come_back_whole(tmp_path, rng):
    frame = pd.DataFrame({"id": np.arange(400), "größe": rng.random(400), 7: rng.choice(["a", "b"], 400)})
    frame["gappy"] = np.where(rng.random(400) < 0.1, np.nan, rng.random(400))
    options = {"estimator": isc.Binned({"größe": 3}), "missing": "category", "base": 10}
    land, hits = (
        isc.landscape(frame, 3, **options),
        isc.scan(frame, "entropy", [1, 2], direction="both", target=7, **options),
    )
    for name, result in (("land", land), ("hits", hits)):
        result.save(tmp_path / name)
        loaded = isc.load(tmp_path / name)
        assert (repr(loaded), loaded.kinds, loaded.left_out) == (repr(result), result.kinds, result.left_out)
        assert loaded.estimator == result.estimator
    pd.testing.assert_frame_equal(isc.load(tmp_path / "hits").table, hits.table)
    loaded = isc.load(tmp_path / "land")
    pd.testing.assert_frame_equal(loaded.top("co_information", 2), land.top("co_information", 2))
    pd.testing.assert_frame_equal(loaded.undersampling(), land.undersampling())
    assert np.array_equal(loaded.edges["größe"], land.edges["größe"])


def test_overwriting_is_asked_for_and_spares_open_results(saved):
    opened = isc.load(saved)
    (saved / "notes.txt").write_text("mine")
    with pytest.raises(isc.InfoscapeError, match="already holds a result"):
        isc.landscape(XOR, 1).save(saved)
    isc.landscape(XOR, 1).save(saved, overwrite=True)
    assert isc.load(saved).max_order == 1
    assert opened.value("co_information", [0, 1, 2]) == -1
    assert (saved / "notes.txt").read_text() == "mine"
    assert not list(saved.glob("entropy-3*"))


def test_other_folders_are_never_written_to(tmp_path):
    (tmp_path / "manifest.json").write_text("{}")
    with pytest.raises(isc.InfoscapeError, match="is not a saved result"):
        isc.landscape(XOR).save(tmp_path, overwrite=True)


def test_a_failed_save_keeps_the_old_result(saved, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(isc.InfoscapeError, match="No space left"):
        isc.landscape(XOR, 1).save(saved, overwrite=True)
    assert isc.load(saved).max_order == 3
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("pattern", ["entropy-2*", "codes*", "manifest.json"])
@pytest.mark.parametrize("damage", [lambda raw: raw[:-9], lambda raw: raw[:-9] + b"7" + raw[-8:], lambda raw: b""])
def test_damage_is_found(saved, pattern, damage):
    (file,) = saved.glob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(isc.InfoscapeError, match="damaged"):
        isc.load(saved)


def test_any_altered_byte_or_missing_file_is_found_or_harmless(saved):
    expected = isc.load(saved).values("co_information", 3).tolist()
    for file in list(saved.iterdir()):
        raw = file.read_bytes()
        for place in range(0, len(raw), 5):
            file.write_bytes(raw[:place] + bytes([raw[place] ^ 1 << place % 8]) + raw[place + 1 :])
            with suppress(isc.InfoscapeError):
                assert isc.load(saved).values("co_information", 3).tolist() == expected
                assert raw[place : place + 1].isspace()
        file.unlink()
        with pytest.raises(isc.InfoscapeError, match=file.name):
            isc.load(saved)
        file.write_bytes(raw)


def test_a_newer_format_and_a_wrong_path(saved):
    manifest = saved / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    with pytest.raises(isc.InfoscapeError, match="newer format"):
        isc.load(saved)
    with pytest.raises(isc.InfoscapeError, match="does not exist"):
        isc.load(saved / "nowhere")


def test_results_in_format_1_still_open():
    """These folders were saved by the first release. They must never be regenerated."""
    land, hits, cohort = (
        isc.load(Path(__file__).parent / "format_1" / name) for name in ("landscape", "hits", "cohort")
    )
    assert (land.columns, land.left_out) == (("a", "b", "c"), {"id": "an identifier"})
    assert land.top("co_information", 3)[["value", "undersampled"]].to_numpy().tolist() == [[-1, False]]
    assert land.edges["a"] == pytest.approx([0.7])
    assert hits.table[["subset", "value", "p_familywise"]].to_numpy().tolist() == [[("a", "b"), 1, 0.05]]
    assert (hits.target, hits.null, hits.estimator) == (("c",), "shuffles of the target", isc.Binned(2))
    assert cohort.values.shape == (1, 4)
    assert cohort.question == "group 'y' minus group 'x'"
