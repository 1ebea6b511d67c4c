"""The values of a study, checked. `place` is the key, for messages."""

import difflib
import re
import shlex
from collections.abc import Collection
from typing import Any

from roofbeam_command.errors import InputError
from roofbeam_command.units import is_one_line

MOST_RANKS = 1 << 24


def table(value: Any, place: str, known: Collection[str] | None = None) -> dict[str, Any]:
    """A table with its keys in lower case."""
    if not isinstance(value, dict):
        raise InputError(f"{place} must be a table")
    entries = {key.lower(): item for key, item in value.items()}
    if len(entries) != len(value):
        raise InputError(f"{place} has a key twice, in different letter case")
    for key in entries:
        if known is not None and key not in known:
            guesses = difflib.get_close_matches(key, known, n=1)
            hint = f"did you mean '{guesses[0]}'?" if guesses else f"it takes {', '.join(known)}"
            raise InputError(f"{place} has the unknown key '{key}'; {hint}")
    return entries


def choice(value: Any, place: str, names: Collection[str]) -> str:
    if not isinstance(value, str) or value.strip().lower() not in names:
        raise InputError(
            f"{place} must be one of {', '.join(names)}" + ("" if value is None else f", not {value!r}")
        )
    return value.strip().lower()


def whole_number(text: str) -> int:
    """Also such as 2.5e6, as the mini-apps take them. Raises ValueError."""
    if not (value := float(text)).is_integer():
        raise ValueError(text)
    return int(value)


def count(value: Any, place: str) -> int:
    # TOML takes 1e5 for a float.
    if type(value) not in (int, float) or not 1 <= value <= MOST_RANKS or value != int(value):
        raise InputError(f"{place} must be a whole number from 1 to {MOST_RANKS}, not {value!r}")
    return int(value)


def listed(value: Any, place: str) -> list[Any]:
    if value == []:
        raise InputError(f"{place} is an empty list")
    return value if isinstance(value, list) else [value]


def option_text(value: Any, place: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float) or value == "" or "\0" in str(value):
        raise InputError(f'{place} cannot be {value!r}; write a vector as a string, such as "64,64,128"')
    if isinstance(value, float):
        return str(value).removesuffix(".0")  # TOML takes 1e6 for a float, though it may be a count.
    return str(value)


def words(value: Any, place: str) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(option_text(word, place) for word in value)
    try:
        return tuple(shlex.split(option_text(value, place))) if value != "" else ()
    except ValueError as error:
        raise InputError(f"{place}: {error}") from error


def flag(value: Any, place: str) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{place} must be true or false, not {value!r}")
    return value


def positive(value: Any, place: str) -> float:
    if type(value) not in (int, float) or not 1e-12 <= value <= 1e24:
        raise InputError(f"{place} must be a positive number, not {value!r}")
    return float(value)


def line(value: Any, place: str) -> str:
    text = option_text(value, place)
    if not is_one_line(text):
        raise InputError(f"{place} must be one line of text, not {value!r}")
    return text


def plain_name(value: Any, place: str) -> str:
    """For a batch system's directives, which have no quoting that all of them share."""
    text = option_text(value, place)
    if not re.fullmatch(r"[\w.,@:+-]+", text):
        raise InputError(f"{place} may hold only letters, digits and . , @ : + - _, not {value!r}")
    return text
