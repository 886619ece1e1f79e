"""Requests to GitHub's REST API about one repository."""

import os
from argparse import Namespace
from collections.abc import Iterator
from typing import TypeVar
from urllib.parse import urljoin

import msgspec

from mur_sched.errors import SchedError
from mur_sched.watchers.arguments import GITHUB_TOKEN, token_variable
from mur_sched.watchers.http import Fetcher, Page, credentials, redact_url
from mur_sched.watchers.state import WatcherState

T = TypeVar("T")

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}


class RepositoryApi:
    def __init__(self, options: Namespace, state: WatcherState) -> None:
        variable = token_variable(options)
        if not (options.token_env or os.environ.get(GITHUB_TOKEN, "").strip()):
            variable = None  # a public repository needs none
        self.fetcher = Fetcher(options.api_url, state, options.timeout, _HEADERS, credentials(variable))
        self.url = f"{options.api_url.rstrip('/')}/repos/{options.repository}"

    def pages_from(self, page: Page | None, most: int, too_many: SchedError) -> Iterator[Page]:
        """This page and those that follow it by the `Link` header. Each is fetched only when it is wanted."""
        count = 0
        while page is not None:
            yield page
            count += 1
            if page.next and count == most:
                raise too_many
            page = self.fetcher.get(urljoin(page.url, page.next)) if page.next else None


def decoded(page: Page, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(page.body, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise SchedError(
            f"{redact_url(page.url)} does not answer as GitHub's API does.", "Check `--api-url`."
        ) from None
