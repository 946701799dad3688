"""The Hub and a package index, as stand-ins on loopback that answer, refuse, fail or hang."""

import os
import socket
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import pytest
from huggingface_hub import constants, file_download

from seglab import tokens
from seglab.tokens.tokenizer import loading

TROUBLES = ["closed", 403, 500, "hang"]


@pytest.fixture
def serve(monkeypatch, tmp_path, bpe):
    """Points both clients at a server that behaves as told, and gives the paths asked of it."""
    over, servers, asked = threading.Event(), [], []

    def serve(behaviour):
        class Handler(BaseHTTPRequestHandler):
            def do_HEAD(self):
                asked.append(self.path)
                if behaviour == "hang":
                    over.wait()
                    return
                body = bpe.spec.encode() if behaviour == 200 else b""
                self.send_response(behaviour)
                self.send_header("Content-Length", str(len(body)))
                self.send_header("ETag", '"one"')
                self.send_header("X-Repo-Commit", "a" * 40)
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body)

            do_GET = do_HEAD

        if behaviour == "closed":
            servers.append(socket.socket())
            servers[-1].bind(("127.0.0.1", 0))  # and never listens
            port = servers[-1].getsockname()[1]
        else:
            server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            servers.append(server)
            port = server.server_port
        address = f"http://127.0.0.1:{port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        hub = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template}
        hub |= {"HF_HUB_CACHE": str(tmp_path / "hub")}
        monkeypatch.setattr("seglab.tokens.tokenizer._HUB_SECONDS", 1)
        # Before 1.0, the hub's downloader keeps a copy of its own.
        monkeypatch.setattr(file_download, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
        for name, value in (hub | {"HF_HUB_OFFLINE": False}).items():
            monkeypatch.setattr(constants, name, value)
        for name in ("PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX", "PIP_QUIET"):
            monkeypatch.delenv(name, raising=False)
        pip = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": address, "PIP_TIMEOUT": "1"}
        for name, value in (pip | {"PIP_DEFAULT_TIMEOUT": "1", "NO_PROXY": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        return asked

    yield serve
    over.set()
    for server in servers:
        if isinstance(server, ThreadingHTTPServer):
            server.shutdown()
            server = server.socket
        server.close()


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("https://huggingface.co/a/b-1.5", "/a/b-1.5/resolve/main/tokenizer.json"),
        (" hf.co/gpt2/?library=x ", "/gpt2/resolve/main/tokenizer.json"),
        ("https://huggingface.co/gpt2/tree/main", "/gpt2/resolve/main/tokenizer.json"),
        ("https://huggingface.co/a/b/blob/v2/tokenizer.json", "/a/b/resolve/v2/tokenizer.json"),
        ("huggingface.co/a/b/resolve/main/c/tokenizer.json", "/a/b/resolve/main/c/tokenizer.json"),
    ],
)
def test_a_pasted_address_opens_its_tokenizer(serve, bpe, address, path):
    asked = serve(200)
    assert tokens.load(address).vocab_size == bpe.vocab_size
    assert asked[0] == path


def test_another_sites_address_is_not_fetched(serve, refused):
    asked = serve(200)
    assert refused(tokens.load, f"{constants.ENDPOINT}/tokenizer.json") == "tokens.other_address"
    assert not asked


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_hub_in_trouble(serve, refused, trouble):
    asked = serve(200)
    downloaded = tokens.load("a/before")
    serve(trouble)
    asked.clear()
    assert refused(tokens.load, "a/b") == "tokens.hub_unreachable"
    assert len(asked) <= 1, "no retries keep the user waiting"
    assert tokens.load("a/before") == downloaded


def test_waiting_for_the_hub_can_be_cancelled(serve):
    serve("hang")
    with closing(loading("a/b")) as steps:
        assert len(list(islice(steps, 3))) == 3


@pytest.mark.parametrize("trouble", TROUBLES)
def test_an_index_in_trouble(serve, refused, bpe, texts, cache_folder, trouble):
    asked = serve(trouble)
    assert refused(tokens.race, bpe, texts, version="1.0") == "tokens.offline"
    assert bool(asked) == (trouble != "closed")
    assert not list((cache_folder / "tokenizers").iterdir())
