"""Each rank holds its own slab of the grid. Usage: mpirun -np 3 python own_boxes.py"""

import numpy as np
from mpi4py import MPI

import roofbeam

comm, n = MPI.COMM_WORLD, 32
slab = slice(n * comm.rank // comm.size, n * (comm.rank + 1) // comm.size)
solver = roofbeam.PoissonFft((n, n, n), comm=comm, box=np.s_[:, :, slab], bc="dirichlet")

x, y, z = np.ix_(*((np.arange(n)[cells] + 0.5) / n for cells in solver.box))
exact = np.sin(np.pi * x) * np.sin(np.pi * y) * np.sin(np.pi * z)
u = solver.solve(3 * np.pi**2 * exact)

error = comm.allreduce(np.abs(u - exact).max(initial=0), MPI.MAX)
if comm.rank == 0:
    print("The largest error is", error)
