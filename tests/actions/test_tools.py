"""The agent's tools, as a model calls them."""

import asyncio

import jsonschema
import pytest

from tests.support.harness import at
from tests.support.tool_calls import Model

ASK = {"kind": "reminder", "message": "Stretch", "asked_for": "remind me to stretch"}
ADDRESS = "hooks.example.invalid"


@pytest.fixture
def model(agent):
    return Model(agent)


def granted(agent, model, **request):
    return agent.accept(model("remind", ASK, **request)["id"])[0].id


def test_remind_makes_a_proposal_and_says_that_it_is_not_set(agent, model):
    answer = model("remind", ASK, at="tomorrow 10:00", tz="Asia/Taipei")

    assert answer["next"] == ["2026-09-02T10:00:00+08:00"]
    assert answer["now"].startswith("Tue 2026-09-01 16:00")
    assert "not a schedule" in answer["note"] and answer["runtime_alive"] is False
    assert agent.entries() == [] and [each.id for each in agent.proposals()] == [answer["id"]]


def test_schemas_are_valid_and_plain_and_the_example_of_remind_works(model):
    for schema in model.toolbox.schemas():
        jsonschema.Draft202012Validator.check_schema(schema["parameters"])
        assert all(isinstance(each["type"], str) for each in schema["parameters"]["properties"].values())
        assert "agent" not in schema["parameters"]["properties"]

    remind = model.toolbox.tools()["remind"]
    assert remind.required == ("message", "asked_for", "kind")
    assert model("remind", remind.example)["state"] == "waiting"


def test_wrong_year_is_refused_with_the_present_date(agent, model):
    assert "It is now Tue 2026-09-01" in model.refused("remind", ASK, at="2025-09-02T10:00")
    assert agent.proposals() == []


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("remind", {**ASK, "message": None, "in": "5m"}, "message: This is required"),
        ("remind", {**ASK, "asked_for": " ", "in": "5m"}, "asked_for"),
        ("remind", {**ASK, "kind": "", "in": "5m"}, "kind"),
        ("remind", {**ASK, "in": "5m", "agent": "other"}, "agent: This key is unknown"),
        ("remind", {**ASK, "in": "5m", "added_by": "owner"}, "added_by"),
        ("remind", {**ASK, "crn": "0 9 * * *"}, "Did you mean `cron`"),
        ("remind", {**ASK, "cron": "0 9 * * *", "once": "perhaps"}, "once"),
        ("remind", {**ASK, "in": "5m", "message": {"text": "hi"}}, "message"),
        ("remind", {**ASK, "in": "5m", "message": "\ud83d"}, "message"),
        ("remind", {**ASK, "in": "5m", "every": "1h"}, "one trigger"),
        ("remind", {**ASK, "in": "5m", "kind": "turn", "exec": "id"}, "has not allowed"),
        ("remind", {**ASK, "in": "5m", "deliver": [{"target": "webhook", "url": "https://x.invalid"}]}, "never addr"),
        ("remind", ASK, "Nothing says when"),
        ("runs", {"limit": 0}, "limit"),
        ("forecast", {"until": "whenever"}, "until"),
        ("pause", {}, "entry: This is required"),
        ("wait", {"seconds": -1}, "seconds"),
        ("wait", {"entry": "absent"}, "not found"),
        ("accept", {"id": "3f2a9c41d07e"}, "There is no tool `accept`"),
    ],
)
def test_bad_call_names_the_field_and_gives_a_valid_one(agent, model, tool, arguments, named):
    assert named in model.refused(tool, arguments)
    assert agent.proposals() == []


@pytest.mark.parametrize("text", ["{", "[1]", '{"limit": ' + "[" * 700 + "]" * 700 + "}"])
def test_arguments_that_are_no_json_object_are_refused(world, model, text):
    assert world.call(model.toolbox.call("runs", text)).is_error


def test_quoted_booleans_and_numbers_are_coerced_and_blanks_ignored(model):
    once = model("remind", ASK, cron="0 9 * * *", once="true", at="", every=None)
    thrice = model("remind", ASK, every=3600, max_runs="3", once="false", part=2)

    assert once["next"] == ["2026-09-01T09:00:00+00:00"]
    assert (thrice["every"], len(thrice["next"])) == ("1h", 3)


def test_only_allowed_powers_are_offered_and_the_offer_follows_the_profile(agent, model):
    def offered():
        return model.toolbox.tools()["remind"].schema["properties"]

    assert not {"exec", "script", "runner", "deliver"} & offered().keys()
    agent.configure("scheduler: {may_propose: {exec: [uptime]}}")

    assert "uptime" in offered()["exec"]["description"] and offered()["kind"]["enum"][-1] == "script"
    model("remind", kind="script", asked_for="watch the load", every="1h", exec="uptime")
    assert agent.proposals()[-1].fields["exec"] == "uptime"


def test_what_was_sent_is_read_without_a_runtime_and_long_output_is_cut(world, agent, model):
    agent.add(every="1m", message="x" * 9000 + "end")
    for _ in range(22):
        world.tick("1m")
    world.stop()

    newest = model("runs")["runs"]

    assert len(newest) == 5 and len(model("runs", limit=500)["runs"]) == 20
    assert newest[0]["due"] == "2026-09-01T08:22:00+00:00"
    assert len(newest[0]["output"]) == 2000 and "cut here, of 9,003" in newest[0]["output"]
    assert model("runs", run=newest[0]["id"])["runs"][0]["output"].endswith("xend")


def test_forecast_is_in_order_and_bounded(agent, model):
    agent.add(every="1m", message="often")
    agent.add(at="2026-09-01T08:01:30", message="once")

    assert [each["message"] for each in model("forecast", count=2)["firings"]] == ["often", "once", "often"]
    year = model("forecast", until="2027-09-01")
    assert len(year["firings"]) == 100 and "first 100" in year["note"]


def test_declines_reason_reaches_the_agent(agent, model):
    agent.decline(model("remind", ASK, every="1h")["id"], reason="too often")

    assert model("decisions")["decisions"][0]["reason"] == "too often"


def test_another_agents_things_are_not_found(world, model):
    other = world.create("other")
    entry, proposal = other.add(every="1h", message="theirs"), other.propose(every="1h", message="theirs")
    run = other.fire(entry.id)

    for tool in ("show_entry", "pause", "cancel", "runs", "wait"):
        assert "not found" in model.refused(tool, entry=entry.id)
    for field in ("replaces", "clone_from"):
        assert "not found" in model.refused("remind", ASK, **{field: entry.id})
    assert "not found" in model.refused("withdraw", proposal=proposal.id)
    assert "not found" in model.refused("runs", run=run.id)


@pytest.mark.parametrize(("tool", "state"), [("pause", "paused"), ("cancel", "cancelled")])
def test_pause_and_cancel_are_called_requests_until_they_are_applied(world, agent, model, tool, state):
    entry = granted(agent, model, every="1h")

    answer = model(tool, entry=entry)
    [before] = model("list_entries")["entries"]

    assert answer["requested"] == tool and "not applied yet" in answer["note"] and "No runtime" in answer["note"]
    assert (before["state"], before["requested"]) == ("active", tool)
    assert model("forecast")["firings"] == []

    world.tick("1h")

    after = model("show_entry", entry=entry)
    assert after["state"] == state and "requested" not in after
    assert agent.results() == [] and any(f"mur {state}" in notice for notice in agent.notices())


def test_owners_entries_cannot_be_paused_or_cancelled(agent, model):
    edited = granted(agent, model, every="1h")
    agent.update(edited, every="2h")

    for entry in (agent.add(every="1h", message="mine").id, edited):
        assert "only the owner" in model.refused("pause", entry=entry) + model.refused("cancel", entry=entry)


def test_withdrawal_makes_room_at_once_and_asking_again_undoes_it(agent, model):
    agent.configure("scheduler: {limits: {max_pending: 1}}")
    first = model("remind", ASK, every="1h")["id"]
    assert "max_pending" in model.refused("remind", ASK, every="2h", part="second")
    assert "still a proposal" in model.refused("cancel", entry=first)

    model("withdraw", proposal=first)
    assert model("list_proposals")["proposals"][0]["requested"] == "withdraw"
    model("withdraw", proposal=model("remind", ASK, every="2h", part="second")["id"])
    model("remind", ASK, every="1h")

    assert [each.id for each in agent.proposals()] == [first]


def test_cancelling_makes_room_at_once(agent, model):
    agent.configure("scheduler: {limits: {max_entries: 1}}")
    entry = granted(agent, model, every="1h")
    assert "max_entries" in model.refused("remind", ASK, every="2h")

    model("cancel", entry=entry)

    assert granted(agent, model, every="2h")


@pytest.mark.parametrize(("scheduled", "due"), [(False, "09:30"), (True, "09:00")])
def test_a_call_is_activity_except_in_a_scheduled_turn(world, agent, scheduled, due):
    agent.add(after_secs=3600, message="idle")
    world.tick("30m")

    Model(agent, scheduled=scheduled)("list_entries")

    assert agent.entries("idle_triggers")[0].next == at(f"2026-09-01T{due}+00:00")


def test_a_chat_sees_and_touches_only_its_own(world, agent):
    ann, bob = Model(agent, reply_to="ann"), Model(agent, reply_to=42)
    agent.add(every="1h", message="the owner's", name="private")
    entry = granted(agent, ann, every="1h")
    waiting = ann("remind", ASK, every="2h")["id"]
    own = granted(agent, bob, every="3h", message="Water")
    world.tick("1h")
    [run] = ann("runs")["runs"]

    assert bob.ids("list_entries", "entries") == [own] and ann.ids("list_proposals", "proposals") == [waiting]
    assert set(bob.ids("decisions", "decisions")) == set(bob.ids("forecast", "firings")) == {own}
    assert bob("runs")["runs"] == bob("list_proposals")["proposals"] == bob("wait", seconds=0)["results"] == []
    for reference in (entry, "0", "privat"):
        for tool in ("show_entry", "pause", "cancel", "runs", "wait"):
            assert bob.refused(tool, entry=reference).endswith("was not found. See `list_entries`.")
        for field in ("replaces", "clone_from"):
            assert "not found" in bob.refused("remind", ASK, **{field: reference})
    assert "not found" in bob.refused("withdraw", proposal=waiting) + bob.refused("runs", run=run["id"])
    for field in ("reply_to", "conversation"):
        assert "unknown" in bob.refused("remind", ASK, every="1h", **{field: "ann"})


def test_a_chat_still_reads_what_its_pruned_entry_sent(world, agent):
    ann = Model(agent, reply_to="ann")
    granted(agent, ann, **{"in": "5m"})
    world.tick("5m")
    agent.prune()

    assert [run["output"] for run in ann("runs")["runs"]] == ["Stretch"]


def test_wait_returns_each_new_result_of_its_chat_once(world, agent, clock):
    agent.add(every="1m", max_runs=1, message="before", reply_to="ann")
    world.tick("1m")
    clock.advance(1)
    ann, unpinned = Model(agent, reply_to="ann"), Model(agent)
    entry = granted(agent, ann, **{"in": "5m"})

    async def wait_while_it_fires():
        waiting = asyncio.create_task(ann.toolbox.call("wait", {"seconds": 50}))
        await asyncio.sleep(0.2)
        clock.advance("5m")
        await world.runtime.run_until_idle()
        return await waiting

    [result] = world.call(wait_while_it_fires()).data["results"]

    assert (result["text"], result["entry"]) == ("Stretch", entry)
    assert ann("wait", seconds=0)["results"] == unpinned("wait", seconds=0)["results"] == []
    assert unpinned("wait", reply_to="ann")["results"] == [result]


@pytest.mark.parametrize("result_comes_first", [False, True])
def test_result_is_not_lost_to_a_wait_that_the_client_gave_up_on(world, agent, model, monkeypatch, result_comes_first):
    agent.add(in_="5m", message="Stretch")
    world.tick()
    if result_comes_first:
        monkeypatch.setattr("mur_sched.actions.agent.wait._SURELY_HEARD_WITHIN", 0.1)

    async def wait_twice():
        waits = [asyncio.create_task(model.toolbox.call("wait", {"seconds": 50}))]
        await asyncio.sleep(0.2)
        if not result_comes_first:
            waits.append(asyncio.create_task(model.toolbox.call("wait", {"seconds": 50})))
            await asyncio.sleep(0.2)
        world.clock.advance("5m")
        await world.runtime.run_until_idle()
        answers = await asyncio.gather(*waits)
        return await model.toolbox.call("wait", {"seconds": 0}) if result_comes_first else answers[1]

    assert [each["text"] for each in world.call(wait_twice()).data["results"]] == ["Stretch"]


def test_wait_ends_on_a_failure_and_on_a_decline(world, agent, model):
    failing = agent.add(every="1m", exec="echo broken >&2; exit 3")
    declined = model("remind", ASK, every="1h")["id"]
    assert "no runtime" in model("wait", entry=declined, seconds=0)["note"]
    agent.decline(declined)
    world.tick("1m")

    assert "broken" in model("wait", entry=failing.id)["results"][0]["text"]
    assert "No more will come" in model("wait", entry=declined)["note"]


def everything(model, entry):
    calls = [(tool, {}) for tool in ("list_entries", "list_proposals", "decisions", "forecast", "runs")]
    calls += [("show_entry", {"entry": entry}), ("wait", {"seconds": 0})]
    calls += [("remind", {**ASK, "every": "1h", **more}) for more in ({"clone_from": entry}, {"deliver": "ops"})]
    return "".join(model.world.call(model.toolbox.call(*call)).text for call in calls)


def test_no_answer_discloses_an_address(world, agent, model):
    async def down(message):
        raise ConnectionError(f"cannot reach {ADDRESS}")

    world.host["channels"], world.home.hosted_channels = {"ops": down}, ("ops",)
    agent.write_profile(f"""
        lifecycle:
          schedule:
            - {{id: inline, every: 9h, message: hi, deliver: [ops, {{target: webhook, url: "https://{ADDRESS}/a"}}]}}
            - {{id: failing, every: 1m, message: hi, deliver: [ops]}}
    """)
    world.tick()
    world.tick("1m")

    assert ADDRESS in agent.runs()[0].deliveries[0].error
    assert ADDRESS not in everything(model, "inline")


@pytest.mark.parametrize("file", ["config.yaml", "agents/mur/profile.yaml"])
@pytest.mark.parametrize("text", [f"channels: {{a: [https://{ADDRESS}", f"https://{ADDRESS}: 1\nhttps://{ADDRESS}: 2"])
def test_a_broken_file_is_not_quoted_to_the_agent(world, agent, model, file, text):
    world.home.hosted_channels = ("ops",)
    entry = agent.add(every="1h", message="hi", deliver="ops")
    world.write(file, text)

    answers = everything(model, entry.id)

    assert ADDRESS not in answers and "cannot be read" in answers


@pytest.mark.parametrize(
    "filler",
    [
        {"conversation": "fresh"},
        {"reply_to": "null"},
        {"wait_for_previous": True},
        {"skip": [], "tz": "None", "max_runs": 0},
    ],
)
def test_default_filler_and_clients_own_key_count_as_absent(model, filler):
    assert model("remind", ASK, at="tomorrow 10:00", **filler)["id"] == model("remind", ASK, at="tomorrow 10:00")["id"]


def test_change_needs_only_the_field_that_changes(agent, model):
    entry_id = granted(agent, model, every="day at 9:00")

    (changed,) = agent.accept(model("remind", replaces=entry_id, every="day at 10:00")["id"])

    assert (changed.trigger, changed.message) == ("every day at 10:00", "Stretch")


def test_tools_own_now_is_taken_as_a_time(model):
    tomorrow = model("list_entries")["now"].replace("Tue 2026-09-01", "Wed 2026-09-02")

    assert model("remind", ASK, at=tomorrow)["next"] == ["2026-09-02T08:00:00+00:00"]
