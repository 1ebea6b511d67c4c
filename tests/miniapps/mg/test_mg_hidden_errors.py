"""Fields in which a small residual says little: roofbeam-mg gets u right, or fails."""

from pathlib import Path

import numpy as np
import pytest

from support.conduction import direct_solution, hard_field
from support.installation import BUILD, printed_by
from support.poisson import apply_operator, assert_close, centres, reference_solution, solve
from support.running import assert_refused, load, run

ONCE = ["--repeat", 1, "--warmup", 0]
BOXES = ["--coarsening", "boxes"]


def succeeds(field, *options, allowed=1e-5, ranks=None, worst=1):
    """A success must be right, and within the bound that it reports."""
    done = run("mg", *field.options(), *options, *ONCE, "--output", "u.npy", "--json", "r.json", ranks=ranks)
    if done.returncode != 0:
        assert_refused(done, "cycles", status=1)
        return False
    error = field.error_of(np.load("u.npy"))
    assert error <= load("r.json")["result"]["error_bound"] <= allowed
    assert error < worst
    return True


def assert_modelled_as_counted(record):
    for region in record["regions"]:
        assert region.get("modelled", region["counted"]).items() >= region["counted"].items(), region["path"]


def island(cells):
    """A conductor within an insulating shell, with sources only outside."""
    depth = np.max([abs(x - 0.5) for x in centres(cells, cells, cells)], axis=0)
    return np.where((depth > 0.15) & (depth < 0.3), 1e-11, 1), np.where(depth < 0.3, 0.0, 1)


def test_the_direct_solve_is_exact_at_any_contrast():
    f = np.random.default_rng(0).standard_normal((5, 6, 4))
    k = np.exp(f[::-1])
    for bc in ("dirichlet,periodic,neumann", "neumann,periodic,periodic"):
        assert_close(apply_operator(k, direct_solution(k, f - f.mean(), bc), bc), f - f.mean(), 1e-12)
    # By symmetry no flux crosses the weak cells, so all between the two sources is level.
    k = np.array([1, 1, 1e-12, 1, 1, 1e-12, 1, 1])
    u = direct_solution(k, np.array([1.0, 0, 0, 0, 0, 0, 0, 1]), "dirichlet")
    assert_close(u, np.full(8, 1 / 128), 1e-15)


@pytest.mark.parametrize("seed", range(10))
def test_hard_fields(seed):
    assert succeeds(hard_field(seed), ranks=[None, 2, 3][seed % 3], worst=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_hard_fields_on_boxes(seed):
    assert succeeds(hard_field(seed), *BOXES, ranks=[None, 2, 3][seed % 3])


@pytest.mark.slow
def test_two_hundred_hard_fields():
    assert [seed for seed in range(200) if not succeeds(hard_field(seed), worst=1e-7)] == []
    assert sum(succeeds(hard_field(seed), *BOXES) for seed in range(200)) >= 195


@pytest.mark.slow
@pytest.mark.parametrize(("ranks", "fields"), [(1, 600), (2, 100), (5, 100), (12, 50)])
def test_hundreds_of_hard_fields_of_any_shape(ranks, fields, monkeypatch):
    monkeypatch.setenv("ROOFBEAM_HARD_FIELDS", str(fields))
    printed_by(ranks, BUILD / "tests/mg_aggregates_test", "--gtest_filter=*NoHardField*")


@pytest.mark.parametrize(
    ("options", "allowed"),
    [("--method v", 1e-5), ("--method fmg", 0.1), ("--smoother chebyshev --sweeps 1,2", 1e-5)],
)
def test_other_methods_are_right_or_fail(options, allowed):
    assert sum(succeeds(hard_field(seed), *options.split(), allowed=allowed) for seed in (3, 5, 30, 41)) > 0


@pytest.mark.parametrize("seed", [5, 6, 10])
def test_a_loose_tolerance_at_a_moderate_contrast(seed):
    assert succeeds(hard_field(seed, digits=5), "--tolerance", 1e-3, allowed=1e-2)


@pytest.mark.parametrize(("options", "region"), [([], "job/grid/residual"), (BOXES, "job/bound/exchange")])
def test_an_island_floats_to_the_level_around_it(options, region):
    k, f = island(10)
    np.save("k.npy", k)
    u, record = solve("mg", f, "--coefficient", "k.npy", *options, ranks=3)
    assert_close(u, direct_solution(k, f, "dirichlet"), 1e-6)
    assert_modelled_as_counted(record)
    assert region in [each["path"] for each in record["regions"]]


@pytest.mark.parametrize(
    ("options", "residual"),
    [(["--max-cycles", 4, "--tolerance", 1e-2], 1e-2), ([*BOXES, "--max-cycles", 7], 1e-10)],
)
def test_a_solve_that_cannot_make_sure_fails(options, residual):
    k, f = island(14)
    np.save("k.npy", k)
    np.save("f.npy", f)
    files = ["--rhs", "f.npy", "--coefficient", "k.npy", "--output", "u.npy", "--json", "r.json"]
    assert_refused(run("mg", *files, *options, ranks=2), "u may be wrong", status=1)
    assert load("r.json")["result"]["residual"] < residual
    assert not Path("u.npy").exists()


@pytest.mark.parametrize("method", ["v", "cg"])
def test_a_thin_box_hides_nothing(method):
    # The slow wave is all but absent from f, and half of u.
    x, _, z = centres(24, 20, 16)
    f = np.cos(3 * np.pi * z) + 1e-11 * np.cos(np.pi * x)
    u, _ = solve("mg", f, "--bc", "neumann", "--length", "1,1,1e-5", "--method", method, ranks=2)
    slow = f.astype(np.longdouble).mean(axis=2, keepdims=True)
    slow_u, fast_u = (reference_solution(part, "neumann", (1, 1, 1e-5), "fd2") for part in (slow, f - slow))
    assert_close(u, slow_u + fast_u - fast_u.mean(axis=2, keepdims=True), 1e-6)


@pytest.mark.parametrize("tolerance", [1e-10, 1e-6, 1e-3])
def test_a_thin_box_hides_nothing_from_aggregates(tolerance):
    shape, lengths = (20, 13, 11), (1, 1, 1e-4)
    x, _, z = centres(*shape)
    np.save("k.npy", np.ones(shape))
    waves = np.cos(3 * np.pi * z), 1e-8 * np.cos(np.pi * x)
    box = ["--bc", "neumann", "--length", ",".join(map(str, lengths))]
    u, record = solve("mg", sum(waves), "--coefficient", "k.npy", *box, "--tolerance", tolerance)
    # Both are eigenvectors of the stencil.
    roots = 22e4 * np.sin(3 * np.pi / 22), 40 * np.sin(np.pi / 40)
    assert_close(u, waves[0] / roots[0] ** 2 + waves[1] / roots[1] ** 2, max(1e-6, 10 * tolerance))
    assert record["result"]["cycles"] <= 30


@pytest.mark.parametrize("seed", range(8))
def test_no_flux_leaks_from_balanced_sources_through_insulating_sheets(seed):
    random = np.random.default_rng(seed)
    k, f = np.ones((240, 3)), np.zeros((240, 3))
    k[5::6] = 1e-11
    f[:3] = random.integers(-(2**45), 2**45, (3, 3))
    f[0, 0] -= f.sum()
    np.save("k.npy", k)
    u, record = solve("mg", f, "--coefficient", "k.npy", "--bc", "neumann", "--length", "240,1")
    assert np.ptp(u[6:]) / 2 <= min(record["result"]["error_bound"], 1e-6) * abs(u).max()
    assert record["result"]["cycles"] <= 40


@pytest.mark.parametrize("inside", [1e-9, 1e9])
@pytest.mark.parametrize("bc", ["dirichlet", "neumann"])
def test_ordinary_inclusions_take_few_cycles(inside, bc):
    x, y, z = centres(32, 30, 28)
    sphere = (x - 0.5) ** 2 + (y - 0.5) ** 2 + (z - 0.5) ** 2 < 0.3**2
    np.save("k.npy", np.where(sphere, inside, 1))
    _, record = solve("mg", np.where(sphere, 0, np.cos(np.pi * x)), "--coefficient", "k.npy", "--bc", bc)
    assert record["result"]["cycles"] <= 30


@pytest.mark.parametrize(
    ("bc", "inside", "ranks"), [("periodic", 1e-8, None), ("periodic", 1e-12, 3), ("neumann", 1e-12, 2)]
)
def test_a_hole_in_a_plane_without_a_dirichlet_wall(bc, inside, ranks):
    # Rounding gives the residual a mean, which the hole amplifies.
    x, y = (np.indices((50, 45)) + 0.5) / np.array([50, 45])[:, None, None]
    hole = np.hypot(x - 0.5, y - 0.5) < 0.25
    k, f = np.where(hole, inside, 1), np.where(hole, 0, np.cos(np.pi * x))
    np.save("k.npy", k)
    u, record = solve("mg", f, "--coefficient", "k.npy", "--bc", bc, "--max-cycles", 30, ranks=ranks)
    assert_close(u, direct_solution(k, f, bc), 1e-5)
    assert_modelled_as_counted(record)
