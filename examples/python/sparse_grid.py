import numpy as np

import roofbeam

solver = roofbeam.Combination(lambda grid: np.exp(sum(grid.coordinates)), lmin=2, lmax=(7, 7, 7))
solver.solve()
print("exp(0.1 + 0.2 + 0.7) is about", solver.evaluate([0.1, 0.2, 0.7]))
