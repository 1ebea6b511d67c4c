"""The FMM, the shell model and the combination technique from Python."""

import gc
import os
import signal
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest

from support.charges import direct_sum, ewald_sum, random_charges, relative_error
from support.nuclei import DenseModel, column, random_force, snt_text
from support.studies import assert_fits_schema

pytestmark = pytest.mark.resources

ORBITS = [(0, 1, twice_j, species) for species in (0, 1) for twice_j in (3, 1)]
FORCE = random_force(ORBITS, seed=1)
SCHEME = {"lmin": (2, 3), "lmax": (5, 6)}


def test_the_fmm_sums_at_the_sources_and_at_targets(roofbeam):
    sources, targets = random_charges(1500), random_charges(70, seed=2)
    potential, gradient = roofbeam.fmm(sources[:, :3], sources[:, 3], tolerance=1e-4, leaf_size=40)
    assert (potential.shape, gradient.shape) == ((1500,), (1500, 3))
    assert relative_error(np.c_[potential, gradient], direct_sum(sources, sources)) < 1e-4
    found = roofbeam.fmm(
        sources[:50, :3], sources[:50, 3], targets=targets[:5, :3], periodic=1, tolerance=1e-3
    )
    assert relative_error(np.column_stack(found), ewald_sum(sources[:50], targets[:5], 1)) < 1e-3


def test_the_fmm_takes_new_points_and_new_charges(roofbeam):
    solver = roofbeam.Fmm()
    for count in (300, 200, 500):
        sources, rows = random_charges(count, seed=count), np.empty((count, 4))
        solver.set_points(np.asfortranarray(sources[:, :3]))
        solver.solve(2 * sources[:, 3], out=(rows[:, 0], rows[:, 1:]))
        assert relative_error(rows / 2, direct_sum(sources, sources)) < 1e-6
        assert relative_error(np.column_stack(solver.solve(sources[:, 3])), rows / 2) < 1e-6
    assert solver.seconds > 0 <= solver.check_seconds
    assert_fits_schema(solver.record(), "record")


@pytest.mark.parametrize(
    ("points", "charges", "options", "words"),
    [
        (np.eye(3, 6), np.ones(6), {}, r"points must have the shape \(N, 3\)"),
        (np.eye(6, 3), np.ones((2, 3)), {}, "charges must have the shape"),
        (np.eye(6, 3), 1.0, {}, r"charges must have the shape \(N,\)"),
        (np.eye(6, 3), np.ones(5), {}, "charges"),
        (np.eye(6, 3), np.ones(6), {"targets": np.ones(3)}, "targets must have the shape"),
        (np.eye(6, 3), np.ones(6), {"out": np.ones(6)}, "pair of arrays"),
    ],
)
def test_the_fmm_refuses_wrong_shapes(roofbeam, points, charges, options, words):
    with pytest.raises(ValueError, match=words):
        roofbeam.fmm(points, charges, **options)


@pytest.mark.parametrize("name", ["p.snt", 'a "b" states=1, c;.snt', os.fsdecode(b"\xff\xc3\xa9.snt")])
def test_the_levels_are_those_of_the_dense_matrix(roofbeam, name):
    Path(name).write_text(snt_text(ORBITS, *FORCE))
    levels = roofbeam.shell_model(Path(name), protons=2, neutrons=1, states=4, lawson=0)
    expected = DenseModel(ORBITS, (2, 1), 1, 1).levels(*FORCE, 4)
    for key in ("energy", "j", "t", "occupations"):
        assert np.allclose([getattr(level, key) for level in levels], column(expected, key), atol=1e-4)
    assert {(level.parity, level.centre_of_mass_quanta) for level in levels} == {(-1, None)}


def test_the_product_and_the_vectors_are_those_of_the_dense_matrix(roofbeam):
    Path("p.snt").write_text(snt_text(ORBITS, *FORCE))
    dense = DenseModel(ORBITS, (2, 1), 1, 1)
    with roofbeam.ShellModel("p.snt", protons=2, neutrons=1, states=3, lawson=0) as solver:
        assert solver.orbits == ["proton 0p3/2", "proton 0p1/2", "neutron 0p3/2", "neutron 0p1/2"]
        assert solver.own_states() == slice(0, len(dense.basis))
        basis = [frozenset(solver.occupied(state)) for state in range(solver.dimension(-1))]
        matrix = np.array([solver.apply(unit) for unit in np.eye(len(basis), dtype=int)])
        levels = solver.solve()
        with pytest.raises(ValueError, match="x"):
            solver.apply(np.ones(3))
    places = [dense.basis.index(determinant) for determinant in basis]
    assert np.allclose(np.abs(matrix), np.abs(dense.hamiltonian(*FORCE)[np.ix_(places, places)]), atol=1e-5)
    for level in levels:
        assert np.linalg.norm(level.vector) == pytest.approx(1)
        assert np.allclose(matrix @ level.vector, level.energy * level.vector, atol=1e-4)


def test_a_vectors_eigenvalue_includes_its_lawson_energy(roofbeam):
    solver = roofbeam.ShellModel(space="0-1", protons=1, neutrons=1, parity="-", lawson=0.2, states=2)
    levels = solver.solve()
    assert levels[1].lawson_energy > 0.1
    for level in levels:
        eigenvalue = level.energy + level.lawson_energy
        assert np.allclose(solver.apply(level.vector), eigenvalue * level.vector, atol=1e-4)


def test_a_missing_interaction_is_named(roofbeam):
    with pytest.raises(ValueError, match=r"absent\.snt"):
        roofbeam.shell_model("absent.snt", protons=2, neutrons=2)


def bilinear(x, y):
    return (1 + x) * (2 - 3 * y)


def set_bilinear(grid):
    grid.values = bilinear(*grid.coordinates)


def test_a_bilinear_function_is_combined_exactly(roofbeam):
    weighed = {}
    solver = roofbeam.Combination(set_bilinear, cost=lambda *grid: weighed.setdefault(*grid), **SCHEME)
    solver.solve()
    points = np.random.default_rng(1).random((4, 5, 2))
    assert np.allclose(solver.evaluate(points), bilinear(points[..., 0], points[..., 1]), atol=1e-13)
    assert solver.evaluate([0, 1]) == pytest.approx(-1)
    assert weighed[5, 3] == 33 * 9
    assert_fits_schema(solver.record(), "record")
    with pytest.raises(ValueError, match=r"\(N, 2\)"):
        solver.evaluate(np.zeros((2, 4)))
    freed = weakref.ref(solver)
    del solver
    assert freed() is None


def test_time_steps_see_their_neighbours(roofbeam):
    def wave(x, y):
        return np.sin(2 * np.pi * x) + np.cos(2 * np.pi * y)

    taken = set()

    def move_along_y(grid, steps):
        taken.add(steps)
        before, after = grid.neighbours(1)
        assert np.array_equal(np.c_[after, before], grid.values[:, [0, -1]])
        assert grid.group is None
        return np.roll(grid.values, len(steps) * 2 ** grid.level[1] // 8, axis=1)

    solver = roofbeam.Combination(
        lambda grid: wave(*grid.coordinates), move_along_y, periodic=True, combine_every=2, **SCHEME
    )
    solver.solve(2)
    solver.solve(1)
    assert (solver.steps, taken) == (3, {range(2), range(2, 3)})
    assert solver.evaluate([3 / 32, 5 / 64]) == pytest.approx(wave(3 / 32, 5 / 64 - 3 / 8))


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt(), SystemExit(3)])
def test_an_exception_in_a_task_comes_back_as_itself(roofbeam, error):
    errors = [error]

    def fail_once(grid):
        if errors:
            raise errors.pop()
        set_bilinear(grid)

    def fail(*_):
        raise error

    solver = roofbeam.Combination(fail_once, **SCHEME)
    for call in (solver.solve, lambda: roofbeam.Combination(set_bilinear, cost=fail, **SCHEME).solve()):
        with pytest.raises(type(error)) as raised:
            call()
        assert raised.value is error
    solver.solve()
    assert solver.evaluate([0, 0]) == pytest.approx(2)


@pytest.mark.filterwarnings("error")
def test_ctrl_c_ends_a_solve_whenever_it_comes(roofbeam):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for delay in np.linspace(0, 0.02, 20):
            timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))

            def step(grid, steps, timer=timer):
                if timer.ident is None:
                    timer.start()

            solver = roofbeam.Combination(set_bilinear, step, lmin=8, lmax=(9, 9), threads=1)
            with pytest.raises(KeyboardInterrupt):
                solver.solve(100_000)
            assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)


def test_a_task_cannot_harm_its_solver(roofbeam):
    kept = []

    def meddle(grid):
        grid.values = 7
        kept.append(grid)
        with pytest.raises(ValueError, match="running it"):
            solver.solve()
        solver.close()

    solver = roofbeam.Combination(meddle, lmin=9, lmax=(10, 10))
    solver.solve()
    with pytest.raises(ValueError, match="only during"):
        kept[0].neighbours(0)
    views = [grid.values[1:] for grid in kept]
    kept.clear()
    solver = None
    gc.collect()
    assert all(np.allclose(view, 7) for view in views)
