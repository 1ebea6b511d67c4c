"""A dense shell model in NumPy, which shares nothing with roofbeam-ci, and interaction files to give both."""

import functools
import itertools
import math
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from support.running import record_of

# A folder with the published interactions in shell-model/, and reference/shell-model.json.
NUCLEAR_DATA = Path(os.environ.get("ROOFBEAM_NUCLEAR_DATA", "")).absolute()
HAS_NUCLEAR_DATA = (NUCLEAR_DATA / "shell-model").is_dir() and "ROOFBEAM_NUCLEAR_DATA" in os.environ
needs_nuclear_data = pytest.mark.skipif(not HAS_NUCLEAR_DATA, reason="needs ROOFBEAM_NUCLEAR_DATA")


def states_of(*arguments, **layout):
    return record_of("ci", *arguments, "--repeat", 1, "--warmup", 0, **layout)["result"]["states"]


def column(states, name):
    return [state[name] for state in states]


def nucleons(protons, neutrons):
    return ["--protons", protons, "--neutrons", neutrons]


@functools.cache
def coupled(ja, jb):
    """{(2J, 2M): amplitudes by ma and mb}, by lowering from the top state of each J."""

    def lowering(j):
        return np.diag([math.sqrt((j + m) * (j - m + 2)) / 2 for m in range(2 - j, j + 1, 2)], 1)

    found = {}
    for j in range(ja + jb, abs(ja - jb) - 1, -2):
        state = np.zeros((ja + 1, jb + 1))
        state[ja, (j - ja + jb) // 2] = 1
        state -= sum(np.vdot(other, state) * other for (_, m), other in found.items() if m == j)
        for m in range(j, -j - 1, -2):
            found[j, m] = state / np.linalg.norm(state)
            state = lowering(ja) @ found[j, m] + found[j, m] @ lowering(jb).T
    return found


def allowed_elements(orbits, t=1):
    """(a, b, c, d, J) for orbits (n, l, 2j, species), each once."""
    channels = defaultdict(list)
    for (a, one), (b, other) in itertools.combinations_with_replacement(enumerate(orbits), 2):
        for j in range(abs(one[2] - other[2]) // 2, (one[2] + other[2]) // 2 + 1):
            if a != b or (j + t) % 2:
                channels[j, (one[1] + other[1]) % 2, one[3] + other[3]].append((a, b))
    return [
        (*bra, *ket, channel[0])
        for channel, pairs in channels.items()
        for bra, ket in itertools.combinations_with_replacement(pairs, 2)
    ]


def snt_text(orbits, one_body, two_body, core="0 0", methods=("0", "0")):
    protons = sum(orbit[3] == 0 for orbit in orbits)
    lines = ["! made up", f"{protons} {len(orbits) - protons} {core}"]
    lines += [f"{i + 1} {n} {ell} {j} {2 * kind - 1}" for i, (n, ell, j, kind) in enumerate(orbits)]
    lines += [f"{len(one_body)} {methods[0]}", *(f"{a + 1} {b + 1} {e}" for (a, b), e in one_body.items())]
    lines += [f"{len(two_body)} {methods[1]}"]
    lines += [f"{a + 1} {b + 1} {c + 1} {d + 1} {j} {v}" for (a, b, c, d, j), v in two_body.items()]
    return "\n".join(lines) + "\n"


def act(determinant, *steps):
    """Creates (True) or removes states, the last step first. Returns the determinant and its sign."""
    sign = 1
    for creates, state in reversed(steps):
        if (state in determinant) == creates:
            return None, 0
        sign *= (-1) ** sum(other < state for other in determinant)
        determinant = determinant ^ {state}
    return determinant, sign


class DenseModel:
    def __init__(self, orbits, valence, twice_m, parity, most_weight=math.inf):
        self.orbits = orbits
        self.states = [(a, m) for a, orbit in enumerate(orbits) for m in range(-orbit[2], orbit[2] + 1, 2)]
        by_species = [[state for state in self.states if orbits[state[0]][3] == kind] for kind in (0, 1)]
        self.basis = [
            frozenset(p + n)
            for p, n in itertools.product(*map(itertools.combinations, by_species, valence))
            if sum(m for _, m in p + n) == twice_m
            and sum(orbits[a][1] for a, _ in p + n) % 2 == parity
            and sum(2 * orbits[a][0] + orbits[a][1] for a, _ in p + n) <= most_weight
        ]
        self.twice_m, self.twice_tz = twice_m, valence[1] - valence[0]

    def pair(self, a, b, j, m):
        ja, jb = self.orbits[a][2], self.orbits[b][2]
        for (ma, mb), amplitude in np.ndenumerate(coupled(ja, jb)[2 * j, 2 * m]):
            if abs(amplitude) > 1e-13:
                yield (a, 2 * ma - ja), (b, 2 * mb - jb), amplitude / math.sqrt(1 + (a == b))

    def hamiltonian(self, one_body, two_body):
        terms = defaultdict(lambda: defaultdict(float))  # By the states removed, and then created.
        for (a, b), value in one_body.items():
            for (to, source), m in itertools.product(
                {(a, b), (b, a)}, range(-self.orbits[a][2], self.orbits[a][2] + 1, 2)
            ):
                terms[(source, m),][(to, m),] += value
        for (a, b, c, d, j), value in two_body.items():
            for (bra, ket), m in itertools.product({((a, b), (c, d)), ((c, d), (a, b))}, range(-j, j + 1)):
                for (p, q, left), (r, s, right) in itertools.product(
                    self.pair(*bra, j, m), self.pair(*ket, j, m)
                ):
                    terms[s, r][p, q] += value * left * right
        place = {determinant: i for i, determinant in enumerate(self.basis)}
        matrix = np.zeros((len(place), len(place)))
        for determinant, i in place.items():
            for removed in [*itertools.permutations(determinant, 1), *itertools.permutations(determinant, 2)]:
                rest, sign = act(determinant, *((False, state) for state in removed))
                for created, value in terms[removed].items():
                    final, second_sign = act(rest, *((True, state) for state in created))
                    if final in place:
                        matrix[place[final], i] += sign * second_sign * value
        return matrix

    def spin(self, vector, twice_projection, raised):
        """From the norm of the ladder operator's image. `raised` gives a state's image and factor."""
        image = defaultdict(float)
        for determinant, amplitude in zip(self.basis, vector, strict=True):
            for state in determinant:
                target, factor = raised(*state)
                final, sign = act(determinant, (True, target), (False, state))
                image[final] += sign * factor * amplitude
        square = sum(value**2 for value in image.values()) + twice_projection * (twice_projection + 2) / 4
        return math.sqrt(square + 0.25) - 0.5

    def raise_m(self, a, m):
        return (a, m + 2), math.sqrt((self.orbits[a][2] - m) * (self.orbits[a][2] + m + 2)) / 2

    def raise_tz(self, a, m):
        mirror = (*self.orbits[a][:3], 1)
        return (self.orbits.index(mirror) if mirror in self.orbits else 1000 + a, m), self.orbits[a][3] == 0

    def levels(self, one_body, two_body, count):
        energies, vectors = np.linalg.eigh(self.hamiltonian(one_body, two_body))
        filling = np.array(
            [[sum(a == b for b, _ in each) for a in range(len(self.orbits))] for each in self.basis]
        )
        return [
            {
                "energy": energy,
                "j": self.spin(vector, self.twice_m, self.raise_m),
                "t": self.spin(vector, self.twice_tz, self.raise_tz),
                "occupations": vector**2 @ filling,
            }
            for energy, vector in zip(energies[:count], vectors.T, strict=False)
        ]
