"""Makes a virtual environment that has the packages of pyproject.toml.

It sees the system's packages and installs only what they lack, so a cluster's modules need no network.
"""

import argparse
import re
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

LIST_PACKAGES = "import importlib.metadata as m; [print(d.name, d.version) for d in m.distributions()]"


def release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def missing_from(python: Path, requirements: list[str]) -> list[str]:
    listing = subprocess.run([python, "-c", LIST_PACKAGES], capture_output=True, text=True, check=True).stdout
    # The first of two copies on the path is the one imported.
    installed = dict(
        line.split(maxsplit=1) for line in reversed(listing.lower().replace("_", "-").splitlines())
    )
    missing = []
    for requirement in requirements:
        name, relation, wanted = re.split("(>=|==)", requirement.lower())
        found = release(installed.get(name, ""))
        if found < release(wanted) or (relation == "==" and found != release(wanted)):
            missing.append(requirement)
    return missing


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def provide(folder: Path, requirements: list[str]) -> None:
    python = folder / "bin" / "python"
    if not python.exists():
        python.unlink(missing_ok=True)  # A link to an interpreter that has gone.
        venv.create(folder, system_site_packages=True, symlinks=True)
    missing = missing_from(python, requirements)
    if not missing:
        return
    names = ", ".join(missing)
    if not succeeds(python, "-m", "pip", "--version") and not succeeds(python, "-m", "ensurepip"):
        raise OSError(f"pip (on Debian and Ubuntu, the package python3-venv), to install {names}")
    print(f"Installing {names} into {folder}", flush=True)
    install = [python, "-m", "pip", "install", "--quiet", "--retries=2", "--timeout=30", *missing]
    if subprocess.run([str(word) for word in install], check=False).returncode != 0:
        raise OSError(f"the Python packages {names}, which pip could not install")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("extras", nargs="*", help="groups of optional dependencies")
    parser.add_argument("--optional", action="store_true", help="report a failure, but exit with 0")
    arguments = parser.parse_args()
    with (Path(__file__).resolve().parent.parent / "pyproject.toml").open("rb") as file:
        project = tomllib.load(file)["project"]
    extras = [name for extra in arguments.extras for name in project["optional-dependencies"][extra]]
    try:
        provide(arguments.folder, project["dependencies"] + extras)
    except OSError as error:
        print(f"Missing for the roofbeam command: {error}.", file=sys.stderr)
        return 0 if arguments.optional else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
