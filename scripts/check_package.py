"""Install the package as users do, outside the checkout, and run it: `python scripts/check_package.py PYTHON...`.

The wheel is built from the working tree, and the git URL gives the last commit. Under root, the read-only install is
run as the user nobody, who must be able to read each PYTHON.
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).resolve().parent.parent
WALK_THROUGHS = [ROOT / "docs" / f"{name}.md" for name in ("neuroscience", "genetics", "data-science")]
SET_UP = "import infoscape as isc; table = isc.read('example:iris'); land = isc.landscape(table)\n"
EXTRAS = {
    "anndata": "import anndata; anndata.AnnData(table.values).write('t.h5ad'); assert len(isc.read('t.h5ad')) == 150",
    "dask": (
        "from distributed import Client\n"
        "with Client(processes=False, protocol='tcp', host='127.0.0.1', dashboard_address='127.0.0.1:0') as client:\n"
        "    assert isc.landscape(table, executor=client).matrix('entropy').equals(land.matrix('entropy'))"
    ),
    "matlab": (
        "import h5py, numpy\n"
        "with h5py.File('t.mat', 'w', userblock_size=512) as file:\n"
        "    file.create_dataset('x', data=table.values.T).attrs['MATLAB_class'] = numpy.bytes_('double')\n"
        "with open('t.mat', 'r+b') as file: file.write(b'MATLAB 7.3 MAT-file'.ljust(124) + b'\\0\\2IM')\n"
        "assert len(isc.read('t.mat')) == 150"
    ),
    "networkx": "assert len(isc.to_networkx(land)) == 4",
    "parquet": "table.to_parquet('t.parquet'); assert isc.read('t.parquet').equals(table)",
    "persistence": "assert len(isc.information_persistence(land)) >= 4",
    "plink": "from bed_reader import to_bed; to_bed('t.bed', table.values // 3); assert len(isc.read('t.bed')) == 150",
}


def run(*command, user=None, **variables) -> str:
    """Run a command in an empty folder, where neither the checkout nor the caller's caches are in reach."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "NUMBA", "XDG"))}
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        done = subprocess.run(command, cwd=folder, env=inherited | variables, user=user, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Failed: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def build_wheel(folder: Path) -> Path:
    run(find_uv_bin(), "build", "--out-dir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "infoscape/py.typed" in archive.namelist()
    return wheel


def install(environment: Path, python: str, requirement: str) -> None:
    """Leave the environment with this requirement, and nothing that it does not need."""
    if not environment.exists():
        run(find_uv_bin(), "venv", "--python", python, environment)
    run(find_uv_bin(), "pip", "install", "--exact", "--python", environment, requirement)


def main_job(environment: Path, **how) -> None:
    arguments = ["scan", "example:diabetes", "o_information", "--orders", "3", "--direction", "lowest", "--top", "1"]
    assert "s1, s3, s4" in run(environment / "bin" / "infoscape", *arguments, **how)


def check_wheel(folder: Path, python: str, wheel: Path) -> None:
    environment = folder / "wheel"
    install(environment, python, str(wheel))
    main_job(environment)
    run(environment / "bin" / "python", ROOT / "scripts" / "pages.py", *WALK_THROUGHS)
    print(f"{python}: the wheel, and the walk-throughs", flush=True)
    for extra, job in EXTRAS.items():
        install(environment, python, f"{wheel}[{extra}]")
        run(environment / "bin" / "python", "-c", SET_UP + job)
        print(f"{python}: the extra {extra}", flush=True)


def check_read_only_from_git(folder: Path, python: str) -> None:
    environment, home = folder / "git", folder / "home"
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    install(environment, python, f"infoscape @ git+{ROOT.as_uri()}@{commit}")
    home.mkdir()
    for place in (home, environment, *environment.rglob("*/")):
        place.chmod(0o555)
    how = {"user": "nobody" if os.geteuid() == 0 else None, "HOME": str(home)}  # root can write anywhere
    main_job(environment, **how)
    run(environment / "bin" / "infoscape", "analyze", "example:iris", "--max-order", "2", **how)
    assert not any(folder.rglob("*.nbi"))
    print(f"{python}: the git URL, read-only and with a read-only home", flush=True)
    home.chmod(0o777)
    main_job(environment, **how)
    assert any((home / ".cache" / "numba").rglob("*.nbi"))
    print(f"{python}: with a writable home, kernels are kept in ~/.cache/numba", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as built:
        wheel = build_wheel(Path(built))
        for python in sys.argv[1:]:
            with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
                check_wheel(Path(first), python, wheel)
                os.chmod(second, 0o755)
                check_read_only_from_git(Path(second), python)
