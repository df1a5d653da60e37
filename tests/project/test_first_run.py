"""The first run on a machine, where several test processes find the cache empty."""

import os
import subprocess

import pytest
from support.servers import ROOT


@pytest.mark.slow
def test_clusters_that_start_at_once_share_one_download(tmp_path):
    command = [ROOT / "scripts/cassandra", "fetch"]
    empty_cache = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}

    fetches = [subprocess.Popen(command, env=empty_cache) for _ in range(2)]

    assert [fetch.wait() for fetch in fetches] == [0, 0]
    assert len(list(tmp_path.glob("pail/*/cassandra-all-*.jar"))) == 1
