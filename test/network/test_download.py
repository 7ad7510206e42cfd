import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from drivor_ros.network.catalogue import RELEASES, Release

CONTENT = b"weights" * 100_000


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "nav1.pth").write_bytes(CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/nav1.pth"
    monkeypatch.setenv("DRIVOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setitem(RELEASES, "nav1", Release(url, hashlib.sha256(CONTENT).hexdigest(), ""))
    yield server
    server.shutdown()
    server.server_close()


def test_it_is_downloaded_once(server, drivor, tmp_path):
    assert "100%" in drivor("weights", "fetch").err
    assert RELEASES["nav1"].path.read_bytes() == CONTENT
    (tmp_path / "nav1.pth").unlink()
    assert drivor("weights", "fetch", "nav1").code == 0
    assert f"at {RELEASES['nav1'].path}" in drivor("weights").out


def test_a_wrong_download_leaves_nothing(server, drivor, tmp_path):
    (tmp_path / "nav1.pth").write_bytes(CONTENT[:-1])
    assert "has sha256" in drivor("weights", "fetch").err
    assert not list(RELEASES["nav1"].path.parent.iterdir())


def test_a_damaged_copy_is_refused_and_kept(server, drivor):
    drivor("weights", "fetch")
    RELEASES["nav1"].path.write_bytes(b"damaged")
    assert "delete it" in drivor("weights", "fetch").err
    assert RELEASES["nav1"].path.read_bytes() == b"damaged"


def test_offline_the_error_gives_the_url_and_the_place(server, drivor):
    server.shutdown()
    server.server_close()
    result = drivor("weights", "fetch")
    assert result.code == 1
    assert RELEASES["nav1"].url in result.err
    assert str(RELEASES["nav1"].path) in result.err
