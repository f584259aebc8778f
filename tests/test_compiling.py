"""The notice that kernels are being compiled, and their cache."""

import os
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")

SMALL_KERNEL = "import numpy; from infoscape.kernels.lanes import aligned_zeros; aligned_zeros(1, numpy.int32)"


def said_on_a_terminal(cache):
    reader, terminal = pty.openpty()
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    subprocess.run([sys.executable, "-c", SMALL_KERNEL], stderr=terminal, env=environment, check=True)
    os.write(terminal, b".")
    said = os.read(reader, 1000).decode()
    os.close(reader)
    os.close(terminal)
    return said


def test_only_the_first_process_compiles_and_says_so(tmp_path):
    assert said_on_a_terminal(tmp_path).count("Compiling") == 1
    assert "Compiling" not in said_on_a_terminal(tmp_path)
