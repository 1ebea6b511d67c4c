import numpy as np

import roofbeam

points, charges = np.random.default_rng(1).random((5000, 3)), np.ones(5000)
potential, gradient = roofbeam.fmm(points, charges, tolerance=1e-6)
print("The energy is", charges @ potential / 2)
