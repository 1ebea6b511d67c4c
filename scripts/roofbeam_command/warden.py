"""Runs a launcher, and sees that neither it nor its ranks outlive the process that asked for it.

A signal to the launcher is not enough: one that reaches Hydra while it starts leaves its proxy and the ranks
asleep for good, in sessions of their own. As their adoptive parent, this process can find them.

It is run as a file, with the asking process's id and the command, and needs only the standard library.
"""

import ctypes
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

SECONDS_TO_STOP = 10
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def children() -> list[int]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "stat").read_bytes().rpartition(b")")[2].split()[1:2] == [b"%d" % os.getpid()]:
                found.append(int(process.name))
    return found


def kill_descendants() -> None:
    """The children of each that dies become this process's own."""
    while left := children():
        for child in left:
            os.kill(child, signal.SIGKILL)
        for child in left:
            os.waitpid(child, 0)


def watch(parent: int, command: list[str]) -> int:
    """Returns the launcher's exit status, as a shell would."""
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))
    if os.getppid() != parent:
        return 1
    awaited = {signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    launcher = subprocess.Popen(
        command, close_fds=False, preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, before)
    )
    os.setpgid(0, 0)  # To outlast a kill of the whole group.
    while launcher.poll() is None and signal.sigwait(awaited) == signal.SIGCHLD:
        pass
    if launcher.returncode == 0:
        return 0
    # Asked politely, the launcher also removes its shared memory, and stops the ranks of other nodes.
    launcher.terminate()
    with suppress(subprocess.TimeoutExpired):
        launcher.wait(SECONDS_TO_STOP)
    launcher.kill()
    status = launcher.wait()
    kill_descendants()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(watch(int(sys.argv[1]), sys.argv[2:]))
