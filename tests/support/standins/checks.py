"""A stand-in for what GitHub's API says of the checks of `octo/cat`, on top of a `Site`."""

from urllib.parse import parse_qs, urlsplit


class Checks:
    """Pull request 412 and the branch `fix/login` are at one commit. The three lists are in the order of creation."""

    def __init__(self, site):
        self.site = site
        self.push("a1b2c3d" + "0" * 33)

    def push(self, sha):
        self.sha, self.runs, self.statuses, self.workflows = sha, [], [], []
        pages = {"pulls/412": {"head": {"sha": sha}}, "actions/runs": lambda _: {"workflow_runs": self.workflows[::-1]}}
        for ref in (sha, "fix/login"):
            pages[f"commits/{ref}/check-runs"] = self._check_runs
            pages[f"commits/{ref}/status"] = self._combined_status
        self.site.pages |= {f"/repos/octo/cat/{path}": page for path, page in pages.items()}

    def job(self, name, conclusion=None, *, suite=1, app="github-actions", **fields):
        run = {"id": len(self.runs) + 1, "name": name, "head_sha": self.sha, "html_url": f"https://ci.example/{name}"}
        self.runs.append(run | {"app": {"slug": app}, "check_suite": {"id": suite}} | progress(conclusion) | fields)
        return self.runs[-1]

    def workflow(self, name, conclusion=None, *, suite=1, event="pull_request"):
        run = {"id": len(self.workflows) + 1, "name": name, "workflow_id": sum(name.encode()), "event": event}
        self.workflows.append(run | {"check_suite_id": suite} | progress(conclusion))
        return self.workflows[-1]

    def _check_runs(self, request):
        url = urlsplit(request.path)
        query = parse_qs(url.query)
        size, page = int(query["per_page"][0]), int(query.get("page", [1])[0])
        link = f'<{self.site.url}{url.path}?per_page={size}&page={page + 1}>; rel="next"'
        body = {"total_count": len(self.runs), "check_runs": self.runs[::-1][(page - 1) * size : page * size]}
        return 200, {"Link": link} if len(self.runs) > page * size else {}, body

    def _combined_status(self, _):
        states = {status["state"] for status in self.statuses} or {"pending"}  # as on GitHub, when there are none
        state = "failure" if states & {"failure", "error"} else "pending" if "pending" in states else "success"
        return {"sha": self.sha, "state": state, "statuses": self.statuses}


def progress(conclusion):
    return {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}
