"""The few routes of the Hugging Face Hub that huggingface_hub needs from us, on loopback."""

import base64
import hashlib
import http.server
import json
import re
import threading
from urllib.parse import parse_qs, unquote, urlsplit

API = re.compile(r"/api/(model|dataset)s/([^/]+/[^/]+)(?:/(\w+)/([^/]+))?")
FILE = re.compile(r"/(?:(dataset)s/)?([^/]+/[^/]+)/(resolve)/([^/]+)/(.+)")


class Hub(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        """(type, id) to {commit: files}, oldest first."""
        self.pull_requests = []
        self.read_only = set()
        self.gated = set()
        self.outage = None
        """The status with which it answers everything."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def commit(self, kind, name, changes):
        history = self.repos.setdefault((kind, name), {})
        files = (self.files(kind, name) if history else {}) | changes
        commit = hashlib.sha1(repr((name, len(history))).encode()).hexdigest()
        history[commit] = {path: content for path, content in files.items() if content is not None}
        return commit

    def files(self, kind, name):
        return list(self.repos[kind, name].values())[-1]


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, **headers):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(content), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def do_GET(self):
        hub, address = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if hub.outage:
            return self.reply({"error": "Not now"}, hub.outage)
        if address.path == "/api/repos/create":
            asked = json.loads(body)
            name = f"{asked['organization']}/{asked['name']}"
            hub.commit(asked["type"], name, {})
            return self.reply({"url": f"{hub.url}/datasets/{name}"})
        if not (found := API.fullmatch(address.path) or FILE.fullmatch(address.path)):
            return self.reply({})
        kind, name, action, revision = found[1] or "model", *found.group(2, 3, 4)
        if not (history := hub.repos.get((kind, name))):
            return self.reply({"error": "Repository not found"}, 404, X_Error_Code="RepoNotFound")
        if name in hub.gated and action in ("tree", "resolve"):  # Its description stays public.
            return self.reply({"error": "Access is restricted"}, 401, X_Error_Code="GatedRepo")
        commit = list(history)[-1] if revision in (None, "main") else revision
        if commit not in history:
            return self.reply({"error": "Invalid rev id"}, 404, X_Error_Code="RevisionNotFound")
        files = history[commit]
        oids = {
            path: hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
            for path, content in files.items()
        }
        match action:
            case "tree":
                return self.reply(
                    [
                        {"type": "file", "path": path, "size": len(files[path]), "oid": oid}
                        for path, oid in oids.items()
                    ]
                )
            case "resolve":
                path = unquote(found[5])
                return self.reply(files[path], X_Repo_Commit=commit, ETag=f'"{oids[path]}"')
            case "commits":
                blank = {
                    "authors": [],
                    "date": "2026-01-01T00:00:00.000Z",
                    "title": "",
                    "message": "",
                }
                return self.reply([{"id": commit, **blank} for commit in reversed(history)])
            case "preupload":
                return self.reply(
                    {
                        "files": [
                            {"path": file["path"], "uploadMode": "regular", "shouldIgnore": False}
                            for file in json.loads(body)["files"]
                        ]
                    }
                )
            case "commit":
                return self.take_commit(
                    kind, name, commit, body, "create_pr" in parse_qs(address.query)
                )
        return self.reply({"id": name, "sha": commit})

    do_HEAD = do_POST = do_GET

    def take_commit(self, kind, name, head, body, is_pull_request):
        hub = self.server
        header, *operations = map(json.loads, body.splitlines())
        changes = {
            op["value"]["path"]: base64.b64decode(op["value"]["content"])
            if op["key"] == "file"
            else None
            for op in operations
        }
        page = f"{hub.url}/{'datasets/' * (kind == 'dataset')}{name}"
        if is_pull_request:
            hub.pull_requests.append((name, changes))
            return self.reply(
                {
                    "commitUrl": f"{page}/commit/{head}",
                    "commitOid": head,
                    "pullRequestUrl": f"{page}/discussions/1",
                }
            )
        if name in hub.read_only:
            return self.reply({"error": "Forbidden"}, 403)
        if header["value"].get("parentCommit", head) != head:
            return self.reply({"error": "A commit has happened since"}, 412)
        commit = hub.commit(kind, name, changes)
        return self.reply({"commitUrl": f"{page}/commit/{commit}", "commitOid": commit})
