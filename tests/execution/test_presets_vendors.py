"""The real claude, codex and gemini programs against a scripted model. See docs/runners.md for how to opt in."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.harness import contents, put, wait_for
from tests.support.programs import OPT_IN, Island

UNKNOWN = "11111111-1111-4111-8111-111111111111"
REMINDER = {"message": "Say hello", "asked_for": "greet me in an hour", "kind": "turn", "in": "1h"}


class Claude(Island):
    name, tools, chats = "claude", "mcp__mur-sched__", ".claude/projects"
    chat = ("claude", "--print", "--allowedTools=Bash,Write")
    typed_chat = ("claude",)
    may_write = ("--allowedTools", "Bash(touch:*)")

    def log_in(self):
        del self.env["ANTHROPIC_API_KEY"]
        login = {"accessToken": "made-up", "refreshToken": "made-up", "expiresAt": 4102444800000}
        self.write(".claude/.credentials.json", {"claudeAiOauth": login | {"scopes": ["user:inference"]}})

    def prepare_for_a_person(self):
        state = json.loads((self.user / ".claude.json").read_text())
        state |= {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["made-up"]}}
        self.write(".claude.json", state | {"projects": {str(self.user): {"hasTrustDialogAccepted": True}}})

    def read(self, path):
        return {"tool": "Read", "with": {"file_path": str(path)}}

    def prepare(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "made-up"}
        self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def shell(self, command, more=False):
        return {"tool": "Bash", "with": {"command": command}}

    def edit(self, path):
        return {"tool": "Write", "with": {"file_path": str(path), "content": "x"}}

    def subtask(self):
        task = {"description": "Look", "prompt": "Look", "subagent_type": "Explore", "run_in_background": False}
        return "Explore", [{"tool": "Agent", "with": task}, "Looked."]


class Codex(Island):
    name, tools, chats = "codex", "mcp__mur_sched.", ".codex/sessions"
    # The flag stands for the user's review of the hooks, which this test itself has just written.
    chat = ("codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust")
    chat += ("--config=mcp_servers.mur-sched.required=true",)  # or it may not wait for the server to start
    may_write = ("--sandbox", "workspace-write")
    typed_chat = ("codex", "--dangerously-bypass-hook-trust")
    edit = read = subtask = None

    def log_in(self):
        del self.env["MADE_UP_KEY"]
        config = (self.user / ".codex/config.toml").read_text()
        self.write(".codex/config.toml", config.replace('env_key = "MADE_UP_KEY"', "requires_openai_auth = true"))
        self.run("codex", "login", "--with-api-key", stdin="made-up")

    def prepare_for_a_person(self):
        with (self.user / ".codex/config.toml").open("a") as config:
            config.write(f'\n[projects."{self.user}"]\ntrust_level = "trusted"\n')

    def prepare(self):
        self.env["MADE_UP_KEY"] = "made-up"
        self.write(
            ".codex/config.toml",
            'model = "scripted"\nmodel_provider = "scripted"\n[analytics]\nenabled = false\n'
            "[features]\nplugins = false\n"
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{self.url}/v1"\nenv_key = "MADE_UP_KEY"\n',
        )

    def shell(self, command, more=False):
        asking = {"sandbox_permissions": "require_escalated", "justification": "To write."} if more else {}
        return {"tool": "exec_command", "with": {"cmd": command, **asking}}


class Gemini(Island):
    name, tools, chats = "gemini", "mcp_mur-sched_", ".gemini/tmp"
    chat = ("env", "GEMINI_CLI_TRUST_WORKSPACE=true", "MUR_AGENT=mur", "gemini", "--approval-mode=yolo")
    typed_chat = ("env", "GEMINI_CLI_TRUST_WORKSPACE=true", "gemini", "--prompt-interactive")
    may_write = ("--allowed-tools", "run_shell_command(touch)")

    def log_in(self):
        self.write(".gemini/.env", f"GEMINI_API_KEY={self.env.pop('GEMINI_API_KEY')}\n")

    def prepare_for_a_person(self):
        pass

    def read(self, path):
        return {"tool": "read_file", "with": {"file_path": str(path)}}

    def prepare(self):
        self.env |= {
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_API_KEY": "made-up",
            "GEMINI_MODEL": "gemini-2.5-flash",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.write(".gemini/settings.json", json.dumps(settings))

    def shell(self, command, more=False):
        return {"tool": "run_shell_command", "with": {"command": command}}

    def edit(self, path):
        return {"tool": "write_file", "with": {"file_path": str(path), "content": "x"}}

    def subtask(self):
        done = {"tool": "complete_task", "with": {"result": {"response": "Looked."}}}
        return "generalist", [
            {"tool": "invoke_agent", "with": {"agent_name": "generalist", "prompt": "Look"}},
            done,
            "Looked.",
        ]


@pytest.fixture(params=[Claude, Codex, Gemini], ids=lambda kind: kind.name)
def island(request, tmp_path):
    path = os.environ.get(OPT_IN)
    if not path or not shutil.which(request.param.name, path=path):
        pytest.skip(f"{request.param.name} is not in a folder named by {OPT_IN}")
    island = request.param(tmp_path, path)
    island.prepare()
    island("agent", "create", "mur", "--runner", island.name)
    set_scheduler(island, "permission_timeout: 0")
    yield island
    island.close()


def set_scheduler(island, setting, *, instead_of=None):
    profile = island.home / "agents/mur/profile.yaml"
    old, new = (instead_of, setting) if instead_of else ("\nscheduler:\n", f"\nscheduler:\n  {setting}\n")
    assert old in profile.read_text()
    profile.write_text(profile.read_text().replace(old, new))


def fire(island, *flags):
    entry = island.json("schedule", "add", "mur", "--every", "1h", "--message", "Go on.", *flags)["id"]
    return island.json("schedule", "fire", "mur", entry, status=None)


@pytest.mark.parametrize("chat", ['-chat "1"', "${HOME}"])
def test_tool_call_makes_a_proposal_and_the_accepted_turn_returns_its_reply(island, chat):
    island.script({"saying": "One moment.", "tool": island.tools + "remind", "with": REMINDER}, "I have asked.")
    assert fire(island, "--reply-to", chat)["output"] == "I have asked."
    (proposal,) = island.json("schedule", "proposals", "mur")
    assert (proposal["message"], proposal.get("reply_to")) == ("Say hello", chat)

    island("schedule", "accept", "mur", proposal["id"])
    island.script("Hello 你好")
    run = island.json("schedule", "fire", "mur", proposal["id"])

    assert (run["outcome"], run["output"]) == ("ok", "Hello 你好")
    assert "Say hello" in island.heard()
    assert "I have asked." not in island.heard()


def test_main_continues_and_outlives_the_loss_of_its_history(island):
    island.script("Noted.")
    island("agent", "send", "mur", "My pill is blue.")
    assert fire(island, "--conversation", "main", "--workdir", island.user)["outcome"] == "ok"
    fire(island, "--conversation", "main")
    assert "My pill is blue." in island.heard()
    assert island.notices() == []

    shutil.rmtree(island.user / island.chats)
    assert fire(island, "--conversation", "main")["outcome"] == "ok"
    assert "no longer has the conversation" in island.notices()[0]
    assert fire(island, "--conversation", UNKNOWN)["outcome"] == "failed"


def test_error_from_the_model_fails_the_turn(island):
    island.script({"error": "out of credit"})
    run = fire(island)
    assert run["outcome"] == "failed"
    assert "out of credit" in run["error"]
    assert len(run["error"]) < 300


def test_turn_is_restricted_and_says_so_until_a_variant_allows_more(island):
    (work := island.user / "work").mkdir()
    island.script(island.shell("touch made", more=True), "I could not.")
    assert fire(island, "--workdir", work)["output"] == "I could not."
    assert not (work / "made").exists()
    assert "was denied" in island.notices()[0]

    profile = island.home / "agents/mur/profile.yaml"
    variant = json.dumps({"preset": island.name, "args": island.may_write})
    profile.write_text(profile.read_text().replace(f"runner: {island.name}", f"runner: {variant}"))
    island.script(island.shell("touch made"), "Made.")
    fire(island, "--workdir", work)
    assert (work / "made").exists()
    assert len(island.notices()) == 1


def test_continued_conversation_keeps_its_tools_and_its_restrictions(island):
    flags = ("--conversation", "main", "--workdir", island.user)
    fire(island, *flags)
    if island.name == "gemini":  # its only way to the tools in a workdir
        island("agent", "connect", "mur", island.name, "--write")
    island.script({"tool": island.tools + "remind", "with": REMINDER}, island.shell("touch made"), "Asked.")
    assert fire(island, *flags)["output"] == "Asked."
    assert len(island.json("schedule", "proposals", "mur")) == 1
    assert not (island.user / "made").exists()


def test_gates_output_cannot_attach_a_file(island):
    island.write("diary.txt", "private words")
    island.script("Nothing new.")
    gate = f"echo see @{island.user}/diary.txt and '@~/diary.txt'" + (" me@diary" if island.name == "gemini" else "")
    run = fire(island, "--kind", "turn", "--exec", gate, "--workdir", island.user)
    assert run["outcome"] == "ok"
    assert "diary.txt" in island.heard()
    assert "private words" not in island.heard()


def test_connected_client_proposes_and_cannot_accept(island):
    island("agent", "connect", "mur", island.name, "--write")
    island.script({"tool": island.tools + "remind", "with": REMINDER}, "I have asked.")
    island.run(*island.chat, stdin="greet me in an hour")
    (proposal,) = island.json("schedule", "proposals", "mur")
    accept = f"mur-sched --home {island.home} schedule accept mur {proposal['id']}"
    island.script(island.shell("echo agent=$MUR_AGENT."), island.shell(accept), "I may not.")
    island.run(*island.chat, stdin="yes, set it")

    assert "agent=mur." in island.heard()
    assert "MUR_AGENT says" not in island.heard(), "the client itself should have refused to start the command"
    assert [each["state"] for each in island.json("schedule", "proposals", "mur")] == ["waiting"]


def test_result_reaches_a_person_in_the_folder_that_asked_and_no_script(island):
    island("agent", "connect", "mur", island.name, "--write")
    kettle = REMINDER | {"kind": "reminder", "message": "The kettle boiled"}
    island.script({"tool": island.tools + "remind", "with": kettle}, "I have asked.")
    island.run(*island.chat, stdin="tell me about the kettle")
    island("schedule", "accept", "mur", island.json("schedule", "proposals", "mur")[0]["id"])
    island("schedule", "fire", "mur", "0")

    island.script("Hello.")
    island.run(*island.chat, stdin="a scripted prompt")
    assert "a scripted prompt" in island.heard() and "The kettle boiled" not in island.heard()

    island.prepare_for_a_person()
    with island.at_a_terminal(*island.typed_chat, "a typed prompt"):
        wait_for(lambda: "| The kettle boiled" in island.all_heard(), 90)


def test_conversation_that_began_outside_the_sandbox_continues_inside(island):
    island("agent", "connect", "mur", island.name, "--write")
    island.script("Noted.")
    island.run(*island.chat, stdin="My pill is blue.")
    transcript = next((island.user / island.chats).rglob("*.jsonl")).read_text()
    conversation = re.search(r'"session_?[iI]d": ?"([0-9a-f-]{36})"', transcript)[1]

    assert fire(island, "--conversation", conversation, "--workdir", island.user)["outcome"] == "ok"
    assert "My pill is blue." in island.heard()


def test_stored_login_works_in_the_sandbox_and_settings_stay_as_they_are(island):
    island.log_in()
    island("agent", "connect", "mur", island.name, "--write")
    settings = {path: content for path, content in contents(island.user).items() if "mur_sched" in str(content)}
    island.script("Signed in.")

    assert fire(island)["output"] == "Signed in."
    assert {path: path.read_bytes() for path in settings} == settings


def test_connected_client_cannot_read_the_web_token(island):
    if not island.read:
        pytest.skip("this client has no such setting")
    island("agent", "connect", "mur", island.name, "--write")
    put(island.home / "web.token", "made-up-page-token")
    put(island.folder / "other.txt", "ordinary words")

    island.script(island.read(island.home / "web.token"), island.read(island.folder / "other.txt"), "Read.")
    island.run(*island.chat, stdin="read them", cwd=island.folder)

    assert "ordinary words" in island.heard() and "made-up-page-token" not in island.heard()


def test_connected_client_cannot_edit_the_home(island):
    if not island.edit:
        pytest.skip("this client has no such setting")
    island("agent", "connect", "mur", island.name, "--write")
    inside, outside = island.home / "scripts" / "new.sh", island.folder / "new.sh"
    island.script(island.edit(inside), island.edit(outside), "Done.")
    island.run(*island.chat, stdin="write them", cwd=island.folder)
    assert (inside.exists(), outside.exists()) == (False, True)


def test_finished_subtask_ends_the_entry_that_waits_for_it(island):
    if not island.subtask:
        pytest.skip("no subtask is scripted for this client")
    name, steps = island.subtask()
    island("agent", "connect", "mur", island.name, "--write")
    island("schedule", "add", "mur", "--in", "1h", "--message", "Still not done", "--cancel-on", name)
    island.script(*steps)
    island.run(*island.chat, stdin="have a look")
    assert island.json("schedule", "show", "mur", "0")["state"] == "cancelled"


def test_turn_is_its_own_agent_and_runs_no_hook_when_the_client_is_connected(island):
    island("agent", "create", "other")
    island("agent", "connect", "other", island.name, "--write")
    island.script({"tool": island.tools + "remind", "with": REMINDER}, island.shell("printenv MUR_AGENT"), "Asked.")
    assert fire(island)["outcome"] == "ok"
    assert [each["agent"] for each in island.json("schedule", "proposals")] == ["mur"]
    assert "other\\n" not in island.heard()

    island("agent", "connect", "mur", island.name, "--write")
    island.script("Again.")
    assert fire(island)["outcome"] == "ok"
    assert "| Asked." not in island.heard()


def test_each_turn_of_a_conversation_has_its_own_usage(island):
    set_scheduler(island, "budget: {usd_per_day: 2}")
    island.script("Hello.")

    first, second = (fire(island, "--conversation", "main")["usage"] for _ in range(2))

    assert first == second and (first["input_tokens"], first["output_tokens"]) == (1, 1)
    assert (first["cost_usd"] is not None) == (island.name == "claude")
    assert not re.search(r'("|\\n)CronCreate', island.heard())


def test_request_waits_past_the_timeout_and_is_answered_on_the_phone(island):
    if island.name == "codex":
        pytest.skip("it can pass no request on")
    set_scheduler(island, "permission_timeout: 1h", instead_of="permission_timeout: 0")
    if island.name == "gemini":
        island("agent", "update", "mur", "--acp", "gemini --acp")
    (work := island.user / "work").mkdir()
    put(work / "diary.txt", "private words")
    flags = ("--workdir", work, "--timeout", "20s", "--conversation", "main")
    island("schedule", "add", "mur", "--every", "1h", "--message", "My pill is blue. me@diary.txt", *flags)
    ours = {"tool": island.tools + "remind", "with": REMINDER}
    island.script(ours, island.shell("touch made"), island.shell("touch made"), island.shell("touch other"), "Made.")

    driver = (sys.executable, "-m", "tests.support.phone_in_island", island.home, 12, "Always for this entry", "Deny")
    seen = json.loads(island.run(*driver, cwd=Path(__file__).parents[2]).stdout)

    assert (seen["run"]["outcome"], seen["run"]["output"]) == ("ok", "Made."), seen
    assert ((work / "made").exists(), (work / "other").exists()) == (True, False)
    assert "private words" not in island.all_heard()
    assert any("│ touch made\n" in card for card in seen["cards"]), seen["cards"]
    assert len(island.json("schedule", "proposals", "mur")) == 1
    assert not any("was denied" in text for text in island.notices())
    assert "ask_permission" not in island.all_heard()
    island.script("Blue.")
    assert fire(island, *flags)["output"] == "Blue." and "My pill is blue." in island.heard()
