"""Sums over charges in NumPy, and a way to give them to roofbeam-fmm."""

import itertools

import numpy as np
from scipy.special import erfc

from support.running import record_of


def direct_sum(sources, targets):
    rows = []
    for target in targets[:, :3]:
        apart = sources[:, :3] - target
        distance = np.linalg.norm(apart, axis=1)
        distance[distance == 0] = np.inf
        potential = sources[:, 3] / distance
        rows.append([potential.sum(), *(potential / distance @ (apart / distance[:, None]))])
    return np.array(rows)


def ewald_sum(sources, targets, side):
    alpha = 5.5 / side
    shifts = side * np.array(list(itertools.product(range(-1, 2), repeat=3)))
    waves = 2 * np.pi / side * np.array([k for k in itertools.product(range(-11, 12), repeat=3) if any(k)])
    squares = (waves**2).sum(axis=1)
    structure = np.exp(-1j * waves @ sources[:, :3].T) @ sources[:, 3]
    structure *= 4 * np.pi / side**3 * np.exp(-squares / (4 * alpha**2)) / squares
    peak = 2 * alpha / np.sqrt(np.pi)
    charges = np.repeat(sources[:, 3], len(shifts))
    rows = []
    for target in targets[:, :3]:
        nearest = sources[:, :3] - target
        apart = ((nearest - side * np.round(nearest / side))[:, None] + shifts).reshape(-1, 3)
        distance = np.linalg.norm(apart, axis=1)
        constant = peak * charges[distance == 0].sum() + np.pi / (alpha**2 * side**3) * sources[:, 3].sum()
        distance[distance == 0] = np.inf
        screened = erfc(alpha * distance) / distance
        slope = (screened + peak * np.exp(-((alpha * distance) ** 2))) / distance**2
        terms = structure * np.exp(1j * waves @ target)
        rows.append(
            [
                charges @ screened + terms.real.sum() - constant,
                *(charges * slope @ apart - terms.imag @ waves),
            ]
        )
    return np.array(rows)


def relative_error(found, exact):
    parts = (np.s_[:, 0], np.s_[:, 1:])
    return np.max([np.linalg.norm(found[part] - exact[part]) / np.linalg.norm(exact[part]) for part in parts])


def random_charges(count, seed=1):
    return np.random.default_rng(seed).random((count, 4)) - [0, 0, 0, 0.5]


def lattice(indices):
    return np.array(list(itertools.product(indices, repeat=3)), dtype=float)


def solve(sources, *options, targets=None, **layout):
    """The results, and the record."""
    np.save("sources.npy", np.asarray(sources, dtype=float))
    if targets is not None:
        np.save("targets.npy", targets)
        options = (*options, "--targets", "targets.npy")
    once = ["--repeat", 1, "--warmup", 0]
    record = record_of("fmm", "--input", "sources.npy", "--output", "out.npy", *once, *options, **layout)
    return np.load("out.npy"), record
