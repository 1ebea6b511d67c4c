"""The tolerance over all targets, from the program and from the library, against plain sums."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import cKDTree

from roofbeam_command.launchers.mpirun import Launcher
from support.hard_sets import FAMILIES, hard_set
from support.running import load, run

TOLERANCES = (1e-3, 1e-6, 1e-9)
HELPERS = Path(os.environ["ROOFBEAM_BIN"]).parent / "tests"
KINDS = {"potential": np.s_[:, 0], "gradient": np.s_[:, 1:]}


class Problem:
    def __init__(self, seed):
        made, self.period = hard_set(seed)
        self.sources = made.sources
        self.options = ["--input", "sources.npy", *(["--periodic", self.period] if self.period else [])]
        self.arguments = ["sources", "sources", str(self.period or 0)]
        np.save("sources.npy", made.sources)
        made.sources.tofile("sources")
        if made.targets is not None:
            np.save("targets.npy", made.targets)
            np.c_[made.targets, np.zeros(len(made.targets))].tofile("targets")
            self.options += ["--targets", "targets.npy"]
            self.arguments[1] = "targets"
        subprocess.run([HELPERS / "sum_plainly", *self.arguments, "exact"], check=True)
        self.exact = np.fromfile("exact").reshape(-1, 4)

    def by_program(self, tolerance, ranks):
        """The results or None, and what the run says has vanished."""
        files = ["--output", "found.npy", "--json", "record.json"]
        done = run(
            "fmm", *self.options, "--tolerance", tolerance, "--repeat", 1, "--warmup", 0, *files, ranks=ranks
        )
        assert done.returncode == 0 or "above the tolerance" in done.stderr, done.stderr
        vanishing = load("record.json")["result"].get("vanishing", [])
        assert ("vanishes" in done.stdout) == bool(vanishing)
        return np.load("found.npy") if done.returncode == 0 else None, vanishing

    def by_library(self, tolerance, ranks, *order):
        command = [HELPERS / "sum_by_library", *self.arguments, "found", str(tolerance), *map(str, order)]
        launcher = Launcher()
        done = subprocess.run(
            launcher.command_line(ranks, 1, command) if ranks else command,
            env=launcher.environment(ranks or 1, 1),
            capture_output=True,
            check=False,
        )
        assert done.returncode == 0 or b"above the tolerance" in done.stderr, done.stderr
        parts = (np.fromfile(f"found.{rank}") for rank in range(ranks or 1))
        return np.concatenate(list(parts)).reshape(-1, 4) if done.returncode == 0 else None

    def error(self, found, vanishing=()):
        scales = {name: np.linalg.norm(self.exact[part]) for name, part in KINDS.items()}
        if vanishing:
            # Among these sets, only the gradient in a periodic crystal may.
            assert self.period
            assert vanishing == ["gradient"]
            points = self.sources[:, :3]
            nearest = np.linalg.norm(cKDTree(points).query(points, k=2)[0][:, 1] ** -2)
            assert scales["gradient"] < 1e-5 * nearest
            scales["gradient"] = nearest
        return max(
            np.linalg.norm(found[part] - self.exact[part]) / scales[name] for name, part in KINDS.items()
        )

    def assert_solved(self, tolerance, ranks=None):
        by_program, vanishing = self.by_program(tolerance, ranks)
        results = [by_program, self.by_library(tolerance, ranks)]
        errors = [self.error(found, vanishing) for found in results if found is not None]
        print(f"Errors over the tolerance of {tolerance}:", *(f"{error / tolerance:.2g}" for error in errors))
        assert all(error <= tolerance for error in errors)
        if len(errors) < len(results):
            assert self.error(self.by_library(1e-13, None, 38)) > tolerance, (
                "a higher order would have solved it"
            )


@pytest.mark.parametrize(
    ("seed", "tolerance", "ranks"),
    [
        (1, 1e-6, None),
        (2, 1e-6, 3),
        (7, 1e-3, 2),
        (8, 1e-3, None),
        (12, 1e-6, 2),
        (13, 1e-3, None),
        (14, 1e-6, None),
        (67, 1e-6, None),  # Eight of its targets have P2P's rounding, which is nearly all of the error.
    ],
)
def test_a_few_hard_sets(seed, tolerance, ranks):
    Problem(seed).assert_solved(tolerance, ranks)


def name_of(seed):
    make, periodic = FAMILIES[seed % len(FAMILIES)]
    return f"{seed}-{make.__name__}-{'periodic' if periodic else 'free'}"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(200), ids=name_of)
def test_two_hundred_hard_sets(seed):
    problem = Problem(seed)
    for tolerance in TOLERANCES:
        problem.assert_solved(tolerance)
