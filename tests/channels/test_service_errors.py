"""Where a service, or the library that speaks to it, does not do what one would first assume."""

import logging
import shutil
import socket
import ssl
import time
from functools import partial

import pytest
from aiosmtpd.smtp import AuthResult
from apprise.plugins.slack import NotifySlack
from apprise.plugins.whatsapp import NotifyWhatsApp

from mur_sched.actions.owner.channel_setup import email_fields
from mur_sched.actions.owner.channels import list_channels, try_channel
from mur_sched.channels.apprise import plugin_for
from mur_sched.channels.opening import open_channel
from mur_sched.channels.telegram_pairing import TelegramPairing
from mur_sched.channels.webhooks import SlackWebhook
from mur_sched.errors import SchedError
from mur_sched.model.config import Address
from tests.support.deliveries import remind, states
from tests.support.standins import channels
from tests.support.standins.channels import BOT_TOKEN, OWNER, Endpoint, Mailbox, Slack, WhatsApp, configure, refusal
from tests.support.standins.telegram import GROUP, Telegram
from tests.support.standins.tls_front import make_certificates

serve = channels.serve


def error_of(agent):
    return agent.runs()[0].deliveries[0].error


@pytest.mark.parametrize("form", ["ntfy://{}/alerts", "json://{}/in"])
def test_redirect_to_a_login_page_is_no_delivery(world, agent, serve, form):
    server = serve()
    server.fail_with(302, "", ("Location", "/login"))
    configure(world.path, own=f'{{url: "{form.format(server.host)}"}}')

    remind(agent)

    assert states(agent) == {"own": "failed"}
    assert "302" in error_of(agent)


@pytest.mark.parametrize("form", ['{webhook: "http://HOST"}', '{url: "json://HOST"}'])
def test_backlog_for_a_server_that_is_off_is_not_all_tried_and_keeps_its_order(world, agent, serve, form):
    texts = [f"note {n}" for n in range(30)]
    entries = "".join(f"  - {{id: n{n:02}, at: '2026-09-01T08:01', message: {text}}}\n" for n, text in enumerate(texts))
    agent.write_profile(f"lifecycle:\n  schedule:\n{entries}")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        configure(world.path, own=form.replace("HOST", f"127.0.0.1:{port}"))
        world.tick()
        world.tick("1m")
        world.tick(1)
    assert sum(run.deliveries[0].attempts > 0 for run in agent.runs()) == 8

    server = serve(partial(Endpoint, port))
    world.tick("1m")

    assert server.texts == texts


def test_hook_that_streams_after_its_200_has_taken_the_message(world, agent, serve):
    configure(world.path, ops=(hook := serve()))
    hook.fail_with(200, None)

    remind(agent)

    assert states(agent) == {"ops": "sent"}


def test_debug_log_of_an_embedding_program_gets_no_address(world, agent, serve, caplog):
    caplog.set_level(logging.DEBUG)
    configure(world.path, own=f'{{url: "json://{serve().host}/hush"}}')

    remind(agent)

    assert states(agent) == {"own": "sent"}
    assert "hush" not in caplog.text


@pytest.mark.parametrize(("code", "state"), [(190, "failed"), (131030, "failed"), (130429, "pending"), (4, "pending")])
def test_whatsapps_own_code_decides_the_retry(world, agent, serve, monkeypatch, code, state):
    monkeypatch.setattr(NotifyWhatsApp, "notify_url", (whatsapp := serve(WhatsApp)).url + "/{fb_ver}/{phone_id}")
    whatsapp.fail_with(400, {"error": {"message": "No", "code": code}})
    configure(world.path, phone='{url: "whatsapp://madeUpToken@1234567890/15555550100"}')

    remind(agent)

    assert states(agent) == {"phone": state}


def test_slack_refuses_a_bot_with_status_200(world, agent, serve, monkeypatch):
    monkeypatch.setattr(NotifySlack, "api_url", (slack := serve(Slack)).url + "/{}")
    slack.fail_with(200, {"ok": False, "error": "not_in_channel"})
    configure(world.path, team='{url: "slack://xoxb-1234-1234-madeUp/#general"}')

    remind(agent)

    assert states(agent) == {"team": "failed"}
    assert "not_in_channel" in error_of(agent)


def test_slacks_web_address_is_known_under_either_key(world, agent):
    url = "https://hooks.slack.com/services/T1AAAAAAA/B1BBBBBBB/madeUpForTestsOnly012345"
    configure(world.path, one=f'{{url: "{url}"}}', two=f'{{webhook: "{url}"}}')

    assert [view.service for view in list_channels(world.home)] == ["slack", "slack"]
    assert isinstance(open_channel(Address("webhook", url)), SlackWebhook)


def test_full_mailbox_does_not_repeat_the_mail_to_the_others(world, agent, serve):
    mailbox = serve(Mailbox)
    mailbox.refused["full@example.com"] = "452 mailbox full"
    configure(world.path, mail=f'{{url: "{mailbox.url},full@example.com"}}')

    remind(agent)
    world.tick(1)
    assert error_of(agent).endswith("452 mailbox full")
    mailbox.refused.clear()
    world.tick(5)

    assert (states(agent), mailbox.recipients) == ({"mail": "sent"}, ["owner@example.com", "full@example.com"])


def test_refused_copy_does_not_repeat_the_mail(world, agent, serve):
    mailbox = serve(Mailbox)
    mailbox.refused["gone@example.com"] = "550 no such user"
    configure(world.path, mail=f'{{url: "{mailbox.url}&cc=gone@example.com"}}')

    remind(agent)
    world.tick(1)

    assert (states(agent), mailbox.recipients) == ({"mail": "failed"}, ["owner@example.com"])


def test_chat_that_blocked_the_bot_keeps_nothing_from_the_others(world, agent, serve):
    telegram = serve(Telegram)
    configure(world.path, phone=telegram.channel("11/22"))
    telegram.interfere = lambda request: request.body["chat_id"] == 11 and refusal(403, "Forbidden: bot was blocked")

    remind(agent, "x" * 5000)

    assert [(each["chat_id"], len(each["text"])) for each in telegram.taken] == [(22, 3796), (22, 1204)]
    assert states(agent) == {"phone": "failed"}


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (refusal(400, "Bad Request: upgraded", parameters={"migrate_to_chat_id": -1009}), "chat id to -1009"),
        ((200, "[]"), "no answer of the Bot API"),
        ((502, "<html>"), "502"),
    ],
)
def test_telegrams_odd_answers_are_explained(world, agent, serve, answer, said):
    configure(world.path, phone=(telegram := serve(Telegram)).channel())
    telegram.fail_with(*answer)

    assert said in try_channel(world.home, "phone").problem


def test_pairing_finds_the_code_behind_a_page_of_unread_messages(serve):
    telegram = serve(Telegram)
    telegram.throttle_seconds = 0
    pairing = TelegramPairing(BOT_TOKEN, telegram.url)
    for text in ["old"] * 100 + [pairing.command]:
        telegram.write(text)

    assert pairing.fields() == {"url": f"tgram://{BOT_TOKEN}/{OWNER}", "owner_id": None, "buttons": True}
    assert telegram.updates == []


def test_pairing_in_a_forum_keeps_the_topic(serve):
    pairing = TelegramPairing(BOT_TOKEN, (telegram := serve(Telegram)).url)
    telegram.write(pairing.command, topic=5)

    assert pairing.fields() == {"url": f"tgram://{BOT_TOKEN}/{GROUP}:5", "owner_id": OWNER, "buttons": True}


def test_pairing_as_an_anonymous_admin_is_refused(serve):
    pairing = TelegramPairing(BOT_TOKEN, (telegram := serve(Telegram)).url)
    telegram.write(pairing.command, anonymous=True)

    with pytest.raises(SchedError, match="sent anonymously"):
        pairing.fields()


@pytest.mark.skipif(not shutil.which("openssl"), reason="making a certificate needs openssl")
def test_mail_logs_in_only_after_starttls_to_a_trusted_server(world, agent, serve, tmp_path):
    make_certificates(tmp_path)
    context, logins, password = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), [], "hush &=+%41/#@ word"
    context.load_cert_chain(tmp_path / "both.pem", tmp_path / "both.key")

    def check(server, session, proposal_fields, mechanism, login):
        logins.append(login.password.decode())
        return AuthResult(success=logins[-1] == password, handled=False)

    mailbox = serve(partial(Mailbox, tls_context=context, authenticator=check, auth_required=True))
    fields = partial(email_fields, to="owner@example.com", server="127.0.0.1", port=mailbox.port, user="me@example.com")
    right, wrong = fields(password=password)["url"], fields(password="hush-wrong")["url"]
    urls = {"untrusted": right, "right": f"{right}&verify=no", "wrong": f"{wrong}&verify=no"}
    configure(world.path, **{name: f'{{url: "{url}"}}' for name, url in urls.items()})

    assert ("certificate" in try_channel(world.home, "untrusted").problem, logins) == (True, [])
    assert (try_channel(world.home, "right").problem, len(mailbox.mail)) == (None, 1)
    remind(agent, deliver="wrong", on_error=[])
    assert (states(agent), "535" in error_of(agent), "hush" in error_of(agent)) == ({"wrong": "failed"}, True, False)


@pytest.mark.parametrize(
    ("place", "mode"),
    [
        ("example.com", "starttls"),
        ("example.com:465", "ssl"),
        ("example.com?mode=insecure", "insecure"),
        ("example.com?smtp=127.0.0.1", "insecure"),
    ],
)
def test_password_leaves_the_machine_bare_only_on_request(place, mode):
    assert plugin_for(f"mailto://me:password@{place}").secure_mode == mode


def test_retry_after_date_without_a_zone_is_in_utc(shell, serve):
    configure(shell.home, ops=(hook := serve()))
    hook.fail_with(429, "", ("Retry-After", time.asctime(time.gmtime(time.time() + 3600))))
    shell("agent", "create", "mur")
    shell("schedule", "add", "mur", "--every", "1h", "--message", "hello")

    shell("schedule", "fire", "mur", "0", env={"TZ": "Asia/Taipei"})
    shell("run", "--drain")

    assert len(hook.requests) == 1


@pytest.mark.parametrize(("scheme", "status"), [("socks5", 0), ("socks", 1)])
def test_proxy_in_the_environment_works_or_is_named(shell, serve, scheme, status):
    configure(shell.home, ops=(hook := serve()))

    done = shell("channel", "test", env={"all_proxy": f"{scheme}://me:hush@{hook.host}"}, status=status)

    assert ("ALL_PROXY" in done.stdout + done.stderr) == bool(status)
    assert "hush" not in done.stdout + done.stderr


def test_host_that_no_resolver_takes_is_malformed():
    with pytest.raises(SchedError, match="malformed"):
        open_channel(Address("webhook", "http://a..b/hook"))
