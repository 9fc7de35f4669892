"""The part of the Hugging Face hub's HTTP interface that the real client needs to push and pull, on loopback."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

WRITER, READER = "hf_writer", "hf_reader"
REPO = r"([\w.-]+/[\w.-]+)"


@dataclass
class Repository:
    private: bool = False
    commits: dict = field(default_factory=dict)  # from a hash to the files at that commit, oldest first
    messages: list = field(default_factory=list)

    @property
    def files(self):
        return next(reversed(self.commits.values()))

    def commit(self, files, message="by hand"):
        sha = hashlib.sha1(repr((list(self.commits), files)).encode()).hexdigest()
        self.commits[sha] = files
        self.messages.append(message)
        return sha

    def resolve(self, revision):
        sha = next(reversed(self.commits)) if revision == "main" else revision
        if sha not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return sha


class Refusal(Exception):
    def __init__(self, status, code=None, message="refused"):
        self.status, self.headers = status, {"X-Error-Message": message, **({"X-Error-Code": code} if code else {})}


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.large_files, self.requests = {}, {}, []
        self.uses_lfs = False
        self.failures = {}  # from a part of a path to the status that it gets
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, repo_id, files, private=False):
        repository = self.repositories[repo_id] = Repository(private)
        repository.commit(files)
        return repository

    def stop(self):
        """Close the port."""
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        path = urlsplit(self.path).path
        self.server.requests.append((self.command, path))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            status, (content, headers) = 200, self.route(path)
        except Refusal as refusal:
            status, content, headers = refusal.status, {}, refusal.headers
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *args):
        pass

    def route(self, path):
        for part, status in self.server.failures.items():
            if part in path:
                raise Refusal(status)
        if self.token not in ("", WRITER, READER):
            raise Refusal(401, message="Invalid credentials in Authorization header")
        routes = {
            "/api/repos/create": self.create,
            "/api/validate-yaml": dict,
            f"/api/models/{REPO}/revision/(.+)": self.info,
            rf"/api/models/{REPO}/tree/(\w+)": self.tree,
            f"/api/models/{REPO}/preupload/main": self.preupload,
            f"/api/models/{REPO}/commit/main": self.commit,
            rf"/{REPO}\.git/info/lfs/objects/batch": self.lfs_batch,
            r"/large/(\w+)": self.lfs_put,
            rf"/{REPO}/resolve/(\w+)/(.+)": self.download,
        }
        for pattern, handle in routes.items():
            if found := re.fullmatch(pattern, path):
                result = handle(*map(unquote, found.groups()))
                return result if isinstance(result, tuple) else (result, {})
        raise Refusal(404)

    def repository(self, repo_id, writes=False):
        repository = self.server.repositories.get(repo_id)
        if repository is None or (repository.private and not self.token):
            raise Refusal(404 if self.token else 401, "RepoNotFound")
        if writes and self.token != WRITER:
            raise Refusal(403)
        return repository

    def create(self):
        if self.token != WRITER:
            raise Refusal(403)
        asked = json.loads(self.body)
        repo_id = f"{asked['organization']}/{asked['name']}"
        if repo_id not in self.server.repositories:
            is_private = asked.get("visibility") == "private" or bool(asked.get("private"))
            self.server.add(repo_id, {".gitattributes": b""}, is_private)
        return {"url": f"{self.server.url}/{repo_id}"}

    def info(self, repo_id, revision):
        repository = self.repository(repo_id)
        return {"id": repo_id, "sha": repository.resolve(revision), "private": repository.private}

    def tree(self, repo_id, revision):
        repository = self.repository(repo_id)
        files = repository.commits[repository.resolve(revision)]
        return [{"type": "file", "path": name, "size": len(data), "oid": oid(data)} for name, data in files.items()]

    def download(self, repo_id, revision, name):
        repository = self.repository(repo_id)
        sha = repository.resolve(revision)
        if name not in repository.commits[sha]:
            raise Refusal(404, "EntryNotFound")
        content = repository.commits[sha][name]
        return content, {"ETag": f'"{oid(content)}"', "X-Repo-Commit": sha}

    def preupload(self, repo_id):
        self.repository(repo_id, writes=True)
        names = [file["path"] for file in json.loads(self.body)["files"]]
        is_large = [self.server.uses_lfs and name.endswith((".safetensors", ".mp4", ".png")) for name in names]
        modes = zip(names, ["lfs" if large else "regular" for large in is_large], strict=True)
        return {"files": [{"path": name, "uploadMode": mode, "shouldIgnore": False} for name, mode in modes]}

    def lfs_batch(self, repo_id):
        self.repository(repo_id, writes=True)
        wanted = json.loads(self.body)["objects"]
        return {
            "objects": [{**o, "actions": {"upload": {"href": f"{self.server.url}/large/{o['oid']}"}}} for o in wanted]
        }

    def lfs_put(self, digest):
        if hashlib.sha256(self.body).hexdigest() != digest:
            raise Refusal(400)
        self.server.large_files[digest] = self.body
        return {}

    def commit(self, repo_id):
        repository = self.repository(repo_id, writes=True)
        header, *changes = map(json.loads, self.body.splitlines())
        files = dict(repository.files)
        for change in changes:
            kind, value = change["key"], change["value"]
            if kind == "deletedFile":
                del files[value["path"]]
            elif kind == "lfsFile":
                files[value["path"]] = self.server.large_files[value["oid"]]
            else:
                files[value["path"]] = base64.b64decode(value["content"])
        sha = repository.commit(files, header["value"]["summary"])
        return {"commitUrl": f"{self.server.url}/{repo_id}/commit/{sha}", "commitOid": sha}


def oid(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
