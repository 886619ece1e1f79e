"""Each kind of channel gets the whole text, as text, within its limits."""

import html
import json
import re
import shutil
import subprocess

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.slack import NotifySlack
from apprise.plugins.whatsapp import NotifyWhatsApp
from hypothesis import given
from hypothesis import strategies as st

from mur_sched.actions.owner.channels import add_desktop, list_channels
from mur_sched.channels.splitting import split, utf8_size, utf16_size
from mur_sched.errors import SchedError
from tests.support.deliveries import remind, states
from tests.support.harness import wait_for
from tests.support.standins import channels
from tests.support.standins.channels import Discord, Mailbox, Slack, WhatsApp, configure, refusal
from tests.support.standins.telegram import Telegram

serve = channels.serve

MARKUP = "<b>bold</b> & <!channel> @everyone *stars* [a](http://example.com/a_b) :smile: 藥 💊"
LONG = "".join(f"{number} {MARKUP}\n" for number in range(200))[:10_000].strip()


def words(texts):
    return " ".join(texts).split()


@given(st.text("a 藥💊\n", max_size=200), st.integers(4, 30), st.sampled_from([utf8_size, utf16_size]))
def test_parts_fit_and_lose_nothing_but_blanks(text, limit, size):
    parts = split(text, limit, size)

    assert all(part.strip() and size(part) <= limit for part in parts)
    assert "".join(words(parts)) == "".join(text.split())


def test_long_reply_reaches_telegram_once_while_another_channel_is_down(world, agent, serve):
    telegram, down = serve(Telegram), serve()
    down.fail_with(500)
    configure(world.path, "down, phone", down=down, phone=telegram.channel())

    remind(agent, LONG)
    world.tick("1m")

    assert (len(telegram.texts), "".join(telegram.texts)) == (3, LONG)
    assert not any("parse_mode" in body for body in telegram.taken)
    assert states(agent) == {"down": "pending", "phone": "sent"}


def test_split_message_goes_on_where_it_stopped_when_telegram_allows(world, agent, serve):
    telegram = serve(Telegram)
    configure(world.path, phone=telegram.channel())
    flood = refusal(429, "Too Many Requests: retry after 30", parameters={"retry_after": 30})
    telegram.interfere = lambda request: len(telegram.requests) == 2 and flood

    remind(agent, "💊" * 5000)
    world.stop()
    world.tick(29)
    assert len(telegram.requests) == 2
    world.tick(2)

    assert [len(text) for text in telegram.texts] == [1898, 1898, 1204]


def test_slack_gets_no_live_mention(world, agent, serve, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", (slack := serve(Slack)).url)
    configure(world.path, team='{url: "slack://T1AAAAAAA/B1BBBBBBB/madeUpForTestsOnly012345"}')

    remind(agent, LONG)

    assert "<" not in "".join(slack.texts)
    assert words(map(html.unescape, slack.texts)) == LONG.split()
    assert not any(body["mrkdwn"] for body in slack.taken)


def test_whatsapp_gets_long_text_in_parts(world, agent, serve, monkeypatch):
    monkeypatch.setattr(NotifyWhatsApp, "notify_url", (whatsapp := serve(WhatsApp)).url + "/{fb_ver}/{phone_id}")
    configure(world.path, phone='{url: "whatsapp://madeUpToken@1234567890/15555550100"}')

    remind(agent, LONG)

    assert words(whatsapp.texts) == LONG.split()


def test_discord_gets_no_markup_and_no_mention(world, agent, serve, monkeypatch):
    monkeypatch.setattr(NotifyDiscord, "notify_url", (discord := serve(Discord)).url)
    configure(world.path, team=f'{{url: "discord://{"1" * 18}/{"t" * 64}"}}')

    remind(agent, LONG)

    assert not re.search(r"@everyone|(?<!\\)[*<\[]", "".join(discord.texts))
    assert words(re.sub(r"\\(.)|\u200b", r"\1", text) for text in discord.texts) == LONG.split()


@pytest.mark.parametrize("form", ["ntfy://{}/alerts", "json://{}/in"])
def test_own_server_gets_the_text_and_its_status_decides_the_retry(world, agent, serve, form):
    server = serve()
    configure(world.path, own=f'{{url: "{form.format(server.host)}"}}')
    server.fail_with(502)
    remind(agent, LONG)
    server.mend()
    world.tick(1)
    assert words(server.texts) == LONG.split()

    server.fail_with(403, {"code": 40301, "error": "forbidden"})
    remind(agent)
    assert states(agent) == {"own": "failed"}


def test_email_is_plain_text_and_a_message_cannot_add_headers(world, agent, serve):
    mailbox = serve(Mailbox)
    configure(world.path, mail=f'{{url: "{mailbox.url}"}}')
    text = f"吃藥\nBcc: other@example.com\n.\n{MARKUP}"

    remind(agent, text)

    (mail,) = mailbox.mail
    assert (mail["Subject"], mail.get_content_type()) == ("mur: 吃藥", "text/plain")
    assert mail.get_content().splitlines() == text.splitlines()
    assert mailbox.recipients == ["owner@example.com"]


@pytest.mark.parametrize(("reply", "state"), [("451 try later", "pending"), ("554 never", "failed")])
def test_smtp_code_decides_the_retry(world, agent, serve, reply, state):
    mailbox = serve(Mailbox)
    mailbox.reply = reply
    configure(world.path, mail=f'{{url: "{mailbox.url}"}}')

    remind(agent)

    assert states(agent) == {"mail": state}
    assert reply[4:] in agent.runs()[0].deliveries[0].error


def test_desktop_is_not_saved_where_it_cannot_be_shown(world, agent, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(SchedError, match="is not on the PATH"):
        add_desktop(world.home)

    assert list_channels(world.home) == []


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    """dunst on a display and a bus of its own. Gives what it has shown."""
    if missing := [name for name in ("Xvfb", "dbus-daemon", "dunst", "notify-send") if not shutil.which(name)]:
        pytest.skip(f"a real desktop needs {', '.join(missing)}")
    started = []

    def start(*command):
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True))
        return started[-1].stdout

    def history():
        subprocess.run(["dunstctl", "close-all"], check=True)
        shown = json.loads(subprocess.check_output(["dunstctl", "history"]))["data"][0]
        return [each["body"]["data"] for each in reversed(shown)]

    (tmp_path / "bus.conf").write_text(
        "<busconfig><listen>unix:tmpdir=/tmp</listen><policy context='default'>"
        "<allow own='*'/><allow send_destination='*'/><allow receive_sender='*'/></policy></busconfig>"
    )
    try:
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        monkeypatch.setenv("DISPLAY", ":" + start("Xvfb", "-displayfd", "1", "-nolisten", "tcp").readline().strip())
        bus = start("dbus-daemon", f"--config-file={tmp_path}/bus.conf", "--print-address")
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.readline().strip())
        start("dunst")
        wait_for(lambda: subprocess.run(["dunstctl", "count"], capture_output=True).returncode == 0)
        yield history
    finally:
        for process in reversed(started):
            process.terminate()
            process.communicate()


def test_desktop_shows_text_as_text(world, agent, desktop):
    assert add_desktop(world.home) == add_desktop(world.home)

    remind(agent, "--help <b>C:\\new</b> 💊")

    assert desktop()[-1] == "--help &lt;b&gt;C:\\new&lt;/b&gt; 💊"
    assert [view.name for view in list_channels(world.home)] == ["desktop"]
