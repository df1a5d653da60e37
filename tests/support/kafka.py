"""A real Kafka broker on loopback."""

import subprocess

from support.proxies import free_port
from support.servers import ROOT, eventually, java, sole_installer

JARS = ROOT / "build/kafka"
CLUSTER_ID = "cGFpbC10ZXN0cy1icm9rZQ"
SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}
controller.listener.names=CONTROLLER
log.dirs={folder}/data
num.partitions=3
group.initial.rebalance.delay.ms=0
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
"""


@sole_installer(JARS)
def fetch_jars():
    if not JARS.exists():
        partial = JARS.with_suffix(".partial")
        subprocess.run(
            ["mvn", "--quiet", "--batch-mode", "--file", ROOT / "tests/support/kafka-pom.xml"]
            + ["dependency:copy-dependencies", "-DincludeScope=runtime"]
            + [f"-DoutputDirectory={partial}"],
            check=True,
        )
        partial.rename(JARS)


class LocalKafka:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"

    def __enter__(self):
        fetch_jars()
        settings, log = self.folder / "kafka.properties", self.folder / "kafka.log"
        settings.write_text(
            SETTINGS.format(port=self.port, controller=free_port(), folder=self.folder)
        )
        command = [java(), "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f"{JARS}/*"]
        subprocess.run(
            [*command, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", settings],
            check=True,
            capture_output=True,
        )
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*command, "kafka.Kafka", settings], stdout=output, stderr=output
            )
        eventually(lambda: "Kafka Server started" in log.read_text() or self.process.poll())
        assert self.process.poll() is None, log.read_text()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def kcat(self, *words, stdin=None):
        command = ["kcat", "-b", self.address, "-q", *words]
        return subprocess.run(command, input=stdin, check=True, capture_output=True).stdout

    def messages(self, topic):
        return self.kcat("-C", "-e", "-t", topic).splitlines()

    def send(self, topic, messages):
        self.kcat("-P", "-t", topic, stdin=b"\n".join(messages) + b"\n")
