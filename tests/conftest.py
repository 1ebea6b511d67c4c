import os
from pathlib import Path

import pytest

# scripts/test sets these. Plain `pytest` uses the release build.
os.environ.setdefault("ROOFBEAM_BIN", str(Path(__file__).parent.parent / "build/release/bin"))
os.environ.setdefault("ROOFBEAM_MPIRUN", "mpirun")


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path.parent / "cache"))
    # Open MPI otherwise waits seconds before it ends a job that has already failed.
    monkeypatch.setenv("OMPI_MCA_odls_base_sigkill_timeout", "0")
