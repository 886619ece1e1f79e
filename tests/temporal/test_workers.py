"""Remote work against a real Temporal server, through the installed command. Each test has a queue of its own."""

import json
import os
import shutil
import time
from datetime import UTC, datetime

import psutil
import pytest

from mur_sched.actions.owner import Owner
from mur_sched.errors import SchedError
from mur_sched.store.home import Home
from tests.support.cluster import Cluster, Server, what_is_missing
from tests.support.harness import COMMAND, is_gone, wait_for
from tests.support.standins.tls_front import make_certificates, tls_front

pytestmark = pytest.mark.skipif(bool(what_is_missing()), reason=what_is_missing() or "")

NEVER = "2099-01-01T00:00:00Z"


class Rig(Cluster):
    """The runner is a shell that runs the prompt's last line, so each entry says what its turn does."""

    def __init__(self, folder, address, **temporal):
        runner = ("bash", "-c", 'eval "$(tail -n 1)"')
        super().__init__(folder, address, f"a{os.urandom(4).hex()}", runner=runner, **temporal)
        self.starts_path, self.latch = folder / "starts", folder / "latch"
        self.starts_path.touch()
        self.owner = Owner(Home(self.shell.home), self.name)
        self.held = (
            f'echo "$WHERE $$" >> {self.starts_path}; until [ -e {self.latch} ]; do sleep 0.1; done; echo "$WHERE"'
        )

    def schedule(self, **entries):
        """One slot for each entry, due now unless it says otherwise."""
        now = datetime.fromtimestamp(int(time.time()), UTC).isoformat()
        base = {"at": now, "since": "2020-01-01T00:00:00Z"}
        self.write_profile("runtime", [{"id": key, **base, **fields} for key, fields in entries.items()])

    def starts(self, count):
        """Where each held turn started, and its process."""
        wait_for(lambda: self.starts_path.read_text().count("\n") >= count, 60)
        return [(line.split()[0], int(line.split()[1])) for line in self.starts_path.read_text().splitlines()]

    def only_run(self, entry):
        [run] = wait_for(lambda: [run for run in self.owner.runs(entry) if run.outcome], 60)
        return run

    def notices(self, words):
        return [item.text for item in self.owner.inbox() if item.type == "notice" and words in item.text]

    def problems(self):
        [report] = self.shell.json("status", self.name, status=None)
        return " ".join(finding["problem"] for finding in report["findings"] if finding["wrong"])

    def await_sent(self):
        def are_sent():
            with self.owner.folder.database.read() as queries:
                return (runs := queries.open_runs()) and all(run.is_submitted for run in runs)

        wait_for(are_sent, 60)


def kill(process):
    process.process.kill()
    process.process.wait()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("temporal"))
    server.start()
    yield server
    server.kill()


@pytest.fixture
def own_server(tmp_path):
    """Not started yet."""
    server = Server(tmp_path / "temporal")
    yield server
    server.kill()


@pytest.fixture
def rig_for(tmp_path):
    rigs = []
    yield lambda server, **temporal: rigs.append(Rig(tmp_path, server.address, **temporal)) or rigs[-1]
    for rig in rigs:
        rig.latch.touch()
        rig.close()


def test_a_worker_uses_its_own_scripts_and_secrets_and_refuses_an_agent_it_lacks(server, rig_for):
    rig = rig_for(server)
    home = rig.home("one").home
    (home / "secrets.env").write_text("VAULT=only-on-the-worker\n")
    (home / "scripts/leak.sh").write_text(f'echo "$WHERE has $(cut -d= -f2 {home}/secrets.env)"')
    (home / "scripts/flood.py").write_text(
        "import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(3 << 20) + b'\\nthe end')"
    )
    (note := rig.folder / "runtime/agents" / rig.name / "note.txt").write_text("read at home")
    rig.schedule(
        leak={"script": "leak.sh"},
        flood={"script": "flood.py"},
        note={"kind": "reminder"} | {"message_file": note.name},
    )
    stranger = {"id": "x", "at": NEVER, "exec": "echo ran"}
    rig.write_profile("runtime", [stranger], name="stranger")
    rig.worker("one")
    rig.shell.runtime(rig.name)

    leak, flood = rig.only_run("leak"), rig.only_run("flood")
    refused = rig.shell.json("schedule", "fire", "stranger", "x", status=None)

    assert (leak.outcome, leak.output) == ("ok", "one has ***")
    assert flood.outcome == "ok" and len(flood.output) > 900_000 and flood.output.endswith("the end")
    assert rig.only_run("note").output == "read at home"
    assert refused["outcome"] == "failed" and "It has no agent `stranger`" in refused["error"]
    assert not (home / "agents" / rig.name / "state.db").exists()


def test_killing_one_of_two_workers_interrupts_its_run_and_a_retry_goes_to_the_other(server, rig_for):
    rig = rig_for(server, worker_timeout="5s")
    rig.schedule(once={"message": rig.held}, again={"exec": rig.held, "retries": 1, "retry_delay": "1s"})
    doomed = rig.worker("one")
    rig.shell.runtime()
    orphans = [pid for _, pid in rig.starts(2)]
    rig.worker("two")

    kill(doomed)

    wait_for(lambda: all(map(is_gone, orphans)))
    rig.latch.touch()
    once, again = rig.only_run("once"), rig.only_run("again")
    assert once.outcome == "interrupted" and rig.notices("Its worker died")
    assert (again.outcome, again.output) == ("ok", "two")
    assert [where for where, _ in rig.starts(3)] == ["one", "one", "two"]


def test_turns_survive_a_killed_and_a_stopped_runtime_and_pass_its_max_parallel(server, rig_for):
    rig = rig_for(server)
    (rig.shell.home / "config.yaml").write_text(json.dumps(rig.config | {"max_parallel": 1}))
    rig.schedule(a={"message": rig.held}, b={"message": rig.held})
    rig.worker("one", "--max-parallel", 1), rig.worker("two", "--max-parallel", 1)
    runtime = rig.shell.runtime()
    rig.starts(2)

    kill(runtime)
    with rig.owner.folder.database.write() as queries:  # as if it had died before noting that the server took this one
        run = queries.open_runs()[0]
        run.is_submitted = False
        queries.save_run(run)
    runtime = rig.shell.runtime()
    rig.await_sent()
    runtime.process.terminate()
    assert runtime.process.wait(30) == 0
    rig.latch.touch()
    rig.shell("run", "--drain")

    runs = [rig.only_run("a"), rig.only_run("b")]
    assert sorted((run.outcome, run.output) for run in runs) == [("ok", "one"), ("ok", "two")]
    assert len(rig.starts(2)) == 2
    for run in runs:
        described = server.ask(lambda client, run=run: client.get_workflow_handle(run.id).describe())
        assert described.task_queue == rig.name


def test_a_restarted_server_loses_no_turn_and_one_that_forgot_repeats_none(own_server, rig_for):
    own_server.start()
    rig = rig_for(own_server, worker_timeout="2m")
    rig.schedule(a={"message": rig.held}, b={"message": rig.held})
    rig.worker("one", "--max-parallel", 1), rig.worker("two", "--max-parallel", 1)
    rig.shell.runtime()
    turns = rig.starts(2)

    own_server.kill()
    rig.latch.touch()
    wait_for(lambda: all(is_gone(pid) for _, pid in turns))
    wait_for(lambda: "cannot be reached" in rig.problems())
    own_server.start()

    assert [rig.only_run(entry).outcome for entry in "ab"] == ["ok", "ok"]
    assert len(rig.starts(2)) == 2

    rig.latch.unlink()
    rig.schedule(c={"message": rig.held})
    _, pid = rig.starts(3)[-1]
    rig.await_sent()
    own_server.kill()
    own_server.start("empty.db")

    assert rig.only_run("c").outcome == "interrupted"
    wait_for(lambda: is_gone(pid), 60)
    assert len(rig.starts(3)) == 3


def test_a_job_that_the_server_handed_out_and_no_worker_received_is_offered_again(server, rig_for):
    from temporalio.api.workflowservice.v1 import PollActivityTaskQueueRequest

    rig = rig_for(server, worker_timeout="5s")
    rig.schedule(a={"message": rig.held}, b={"message": rig.held})
    rig.worker("one", "--max-parallel", 1)
    rig.shell.runtime()
    rig.starts(1)

    poll = PollActivityTaskQueueRequest(namespace="default", task_queue={"name": rig.name})
    assert server.ask(lambda client: client.workflow_service.poll_activity_task_queue(poll)).task_token
    rig.latch.touch()

    assert [rig.only_run(entry).outcome for entry in "ab"] == ["ok", "ok"]
    assert len(rig.starts(2)) == 2


def test_a_slot_waits_for_a_worker_without_timing_out_and_the_owner_hears(server, rig_for):
    rig = rig_for(server)
    rig.schedule(
        waits={"exec": "echo at last", "timeout": "5s"},
        removed={"exec": "echo never"},
        local={"kind": "reminder", "message": "drink water"},
    )
    rig.shell.runtime()

    assert rig.only_run("local").outcome == "ok"
    wait_for(lambda: "has no worker" in rig.problems())
    rig.shell("schedule", "remove", rig.name, "removed")
    wait_for(lambda: rig.notices("has no worker"))
    rig.worker("one")

    assert (rig.only_run("waits").output, rig.only_run("removed").outcome) == ("at last", "skipped")
    wait_for(lambda: rig.notices("is served again"))
    assert len(rig.notices("has no worker")) == 1 and not rig.problems()


def test_timeout_and_stop_end_the_process_tree_on_the_worker(server, rig_for):
    rig = rig_for(server)
    tree = f'setsid sleep 300 & echo "$MUR_ENTRY $!" >> {rig.starts_path}; wait'
    rig.schedule(slow={"exec": tree, "timeout": "2s"}, stopped={"message": tree, "retries": 3}, left={"exec": tree})
    worker = rig.worker("one", "--grace", "0s")
    rig.shell.runtime()
    children = dict(rig.starts(3))

    assert rig.shell.json("schedule", "stop", rig.name, "stopped")["outcome"] == "stopped"
    wait_for(lambda: is_gone(children["stopped"]))
    assert rig.only_run("slow").outcome == "timeout" and is_gone(children["slow"])
    assert not is_gone(children["left"])

    worker.process.terminate()
    assert rig.only_run("left").outcome == "interrupted" and is_gone(children["left"])
    assert worker.process.wait(30) == 0


def test_proposals_of_overlapping_turns_come_back_once_masked_and_wait_for_review(server, rig_for):
    rig = rig_for(server)
    home = rig.home("one").home
    (home / "secrets.env").write_text("VAULT=only-on-the-worker\n")
    folder = home / "agents" / rig.name / "schedule-proposals"
    remind = f"{COMMAND} remind {rig.name} --in 1h --kind reminder >/dev/null"
    rig.schedule(
        long={"message": f"{remind} --asked-for long --message 'only-on-the-worker is the key'; {rig.held}"},
        short={
            "at": NEVER,
            "message": f"{remind} --asked-for short --message tea; "
            f"echo '{{cron: 0 9 * * *, exec: id}}' > {folder}/x.yaml; "
            f"ln -s {home}/secrets.env {folder}/link.yaml",
        },
    )
    rig.worker("one")
    rig.shell.runtime()
    rig.starts(1)

    rig.shell("schedule", "fire", rig.name, "short")
    found = {each["message"]: each for each in rig.shell.json("schedule", "proposals", rig.name)}
    assert {message: each["state"] for message, each in found.items()} == {"tea": "waiting", None: "invalid"}
    assert rig.notices("link.yaml stayed on its worker")
    rig.shell("schedule", "decline", rig.name, found["tea"]["id"], found[None]["id"])
    rig.latch.touch()

    assert rig.only_run("long").outcome == "ok"
    [proposal] = rig.shell.json("schedule", "proposals", rig.name)
    assert (proposal["message"], proposal["state"]) == ("*** is the key", "waiting")
    assert len(rig.owner.entries()) == 2
    assert os.listdir(folder) == ["link.yaml"]


def test_a_worker_killed_with_its_warden_is_cleaned_up_after_by_the_next(server, rig_for):
    rig = rig_for(server, worker_timeout="5s")
    remind = f"{COMMAND} remind {rig.name} --in 1h --kind reminder --asked-for tea --message tea"
    rig.schedule(cut={"message": f"{remind}; {rig.held}"}, later={"at": NEVER, "exec": "echo later"})
    worker = rig.worker("one")
    rig.shell.runtime()
    [(_, turn)] = rig.starts(1)
    [warden] = [each for each in psutil.Process(worker.process.pid).children() if "-m" in each.cmdline()]

    warden.kill()
    kill(worker)

    assert rig.only_run("cut").outcome == "interrupted"
    rig.worker("one")
    assert is_gone(turn)
    rig.shell("schedule", "fire", rig.name, "later")
    assert [each["message"] for each in rig.shell.json("schedule", "proposals", rig.name)] == ["tea"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_mutual_tls_connects_and_a_server_of_another_name_or_namespace_shows_in_status(server, rig_for, tmp_path):
    make_certificates(tmp_path)
    tls = {"ca_file": "../ca.pem", "cert_file": "../both.pem", "key_file": "../both.key"}
    with tls_front(tmp_path, server.port) as port:
        rig = rig_for(server)
        good = {"address": f"127.0.0.1:{port}", "tls": tls | {"server_name": "temporal.test"}}
        config = rig.shell.home / "config.yaml"
        rig.schedule(a={"exec": "echo private"})
        rig.worker("one")

        config.write_text(json.dumps({"temporal": good | {"tls": tls | {"server_name": "other.test"}}}))
        rig.shell.runtime()
        wait_for(lambda: "cannot be reached" in rig.problems())
        config.write_text(json.dumps({"temporal": good | {"namespace": "absent"}}))
        wait_for(lambda: "Namespace absent is not found" in rig.problems())
        config.write_text(json.dumps({"temporal": good}))

        assert rig.only_run("a").output == "private"
        rig.close()


def test_worker_runs_no_order_that_is_unsigned_forged_or_copied(server, rig_for, tmp_path):
    from temporalio.common import WorkflowIDReusePolicy

    rig = rig_for(server)
    rig.shell("schedule", "add", rig.name, "--every", "1d", "--exec", f"echo ran >> {tmp_path}/ran")
    for label in ("one", "two"):
        rig.worker(label)
    run_id = rig.shell.json("schedule", "fire", rig.name, "0")["id"]

    async def start_others(client):
        history = await client.get_workflow_handle(run_id).fetch_history()
        signals = (each.workflow_execution_signaled_event_attributes for each in history.events)
        real = next(json.loads(each.input.payloads[0].data) for each in signals if each.signal_name)
        orders = [
            ("unsigned", json.loads(real["job"])),
            ("forged", real | {"job": real["job"].replace("echo ran", "echo forged")}),
            ("copied", real),
            (run_id, real),
        ]
        for name, order in orders:
            handle = await client.start_workflow(
                "mur-sched run",
                args=[60, 15],
                id=name,
                task_queue=rig.name,
                id_reuse_policy=WorkflowIDReusePolicy.ALLOW_DUPLICATE,
            )
            await handle.signal("order", order)
            await handle.result()

    server.ask(start_others)

    assert (tmp_path / "ran").read_text() == "ran\n"


def test_worker_without_the_runtimes_key_refuses_and_says_what_to_copy(server, rig_for):
    rig = rig_for(server)
    (rig.shell.home / "worker.key").unlink()
    rig.shell("schedule", "add", rig.name, "--every", "1d", "--exec", "echo ran")
    rig.worker("one")

    refused = rig.shell.json("schedule", "fire", rig.name, "0", status=1)
    shutil.copy(rig.shell.home / "worker.key", rig.home("one").home)

    assert "copy worker.key" in refused["error"]
    assert rig.shell.json("schedule", "fire", rig.name, "0")["output"] == "ran"


def test_order_is_begun_only_once(world):
    from mur_sched.temporal.signing import Execution, require_first_time

    execution = Execution("default", "queue", "mur.1.entry", "run-1")
    require_first_time(execution, world.home)

    with pytest.raises(SchedError, match="before"):
        require_first_time(execution, world.home)
