"""What an entry gets where it does not say: `scheduler.defaults`, and its kind."""


def test_defaults_apply_only_where_the_entry_could_have_said_them(world, agent):
    agent.configure("scheduler: {defaults: {stagger: 30m, late_limit: 1m, workdir: /nowhere, dedup: 1s, alert: 1s}}")
    agent.add(id="idle", after_secs=600, message="idle")

    world.tick("10m")
    for _ in range(5):
        world.tick("1s")

    assert agent.outcomes() == ["ok"]


def test_default_runner_makes_a_message_a_turn(agent):
    agent.configure("scheduler: {runners: {echo: {command: [echo, hi]}}, defaults: {runner: echo}}")

    entry = agent.add(every="1h", message="go")

    assert (entry.kind, entry.warnings, agent.fire(0).output) == ("turn", [], "hi")


def test_every_confirmation_says_what_it_will_do(shell):
    shell("agent", "create", "mur", "--command", "cat")
    proposal = shell.json("remind", "mur", "--in", "1h", "Tea")["id"]

    assert "runs the agent" in shell("schedule", "add", "mur", "--in", "20m", "Tea").stdout
    assert "sends this text" in shell("schedule", "update", "mur", "0", "--kind", "reminder").stdout
    assert "runs the agent" in shell("schedule", "accept", "mur", proposal).stdout
