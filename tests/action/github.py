"""A loopback GitHub: the REST API's issue comments, and one private repository over git's own HTTP server."""

import base64
import json
import os
import re
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "made-up-token"
BASIC = "basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
BOT = "github-actions[bot]"
REFUSED = {"message": "Resource not accessible by integration"}


class GitHub(ThreadingHTTPServer):
    def __init__(self, repo):
        super().__init__(("127.0.0.1", 0), Handler)
        self.repo, self.url = repo, f"http://127.0.0.1:{self.server_port}"
        self.comments, self.writes = [], []
        self.login, self.write_status = BOT, None

    def add(self, login, body):
        self.comments.append({"id": 1000 + len(self.comments), "user": login and {"login": login}, "body": body})
        return self.comments[-1]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def send(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (*headers, ("Content-Length", len(data))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def answer(self):
        address, data = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_api = address.path.startswith("/api/")
        given = self.headers.get_all("Authorization", [])
        if given != [f"Bearer {TOKEN}" if is_api else BASIC]:
            return self.send(400 if given[1:] else 401, {"message": "Bad credentials"})
        self.send(*(self.api if is_api else self.git)(address, data))

    do_GET = do_POST = do_PATCH = answer

    def api(self, address, data):
        hub, route = self.server, f"{self.command} {address.path.removeprefix('/api')}"
        if route == "GET /user":
            return (403, REFUSED) if hub.login.endswith("[bot]") else (200, {"login": hub.login})
        # GitHub's links to further pages name the repository by its number.
        if re.fullmatch("GET /(repos/acme/shop|repositories/1)/issues/7/comments", route):
            query = {name: int(value) for name, (value,) in parse_qs(address.query).items()}
            size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
            pages = {"prev": page - 1} if page > 1 else {}
            pages |= {"next": page + 1} if len(hub.comments) > page * size else {}
            start = f"{hub.url}/api/repositories/1/issues/7/comments?per_page={size}"
            links = ", ".join(f'<{start}&page={number}>; rel="{name}"' for name, number in pages.items())
            return 200, hub.comments[(page - 1) * size : page * size], [("Link", links)] if links else []
        edited = re.fullmatch(r"PATCH /repos/acme/shop/issues/comments/(\d+)", route)
        if not edited and route != "POST /repos/acme/shop/issues/7/comments":
            return 404, {"message": "Not Found"}
        if hub.write_status:
            return hub.write_status, REFUSED
        if len(body := json.loads(data)["body"]) > 65_536:
            return 422, {"message": "Validation Failed"}
        hub.writes.append(self.command)
        if not edited:
            return 201, hub.add(hub.login, body)
        # A token that may write can edit anyone's comment.
        (comment := hub.comments[int(edited[1]) - 1000])["body"] = body
        return 200, comment

    def git(self, address, data):
        repo = self.server.repo
        env = repo.env | {
            "GIT_PROJECT_ROOT": os.fspath(repo.root.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": address.path.removeprefix("/acme"),
            "QUERY_STRING": address.query,
        }
        output = subprocess.run(["git", "http-backend"], input=data, env=env, capture_output=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), body, headers.items()
