"""The Poisson solvers from Python, and through them what all solvers do with arrays and options."""

import gc
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.poisson import apply_operator, assert_close, random_rhs, reference_solution
from support.studies import assert_fits_schema

pytestmark = pytest.mark.resources

BC = ("dirichlet", "neumann", "periodic")
LENGTH = (2, 1, 0.5)
F = random_rhs((12, 7, 10), "dirichlet")
U = reference_solution(F, ",".join(BC), LENGTH)


def address(array):
    return array.__array_interface__["data"][0]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"x" + array.tobytes(), offset=1).reshape(array.shape)


@pytest.mark.parametrize("shape", [(17,), (9, 14), (12, 7, 10)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("method", ["fft", "mg", "cg"])
def test_each_axis_keeps_its_walls_and_its_length(roofbeam, shape, order, method):
    f, bc, length = np.asarray(random_rhs(shape, ""), order=order), BC[: len(shape)], LENGTH[: len(shape)]
    u = roofbeam.poisson(f, bc=bc, length=length, method=method)
    assert_close(
        u, reference_solution(f, ",".join(bc), length, "spectral" if method == "fft" else "fd2"), 1e-8
    )
    assert u.flags[f"{order}_CONTIGUOUS"]


def test_the_defaults_are_the_programs(roofbeam):
    assert_close(roofbeam.poisson(F), reference_solution(F, "periodic"), 1e-13)
    assert_close(roofbeam.poisson(F, method="mg"), reference_solution(F, "dirichlet", operator="fd2"), 1e-8)


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        np.ma.masked_invalid,
        read_only,
        unaligned,
        lambda f: f.astype(">f8"),
        lambda f: f.astype(np.float32),
        lambda f: f.astype(np.longdouble),
        lambda f: (9 * f).astype(np.int16),
        lambda f: f > 0,
        lambda f: np.repeat(f, 2, axis=1)[::-1, ::2],
        lambda f: np.broadcast_to(f[0], f.shape),
    ],
)
def test_any_array_of_real_numbers_is_taken_and_left_alone(roofbeam, form):
    f = form(F)
    before = np.array(f, float)
    for order in ("c", "fortran"):
        u = roofbeam.PoissonFft(F.shape, bc=BC, length=LENGTH, array_order=order).solve(f)
        assert_close(u, reference_solution(before, ",".join(BC), LENGTH), 1e-13)
    assert np.array_equal(f, before)


@pytest.mark.parametrize(
    ("f", "words"),
    [
        (F + 0j, "real numbers"),
        (F.astype(str), "real numbers"),
        (None, "real numbers"),
        (np.ma.masked_less(F, 0), "masked"),
        (F.T, r"shape \(12, 7, 10\), and has \(10, 7, 12\)"),
        (F.ravel(), "shape"),
        (np.where(np.isin(F, F[3, 2, 1]), np.nan, F), r"\[3, 2, 1\]"),
    ],
)
def test_a_bad_array_is_refused_and_the_solver_goes_on(roofbeam, f, words):
    solver = roofbeam.PoissonFft(F.shape, bc=BC, length=LENGTH)
    with pytest.raises(ValueError, match=words):
        solver.solve(f)
    assert_close(solver.solve(F), U, 1e-13)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "lu"}, "none of fft, mg"),
        ({"coefficient": F}, "no coefficient"),
        ({"method": "mg", "coefficient": F}, "positive"),
        ({"method": "mg", "guess": F.T}, "guess must have the shape"),
        ({"method": "mg", "max_cycles": 0}, "max_cycles"),
        ({"tolerance": 1e-3}, "not an option"),
        ({"Array_Order": "fortran"}, "not an option"),
        ({"bc": 'periodic" length="2'}, "bc"),
        ({"bc": "periodic\0"}, "bc must be"),
        ({"length": {1: 2}}, "length must be"),
        ({"comm": "world"}, "mpi4py"),
        ({"box": np.s_[::2, :, :]}, "without a step"),
        ({"box": np.s_[:, :]}, "2 axes"),
        ({"box": [(0, 12), (0, 7), (0, 2**64 + 10)]}, "out of range"),
        ({"box": np.s_[1:, :, :]}, "cover"),
        ({"out": np.empty(F.shape, int)}, "out must be"),
        ({"out": read_only(F)}, "out must be"),
        ({"out": np.empty(F.shape[::-1])}, "out must have the shape"),
    ],
)
def test_a_bad_keyword_is_named(roofbeam, options, words):
    with pytest.raises(ValueError, match=words):
        roofbeam.poisson(F, **options)


def test_options_of_every_type_reach_the_record(roofbeam):
    solver = roofbeam.PoissonMultigrid(
        np.array(F.shape),
        bc=list(BC),
        length=np.array([2, 1 / 3, 1]),
        tolerance=np.float32(1e-3),
        sweeps=(np.int64(1), 3),
        subtract_mean=np.True_,
        smoother=None,
    )
    solver.solve(F)
    record = solver.record()
    assert_fits_schema(record, "record")
    wanted = {"bc": list(BC), "length": [2, 1 / 3, 1], "tolerance": 1e-3, "sweeps": [1, 3], "smoother": "sor"}
    assert record["parameters"].items() >= (wanted | {"subtract_mean": True}).items()
    assert solver.seconds > 0
    assert (solver.shape, solver.box) == (F.shape, np.s_[0:12, 0:7, 0:10])
    with pytest.raises(ValueError, match="mean"):
        roofbeam.poisson(F + 1, bc="neumann", subtract_mean=False)


def test_a_coefficient_changes_and_a_guess_saves_cycles(roofbeam):
    solver, u, cycles = roofbeam.PoissonMultigrid(F.shape, bc=BC, tolerance=1e-9), None, []
    for step in range(2):
        k = np.exp(F * (1 + 1e-6 * step))
        solver.set_coefficient(k)
        guess, before = u, np.copy(u)
        u = solver.solve(F, guess=guess)
        residual = np.linalg.norm(apply_operator(k, u, ",".join(BC)) - F) / np.linalg.norm(F)
        assert solver.residual == pytest.approx(residual, rel=1e-2)
        assert residual < 1e-9
        assert np.array_equal(guess, before)
        cycles.append(solver.cycles)
    assert cycles[0] > cycles[1] > 0


def test_a_solve_that_fails_raises_runtime_error(roofbeam):
    with pytest.raises(RuntimeError):
        roofbeam.poisson(F, method="mg", max_cycles=1)


@pytest.mark.parametrize("shape", [(300, 257), (33, 8, 260), (3, 520, 45)])
@pytest.mark.parametrize(("order", "other"), [("c", "F"), ("fortran", "C")])
def test_large_arrays_may_have_the_other_order(roofbeam, shape, order, other):
    f = np.random.default_rng(1).random(shape).astype(np.float32)
    solver = roofbeam.PoissonFft(shape, bc="dirichlet", array_order=order)
    expected = solver.solve(np.array(f, np.float64, order=order[0].upper())).copy()
    out = np.zeros(shape, order=other)[::-1]
    assert solver.solve(np.array(f, order=other), out=out) is out
    assert np.array_equal(out, expected)


def test_out_may_have_any_layout_or_be_f(roofbeam):
    solver = roofbeam.PoissonFft(F.shape, bc=BC, length=LENGTH)
    ghosted, f = np.zeros(np.add(F.shape, 2)), F.copy()
    for out in (np.empty(F.shape), np.empty(F.shape, ">f8", "F"), ghosted[1:-1, 1:-1, 1:-1], f):
        assert solver.solve(f, out=out) is out
        assert_close(out.astype(float), U, 1e-13)
    assert np.count_nonzero(ghosted) == F.size


@pytest.mark.parametrize("order", ["c", "fortran"])
def test_arrays_that_are_right_are_not_copied(roofbeam, order):
    f = np.ones((40, 48, 32), order=order[0])
    f.flags.writeable = False
    out, solver = np.zeros_like(f), roofbeam.PoissonMultigrid(f.shape, array_order=order, tolerance=0.1)
    u = solver.solve(f, guess=solver.solve(f))
    tracemalloc.start()
    try:
        roofbeam.poisson(f, out=out)
        solver.set_coefficient(f)
        for _ in range(3):
            u = solver.solve(f, guess=u)
        without_copy = tracemalloc.get_traced_memory()[1]
        solver.solve(f[::-1])
        with_copy = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 4 * without_copy < f.nbytes < with_copy


def test_a_result_lasts_as_long_as_any_view_of_it(roofbeam):
    solver = roofbeam.PoissonFft(F.shape, bc=BC, length=LENGTH)
    views = [
        lambda u: u,
        lambda u: u[3:].T[::2],
        memoryview,
        lambda u: u.view(np.recarray)[1],
        lambda u: u.flat,
    ]
    kept = []
    for scale, view in enumerate(views, 1):
        kept.append(view(solver.solve(scale * F)))
        assert all(address(solver.solve(-F)) % 64 == 0 for _ in range(3))
    solver.close()
    del solver
    gc.collect()
    for scale, (view, result) in enumerate(zip(views, kept, strict=True), 1):
        assert np.allclose(np.array(result), np.array(view(scale * U)), rtol=0, atol=1e-13)


def test_few_dropped_results_are_kept_and_none_after_closing(roofbeam):
    f = np.ones((32, 32, 32))
    tracemalloc.start()
    try:
        with roofbeam.PoissonFft(f.shape) as solver:
            assert len({address(u) for u in [solver.solve(f) for _ in range(6)]}) == 6
            while_open = tracemalloc.get_traced_memory()[0]
        once_closed = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert (round(while_open / f.nbytes), round(once_closed / f.nbytes)) == (2, 0)
    solver.close()
    for call in (lambda: solver.solve(f), solver.record, lambda: solver.seconds):
        with pytest.raises(ValueError, match="closed"):
            call()


def test_threads_share_a_solver_or_make_their_own(roofbeam):
    shared = roofbeam.PoissonFft(F.shape, bc=BC, length=LENGTH, threads=1)

    def solve(scale):
        if scale % 10:
            return shared.solve(scale * F)
        return roofbeam.poisson(scale * F, bc=BC, length=LENGTH, threads=1)

    with ThreadPoolExecutor(4) as pool:
        for scale, u in enumerate(pool.map(solve, range(1, 300)), 1):
            assert_close(u, scale * U, 1e-13)
