"""A real Slurm of one node, on the loopback of a network namespace of its own."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 State=UNKNOWN
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=brief Nodes=ALL MaxTime=1 State=UP
"""
START = """
ip link set lo up && ip address add 127.0.0.2/8 dev lo
munged --foreground --force --socket=$PWD/munge.socket --key-file=$PWD/key --pid-file=$PWD/munged.pid \
  --seed-file=$PWD/seed &
munged=$!
until [ -S munge.socket ]; do sleep 0.1; done
slurmctld -D & controller=$!
slurmd -D & node=$!
touch started
read -r _
scancel --user=root; kill $node $controller; wait $node $controller; kill $munged; wait
"""

needs_slurm = pytest.mark.skipif(
    os.geteuid() != 0
    or not all(shutil.which(name, path=PATH) for name in ("slurmctld", "slurmd", "munged", "ip")),
    reason="needs root, Slurm and munge",
)


@contextmanager
def one_node_slurm():
    """Yields the words that run a command where it can reach that Slurm."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o755)
        (home / "slurm.conf").write_text(
            CONFIGURATION.format(home=home, host=socket.gethostname().partition(".")[0])
        )
        (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (home / "key").write_bytes(os.urandom(128))
        (home / "key").chmod(0o600)
        settings = [f"SLURM_CONF={home}/slurm.conf", "OMPI_MCA_oob_tcp_if_include=lo", f"PATH={PATH}"]
        command = ["env", *settings, "unshare", "--net", "bash", "-c", START]
        with (
            (home / "log").open("w") as log,
            subprocess.Popen(command, cwd=home, stdin=subprocess.PIPE, stdout=log, stderr=log) as daemons,
        ):
            inside = ["nsenter", f"--net=/proc/{daemons.pid}/ns/net", "env", *settings]
            deadline = time.monotonic() + 60
            while (
                not (home / "started").exists()
                or b"idle" not in subprocess.run([*inside, "sinfo"], capture_output=True, check=False).stdout
            ):
                assert daemons.poll() is None and time.monotonic() < deadline, (home / "log").read_text()
                time.sleep(0.2)
            yield inside
