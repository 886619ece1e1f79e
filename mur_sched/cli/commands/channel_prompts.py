"""The questions of `channel add`, asked only at a terminal."""

import typer

from mur_sched.actions.owner.channel_setup import email_fields, fields_for, ntfy_fields
from mur_sched.channels.ntfy_topics import random_topic
from mur_sched.cli.render.output import say
from mur_sched.model.config import DESKTOP_URL
from mur_sched.model.field_types import Values

KINDS = ("desktop", "telegram", "ntfy", "email", "other")


def ask_kind() -> str:
    while True:
        kind: str = typer.prompt(f"Where to ({', '.join(KINDS)})", default=KINDS[0]).strip().lower()
        if kind in KINDS:
            return kind
        say(f"Type one of: {', '.join(KINDS)}.")


def ask_fields(kind: str, api_url: str | None = None) -> Values:
    if kind == "telegram":
        return _telegram(api_url)
    if kind == "ntfy":
        return _ntfy()
    if kind == "email":
        return _email()
    if kind == "desktop":
        return {"url": DESKTOP_URL}
    say("Give an Apprise URL (https://appriseit.com/services/), or the address of a webhook.")
    return fields_for(typer.prompt("Address (not shown)", hide_input=True))


def _telegram(api_url: str | None) -> Values:
    from mur_sched.channels.telegram_pairing import TelegramPairing

    say("In Telegram, send /newbot to @BotFather. It answers with a token.")
    pairing = TelegramPairing(typer.prompt("Token (not shown)", hide_input=True), api_url)
    say("To hear your answers, mur-sched has to be the only program that reads this bot. It would cut off any other.")
    if not typer.confirm("Is this bot for mur-sched alone?", default=True):
        return pairing.fields_without_listening(typer.prompt("Your chat id, as that other program knows it"))
    say(f"Open {pairing.link} and press Start.", f"For a group, add the bot and send: {pairing.command}", "Waiting…")
    return pairing.fields()


def _ntfy() -> Values:
    server = typer.prompt("ntfy server", default="https://ntfy.sh").strip()
    token = typer.prompt(
        "Access token, if it needs a login (not shown)", default="", hide_input=True, show_default=False
    )
    topic = random_topic()
    fields = ntfy_fields(server, topic, token.strip())
    say(f"Install the ntfy app, and subscribe to this topic on {server}:", "", f"    {topic}", "")
    say("Keep it to yourself: whoever knows it can read your messages and answer them.")
    typer.prompt("Press Enter when you have subscribed", default="", show_default=False)
    return fields


def _email() -> Values:
    to = typer.prompt("Send to").strip()
    server = typer.prompt("SMTP server", default=f"smtp.{to.rpartition('@')[2]}").strip()
    port = typer.prompt("Port", default=587, type=int)
    if not typer.confirm("Does the server need a login?", default=True):
        return email_fields(to=to, server=server, port=port, user="", password="")
    user = typer.prompt("User", default=to).strip()
    password = typer.prompt("Password, or app password (not shown)", hide_input=True)
    return email_fields(to=to, server=server, port=port, user=user, password=password)
