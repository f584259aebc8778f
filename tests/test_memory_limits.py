import pytest

import infoscape as isc


@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/batch/job", "batch/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")],
)
def test_a_job_is_refused_within_a_control_group(membership, file, tmp_path, monkeypatch, rng):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"{10**9}\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "own").write_text(f"3:cpu:/\n{membership}\n")
    monkeypatch.setattr("infoscape.files.memory.OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr("infoscape.files.memory.GROUPS", tmp_path)
    with pytest.raises(isc.InfoscapeError, match=r"need 1\.3 GB of memory"):
        isc.landscape(rng.normal(size=(50, 1000)), 3)
