import numpy as np

import roofbeam

f = np.random.default_rng(1).random((48, 32, 32))
u = roofbeam.poisson(f, bc="dirichlet", length=(2, 1, 1))
print("The largest value of u is", u.max())
