"""`channel`, `inbox` and `snooze`."""

import json
import stat

import pytest

from mur_sched.actions.owner.channel_setup import email_fields
from mur_sched.actions.owner.channels import add_channel, list_channels, remove_channel
from mur_sched.channels.apprise import plugin_for
from mur_sched.errors import SchedError
from tests.support.deliveries import remind
from tests.support.harness import at
from tests.support.standins import channels
from tests.support.standins.channels import BOT_TOKEN, OWNER, Mailbox, configure
from tests.support.standins.telegram import Telegram
from tests.support.terminal import on_terminal

serve = channels.serve


def test_channel_is_added_tested_listed_and_removed_without_showing_its_address(shell, serve):
    hook = serve()
    shell.home.mkdir()
    (shell.home / "config.yaml").write_text("max_parallel: 4  # mine\n")
    (shell.home / "secrets.env").write_text("# mine\nOTHER=kept")

    said = [shell("channel", "add", "ops", f"{hook.url}/hush'0123456789abcdef")]
    assert hook.requests[0].path == "/hush'0123456789abcdef"
    assert stat.S_IMODE((shell.home / "secrets.env").stat().st_mode) == 0o600
    config = (shell.home / "config.yaml").read_text()
    assert "# mine" in config and "hush" not in config
    (listed,) = shell.json("channel", "list")
    assert (listed["name"], listed["service"], listed["default"]) == ("ops", "webhook", True)

    hook.fail_with(404, f"No {hook.url}/hush'0123456789abcdef")
    said += [shell("channel", "test", status=1), shell("channel", "remove", "ops")]

    assert "HTTP 404" in said[1].stderr
    assert not any("hush" in each.stdout + each.stderr for each in said)
    assert (shell.home / "secrets.env").read_text() == "# mine\nOTHER=kept\n"
    assert "ops" not in (shell.home / "config.yaml").read_text()


def test_add_asks_nothing_without_a_terminal(shell):
    assert "no terminal" in shell("channel", "add", "phone", status=2).stderr


@pytest.mark.parametrize(
    "fields",
    [
        {"url": "hush"},
        {"url": "nosuch://hush"},
        {"url": "tgram://hush"},
        {"url": f"tgram://{BOT_TOKEN}"},
        {"url": "ntfy://hush.example.com"},
        {"url": "ntfy://127.0.0.1:8080/"},
        {"url": "mailto://"},
        {"url": "json://"},
        {"url": "json://127.0.0.1/${UNSET}"},
        {"webhook": "ftp://hush"},
        {"webhook": "http://"},
        {"webhook": "http://127.0.0.1:hush/"},
        {"webhook": "http://127.0.0.1/", "token_env": "hush-token!"},
        {"webhook": "http://127.0.0.1/", "token_file": "absent"},
        {"webhook": "http://127.0.0.1/", "url": "json://127.0.0.1"},
    ],
    ids=str,
)
def test_malformed_address_is_refused_unquoted_and_nothing_is_saved(world, fields, caplog):
    with pytest.raises(SchedError) as refusal:
        add_channel(world.home, "bad", fields)

    assert "hush" not in f"{refusal.value} {caplog.text}"
    assert not (world.home.config_path.exists() or world.home.secrets_path.exists())


def test_only_the_first_channel_becomes_default_and_like_names_keep_their_own_addresses(world):
    for name in ("a-b", "a_b"):
        add_channel(world.home, name, {"webhook": f"http://127.0.0.1/{name}"})
    with pytest.raises(SchedError, match="already"):
        add_channel(world.home, "a-b", {"url": "desktop://"})
    add_channel(world.home, "a-b", {"webhook": "http://127.0.0.1/new"}, replace=True)

    assert [(view.name, view.default) for view in list_channels(world.home)] == [("a-b", True), ("a_b", False)]
    assert sorted(world.home.secrets().values()) == ["http://127.0.0.1/a_b", "http://127.0.0.1/new"]


def test_channel_that_a_profile_names_is_removed_only_by_force(world, agent, serve):
    configure(world.path, ops=serve())
    agent.add(every="1h", message="x", deliver="ops")

    with pytest.raises(SchedError, match="The profile of mur names `ops`"):
        remove_channel(world.home, "ops")
    remove_channel(world.home, "ops", force=True)

    assert list_channels(world.home) == []


def test_agent_cannot_add_a_channel(world, monkeypatch):
    monkeypatch.setenv("MUR_AGENT", "mur")

    with pytest.raises(SchedError, match="Only the owner"):
        add_channel(world.home, "mine", {"url": "desktop://"})


def test_guide_finds_the_owners_telegram_chat_and_not_a_strangers(shell, serve):
    telegram = serve(Telegram)
    telegram.write("/start", user=666)
    with on_terminal(shell.env(), "channel", "add", "phone", "telegram", "--api-url", telegram.url) as terminal:
        terminal.expect("Token")
        terminal.waitnoecho()
        terminal.sendline(BOT_TOKEN)
        terminal.expect("for mur-sched alone")
        terminal.sendline("")
        terminal.expect(r"t\.me/example_bot\?start=(\w{10})")
        assert BOT_TOKEN not in terminal.before
        telegram.write(f"/start {terminal.match[1]}")
        terminal.expect("A test was sent")

    assert [body["chat_id"] for body in telegram.taken] == [OWNER]
    assert BOT_TOKEN not in (shell.home / "config.yaml").read_text()


def test_guide_never_reads_a_bot_that_another_program_has(shell, serve):
    telegram = serve(Telegram)
    with on_terminal(shell.env(), "channel", "add", "phone", "telegram", "--api-url", telegram.url) as terminal:
        for question, answer in {"Token": BOT_TOKEN, "alone": "n", "chat id": str(OWNER)}.items():
            terminal.expect(question)
            terminal.sendline(answer)
        terminal.expect("A test was sent")

    assert (telegram.polls, shell.json("channel", "list")[0]["buttons"]) == ([], False)


def test_buttons_are_turned_on_by_the_step_that_status_gives(shell, agent, serve):
    configure(shell.home, phone=serve(Telegram).channel(), hook=serve())

    assert "channel update phone --buttons" in shell("status", status=None).stdout
    assert shell.json("channel", "update", "phone", "--buttons")["buttons"]
    assert "--buttons" not in shell("status", status=None).stdout
    assert "Only Telegram and ntfy" in shell("channel", "update", "hook", "--buttons", status=1).stderr


def test_guide_sets_up_email(shell, serve):
    mailbox = serve(Mailbox)
    dialogue = {"Where to": "email", "A name": "", "Send to": "me+x@example.com", "SMTP": "127.0.0.1"}
    with on_terminal(shell.env(), "channel", "add") as terminal:
        for question, answer in (dialogue | {"Port": str(mailbox.port), "login": "n"}).items():
            terminal.expect(question)
            terminal.sendline(answer)
        terminal.expect("Added email .email.. A test was sent")

    assert mailbox.recipients == ["me+x@example.com"]


@pytest.mark.parametrize(("port", "mode"), [(587, "starttls"), (465, "ssl")])
def test_email_login_survives_its_url_and_needs_tls(port, mode):
    password = "p@ss/w&rd #%41+'"
    fields = email_fields(to="me@example.com", server="smtp.example.com", port=port, user="me@x.org", password=password)

    mail = plugin_for(fields["url"])

    assert (mail.user, mail.password) == ("me@x.org", password)
    assert (mail.smtp_host, mail.port, mail.secure_mode) == ("smtp.example.com", port, mode)


def test_inbox_is_marked_read_only_when_the_owner_reads_it(shell, agent):
    remind(agent, "first")
    remind(agent, "second")

    assert shell("inbox", "mur", env={"MUR_AGENT": "mur"}).stdout.count("●") == 2
    assert [item["read"] for item in shell.json("inbox")] == [False, False]
    assert shell("inbox", "--limit", "1").stdout.splitlines() == [
        "● Tue 2026-09-01 08:02 +00:00  2  result",
        "      second",
    ]
    assert [item["text"] for item in shell.json("inbox", "--unread")] == ["first"]


def test_follow_shows_each_item_once_even_of_a_new_agent(shell, world, agent):
    remind(agent, "before")
    follower = shell.spawn("inbox", "--follow", "--json")
    assert json.loads(follower.stdout.readline())["text"] == "before"

    remind(agent, "after")
    remind(world.create("new"), "newcomer")

    assert [json.loads(follower.stdout.readline())["text"] for _ in range(2)] == ["after", "newcomer"]


def test_snoozed_result_comes_again_as_it_was_and_where_it_went(world, serve):
    agent, own = world.create("echo", command="echo Stretch"), serve()
    configure(world.path, home=(home := serve()), own=own)
    remind(agent, "what now?", deliver="own", reply_to="chat-7")

    entry = agent.snooze(span="2h")
    world.tick("2h")

    assert (entry.kind, entry.next) == ("reminder", at("2026-09-01T10:01+00:00"))
    assert ([(body["text"], body["reply_to"]) for body in own.taken], home.taken) == ([("Stretch", "chat-7")] * 2, [])
    assert [item.read for item in agent.inbox()] == [True, True]


def test_snooze_keeps_an_inline_address(world, agent, serve):
    hook = serve()
    target = f"{{target: webhook, url: '{hook.url}'}}"
    agent.write_profile(f"lifecycle: {{schedule: [{{at: '2026-09-01T08:01', message: Go, deliver: [{target}]}}]}}")
    world.tick()
    world.tick("1m")

    agent.snooze()
    world.tick("10m")

    assert hook.texts == ["Go", "Go"]


def test_snooze_command_takes_an_item_by_its_number(shell, agent):
    remind(agent, "first")
    remind(agent, "second")

    assert shell.json("snooze", "mur", "1", "--for", "1h")["message"] == "first"
    assert "no item 9" in shell("snooze", "mur", "9", status=1).stderr
