"""The nuclear shell model."""

import math
import os
from ctypes import POINTER, c_char_p, c_int64, c_void_p
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from roofbeam._arrays import Array, copied, delivered, require_vector, span
from roofbeam._library import CLevel, CNucleon, CRange
from roofbeam._options import option_text, whole_number
from roofbeam._ranks import Comm, agreed_on
from roofbeam._solver import Solver

File = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class NuclearLevel:
    """An eigenstate. It keeps its values whatever becomes of its solver."""

    energy: float
    """In MeV, without any Lawson term."""
    j: float
    parity: int
    """+1 or -1."""
    t: float | None
    """The isospin, unless the nucleons are holes."""
    residual: float = field(repr=False)
    centre_of_mass_quanta: float | None = field(repr=False)
    """In the motion of the centre of mass, where the space allows that motion."""
    lawson_energy: float = field(repr=False)
    """With `energy`, it makes the vector's eigenvalue under `ShellModel.apply`."""
    occupations: Array = field(repr=False)
    """Of each of the solver's `orbits`."""
    vector: Array = field(repr=False)
    """This rank's part of the unit vector, in the basis of its parity."""


def _unless_nan(value: float) -> float | None:
    return None if math.isnan(value) else value


def _parity(parity: int) -> int:
    return whole_number("parity", parity, bits=32)


class ShellModel(Solver):
    """Finds the lowest levels of a nucleus, with the options of roofbeam-ci, such as `protons` and `states`.

    Without a file, the interaction is a built-in one. Each parity has a basis of its own, of which each rank
    holds one range. A method's `parity` is +1 or -1, or 0 for the one that the options name or, failing that,
    that of the lowest configuration.
    """

    _kind = "ci"

    def __init__(self, interaction: File | None = None, *, comm: Comm = None, **options: Any) -> None:
        with agreed_on(comm):
            text = option_text(options | {"interaction": interaction})
        super().__init__(comm, text)
        self._note_device(options)

    def _items(self, name: str, kind: Any, *arguments: object) -> list[Any]:
        """For a call that ends in the addresses of an array and its length. Use them under the lock."""
        first = POINTER(kind)()
        count = self._ask(name, c_int64, *arguments, first).value
        return [first[place] for place in range(count)]

    def _level(self, place: int, level: CLevel) -> NuclearLevel:
        vector = c_void_p()
        length = self._ask("vector", c_int64, place, vector).value
        return NuclearLevel(
            energy=level.energy,
            j=level.j,
            parity=level.parity,
            t=_unless_nan(level.t),
            residual=level.residual,
            centre_of_mass_quanta=_unless_nan(level.centre_of_mass_quanta),
            lawson_energy=level.lawson_energy,
            occupations=copied(level.occupations, level.orbits),
            vector=copied(vector.value, length),
        )

    def solve(self) -> list[NuclearLevel]:
        """Returns the lowest levels, in order of energy."""
        with self._lock:
            return [self._level(place, level) for place, level in enumerate(self._items("solve", CLevel))]

    def apply(self, x: ArrayLike, parity: int = 0, *, out: Array | None = None) -> Array:
        """Returns H x, for this rank's parts of both. H includes any Lawson term."""
        with self._lock:
            with self._agreed():
                parity = _parity(parity)
                vector = self._input("x", x)
                require_vector("x", vector)
                y = self._output(out, vector)
            self._call("apply", *span(vector), *span(y), parity)
        return delivered(y, out)

    def dimension(self, parity: int = 0) -> int:
        """The number of states in the basis."""
        return int(self._ask("dimension", c_int64, _parity(parity)).value)

    def own_states(self, parity: int = 0) -> slice:
        """Those that this rank holds."""
        states: CRange = self._ask("own_states", CRange, _parity(parity))
        return states.as_slice()

    @property
    def orbits(self) -> list[str]:
        """Names such as "proton 0d5/2", the protons' first."""
        with self._lock:
            return [name.decode() for name in self._items("orbits", c_char_p)]

    def occupied(self, state: int, parity: int = 0) -> list[tuple[int, int]]:
        """The determinant of a basis state: each nucleon's place among the `orbits`, and twice its m."""
        with self._lock:
            nucleons = self._items("occupied", CNucleon, whole_number("state", state), _parity(parity))
            return [(nucleon.orbit, nucleon.twice_m) for nucleon in nucleons]


def shell_model(interaction: File | None = None, *, comm: Comm = None, **options: Any) -> list[NuclearLevel]:
    """Returns the lowest levels of a nucleus, as one solve of a `ShellModel` does."""
    with ShellModel(interaction, comm=comm, **options) as solver:
        return solver.solve()
