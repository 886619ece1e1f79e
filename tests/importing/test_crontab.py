"""A crontab's jobs fire when cron would fire them, and run as cron would run them."""

from pathlib import Path

import pytest

from tests.importing.support import accepted, firings, states
from tests.support.harness import contents


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("30 4 1,15 * 5", ["2026-09-04T04:30", "2026-09-11T04:30", "2026-09-15T04:30"]),
        ("0 9 */2 * mon", ["2026-09-07T09:00", "2026-09-21T09:00", "2026-10-05T09:00"]),
        ("*/90 * * * *", ["2026-09-01T09:00", "2026-09-01T10:00", "2026-09-01T11:00"]),
        ("@weekly", ["2026-09-06T00:00", "2026-09-13T00:00", "2026-09-20T00:00"]),
        ("CRON_TZ=Asia/Tokyo\n0 9 * * 7", ["2026-09-06T00:00", "2026-09-13T00:00", "2026-09-20T00:00"]),
        ("TZ=Asia/Tokyo\n0 9 * * *", ["2026-09-01T09:00", "2026-09-02T09:00", "2026-09-03T09:00"]),
    ],
)
def test_job_fires_when_cron_would(agent, schedule, expected):
    accepted(agent, f"{schedule} true\n")

    assert firings(agent) == expected


@pytest.mark.parametrize(
    ("lines", "note"),
    [
        ("CRON_TZ=Asia/Tokyo\n0 9 * * *", "ignores CRON_TZ"),
        ("0 22-2 * * *", "`22-2` runs backwards"),
        ("0 9 * * fri-mon", "`fri-mon` runs backwards"),
        ("CRON_TZ=UTC\n0 9-17/2 1,20-25 Jan-Mar 5-7", None),
    ],
)
def test_job_that_cron_may_have_fired_at_other_times_says_so(agent, lines, note):
    (job,) = accepted(agent, f"{lines} true\n").jobs

    assert [note in each for each in job.notes] == ([True] if note else [])


def test_zone_is_the_machines_and_not_the_agents(world):
    agent = world.create("mur", tz="Asia/Taipei")

    report = accepted(agent, "0 9 * * * true")

    assert firings(agent, 1) == ["2026-09-01T09:00"]
    assert "read in UTC" in report.notes[0]


@pytest.mark.parametrize(
    ("lines", "printed"),
    [
        (r"@daily printf '\%s|' 50\% 'a\b'", r"50%|a\b|"),
        (r"@daily cat%Joe,%%it's 5\% off%", "Joe,\n\nit's 5% off"),
        ("A = ' x '\nB=$HOME; `id` # kept\n@daily echo \"[$A] $B\"", "[ x ] $HOME; `id` # kept"),
        ("SHELL=/bin/bash\n@daily echo $0 $SHELL", "/bin/bash /bin/bash"),
        ("@daily echo $0 on stderr >&2", "/bin/sh on stderr"),
        ("HOME=/usr\n@daily pwd", "/usr"),
    ],
)
def test_command_runs_as_under_cron(agent, lines, printed):
    (job,) = accepted(agent, lines).jobs

    assert agent.fire(job.id).output == printed


@pytest.mark.parametrize(
    ("command", "outcome", "printed"),
    [
        ("-n echo fine", "silent", ""),
        ("-q -n cat; exit 3%broken", "failed", "broken"),
        ("-s echo -n x", "ok", "x"),
    ],
)
def test_options_before_the_command_are_crons_own(agent, command, outcome, printed):
    (job,) = accepted(agent, f"@daily {command}").jobs

    run = agent.fire(job.id)

    assert (run.outcome, run.output) == (outcome, printed)


def test_it_runs_in_the_home_folder_at_its_slot(world, agent):
    accepted(agent, "5 8 * * * pwd")

    world.tick("5m")

    assert agent.results() == [str(Path.home().resolve())]


def test_secret_reaches_only_the_jobs_below_it_and_no_file_of_the_agent(world, agent):
    count = "env | grep -c Zq7; exit 0"
    report = accepted(agent, f'@daily {count}\nDB="it\'s\\Zq7-41xKp"\n@hourly echo "$DB" > seen; echo "$DB"')
    other = agent.add(every="1h", exec=count)

    outputs = [agent.fire(each).output for each in (report.jobs[0].id, report.jobs[1].id, other.id)]

    assert outputs == ["0", "***", "0"]
    assert (Path.home() / "seen").read_text() == "it's\\Zq7-41xKp\n"
    assert not any(b"41xKp" in content for content in contents(agent.folder.path).values())
    assert world.home.secrets_path.stat().st_mode & 0o077 == 0


def test_two_values_of_one_secret_stay_apart(agent):
    report = accepted(agent, "TOKEN=ab\n@daily echo 1$TOKEN\nTOKEN=cd\n@daily echo 2$TOKEN")

    assert [agent.fire(job.id).output for job in report.jobs] == ["1ab", "2cd"]


def test_empty_mailto_keeps_the_output_in_the_inbox(agent):
    (job,) = accepted(agent, 'MAILTO=""\n@daily true').jobs

    assert list(agent.entry(job.id).fields["deliver"]) == []


def test_lines_that_cannot_be_carried_over_are_listed_and_stop_no_other(agent):
    lines = b"# caf\xe9\n@reboot a\n61 * * * * b\nexport PASS=hunter2\n@daily caf\xe9\n"
    lines += b"0~9 * * * * c\n@daily root d\n@daily e"

    report = accepted(agent, lines)

    assert [job.where for job in report.with_state("refused")] == [f"line {number}" for number in range(2, 8)]
    assert "@reboot" in report.jobs[0].reason
    assert "hunter2" not in repr(report)
    assert states(report)[-1] == "accepted"


@pytest.mark.parametrize(
    "saved",
    ["A=b\r\n0 9 * * 1 echo $A\r\n", "\ufeffA=b\n0 9 * * 1 echo $A", "\n  A\t=\tb \n\t0\t9  *\t*\t1\techo $A  \n\n"],
)
def test_file_as_people_save_it_gives_the_same_proposal(world, saved):
    clean = world.create("one").import_content("A=b\n0 9 * * 1 echo $A\n")

    assert world.create("two").import_content(saved).jobs[0].id == clean.jobs[0].id


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("~/bin/backup.sh --all", "backup"),
        ("cd /srv && /usr/bin/python3 report.py >> log 2>&1", "report"),
        (". ~/.profile; [ -x /usr/bin/certbot ] && certbot renew", "certbot"),
        ("-n KEY='one two' curl https://example.com/secret.php", "curl"),
        ("$HOME/bin/tidy", "tidy"),
        ("$JOB now", None),
        ("echo it's", None),
    ],
)
def test_entry_is_named_after_what_it_runs(agent, command, name):
    (job,) = accepted(agent, f"@daily {command}").jobs

    assert agent.entry(job.id).fields.get("name") == name


@pytest.mark.parametrize("accept", [False, True])
def test_jobs_of_one_program_get_numbers_and_a_copy_still_fires_once(agent, accept):
    lines = "@daily echo a\n0 0 * * * echo a\n@daily echo b\n@daily echo c"

    assert states(agent.import_content(lines, accept=accept))[1] == "known"
    assert states(agent.import_content("@midnight echo b")) == ["known"]
    accepted(agent, lines)
    assert [entry.fields["name"] for entry in agent.entries()] == ["echo", "echo (2)", "echo (3)"]


def test_job_whose_variables_change_keeps_the_name_that_the_owner_gave_it(agent):
    accepted(agent, "A=1\n@daily echo $A")
    agent.update("echo", name="mine")

    accepted(agent, "A=2\n@daily echo $A")

    assert agent.fire("mine").output == "2"
