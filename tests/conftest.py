import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import infoscape as isc

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_table():
    """Reads a public table that is not shipped with the project."""
    if not os.environ.get("INFOSCAPE_TEST_DATA"):
        pytest.skip("INFOSCAPE_TEST_DATA does not point at the public tables")
    return lambda name: isc.read(Path(os.environ["INFOSCAPE_TEST_DATA"]) / name)


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def small_blocks(monkeypatch):
    """Cuts even a small job into many blocks, whose ends fall inside runs and tiles."""
    monkeypatch.setattr("infoscape.engine.runner.MOST_BLOCK_VALUES", 7)
