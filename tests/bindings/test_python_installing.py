"""The examples, against what CMake and pip install."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.charges import direct_sum
from support.installation import install, output_of
from support.poisson import reference_solution
from support.python_programs import EXAMPLES, printed_by_python
from support.studies import ROOT

pytestmark = pytest.mark.resources


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed")) / "python"


def last_number(example, **options):
    return float(printed_by_python(EXAMPLES / example, **options).split()[-1])


def assert_poisson_example(**options):
    f = np.random.default_rng(1).random((48, 32, 32))
    expected = reference_solution(f, "dirichlet", (2, 1, 1)).max()
    assert last_number("poisson.py", **options) == pytest.approx(expected)


def test_the_shortest_examples(installed):
    assert_poisson_example(path=installed)
    # Between those for k = 10 and for k = 1.
    assert 0.0056 < last_number("multigrid.py", path=installed) < 0.056
    assert last_number("sparse_grid.py", path=installed) == pytest.approx(np.e, rel=1e-4)
    sources = np.c_[np.random.default_rng(1).random((5000, 3)), np.ones(5000)]
    energy = direct_sum(sources, sources)[:, 0].sum() / 2
    assert last_number("charges.py", path=installed) == pytest.approx(energy, rel=1e-6)
    assert "J = 0   T = 0" in printed_by_python(EXAMPLES / "nucleus.py", path=installed).splitlines()[0]


@pytest.mark.parametrize("ranks", [None, 2])
def test_the_tour(installed, ranks):
    printed = printed_by_python(EXAMPLES / "tour.py", path=installed, ranks=ranks)
    peaks = [float(peak) for peak in re.findall(r"reaches (0\.\d{5})", printed)]
    assert peaks == pytest.approx(4 * (ranks or 1) * peaks[:1], rel=0.01)
    assert printed.count("MeV") == 5 * (ranks or 1)


@pytest.mark.slow
def test_pip_installs_the_library_and_the_command_from_a_clone():
    environment = Path("my venv").absolute()
    output_of("git", "clone", ROOT.as_uri(), "clone")
    output_of(sys.executable, "-m", "venv", environment)
    pip = [environment / "bin/python", "-m", "pip", "install", f"git+{Path('clone').absolute().as_uri()}"]
    lacking = subprocess.run(
        [*pip, "--config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_fmt=ON"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert "Missing: fmt." in lacking.stderr
    output_of(*pip)
    shutil.rmtree("clone")
    assert not [*environment.glob("**/libroofbeam*.a"), *environment.glob("*/**/pyvenv.cfg")]
    assert_poisson_example(python=environment / "bin/python", path="")

    clean = {name: value for name, value in os.environ.items() if not name.startswith(("ROOFBEAM", "PYTHON"))}
    clean["PATH"] = f"{environment / 'bin'}:{clean['PATH']}"
    output_of("roofbeam-fft", "--size=8", env=clean)
    report = Path(output_of("roofbeam", "demo", env=clean).splitlines()[-1]).read_text()
    assert all(f'id="{app}"' in report for app in ("fft", "mg", "fmm", "combi", "ci"))
    assert not Path(os.environ["XDG_CACHE_HOME"], "roofbeam/venv").exists()
