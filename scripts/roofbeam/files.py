"""Reading and writing a study's files."""

import json
import os
import secrets
from pathlib import Path
from typing import Any

from roofbeam.errors import InputError

SCHEMA = 1
Json = dict[str, Any]


def write_whole(path: Path, text: str) -> None:
    """Writes the file whole or not at all."""
    path = path.resolve()
    draft = path.with_name(f".roofbeam-{secrets.token_hex(8)}.part")
    try:
        with draft.open("x", encoding="utf-8", errors="replace", newline="") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write '{path}': {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, document: Json) -> None:
    write_whole(path, json.dumps({"schema": SCHEMA} | document, indent=2) + "\n")


def read_json(path: Path) -> Json:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"'{path}' is not valid JSON: {error}") from error
    if not isinstance(document, dict) or document.get("schema") != SCHEMA:
        raise InputError(f"'{path}' is not a roofbeam file of schema {SCHEMA}")
    return document
