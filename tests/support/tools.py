"""Runs other programs, such as cqlsh and DSBulk."""

import subprocess
import sys
from pathlib import Path

from support.harness import PATIENCE

PROGRAMS = Path(sys.executable).parent
DSBULK = "com.datastax.oss:dsbulk-distribution:1.11.0"


def run(folder, *words):
    done = subprocess.run(
        list(map(str, words)), cwd=folder, capture_output=True, text=True, timeout=2 * PATIENCE
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
