import json
import plistlib
import re
import shlex
import shutil
import socket
import subprocess
import sys

import httpx
import psutil
import pytest

from mur_sched.actions.owner import Owner, agents
from mur_sched.service.launch import LaunchSpec
from mur_sched.service.systemd import Systemd
from mur_sched.store.home import Home
from tests.support.harness import wait_for

AWKWARD = "my 家 %h $HOME ${X} \"q\" 'a' \\n ; <&>"


def with_agent(account):
    agents.create(Home(account.home), "mur")
    return Owner(Home(account.home), "mur")


def test_a_plain_process_fires_with_the_path_of_its_installation(account):
    account.home = account.user / AWKWARD
    owner, path = with_agent(account), f"{account.bin}:/opt/{AWKWARD}:/bin"
    account.program("systemctl", "exit 1")
    installed = account.json("service", "install", "--no-start", env={"PATH": path})
    assert (installed["manager"], installed["installed"], installed["running"]) == ("process", True, False)

    started = account.json("service", "start")
    owner.add({"in": "1s", "message": "Drink water"})

    assert started["agents"] == ["mur"]
    assert owner.folder.lock_info().path == path
    assert psutil.Process(started["pid"]).terminal() is None
    wait_for(lambda: "Drink water" in (account.home / "service.log").read_text())
    assert "Drink water" in account("service", "logs").stdout
    assert (account.home / "service.log").stat().st_mode & 0o077 == 0
    assert account.json("service", "install", env={"PATH": path})["pid"] == started["pid"]
    account("service", "uninstall")
    assert owner.folder.lock_info() is None
    assert not account.json("service", "status", status=1)["installed"]


@pytest.mark.parametrize(("program", "manager"), [("systemctl", "systemd"), ("launchctl", "launchd")])
def test_a_service_manager_is_given_a_definition_that_runs(account, program, manager):
    owner = with_agent(account)
    account.service_manager(program)

    view = account.json("service", "install", env={"API_KEY": "hunter2-hunter2"})

    assert (view["manager"], view["name"], view["agents"]) == (manager, "mur-sched", ["mur"])
    assert owner.folder.lock_info().path == str(account.bin)
    (definition,) = account.user.rglob("mur-sched.*")
    assert str(definition) == view["file"]
    assert "hunter2" not in definition.read_text()
    assert manager != "systemd" or "--user enable mur-sched.service" in (account.user / "manager.calls").read_text()
    assert not account.json("service", "uninstall")["running"]
    assert owner.folder.lock_info() is None
    assert not definition.exists()


def test_the_service_can_serve_the_page_too(account):
    with_agent(account)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    assert account.json("service", "install", "--port", port)["agents"] == ["mur"]

    address = wait_for(lambda: re.search(r"Open (\S+)", (account.home / "service.log").read_text()))[1]
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        assert browser.get(address).status_code == 200


def test_a_stale_process_id_is_never_signalled(account):
    with_agent(account)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        (account.home / "service.lock").write_text(json.dumps({"pid": bystander.pid}))
        assert not account.json("service", "stop")["running"]
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


def test_a_service_that_dies_at_once_is_reported_with_its_log(account):
    with_agent(account)
    (account.home / "service.json").write_text(json.dumps({"argv": ["/bin/sh", "-c", "echo no luck"], "env": {}}))

    assert "no luck" in account("service", "start", status=1).stderr


def test_it_does_not_start_beside_a_runtime_of_the_owners(account):
    with_agent(account)
    runtime = account.runtime()

    assert f"process {runtime.process.pid}" in account("service", "start", status=1).stderr


def test_an_agent_cannot_install_it(account):
    assert "Only the owner" in account("service", "install", status=1, env={"MUR_AGENT": "mur"}).stderr
    assert not list(account.user.iterdir())


def test_the_launchd_agent_carries_awkward_paths_and_the_page(account):
    account.home = account.user / AWKWARD

    printed = account("service", "install", "--manager", "launchd", "--port", 8123, "--print").stdout

    job = plistlib.loads(printed.encode())
    assert job["ProgramArguments"][-6:] == ["--home", str(account.home), "serve", "--run", "--port", "8123"]
    assert job["Label"].startswith("mur-sched-")  # each home has its own
    assert not list(account.user.iterdir())


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")
@pytest.mark.parametrize("folder", ["plain", "50% 家", AWKWARD])
def test_systemd_verifies_the_unit_and_reads_awkward_paths_back(tmp_path, folder):
    home = Home(tmp_path / folder)
    home.create()
    (python := home.path / "python").symlink_to(sys.executable)
    launch = LaunchSpec([str(python), *LaunchSpec.of(home, page=True).argv[1:]], {"PATH": f"/opt/{folder}:/bin"})
    (unit := tmp_path / "mur-sched.service").write_bytes(Systemd(home).definition(launch))

    def verify(**more):
        env = {"HOME": str(tmp_path / "user"), "XDG_RUNTIME_DIR": str(tmp_path / "user"), **more}
        command = [shutil.which("systemd-analyze"), "--user", "verify", unit]
        return subprocess.run(command, env=env, capture_output=True, encoding="utf-8", errors="replace")

    evaluation = verify()
    assert evaluation.returncode == 0, evaluation.stderr
    assert "mur-sched" not in evaluation.stderr
    as_read = verify(SYSTEMD_LOG_LEVEL="debug").stdout
    assert f"Environment: PATH=/opt/{folder}:/bin\n" in as_read
    assert f"StandardOutputFileToAppend: {home.path}/service.log\n" in as_read
    # systemd shows the words as a shell would quote them, and halves `$$` only when it starts the program.
    words = shlex.split(re.search("Command Line: (.*)", as_read)[1].replace("\\$\\$", "$"))
    assert words[-len(launch.argv) :] == launch.argv


def test_secret_that_a_runner_names_stays_out_of_the_definition(account):
    agents.create(Home(account.home), "mur", command="cat")
    profile = account.home / "agents/mur/profile.yaml"
    shell = {"DATABASE": "postgres://me:hush-1@db/shop", "shop_token": "hush-2", "SMTP_PASS": "hush-3", "SHOP": "north"}
    env = json.dumps({name: f"${{{name}}}" for name in shell})
    profile.write_text(profile.read_text().replace("\nscheduler:\n", f"\nscheduler:\n  env: {env}\n"))

    account("service", "install", "--manager", "process", "--no-start", env=shell)

    definition = (account.home / "service.json").read_text()
    assert "north" in definition and "hush" not in definition
    assert Home(account.home).secrets().keys() == shell.keys() - {"SHOP"}
