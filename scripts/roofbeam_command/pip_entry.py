"""The `roofbeam` command as pip installs it. Other installations have roofbeam.sh.in in its place."""

import os
import sys
from pathlib import Path


def main() -> None:
    # The launcher that belongs to the MPI library that the programs were built with.
    mpirun = os.fsdecode(Path(__file__).with_name("mpirun.txt").read_bytes())
    os.environ["ROOFBEAM_MPIRUN"] = mpirun if os.access(mpirun, os.X_OK) else "mpirun"
    os.environ["ROOFBEAM_BIN"] = str(Path(sys.argv[0]).resolve().parent)
    # Studies, records and logs are UTF-8, whatever the locale, and only a new interpreter can be told so.
    os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "roofbeam_command", *sys.argv[1:]])
