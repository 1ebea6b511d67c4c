"""Run on each rank by test_python_process.py."""

from pathlib import Path

import numpy as np
import pytest
from mpi4py import MPI

import roofbeam
from support.charges import direct_sum, random_charges, relative_error
from support.nuclei import DenseModel, column, random_force, snt_text
from support.poisson import apply_operator, assert_close, random_rhs, reference_solution

WORLD = MPI.COMM_WORLD
IS_LAST = WORLD.rank == WORLD.size - 1
F = random_rhs((12, 7, 10), "dirichlet")
U = reference_solution(F, "dirichlet")


def share(count):
    """Uneven, and empty on the first rank."""
    ends = [count * max(0, rank - 1) ** 2 // (WORLD.size - 1) ** 2 for rank in (WORLD.rank, WORLD.rank + 1)]
    return slice(*ends)


def whole_arrays_give_the_whole_answer():
    fortran = np.asfortranarray(F)
    for f in (F, fortran, fortran if IS_LAST else F):
        assert_close(roofbeam.poisson(f, bc="dirichlet", comm=WORLD), U, 1e-13)
    u = roofbeam.poisson(F, method="mg", coefficient=np.exp(F), comm=WORLD)
    assert_close(apply_operator(np.exp(F), u, "dirichlet"), F, 1e-8)
    part = WORLD.Split(IS_LAST)
    solver = roofbeam.PoissonFft(F.shape, bc="dirichlet", comm=part)
    assert solver.solve(F).shape == F.shape
    assert solver.record()["ranks"] == part.size


def boxes_give_their_parts():
    rows = share(7)
    for box in (None, np.s_[:, rows, :], [(0, 12), (rows.start, rows.stop), (0, 10)]):
        for order in ("c", "fortran"):
            solver = roofbeam.PoissonFft(F.shape, bc="dirichlet", comm=WORLD, box=box, array_order=order)
            assert box is None or solver.box == np.s_[0:12, rows, 0:10]
            assert WORLD.allreduce(F[solver.box].size) == F.size
            np.testing.assert_allclose(solver.solve(F[solver.box]), U[solver.box], atol=1e-15)


def one_ranks_fault_is_raised_on_all():
    solver = roofbeam.PoissonFft(F.shape, bc="dirichlet", comm=WORLD)
    for bad, words in ((F + 0j, "real"), (np.ma.masked_less(F, 0), "masked"), (F.T, "shape")):
        with pytest.raises(ValueError, match=words):
            solver.solve(bad if IS_LAST else F)
        with pytest.raises(ValueError, match=words):
            roofbeam.poisson(bad if IS_LAST else F, comm=WORLD)
    with pytest.raises(ValueError, match="length must be"):
        roofbeam.PoissonFft(F.shape, comm=WORLD, length={} if IS_LAST else 1)
    with pytest.raises(RuntimeError):
        roofbeam.poisson(F, method="mg", max_cycles=1, comm=WORLD)
    with pytest.raises(ValueError, match="not null"):
        roofbeam.Fmm(comm=MPI.COMM_NULL)
    assert_close(solver.solve(F), U, 1e-13)


def each_rank_gives_some_charges():
    sources = random_charges(600)
    mine = sources[share(600)]
    rows = np.column_stack(roofbeam.fmm(mine[:, :3], mine[:, 3], comm=WORLD, tolerance=1e-4))
    assert relative_error(np.concatenate(WORLD.allgather(rows)), direct_sum(sources, sources)) < 1e-4


def each_rank_holds_a_part_of_a_vector():
    orbits = [(0, 1, twice_j, species) for species in (0, 1) for twice_j in (3, 1)]
    force = random_force(orbits, seed=1)
    if IS_LAST:
        Path("p.snt").write_text(snt_text(orbits, *force))
    WORLD.barrier()
    solver = roofbeam.ShellModel("p.snt", protons=2, neutrons=2, states=2, lawson=0, comm=WORLD)
    expected = column(DenseModel(orbits, (2, 2), 0, 0).levels(*force, 2), "energy")
    for level, energy in zip(solver.solve(), expected, strict=True):
        assert WORLD.allreduce(level.vector @ level.vector) == pytest.approx(1)
        np.testing.assert_allclose(solver.apply(level.vector), energy * level.vector, atol=1e-4)


def a_group_shares_each_grid():
    def plane(x, y):
        return 1 + x - 2 * y

    def check_neighbours(grid, steps):
        assert grid.group.allreduce(grid.values.size) == np.prod(2 ** np.array(grid.level) + 1)
        for axis, own in enumerate(grid.own_points):
            _, after = grid.neighbours(axis)
            at = list(grid.coordinates)
            at[axis] = own.stop / 2 ** grid.level[axis]
            np.testing.assert_allclose(after, plane(*at) * (at[axis] <= 1), atol=1e-13)

    def fail_on_the_last(grid):
        if IS_LAST:
            raise KeyError

    options = {"lmin": 3, "lmax": (5, 5), "groups": WORLD.size, "comm": WORLD}
    solver = roofbeam.Combination(lambda grid: plane(*grid.coordinates), check_neighbours, **options)
    solver.solve(1)
    assert solver.evaluate([0.3, 0.9]) == pytest.approx(plane(0.3, 0.9))

    def check_sizes(grid, steps):
        seen.add(grid.values.size > 0)
        assert all(
            (side.size > 0) == (grid.values.size > 0) for axis in (0, 1) for side in grid.neighbours(axis)
        )

    # The coarsest grid has two points along the split axis, which leaves a third rank with none.
    seen = set()
    coarse = options | {"lmin": (0, 2), "lmax": (3, 5), "groups": f"{WORLD.size}x1"}
    roofbeam.Combination(lambda grid: 1, check_sizes, **coarse).solve(1)
    assert WORLD.allreduce(False in seen) == max(0, WORLD.size - 2)
    with pytest.raises(KeyError if IS_LAST else RuntimeError):
        roofbeam.Combination(fail_on_the_last, **options).solve()


whole_arrays_give_the_whole_answer()
boxes_give_their_parts()
one_ranks_fault_is_raised_on_all()
each_rank_gives_some_charges()
each_rank_holds_a_part_of_a_vector()
a_group_shares_each_grid()
outlives_mpi = roofbeam.PoissonFft(F.shape, comm=WORLD)
MPI.Finalize()
outlives_mpi.close()
print("done")
