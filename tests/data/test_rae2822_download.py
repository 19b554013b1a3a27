import hashlib
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from data import rae2822
from data.rae2822 import aspire
from data.rae2822.download import download, main
from fusion_core import InputError

# Made-up readings in the source's layout, with both of its marks for a missing value.
TABLE = b",0.7\n0.9,0.1\n0.5,--\n0.3,-0.8\n0,1.0\n0.3,-0.2\n0.5,\n0.9,0.2\n"


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("FUSION_CORE_DATA", raising=False)


@pytest.fixture
def served(monkeypatch, tmp_path):
    """A folder of stand-ins for the five files, with the checksums changed to theirs."""
    folder = tmp_path / "served"
    folder.mkdir()
    for case, (name, _) in aspire.FILES.items():
        (folder / name).write_bytes(TABLE)
        monkeypatch.setitem(aspire.FILES, case, (name, hashlib.sha256(TABLE).hexdigest()))
    return folder


@pytest.fixture
def source(served):
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_makes_all_cases_available(source):
    download(source)
    assert rae2822.available() == list(range(1, 12))
    taps = rae2822.taps(11)
    assert taps.names == ("U0.9000", "U0.3000", "L0.0000", "L0.3000", "L0.9000")
    assert taps.cp.tolist() == [0.1, -0.8, 1.0, -0.2, 0.2]
    assert taps.points[1, 1] > 0 > taps.points[3, 1]


def test_only_a_damaged_file_is_fetched_again(source, served):
    download(source)
    (aspire.cache() / aspire.FILES[8][0]).write_bytes(TABLE[:20])
    assert 8 not in rae2822.available()
    (served / aspire.FILES[2][0]).unlink()
    download(source)
    assert len(rae2822.available()) == 11


def test_a_wrong_checksum_saves_nothing(source, served):
    (served / aspire.FILES[2][0]).write_bytes(b"<html>Please sign in</html>")
    with pytest.raises(InputError, match="wrong checksum"):
        download(source)
    assert not list(aspire.cache().iterdir())


def test_a_missing_file_is_named(source, served):
    (served / aspire.FILES[6][0]).unlink()
    with pytest.raises(InputError, match=r"M0\.728.*404"):
        download(source)


def test_offline_the_command_ends_with_one_sentence(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setattr("sys.argv", ["download", "--source", address])
        with pytest.raises(SystemExit, match="^Cannot download .* your connection.$"):
            main()
