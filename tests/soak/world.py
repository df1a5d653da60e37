"""The soak's hosts, stores and servers. Each host is a network namespace on one bridge."""

import json
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from support.harness import BUILD, ENVIRONMENT
from support.servers import ROOT, eventually

from soak.doors import Unanswered

FOLDER = ROOT / "build/soak"
DISK = FOLDER / "disk"
RELEASED, SANITIZED = ROOT / "build/pail", BUILD / "pail"
SUBNET = "10.77.0"
HOSTS = {"node1": 1, "node2": 2, "node3": 3, "proxy1": 11, "proxy2": 12}
NOBODY = "02:00:00:00:00:99"


def address_of(host):
    return f"{SUBNET}.{HOSTS[host]}"


def ip(text):
    subprocess.run(["ip", *text.split()], check=True)


def make_hosts():
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/run"], check=True)
    ip("link set lo up")
    ip("link add name switch type bridge")
    ip(f"address add {SUBNET}.100/24 dev switch")
    ip("link set dev switch up")
    for host in HOSTS:
        ip(f"netns add {host}")
        ip(f"link add name {host} type veth peer name wire netns {host}")
        ip(f"link set dev {host} master switch up")
        ip(f"-n {host} address add {address_of(host)}/24 dev wire")
        ip(f"-n {host} link set dev wire up")
        ip(f"-n {host} link set dev lo up")


def make_disk():
    DISK.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=768m", "tmpfs", DISK], check=True)


@contextmanager
def links_cut(host, others):
    """Packets go to a hardware address that nobody has, so no side is told."""
    ends = [pair for other in others for pair in ((host, other), (other, host))]
    for near, far in ends:
        ip(f"-n {near} neighbour replace {address_of(far)} lladdr {NOBODY} nud permanent dev wire")
    yield
    for near, far in ends:
        ip(f"-n {near} neighbour delete {address_of(far)} dev wire")


def cassandra(*words):
    command = [ROOT / "scripts/cassandra", "--dir", FOLDER / "cassandra", *map(str, words)]
    return subprocess.check_output(command, text=True)


class Store:
    def __init__(self, name, database, table):
        self.name, self.table = name, table
        self.options = ["--db", str(database), "--lease", "5s", "--timeout", "10s"]

    def run(self, *words, stdin="", seconds=60):
        """A command that takes longer is killed, wherever it is."""
        command = [RELEASED, *self.options, *map(str, words)]
        try:
            done = subprocess.run(
                command, input=stdin, capture_output=True, text=True, timeout=seconds
            )
        except subprocess.TimeoutExpired as error:
            raise Unanswered("killed") from error
        assert done.returncode in (0, 1), (words, done.returncode, done.stderr)
        if done.returncode == 1:
            raise Unanswered(done.stderr + done.stdout)
        return done.stdout

    def rows(self, *words, **settings):
        output = self.run(*words, "--format", "jsonl", **settings)
        return [json.loads(line) for line in output.splitlines()]


class Server:
    def __init__(self, name, program, store, *options):
        self.name, self.program = name, program
        self.log = FOLDER / f"{name}.log"
        self.command = ["ip", "netns", "exec", name] if name in HOSTS else []
        self.command += [program, "serve", *store.options, "--autopilot", "on", "--yes", *options]
        self.start()

    def start(self):
        """It is tried again while its store is away, as a service manager would."""
        for _ in range(20):
            with self.log.open("a") as log:
                before = log.tell()
                self.process = subprocess.Popen(
                    self.command, env=ENVIRONMENT, stdout=log, stderr=log
                )
            eventually(lambda start=before: self.has_started(start), pause=0.3)
            if self.process.poll() is None:
                return
            assert self.process.returncode == 1, f"{self.name} crashed as it started"
            time.sleep(2)
        raise AssertionError(f"{self.name} does not start")

    def has_started(self, log_start):
        return self.process.poll() is not None or b"serving" in self.log.read_bytes()[log_start:]

    def send_signal(self, number):
        assert self.process.poll() is None, f"{self.name} has ended by itself: see {self.log}"
        self.process.send_signal(number)

    def kill(self):
        self.send_signal(signal.SIGKILL)
        self.process.wait()

    def stop(self):
        """It must end cleanly, which is when LeakSanitizer looks."""
        self.send_signal(signal.SIGTERM)
        assert self.process.wait(120) == 0, f"{self.name} did not end cleanly: see {self.log}"

    def usage(self):
        """Resident megabytes, and open descriptors."""
        folder = Path(f"/proc/{self.process.pid}")
        kibibytes = int((folder / "status").read_text().split("VmRSS:")[1].split()[0])
        return kibibytes * 1024 / 1e6, len(list((folder / "fd").iterdir()))
