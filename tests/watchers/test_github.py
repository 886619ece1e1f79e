"""Large repositories, and one kind of news that cannot be read."""

from urllib.parse import parse_qs, urlsplit

import pytest

from mur_sched.errors import SchedError
from tests.support.standins.site import Repository

OLD, NEW = "2020-01-01T00:00:00Z", "2026-09-01T08:00:30Z"


def test_releases_come_in_small_pages_and_one_listed_behind_older_ones_is_found(site, watcher):
    repository = Repository(site)
    for number, date in enumerate([OLD] * 50 + [NEW] + [OLD] * 12 + [NEW] + [None] * 10):
        repository.release(f"v{number}", date)

    lines = watcher("github", "octo/cat", "releases", "--api-url", site.url)()

    assert [line.split()[0] for line in lines] == ["v50", "v63"]
    assert [parse_qs(urlsplit(request.path).query)["per_page"] for request in site.requests] == [["10"]] * 4


def test_kind_that_fails_is_told_once_a_day_and_hides_no_other(site, watcher):
    repository = Repository(site)
    repository.open("Crash", NEW)
    repository.release("v1", NEW)
    working, site.pages["/repos/octo/cat/releases"] = site.pages["/repos/octo/cat/releases"], (504, {}, "")
    check = watcher("github", "octo/cat", "releases", "issues", "--api-url", site.url)

    heading, issue, subject, cause = check.lines()
    assert (heading, subject) == ("New issues in octo/cat:", "The releases of octo/cat cannot be read:")
    assert "#1 Crash" in issue and "HTTP 504" in cause
    assert check() == []
    assert "HTTP 504" in check("2026-09-02T09:00:00+00:00")[0]

    site.pages["/repos/octo/cat/releases"] = working
    assert check() == [f"v1 | {site.url}/v1"]


def test_run_fails_if_no_kind_can_be_read(site, watcher):
    with pytest.raises(SchedError, match="HTTP 404"):
        watcher("github", "octo/cat", "--api-url", site.url)()
