"""Set-up names what it cannot install."""

import shutil
import subprocess
import sys
from pathlib import Path

import setup_python

ROOT = Path(__file__).parent.parent.parent


def test_a_missing_program_is_named_where_nothing_can_be_installed(tmp_path):
    for name in ("bash", "dirname", "c++", "make", "pkg-config"):
        (tmp_path / name).symlink_to(shutil.which(name))
    done = subprocess.run(
        [ROOT / "scripts/quickstart"],
        env={"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert done.stderr.startswith("Missing: cmake python3.")


def test_every_missing_library_is_named(tmp_path):
    hidden = ["-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON"]
    done = subprocess.run(
        ["cmake", "-S", ROOT, "-B", tmp_path, *hidden], capture_output=True, text=True, check=False
    )
    assert "Missing: MPI, fmt." in done.stderr
    assert {"libopenmpi-dev", "libfmt-dev"} <= set((tmp_path / "missing-packages.txt").read_text().split())


def test_only_missing_python_packages_are_installed():
    wanted = ["pytest>=7.0", "Jinja2>=999", "tqdm==1.0", "no-such-package>=1"]
    assert setup_python.missing_from(Path(sys.executable), wanted) == wanted[1:]
