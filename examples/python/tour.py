"""One call for a single problem, and a solver that is kept for a loop. Usage: tour.py [INTERACTION.snt]"""

import sys

import numpy as np

import roofbeam

random = np.random.default_rng(1)
f = random.random((48, 32, 32))

u = roofbeam.poisson(f, bc="dirichlet", length=(2, 1, 1), method="fft")
print(f"By FFT, u reaches {u.max():.5f}")

solver = roofbeam.PoissonMultigrid(f.shape, bc="dirichlet", length=(2, 1, 1), tolerance=1e-8)
for step in range(3):
    k = 1 + 0.001 * step * f
    solver.set_coefficient(k)
    u = solver.solve(f, guess=u)
    print(f"In step {step}, it reaches {u.max():.5f} after {solver.cycles} cycles of multigrid")

points, charges = random.random((5000, 3)), random.choice([-1, 1], 5000)
potential, gradient = roofbeam.fmm(points, charges, tolerance=1e-6)
print(f"The charges have the energy {charges @ potential / 2:.2f}")

interaction = sys.argv[1] if len(sys.argv) > 1 else None  # None is a built-in one.
levels = roofbeam.shell_model(interaction, protons=2, neutrons=2, states=5)
for level in levels:
    print(f"{level.energy:8.3f} MeV   J = {level.j:.0f}   T = {level.t:.0f}")
