"""GitHub's pull-request API on loopback, serving a real git repository and refusing what GitHub refuses."""

import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

BOT = {"login": "github-actions[bot]", "type": "Bot"}
PULL = "/repos/acme/shop/pulls/7"


class GitHub:
    """Pull request 7, from the branch `change` into `main`."""

    token = "token-for-tests"

    def __init__(self, repo):
        self.repo = repo
        self.reviews, self.comments = [], []
        self.user = None
        """The token's owner, or None for the token of a workflow."""
        self.refusals = []
        """The statuses with which to answer the next posts."""
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", "https://github.example/acme/shop.git")

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(
            ["git", *identity, *arguments], cwd=self.repo, capture_output=True, check=True
        ).stdout.decode()

    def push(self, branch, files):
        if self.git("branch", "--list"):
            self.git("checkout", *([] if self.git("branch", "--list", branch) else ["-b"]), branch)
        for path, text in files.items():
            (self.repo / path).parent.mkdir(exist_ok=True)
            (self.repo / path).write_bytes(text.encode())
        self.git("add", ".")
        self.git("commit", "--message=change")

    def check_out_the_merge(self):
        self.git("checkout", "--detach", "main")
        self.git("merge", "--no-ff", "--no-edit", "change")

    def lines_under(self, comment):
        lines = self.git("show", f"change:{comment['path']}").splitlines()
        return lines[comment.get("start_line", comment["line"]) - 1 : comment["line"]]

    def get(self, path, query):
        if path == "/user":
            return (200, self.user) if self.user else (403, {"message": "Resource not accessible by integration"})
        if path == PULL:
            return 200, {"head": {"sha": self._head()}}
        if file := re.fullmatch("/repos/acme/shop/contents/(.+)", path):
            return 200, self.git("show", f"{query['ref'][0]}:{file[1]}").encode()
        files = [{"filename": name, "patch": patch} for name, patch in self._patches().items()]
        lists = {f"{PULL}/files": files, f"{PULL}/reviews": self.reviews, f"{PULL}/comments": self.comments}
        if path not in lists:
            return 404, {"message": "Not Found"}
        page, size = int(query["page"][0]), min(100, int(query["per_page"][0]))
        return 200, lists[path][(page - 1) * size : page * size]

    def post(self, path, review):
        if self.refusals:
            return self.refusals.pop(0), {"message": "Refused"}
        valid = (path, review["event"], review["commit_id"]) == (f"{PULL}/reviews", "COMMENT", self._head())
        short = all(len(post["body"]) <= 65_536 for post in (review, *review["comments"]))
        if not (valid and short and all(map(self._in_one_hunk, review["comments"]))):
            return 422, {"message": "Unprocessable Entity"}
        author = {"user": self.user or BOT}
        self.reviews.append(review | author)
        self.comments += [comment | author for comment in review["comments"]]
        return 200, {"html_url": f"https://github.example/acme/shop/pull/7#pullrequestreview-{len(self.reviews)}"}

    def _head(self):
        return self.git("rev-parse", "change").strip()

    def _patches(self):
        names = filter(None, self.git("diff", "--name-only", "-z", "main...change").split("\0"))
        return {name: "@@" + self.git("diff", "main...change", "--", name).partition("\n@@")[2] for name in names}

    def _in_one_hunk(self, comment):
        hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))?", self._patches().get(comment["path"], ""), re.MULTILINE)
        first, last = comment.get("start_line", comment["line"]), comment["line"]
        ordered = "start_line" not in comment or (first < last and comment["start_side"] == "RIGHT")
        return ordered and any(int(start) <= first and last < int(start) + int(size or 1) for start, size in hunks)


@pytest.fixture
def github(make_repo, monkeypatch):
    host = GitHub(make_repo({}))

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            address, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers["Authorization"] != f"Bearer {host.token}":
                status, reply = 401, {"message": "Bad credentials"}
            elif self.command == "POST":
                status, reply = host.post(address.path, json.loads(body))
            else:
                status, reply = host.get(unquote(address.path), parse_qs(address.query))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

        do_GET = do_POST = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GITHUB_REPOSITORY", "acme/shop")
        monkeypatch.setenv("GITHUB_TOKEN", host.token)
        yield host
        server.shutdown()
