"""How many cycles roofbeam-mg takes, and what it says when it fails."""

from pathlib import Path

import numpy as np
import pytest

from support.poisson import centres, random_rhs, solve
from support.running import assert_refused, load, record_of, run

ONCE = ["--repeat", 1, "--warmup", 0]


@pytest.mark.parametrize("cells", [30, 32, 64, 97, 128, pytest.param(256, marks=pytest.mark.resources)])
@pytest.mark.parametrize("smooth", [False, True])
def test_dirichlet_cubes_take_at_most_eight_cycles(cells, smooth):
    shape = (cells,) * 3
    result = solve("mg", np.ones(shape) if smooth else random_rhs(shape, "dirichlet"), *ONCE, ranks=2)[1][
        "result"
    ]
    assert result["residual"] <= 1e-10
    assert result["predicted_cycles"] == result["cycles"] <= 8
    assert result["convergence_factor"] ** result["cycles"] == pytest.approx(
        result["residual"], rel=1e-9, abs=0
    )


@pytest.mark.parametrize("options", ["", "--coarse-ranks naive", "--passes separate"])
def test_the_course_of_a_solve_does_not_depend_on_the_ranks(options):
    precision = "double" if "separate" in options else "mixed"
    alone = record_of("mg", "--size", 70, *ONCE, "--precision", precision)["result"]["residuals"]
    for ranks in (5, 12):
        shared = record_of("mg", "--size", 70, *ONCE, *options.split(), ranks=ranks)["result"]["residuals"]
        assert shared == pytest.approx(alone, rel=1e-2, abs=0)


@pytest.mark.parametrize(
    ("shape", "bc", "length"),
    [
        ((65, 65, 65), "periodic", "1"),
        ((3, 3, 3), "periodic", "1"),
        ((33, 47, 21), "periodic", "1,3,0.2"),
        ((200, 200, 1), "neumann", "1"),
        ((200, 3, 150), "dirichlet,periodic,neumann", "1"),
        ((1000, 1, 1), "dirichlet,dirichlet,dirichlet", "1"),
        ((5, 5, 301), "periodic,neumann,dirichlet", "1"),
        ((64, 64, 64), "neumann", "1,1,0.01"),
        ((64, 64, 64), "dirichlet", "1,1,1000"),
    ],
)
def test_awkward_problems_take_few_more(shape, bc, length):
    result = solve("mg", random_rhs(shape, bc), "--bc", bc, "--length", length, *ONCE, ranks=3)[1]["result"]
    assert result["residual"] <= 1e-10
    assert result["cycles"] <= 14


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--tolerance 1e-18", "below round-off"),
        ("--tolerance 1e-18 --method cg", "below round-off"),
        ("--max-cycles 2", "--max-cycles"),
        ("--smoother jacobi --omega 1.5", "diverged"),
        ("--smoother jacobi --omega 1", "stalled"),
    ],
)
def test_a_failed_solve_says_why(options, words, ranks):
    Path("u.npy").write_text("an earlier result")
    done = run("mg", "--size", 32, "--output", "u.npy", "--json", "r.json", *options.split(), ranks=ranks)
    assert_refused(done, words, status=1)
    assert Path("u.npy").read_text() == "an earlier result"
    record = load("r.json")
    assert not record["verification"]["passed"]
    assert f"the residual is {record['result']['residual']:.2g} " in done.stderr
    assert len(record["job"]["seconds"]["samples"]) == 1


def test_the_default_tolerance_yields_to_rounding_but_a_given_one_does_not():
    f = np.cos(np.pi * centres(8, 8, 64)[2])
    needle = ["--bc", "neumann", "--length", "1,1,1000"]
    u, record = solve("mg", f, *needle)
    assert 1e-10 < record["result"]["residual"] < 1e-8
    assert "rounding" in record["verification"]["method"]
    assert u == pytest.approx(f / (2 * 0.064 * np.sin(np.pi / 128)) ** 2, rel=1e-7)
    assert_refused(run("mg", "--rhs", "f.npy", *needle, "--tolerance", 1e-10), "below round-off", status=1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--coefficient zero.npy", "must be positive, and holds 0 at [5, 1, 2]"),
        ("--coefficient wild.npy", "limit is a ratio"),
        ("--coefficient ones.npy --size 8", "contradicts"),
        ("--coefficient ones.npy --rhs other.npy", "contradicts"),
        ("--coefficient ones.npy --output ones.npy", "would overwrite"),
        ("--tolerance 0", "--tolerance"),
        ("--sweeps 0,0", "at least one sweep"),
        ("--grid 3,1", "needs 3 numbers"),
        ("--size 100000", "does not fit in memory"),
    ],
)
def test_bad_input_is_refused(options, words):
    for name, value in {"ones": 1, "zero": 0, "wild": 1e13}.items():
        k = np.ones((6, 5, 4))
        k[5, 1, 2] = value
        np.save(f"{name}.npy", k)
    np.save("other.npy", np.ones((6, 5, 5)))
    assert_refused(run("mg", *options.split(), ranks=3), words)
