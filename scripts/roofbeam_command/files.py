"""Reading and writing files, by the same rule as the compiled programs."""

import errno
import json
import os
import secrets
import stat
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from roofbeam_command.errors import CommandError, InputError

SCHEMA = 1
MOST_JSON_BYTES = 256_000_000
OWN_STREAMS = {1: "standard output", 2: "standard error"}
DRAFTS = ".roofbeam-*.part"
Json = dict[str, Any]


def names_a_descriptor(path: Path) -> bool:
    """Such as /dev/fd/3, which stands for a stream even if a regular file is behind it."""
    if path.parent.resolve().is_relative_to("/proc"):
        return True
    return path.is_symlink() and names_a_descriptor(path.parent / path.readlink())


def objection_to_replacing(path: Path) -> str | None:
    try:
        existing = path.stat()
    except FileNotFoundError:
        return None
    except OSError as error:
        return error.strerror
    is_regular = stat.S_ISREG(existing.st_mode)
    for descriptor, stream in OWN_STREAMS.items():
        with suppress(OSError):  # It may be closed.
            if is_regular and os.path.samestat(existing, os.fstat(descriptor)):
                return f"it is where {stream} goes"
    if not is_regular or names_a_descriptor(path):
        return "it is not a regular file"
    return None if os.access(path, os.W_OK) else os.strerror(errno.EACCES)


def require_replaceable(path: Path) -> None:
    if objection := objection_to_replacing(path):
        raise InputError(f"cannot write '{path}': {objection}")


def identities(path: Path) -> list[Hashable]:
    """Two names lead to one file, which need not exist yet, if they share one of these."""
    found: list[Hashable] = [os.path.realpath(path)]
    with suppress(OSError):
        status = path.stat()
        found.append((status.st_dev, status.st_ino))
    return found


def require_spared(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuses outputs that are special files, or would replace an input or each other. A folder among the
    inputs takes no new file."""
    taken = {identity: path for path in inputs for identity in identities(path)}
    for output in outputs:
        require_replaceable(output)
        for place, verb in ((output, "over"), (output.resolve().parent, "into")):
            if other := next(filter(None, map(taken.get, identities(place))), None):
                raise InputError(f"'{output}' would write {verb} '{other}', which is in use")
        taken |= dict.fromkeys(identities(output), output)


def require_folder_for(path: Path) -> None:
    """So that a mistake in the name is found before the work."""
    folder = Path(os.path.realpath(path)).parent
    if not os.access(folder, os.W_OK):
        reason = os.strerror(errno.EACCES if os.path.lexists(folder) else errno.ENOENT)
        raise InputError(f"cannot write '{path}': {reason}")


def write_whole(path: Path, content: str | bytes) -> None:
    """Writes the file whole or not at all. A symbolic link is followed, and permissions are kept."""
    require_replaceable(path)
    require_folder_for(path)
    target = path.resolve()
    draft = target.with_name(DRAFTS.replace("*", secrets.token_hex(8)))
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o777)
            file.write(content if isinstance(content, bytes) else content.encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise CommandError(f"cannot write '{path}': {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, document: Json) -> None:
    write_whole(path, json.dumps({"schema": SCHEMA} | document, indent=2) + "\n")


def read_json(path: Path) -> Json:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"'{path}' is not a regular file")
    if status.st_size > MOST_JSON_BYTES:
        raise InputError(f"'{path}' is larger than the limit of {MOST_JSON_BYTES} bytes")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"'{path}' is not valid JSON: {error}") from error
    if not isinstance(document, dict) or document.get("schema") != SCHEMA:
        raise InputError(f"'{path}' is not a roofbeam file of schema {SCHEMA}")
    return document
