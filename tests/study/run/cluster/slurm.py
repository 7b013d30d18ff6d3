"""A private Slurm of one node, on loopback."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "scancel", "scontrol", "sinfo", "squeue")
PATIENCE = 300  # seconds, only so that a hang ends

_CONF = """\
ClusterName=footslip
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
DefMemPerCPU=50
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=4 RealMemory=16000
PartitionName=main Nodes=node Default=YES DefaultTime=1
PartitionName=other Nodes=node
"""


def unavailable():
    """The reason, if there is one."""
    if os.environ.get("FOOTSLIP_TEST_SLURM") != "1":
        return "set FOOTSLIP_TEST_SLURM=1 to start a private Slurm"
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=PATH)]:
        return f"needs {', '.join(missing)}, from Debian's slurm-wlm and munge"
    if not _address().startswith("127."):
        return "Slurm listens at the host name's address, which here is not loopback"
    return ""


def _address():
    return socket.gethostbyname(socket.gethostname())


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)


class Slurm:
    def __init__(self, home):
        self.home, self.conf = home, home / "slurm.conf"
        with socket.socket() as first, socket.socket() as second:
            for each in (first, second):
                each.bind((_address(), 0))
            self.ports = [each.getsockname()[1] for each in (first, second)]
        host, user = socket.gethostname().partition(".")[0], getpass.getuser()
        self.conf.write_text(
            _CONF.format(host=host, address=_address(), ports=self.ports, user=user, home=home)
        )
        self._variables = {"PATH": PATH, "SLURM_CONF": str(self.conf)}

    def __call__(self, *words):
        return subprocess.check_output(words, env=self._variables, text=True).strip()

    def drain(self):
        wait_for(lambda: not self("squeue", "--noheader"), "the queue to empty")

    @contextmanager
    def daemon(self, *words, ready):
        log = self.home / f"{words[0]}.out"
        with log.open("wb") as sink:
            process = subprocess.Popen(
                words, env=self._variables, cwd=self.home, stdout=sink, stderr=sink
            )
        try:
            wait_for(lambda: process.poll() is not None or ready(), words[0])
            assert process.poll() is None, log.read_text()
            yield
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def listens(self, port):
        """And on loopback only."""
        tables = Path("/proc/net").glob("tcp*")
        rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
        found = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
        loopback = int.from_bytes(socket.inet_aton(_address()), sys.byteorder)
        assert set(found) <= {f"{loopback:08X}:{port:04X}"}
        return bool(found)


@contextmanager
def running():
    with ExitStack() as stack:
        # Not pytest's folder: a socket's path must be short, and munged wants it searchable.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        home.chmod(0o755)
        for name in ("state", "spool"):
            (home / name).mkdir()
        (home / "munge.key").touch(0o600)
        (home / "munge.key").write_bytes(os.urandom(128))
        slurm = Slurm(home)
        control, node = slurm.ports
        files = [f"--{name}-file={home}/munge.{name}" for name in ("key", "pid", "seed", "log")]
        munged = "munged", "--foreground", f"--socket={home}/munge.socket", *files
        stack.enter_context(slurm.daemon(*munged, ready=(home / "munge.socket").exists))
        stack.enter_context(slurm.daemon("slurmctld", "-D", ready=lambda: slurm.listens(control)))
        stack.enter_context(
            slurm.daemon("slurmd", "-D", "-N", "node", ready=lambda: slurm.listens(node))
        )
        wait_for(lambda: slurm("sinfo", "--noheader", "--format=%t") == "idle", "the node")
        stack.callback(slurm.drain)
        stack.callback(slurm, "scancel", f"--user={getpass.getuser()}")
        yield slurm
