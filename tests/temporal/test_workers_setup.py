"""What remote work says when it is set up wrongly. None of this needs a server."""

import subprocess
import sys

import pytest

from mur_sched.errors import SchedError
from mur_sched.model.temporal import TemporalConfig, Tls
from mur_sched.runs.context import HomeConfig
from tests.support.cluster import Cluster, free_port

DUE = {"id": "a", "at": "2099-01-01T00:00:00Z", "exec": "echo hello"}


def run_main(shell, before, *arguments, after=""):
    code = f"import atexit, sys; {before}; atexit.register(lambda: {after or None}); import mur_sched.__main__"
    return subprocess.run([sys.executable, "-c", code, *arguments], env=shell.env(), capture_output=True, text=True)


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path, f"127.0.0.1:{free_port()}", "mur")
    cluster.write_profile("runtime", [DUE])
    return cluster


def test_config_names_the_server_and_its_key_is_withheld_from_children(world):
    world.write("secrets.env", "CLOUD=abcdef123456")
    world.write(
        "config.yaml",
        """
        temporal:
          address: a.example.com:7233
          namespace: team
          api_key: ${CLOUD}
          tls: {ca_file: ca.pem}
        """,
    )
    secrets = HomeConfig(world.home)

    assert secrets.config.temporal == TemporalConfig("a.example.com:7233", "team", Tls("ca.pem"), "${CLOUD}")
    assert secrets.own_names == {"CLOUD"}


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("{namespace: team}", "needs `address`"),
        ("{address: 'https://a.example.com'}", "a host and a port"),
        ("{address: 'a.example.com:99999'}", "a host and a port"),
        ("{address: 'a.example.com:1', tls: {cert_file: a.pem}}", "go together"),
        ("{address: 'a.example.com:1', apikey: x}", "Did you mean `api_key`"),
    ],
)
def test_a_bad_temporal_section_is_refused_with_the_cause(world, written, said):
    world.write("config.yaml", f"temporal: {written}")

    with pytest.raises(SchedError, match=said):
        world.home.config()


def test_a_home_without_a_task_queue_never_loads_temporal(shell):
    shell("agent", "create", "mur")
    shell("schedule", "add", "mur", "--in", "1h", "--exec", "echo hello")

    done = run_main(shell, "pass", "schedule", "fire", "mur", "0", after="print('temporalio' in sys.modules)")

    assert "hello" in done.stdout and done.stdout.endswith("False\n")


@pytest.mark.parametrize("command", [("schedule", "fire", "mur", "a"), ("worker",)])
def test_without_the_extra_a_task_queue_says_how_to_install_it(cluster, command):
    done = run_main(cluster.shell, "sys.modules['temporalio'] = None", *command)

    assert done.returncode == 1 and "pip install 'mur-sched[temporal]'" in done.stderr


def test_without_a_server_in_the_config_the_run_waits_and_can_be_stopped(cluster):
    pytest.importorskip("temporalio", reason="the Temporal extra is not installed")
    (cluster.shell.home / "config.yaml").unlink()

    assert "config.yaml names none" in cluster.shell("schedule", "fire", "mur", "a", status=1).stderr
    assert cluster.shell.json("schedule", "stop", "mur", "a")["outcome"] == "stopped"
