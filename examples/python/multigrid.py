import numpy as np

import roofbeam

f, k = np.ones((32, 32, 32)), np.random.default_rng(1).uniform(1, 10, (32, 32, 32))
u = roofbeam.poisson(f, method="mg", coefficient=k)
print("The largest value of u is", u.max())
