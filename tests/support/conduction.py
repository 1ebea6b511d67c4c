"""Seeded fields whose residual says little of the error, and a direct solve that bears their contrast."""

from dataclasses import dataclass

import numpy as np

from support.poisson import per_axis


def links_and_walls(k, bc, lengths):
    """The conductance between each pair of cells, and from each cell to the Dirichlet walls."""
    cells = np.arange(k.size).reshape(k.shape)
    links, walls = np.zeros((k.size, k.size), np.longdouble), np.zeros(k.shape, np.longdouble)
    for axis, kind in enumerate(per_axis(bc, k.ndim)):
        scale = (k.shape[axis] / lengths[axis]) ** 2
        faces = 2 * scale / (1 / k + 1 / np.roll(k, -1, axis))
        if kind != "periodic":
            np.moveaxis(faces, axis, 0)[-1] = 0
        for end in (0, -1) if kind == "dirichlet" else ():
            np.moveaxis(walls, axis, 0)[end] += 2 * scale * np.moveaxis(k, axis, 0)[end]
        np.add.at(links, (cells, np.roll(cells, -1, axis)), faces)
        np.add.at(links, (np.roll(cells, -1, axis), cells), faces)
    return links, walls.ravel()


def direct_solution(k, f, bc, lengths=(1, 1, 1)):
    """Eliminates cells by the star-mesh transform. It only adds conductances, so weak ones survive."""
    links, walls = links_and_walls(k, bc, lengths)
    singular = not walls.any()
    sources = f.ravel().astype(np.longdouble)
    sources -= sources.mean() * singular
    if singular:
        # Nothing flows through this wall. It stands by a source, where what rounding leaves can reach it.
        walls[sources.argmax()] = links[sources.argmax()].sum() or 1
    stars = []
    for cell in range(k.size):
        later = cell + 1 + np.flatnonzero(links[cell, cell + 1 :])
        total = links[cell, later].sum() + walls[cell]
        shares = links[cell, later] / total
        links[np.ix_(later, later)] += np.outer(shares, links[cell, later])
        walls[later] += shares * walls[cell]
        sources[later] += shares * sources[cell]
        stars.append((cell, later, shares, sources[cell] / total))
    u = np.zeros_like(sources)
    for cell, later, shares, own in reversed(stars):
        u[cell] = own + shares @ u[later]
    return (u - u.mean() * singular).astype(float).reshape(k.shape)


def depth_from(random, shape):
    """Each cell's distance from a point near the middle, as nested boxes."""
    centre = [n // 2 + random.integers(-1, 2) for n in shape]
    return np.max([abs(at - c) for at, c in zip(np.indices(shape), centre, strict=True)], axis=0)


def island(random, shape):
    return depth_from(random, shape) == random.integers(1, 4)


def nested_islands(random, shape):
    return np.isin(depth_from(random, shape), (1, 3, 5))


def layers(random, shape):
    axis = random.integers(len(shape))
    return np.isin(np.indices(shape)[axis], random.choice(shape[axis], random.integers(1, 5)))


def inclusions(random, shape):
    inside = np.zeros(shape, bool)
    for _ in range(random.integers(1, 6)):
        inside[tuple(slice(at, at + random.integers(1, 5)) for at in random.integers(shape))] = True
    return inside ^ (random.random() < 0.5)


def speckles(random, shape):
    return random.random(shape) < random.uniform(0.1, 0.6)


FAMILIES = [island, nested_islands, layers, inclusions, speckles]


@dataclass
class HardField:
    k: np.ndarray
    f: np.ndarray
    bc: str
    lengths: np.ndarray

    def options(self):
        np.save("k.npy", self.k)
        np.save("f.npy", self.f)
        box = ["--bc", self.bc, "--length", ",".join(map(str, self.lengths))]
        return ["--coefficient", "k.npy", "--rhs", "f.npy", *box]

    def error_of(self, u):
        exact = direct_solution(self.k, self.f, self.bc, self.lengths)
        return abs(u - exact).max() / abs(exact).max()


def hard_field(seed, digits=None):
    """Its contrast is ten to the power of `digits`."""
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(8, 13, 3))
    weak = FAMILIES[seed % len(FAMILIES)](random, shape)
    contrast = 10.0 ** (digits or min(12, random.uniform(5, 14)))
    roughness = 1 + random.random(shape) * random.choice([0, 2])
    k = np.where(weak, roughness / contrast, 1 / roughness) * 10 ** random.uniform(-3, 3)
    # Sources in weak cells, or cut off by them, make u huge there. It is their absence that hides errors.
    near_a_wall = np.indices(shape)[random.integers(3)] == 0
    where = [near_a_wall & ~weak, near_a_wall & ~weak, ~weak, np.ones(shape, bool)][random.integers(4)]
    where = where if where.sum() > 1 else ~weak
    f = where * (random.standard_normal(shape) + random.choice([0, 3]))
    bc = ",".join(random.choice(["dirichlet", "neumann", "periodic"], 3, p=[0.45, 0.35, 0.2]))
    if "dirichlet" not in bc:
        f[where] -= f[where].mean()
    return HardField(k, f, bc, 10 ** (random.uniform(-1, 1, 3) * random.choice([0, 0, 1])))
