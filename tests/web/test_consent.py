"""One gesture grants one thing, and only as it was shown: in each browser at each width."""

import pytest

from tests.support.harness import wait_for

pytestmark = pytest.mark.xdist_group("browsers")  # so that only one worker starts them

# The server gets the next request to this address and acts on it. The page waits, until `loseAnswer` fails it.
HOLD_THE_ANSWER = """(ending) => {
    const realFetch = window.fetch;
    window.fetch = async (url, options) => {
        if (!url.endsWith(ending)) return realFetch(url, options);
        window.fetch = realFetch;
        await realFetch(url, options);
        await new Promise((_, reject) => (window.loseAnswer = reject));
    };
}"""


def card_of(proposal):
    return f"#proposal-{proposal.agent}-{proposal.id}"


def tap_accept_three_times_and_undo(screen, agent, card):
    """Twice at once, and again when the answer has come. Returns the entries that there were before Undo."""
    point = screen.aim_at(f"{card} button", "Accept")
    place = screen.places(card), screen.run("() => scrollY")

    screen.tap_at(*point)
    screen.tap_at(*point)
    screen.sees(f"{card} .outcome", "Accepted.")
    screen.lacks("main[aria-busy], button[aria-disabled]")
    screen.tap_at(*point)

    outcome = screen.sees(f"{card} .outcome")
    assert "Accepted. It fires" in outcome and "sends this text" in outcome
    screen.lacks("#against")  # the week under a proposal on its own page, whose going makes the page shorter
    assert (screen.places(card), screen.run("() => scrollY")) == place
    granted = agent.entries()
    screen.press(f"{card} button", "Undo")
    screen.lacks(f"{card} .outcome")
    assert agent.entries() == []
    return granted


def test_card_in_a_list_stays_in_place_when_it_is_accepted_replaced_or_lapses(any_screen, served, own):
    screen = any_screen
    first, second = (own.propose(every="1h", message=word) for word in ("first", "second"))
    replaced = own.propose(cron="0 10 * * *", message="Pills", asked_for="pills at ten")
    lapsing = own.propose(in_="2s", message="Oven")
    screen.open(f"{served.base}/proposals?agent={own.name}")
    places = screen.places(".proposal")

    granted = tap_accept_three_times_and_undo(screen, own, card_of(first))

    assert [entry.message for entry in granted] == ["first"]
    assert {proposal.id for proposal in own.proposals()} == {first.id, second.id, replaced.id, lapsing.id}

    point = screen.aim_at(f"{card_of(replaced)} button", "Accept")
    new = own.propose(cron="0 22 * * *", message="Pills", asked_for="pills at ten")
    screen.tap_at(*point)

    outcome = screen.sees(f"{card_of(replaced)} .outcome")
    assert "Replaced, and not granted. It is now: every day at 22:00" in outcome
    wait_for(lambda: "lapsed" in screen.sees(card_of(lapsing)).lower())
    assert screen.places(".proposal")[:4] == places
    assert own.entries() == []
    screen.press(f"{card_of(replaced)} a", "See the new one")
    screen.sees("#against")
    assert screen.texts(".proposal .id") == [new.id]


def test_accept_shows_a_typed_correction_first_and_then_grants_it_once(any_screen, served, own):
    screen = any_screen
    proposal = own.propose(at="2099-03-04T10:00", message="Pills", asked_for="pills at 10pm")
    other = own.propose(at="2099-05-06T10:00", message="Other")
    screen.open(f"{served.base}/proposals?agent={own.name}")
    screen.press(f"{card_of(proposal)} a", "Correct")
    screen.sees(".preview .trigger")
    screen.fill("[name=time]", "22:00")

    screen.press(".proposal button", "Accept")

    screen.sees(".proposal .trigger", "22:00")
    screen.sees("#toast", "not granted yet")
    assert own.entries() == [] and proposal.id not in screen.run("() => location.href")
    (corrected,) = [each for each in own.proposals() if each.id != other.id]

    granted = tap_accept_three_times_and_undo(screen, own, card_of(corrected))

    assert [(entry.message, entry.next.hour) for entry in granted] == [("Pills", 22)]
    assert {each.id for each in own.proposals()} == {corrected.id, other.id}


def test_button_shows_that_it_is_busy_and_a_lost_answer_is_safe_to_retry(any_screen, served, own):
    screen = any_screen
    screen.open(f"{served.base}/entries/new?agent={own.name}")
    screen.fill("[name=words]", "every day at 9")
    screen.fill("[name=message]", "Stand-up")
    wait_for(lambda: len(screen.texts(".preview .firing")) == 3)
    screen.run(HOLD_THE_ANSWER, "/entries/new")

    point = screen.press("button", "Add")
    screen.sees("button[aria-busy=true]", "Add")
    screen.tap_at(*point)
    wait_for(lambda: screen.run("() => 'loseAnswer' in window"))
    assert len(own.entries()) == 1
    screen.run("() => window.loseAnswer()")
    screen.sees("#toast", "did not answer")
    screen.press("button", "Add")

    screen.sees("#toast", "Added.")
    assert [entry.message for entry in own.entries()] == ["Stand-up"]


def test_message_does_not_cover_the_button_that_stays_at_the_foot_of_the_screen(any_screen, served, own):
    screen = any_screen
    screen.open(f"{served.base}/entries/new?agent={own.name}")
    screen.press("summary", "More")  # which makes the form longer than the screen
    screen.run(HOLD_THE_ANSWER, "/entries/new")
    screen.press("button", "Add")
    wait_for(lambda: screen.run("() => 'loseAnswer' in window"))
    screen.run("() => { window.loseAnswer(); scrollTo(0, 0); }")
    screen.sees("#toast", "did not answer")

    (_, toast_top, _, toast_height), (_, buttons_top, _, _) = screen.places("#toast") + screen.places(".save")
    assert toast_top + toast_height <= buttons_top
