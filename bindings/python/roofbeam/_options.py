"""Keywords as the library's option string, and whole numbers as its integers."""

import numbers
import operator
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np


def _word(name: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Real):
        return str(value)
    if isinstance(value, str | bytes | os.PathLike) and "\0" not in (text := os.fsdecode(value)):
        return text
    raise ValueError(f"{name} must be a number, a text, a path or a list of those, and has {value!r:.60}")


def option_text(options: Mapping[str, Any]) -> bytes:
    """Every value is quoted, so that no file name is taken for further options."""
    pairs = []
    for name, value in options.items():
        if not re.fullmatch("[a-z][a-z0-9_]*", name):
            raise ValueError(f"{name!r} is not an option: names are in lower case, as in max_cycles")
        if value is not None:
            values = np.atleast_1d(value) if isinstance(value, np.ndarray) else value
            items = values if isinstance(values, list | tuple | range | np.ndarray) else [values]
            text = ",".join(_word(name, item) for item in items).replace('"', '""')
            pairs.append(f'{name}="{text}"')
    return os.fsencode(" ".join(pairs))


def whole_number(name: str, value: object, bits: int = 64) -> int:
    """ctypes would drop the bits that do not fit, without a word."""
    if not isinstance(value, int | np.integer):
        raise ValueError(f"{name} must be a whole number, and is {value!r:.60}")
    number = operator.index(value)
    if number.bit_length() >= bits:
        raise ValueError(f"{name} is out of range")
    return number
