"""roofbeam-fft's solutions, against SciPy and against known values."""

import itertools

import numpy as np
import pytest

from support.poisson import BOUNDARIES, assert_close, centres, random_rhs, reference_solution, solve
from support.running import assert_refused, record_of, run


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("ranks", [1, 2, 3, 6, 7])
@pytest.mark.parametrize("bc", BOUNDARIES[:4])
def test_random_field_matches_scipy(bc, ranks, threads):
    f = random_rhs((30, 19, 28), bc)
    operator = "spectral" if (ranks + threads) % 2 else "fd2"
    u, record = solve(
        "fft", f, "--bc", bc, "--length", "1,2.5,0.7", "--operator", operator, ranks=ranks, threads=threads
    )
    assert (record["ranks"], record["threads"]) == (ranks, threads)
    assert_close(u, reference_solution(f, bc, (1, 2.5, 0.7), operator), 1e-11)


@pytest.mark.slow
@pytest.mark.parametrize("transforms", ["radix", "fftw"])
@pytest.mark.parametrize("bc", [",".join(mix) for mix in itertools.product(BOUNDARIES[:3], repeat=3)])
def test_every_mix_of_boundaries(bc, transforms):
    f = random_rhs((18, 25, 16), bc)
    u, _ = solve("fft", f, "--bc", bc, "--transforms", transforms, "--grid", "2,2", ranks=4)
    assert_close(u, reference_solution(f, bc), 1e-11)


@pytest.mark.parametrize("shape", [(1, 1, 1), (200, 150, 1), (1, 90, 130), (5000, 1, 1), (2, 3, 4099)])
def test_flat_and_thin_fields(shape):
    f = random_rhs(shape, "periodic")
    assert_close(solve("fft", f, ranks=2)[0], reference_solution(f, "periodic"), 1e-11)


@pytest.mark.parametrize(("ranks", "threads"), [(1, 2), (2, 1), (3, 1)])
@pytest.mark.parametrize("bc", ["periodic", "periodic,dirichlet,periodic", "neumann,periodic,dirichlet"])
def test_long_lines_match_scipy(bc, ranks, threads):
    f = random_rhs((24, 96, 160), bc)
    u, record = solve("fft", f, "--bc", bc, ranks=ranks, threads=threads)
    assert record["layout"]["lengthwise"]
    assert_close(u, reference_solution(f, bc), 1e-11)


@pytest.mark.parametrize(
    ("grid", "pencil"), [(None, [1, 11, 40]), ("3,1", [1, 11, 40]), ("1,3", [33, 14, 1])]
)
def test_a_plane_gets_long_lines_unless_the_grid_splits_them(grid, pencil):
    f, bc = random_rhs((33, 40), "dirichlet"), "dirichlet,neumann"
    u, record = solve("fft", f, "--bc", bc, "--length", "1,3", *(["--grid", grid] if grid else []), ranks=3)
    assert record["layout"]["largest_pencil"] == pencil
    assert record["parameters"]["grid"] == [int(side) for side in (grid or "3,1").split(",")]
    assert_close(u, reference_solution(f, bc, (1, 3)), 1e-11)


@pytest.mark.parametrize(("dtype", "order"), [("<f4", "C"), ("<f8", "F"), (">f8", "C"), (">f4", "F")])
def test_any_float_file_on_a_pencil_grid(dtype, order):
    # Large enough to be read in more than one round.
    f = np.asarray(random_rhs((110, 101, 150), "neumann"), dtype=dtype, order=order)
    u, _ = solve("fft", f, "--bc", "neumann", "--grid", "1,3", ranks=3)
    assert_close(u, reference_solution(f, "neumann"), 1e-11)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_do_not_matter(scale):
    f = random_rhs((12, 10, 9), "periodic")
    length = 1e30 if scale < 1 else 1e-30
    assert_close(
        solve("fft", f * scale, "--length", length)[0],
        reference_solution(f, "periodic") * scale * length**2,
        1e-11,
    )


def test_overflow_fails_and_writes_nothing(tmp_path):
    np.save("f.npy", random_rhs((8, 8, 8), "periodic") * 1e307)
    assert_refused(run("fft", "--rhs", "f.npy", "--output", "u.npy"), "overflows", status=1)
    assert not (tmp_path / "u.npy").exists()


def test_built_in_problem_verifies_on_a_needle():
    assert record_of("fft", "--size", "24,3,50", "--length", "1e6,1,1e-3", "--bc", "neumann")["verification"][
        "passed"
    ]


def test_periodic_box_reports_the_mean_that_it_subtracts():
    f = random_rhs((8, 9, 10), "periodic") + 3
    u, record = solve("fft", f, ranks=2)
    assert record["result"]["rhs_mean"] == pytest.approx(f.mean(), rel=1e-14)
    assert record["result"]["max"] == u.max()
    assert abs(u.mean()) < 1e-16


def test_odd_prime_and_indivisible_sizes():
    x, y, z = centres(21, 22, 97)
    f = np.cos(2 * np.pi * (10 * x + 11 * y + 48 * z))
    assert_close(solve("fft", f, "--grid", "3,2", ranks=6)[0], 1.003180036e-5 * f, 1e-9)


def test_highest_mode_of_an_odd_size_is_not_nyquist():
    f = np.cos(4 * np.pi * centres(5, 4, 4)[0])
    assert_close(solve("fft", f)[0], f / (16 * np.pi**2), 1e-13)


def test_nyquist_counts_once():
    f = (-1.0) ** np.indices((6, 4, 4))[0]
    assert_close(solve("fft", f)[0], f / (36 * np.pi**2), 1e-13)


@pytest.mark.parametrize("grid", ["7,1", "1,7"])
def test_ranks_without_data(grid):
    f = random_rhs((4, 4, 4), "periodic")
    assert_close(solve("fft", f, "--grid", grid, ranks=7)[0], solve("fft", f)[0], 1e-14)


def test_counts_beyond_32_bits():
    record = record_of("fft", "--size", "2048,1024,1024", "--dry-run", "--ranks", 2, "--exchange", "messages")
    assert record["layout"]["unknowns"] == 2_147_483_648
    assert record["job"]["message_bytes"] == pytest.approx(8 * 2**31, rel=0.001)
    assert record["peak_memory_bytes"] > 3 * 8 * 2**30
    assert all(
        value >= 0
        for region in record["regions"]
        for value in region["modelled"].values()
        if isinstance(value, int)
    )


def test_neumann_walls_need_zero_mean():
    f = np.cos(np.pi * centres(8, 8, 8)[0])
    u, _ = solve("fft", f, "--bc", "neumann", "--operator", "fd2")
    assert_close(u, f / 9.74342, 1e-6)
    assert abs(u.mean()) < 1e-16
    for offset in (1, 1e-3):
        np.save("f.npy", f + offset)
        assert_refused(
            run("fft", "--rhs", "f.npy", "--bc", "neumann,periodic,neumann", ranks=3), "incompatible"
        )


def test_stretched_cells():
    f = np.prod(np.sin(np.pi * np.array(centres(32, 32, 32))), axis=0)
    eigenvalue = sum(4 * (32 / length) ** 2 * np.sin(np.pi / 64) ** 2 for length in (12, 1, 7))
    u, _ = solve("fft", f, "--bc", "dirichlet", "--length", "12,1,7", "--operator", "fd2")
    assert_close(u, f / eigenvalue, 1e-13)


@pytest.mark.parametrize("size", [30, 97])
def test_sizes_that_do_not_halve(size):
    f = random_rhs((size,) * 3, "dirichlet")
    assert_close(
        solve("fft", f, "--bc", "dirichlet", threads=2)[0], reference_solution(f, "dirichlet"), 1e-11
    )


@pytest.mark.parametrize("bc", BOUNDARIES[:3])
def test_zero_right_hand_side(bc):
    u, record = solve("fft", np.zeros((8, 8, 8)), "--bc", bc)
    assert not u.any()
    assert record["verification"]["passed"]
