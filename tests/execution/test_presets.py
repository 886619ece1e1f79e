"""Runners as data: their command lines, their conversations, and the reading of their output."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from mur_sched.actions.owner.health import health
from tests.support.harness import put, wait_for

PROFILES = Path(__file__).parents[2] / "profiles"
ID = "11111111-1111-4111-8111-111111111111"

# Prints what `with_output` was given, and notes its arguments and folder.
CANNED = """
import json, os, sys
with open(sys.argv[1] + "/calls", "a") as calls:
    print(json.dumps({"args": sys.argv[2:], "cwd": os.getcwd()}), file=calls)
sys.stdout.write(open(sys.argv[1] + "/output").read())
"""

# Counts the turns of each conversation.
COUNTER = """
import json, pathlib, sys, uuid
chats = pathlib.Path(sys.argv[1])
chat = chats / (sys.argv[2] if sys.argv[2:] else str(uuid.uuid4()))
if sys.argv[2:] and not chat.exists():
    sys.exit("unknown chat")
if "break" in sys.stdin.read():
    sys.exit("out of order")
chat.write_text(turns := (chat.read_text() if chat.exists() else "") + "x")
print(json.dumps({"text": str(len(turns)), "id": chat.name}))
"""


def create(world, runner):
    agent = world.create("mur")
    agent.write_profile(json.dumps({"scheduler": {"runner": runner, "sandbox": "off"}}))
    return agent


def turn(agent, message="Go on.", **fields):
    return agent.fire(agent.add(every="1h", message=message, **fields).id)


@pytest.fixture
def with_output(world, tmp_path):
    def with_output(preset, *values, **parts):
        lines = [value if isinstance(value, str) else json.dumps(value) for value in values]
        (tmp_path / "output").write_text("\n".join(lines))
        return create(world, {"preset": preset, "command": [sys.executable, "-Sc", CANNED, str(tmp_path)], **parts})

    return with_output


@pytest.fixture
def calls(tmp_path):
    return lambda: [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]


@pytest.fixture
def counter(world, tmp_path):
    def counter(**parts):
        (tmp_path / "chats").mkdir()
        command = [sys.executable, "-Sc", COUNTER, str(tmp_path / "chats")]
        reading = {"reply": "[-1].text", "session": "[-1].id", "forgotten_pattern": "unknown chat"}
        return create(
            world, {"command": command, "resume": ["{session}"], "id_pattern": "[0-9a-f-]{36}", **reading, **parts}
        )

    return counter


def said(text):
    return {"type": "item.completed", "item": {"type": "agent_message", "text": text}}


@pytest.mark.parametrize(
    ("preset", "output"),
    [
        ("claude", ["A warning", {"type": "result", "result": "Hello", "is_error": False}]),
        ("claude", [[{"type": "system"}, {"type": "result", "result": "Hello"}]]),
        ("codex", [said("Let me see."), said("Hello"), {"type": "turn.completed"}]),
        ("gemini", ["[info] starting", json.dumps({"response": "Hello"}, indent=2)]),
        ("llm", [json.dumps([{"response": ""}, {"response": "Hello"}], indent=2)]),
    ],
)
def test_only_the_reply_is_delivered(with_output, preset, output):
    agent = with_output(preset, *output)
    turn(agent)
    assert (agent.results(), agent.notices()) == (["Hello"], [])


@pytest.mark.parametrize(
    ("preset", "output", "cause"),
    [
        ("claude", {"type": "result", "is_error": True, "result": "Credit is too low"}, "Credit is too low"),
        ("claude", {"type": "result", "is_error": True, "subtype": "error_max_turns"}, "error_max_turns"),
        ("codex", {"type": "turn.failed", "error": {"message": "Quota"}}, "Quota"),
        ("codex", said("Let me see."), "printed no text"),
        ("gemini", {"response": "", "error": {"message": "Quota"}}, "Quota"),
        ("llm", "Please log in", "Please log in"),
    ],
)
def test_error_or_missing_reply_fails_a_turn_that_exits_0(with_output, preset, output, cause):
    agent = with_output(preset, output)
    run = turn(agent)
    assert (run.outcome, agent.results()) == ("failed", [])
    assert cause in run.error


@pytest.mark.parametrize(("reply", "results"), [("Hello", ["Hello"]), ("long " * 2000, [])])
def test_earlier_message_never_passes_for_a_reply_that_was_cut(with_output, reply, results):
    noise = [{"type": "item.completed", "item": {"type": "reasoning", "text": "x" * 1000}}] * 1100
    agent = with_output("codex", said("Let me see."), *noise, said(reply), {"type": "turn.completed"})
    assert turn(agent).outcome == ("ok" if results else "failed")
    assert agent.results() == results


def test_denied_tool_is_told_even_when_the_turn_is_silent(with_output):
    denials = [{"tool_name": "Bash", "tool_input": {"command": "gh pr checks"}}]
    agent = with_output("claude", {"type": "result", "result": "NOTHING", "permission_denials": denials})
    assert turn(agent).outcome == "silent"
    assert "denied `Bash gh pr checks`" in agent.notices()[0]


def test_preset_attaches_the_server_and_keeps_the_profile_out_of_its_folder(with_output, calls, tmp_path):
    agent = with_output("claude", {"type": "result", "result": "Hello"}, args=["--model", "{agent}"])
    turn(agent, reply_to='"chat" {home}')
    turn(agent, workdir=str(tmp_path))
    agent.request_turn("Hello")
    agent.world.tick()

    scheduled, elsewhere, sent = calls()
    servers = [
        json.loads(arg.partition("=")[2]) for each in (scheduled, sent) for arg in each["args"] if "--mcp-c" in arg
    ]
    assert [each["mcpServers"]["mur-sched"]["args"][5:-1] for each in servers] == [
        ["mcp", "mur", "--scheduled", '--reply-to="chat" {home}'],
        ["mcp", "mur"],
    ]
    assert scheduled["args"][-2:] == ["--model", "{agent}"]
    assert (scheduled["cwd"], elsewhere["cwd"]) == (str(agent.folder.path / "workspace"), str(tmp_path))


def test_any_part_of_a_preset_can_be_replaced_or_emptied(with_output, calls):
    agent = with_output("claude", "plain text", options=["-p"], mcp=[], reply="")
    assert turn(agent).output == "plain text"
    assert calls()[0]["args"] == ["-p"]


def test_prompt_cannot_make_claude_attach_a_file(world):
    agent = create(world, {"preset": "claude", "command": ["cat"], "options": [], "mcp": [], "reply": ""})
    harmless = "Tell @ann, ann@example.com and https://example.com/@ann/1"
    prompt = turn(agent, f'{harmless}: @~/a @../b 。@/c @"d e"').output
    assert prompt.endswith(rf'{harmless}: \@~/a \@../b 。\@/c \@"d e"')


@pytest.mark.parametrize("part", [{"reply": "[-1."}, {"id_pattern": "("}, {"files": {"../profile.yaml": ""}}])
def test_part_that_cannot_be_read_is_reported(world, part):
    agent = create(world, {"preset": "llm", **part})
    assert next(iter(part)) in agent.profile().problems[0]


def test_each_named_conversation_continues_and_fresh_never_does(counter):
    agent = counter()
    names = ["main", "fresh", "--plans", "main", "fresh", "--plans"]
    assert [turn(agent, conversation=name).output for name in names] == ["1", "1", "1", "2", "1", "2"]


def test_turns_due_at_one_instant_continue_one_conversation(counter):
    agent = counter()
    for message in ("One", "Two"):
        agent.add(in_="1m", message=message, conversation="main")
    agent.world.tick("1m")
    assert agent.results() == ["1", "2"]


def test_forgotten_conversation_starts_again_but_another_failure_keeps_it(counter, tmp_path):
    agent = counter()
    turn(agent, conversation="main")
    assert turn(agent, "break", conversation="main").outcome == "failed"
    assert turn(agent, conversation="main").output == "2"

    next((tmp_path / "chats").iterdir()).unlink()

    assert [turn(agent, conversation="main").output for _ in range(2)] == ["1", "2"]
    assert sum("no longer has the conversation `main`" in notice for notice in agent.notices()) == 1


def test_programs_own_id_is_continued_and_never_replaced_by_a_new_conversation(counter, tmp_path):
    agent = counter()
    assert "unknown chat" in turn(agent, conversation=ID).error
    (tmp_path / "chats" / ID).write_text("xxx")
    assert turn(agent, conversation=ID).output == "4"


def test_program_that_keeps_conversations_by_folder_has_one_in_each(counter, tmp_path):
    agent = counter(per_folder=True)
    folders = [None, str(tmp_path), None, str(tmp_path)]
    assert [turn(agent, conversation="main", workdir=folder).output for folder in folders] == ["1", "1", "2", "2"]


def test_status_names_a_preset_whose_program_is_missing(world, monkeypatch, tmp_path):
    world.create("mur", runner="codex")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert any("`codex` is not on the runtime's PATH" in each.problem for each in health(world.home, "mur").findings)


@pytest.fixture
def tmux(monkeypatch):
    """A server of the test's own. Its folder is short, as a socket's path must be."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")

    def tmux(*arguments):
        return subprocess.run(["tmux", "-f", os.devnull, *arguments], capture_output=True, text=True).stdout

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setenv("TMUX_TMPDIR", folder)
        monkeypatch.delenv("TMUX", raising=False)
        yield tmux
        tmux("-S", f"{folder}/tmux-{os.getuid()}/default", "kill-server")


def test_tmux_example_types_into_the_chat_and_into_nothing_else(world, tmux, tmp_path):
    agent, typed = world.create("live"), tmp_path / "typed"
    example = (PROFILES / "tmux.yaml").read_text()
    agent.write_profile(example)
    assert agent.fire("progress").outcome == "failed"

    tmux("new-session", "-d", "-s", "chat", "tee", str(typed))
    wait_for(typed.exists)
    assert "runs 'tee', not claude" in agent.fire("progress").error

    agent.write_profile(example.replace("PROGRAM: claude", "PROGRAM: tee"))
    assert turn(agent, "$(id) \x03你好").outcome == "silent"
    wait_for(lambda: typed.read_text().endswith("$(id) 你好\n"))


@pytest.mark.parametrize(
    ("name", "given"), [("claude", {"ANTHROPIC_API_KEY"}), ("my-agent", {"ANTHROPIC_API_KEY", "OPENAI_API_KEY"})]
)
def test_turn_is_given_its_models_keys_from_secrets_and_no_other_secret(world, tmp_path, name, given):
    names = {"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GITHUB_TOKEN"}
    world.write("secrets.env", "".join(f"{each}=made-up-{each}\n" for each in names))
    program = put(tmp_path / name, "#!/bin/sh\nenv | cut -d= -f1\n")
    program.chmod(0o755)
    agent = create(world, {"command": [str(program)]})

    assert set(turn(agent).output.split()) & names == given
    assert not set(agent.fire(agent.add(every="1h", exec="env | cut -d= -f1").id).output.split()) & names


def test_env_allow_keeps_the_users_name(world, monkeypatch):
    monkeypatch.setenv("USER", "someone")
    agent = world.create("mur", command="printenv USER")
    agent.set("env_allow: []")

    assert turn(agent).output == "someone"


def test_loop_that_gemini_stopped_is_a_failure(world):
    printed = json.dumps({"response": "Let me look.", "warnings": ["Loop detected, stopping execution"]})
    agent = create(world, {"preset": "gemini", "command": ["sh", "-c", f"echo '{printed}'"]})

    run = turn(agent)

    assert run.outcome == "failed" and "Loop detected" in run.error
