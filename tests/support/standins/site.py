"""A web server on loopback whose answers a test sets, and a stand-in for GitHub's API on top of it."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Site:
    """A page is a body, `(status, headers, body)`, or a function from the request to one. A body may be an iterator."""

    def __init__(self):
        self.pages, self.requests, self.statuses = {}, [], []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(OSError):
                    site._answer(self)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        self.requests.append(request)
        page = self.pages.get(urlsplit(request.path).path, (404, {}, ""))
        page = page(request) if callable(page) else page
        status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
        body = json.dumps(body) if isinstance(body, dict | list) else body
        body = body.encode() if isinstance(body, str) else body
        if status == 200 and isinstance(body, bytes):
            headers = {"ETag": f'W/"{hashlib.sha256(body).hexdigest()}"', **headers}
            if request.headers["If-None-Match"] == headers["ETag"]:
                status, body = 304, b""
        self.statuses.append(status)
        request.send_response(status)
        for name, value in headers.items():
            request.send_header(name, value)
        request.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            request.wfile.write(chunk)


class Repository:
    """`octo/cat`, listed newest first and paged by `Link`. As on GitHub, pull requests are among the issues."""

    def __init__(self, site):
        self.site, self.issues, self.pulls, self.releases = site, [], [], []
        for kind in ("issues", "pulls", "releases"):
            site.pages[f"/repos/octo/cat/{kind}"] = site.pages[f"/repositories/1/{kind}"] = self._page

    def open(self, title, created, *, pull=False):
        number = len(self.issues) + 1
        record = {"id": 1000 + number, "number": number, "title": title, "created_at": created}
        record |= {"user": {"login": "someone"}, "html_url": f"{self.site.url}/{number}"}
        self.issues.insert(0, record | ({"pull_request": {"url": "…"}} if pull else {}))
        if pull:
            self.pulls.insert(0, record | {"id": 9000 + number, "draft": True})

    def release(self, tag, published):
        record = {"id": len(self.releases), "tag_name": tag, "name": None, "html_url": f"{self.site.url}/{tag}"}
        self.releases.insert(0, record | {"draft": published is None, "published_at": published})

    def _page(self, request):
        url = urlsplit(request.path)
        kind, query = url.path.rpartition("/")[2], parse_qs(url.query)
        size, page = int(query.get("per_page", [30])[0]), int(query.get("page", [1])[0])
        records = getattr(self, kind)
        link = f'<{self.site.url}/repositories/1/{kind}?per_page={size}&page={page + 1}>; rel="next"'
        return 200, {"Link": link} if len(records) > page * size else {}, records[(page - 1) * size : page * size]
