import hashlib
import http.server
import subprocess
import sys
import threading
import time
import zipfile
from pathlib import Path

import pytest

from surefoot.files.assets import Download, fetch, is_available_offline
from surefoot.files.errors import InputError, UnavailableError

CONTENT = b"weights" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()
PATH = f"/owner/repo/{'a' * 40}/models/"


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("SUREFOOT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SUREFOOT_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.delenv("SUREFOOT_OFFLINE")


@pytest.fixture
def server():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            host.requests += 1
            self.send_response(200 if self.path == PATH + "net.onnx" else 404)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            time.sleep(host.delay_s)
            self.wfile.write(host.content)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as host:
        host.requests, host.content, host.delay_s = 0, CONTENT, 0
        host.url = f"http://127.0.0.1:{host.server_port}{PATH}"
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


def test_a_file_is_downloaded_once_and_again_if_it_is_damaged(server):
    downloads = [Download(files={"net.onnx": SHA256}, urls=[server.url + "gone/", server.url])]
    assert not is_available_offline(downloads)
    path = fetch(downloads) / "net.onnx"
    fetch(downloads)
    assert (path.read_bytes(), server.requests) == (CONTENT, 2)
    path.write_bytes(b"rot")
    assert (fetch(downloads) / "net.onnx").read_bytes() == CONTENT


@pytest.mark.parametrize(
    "content, error, words",
    [
        (CONTENT.upper(), InputError, "hash mismatch"),
        (CONTENT[:9], UnavailableError, "cannot download"),
    ],
)
def test_a_wrong_or_cut_download_leaves_nothing_behind(server, content, error, words):
    server.content = content
    with pytest.raises(error, match=words):
        fetch([Download(files={"net.onnx": SHA256}, urls=[server.url])])
    assert not list(Path("cache").rglob("*.onnx"))


def test_the_mirror_comes_first(server):
    Path("mirror/owner/repo/models").mkdir(parents=True)
    Path("mirror/owner/repo/models/net.onnx").write_bytes(CONTENT)
    fetch([Download(files={"net.onnx": SHA256}, urls=[server.url])])
    assert server.requests == 0


@pytest.mark.slow
def test_two_processes_share_one_download(server):
    server.delay_s = 1
    script = (
        f"from surefoot.files.assets import *; fetch([Download(files={{'net.onnx': {SHA256!r}}}, "
        f"urls=[{server.url!r}])])"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert server.requests == 1


@pytest.mark.slow
def test_a_wheel_comes_through_pip_and_is_checked(monkeypatch):
    with zipfile.ZipFile("walker-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("walker/models/net.onnx", CONTENT)
        wheel.writestr(
            "walker-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: walker\nVersion: 1.0\n"
        )
        wheel.writestr("walker-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    Path("pip.py").write_text("raise SystemExit('the current folder was imported')")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(Path.cwd()))

    def from_wheel(sha256):
        wheel = {"requirement": "walker==1.0", "sha256": sha256, "folder": "walker/models"}
        return fetch([Download(files={"net.onnx": SHA256}, wheel=wheel)]) / "net.onnx"

    with pytest.raises(InputError, match="hash mismatch"):
        from_wheel("0" * 64)
    assert (
        from_wheel(hashlib.sha256(Path(wheel.filename).read_bytes()).hexdigest()).read_bytes()
        == CONTENT
    )


@pytest.mark.parametrize(
    "download",
    [{"files": {"../up": SHA256}}, {"files": {"net": "ab"}, "urls": ["https://example.com/main/"]}],
)
def test_a_download_must_be_pinned_and_stay_in_its_folder(download):
    with pytest.raises(ValueError, match=r"inside its folder|whole sha256"):
        Download(**download)
