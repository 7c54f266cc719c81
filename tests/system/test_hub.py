"""Downloading an encoder by name, from a stand-in for the hub on loopback."""

import hashlib
import http.server
import json
import re
import shutil
import socket
import threading

import pytest
from clients import invent

COMMIT = "c" * 40
WEIGHTS = "model.safetensors"


class Handler(http.server.BaseHTTPRequestHandler):
    """As the hub does, it names a small file by git's hash, and redirects for a large one."""

    def log_message(self, *_):
        pass

    def answer(self, status, headers=(), body=b""):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.requests.append((self.command, self.path, dict(self.headers)))
        if not self.path.startswith(("/maker/tiny/resolve/", "/store/")) or name not in hub.files:
            return self.answer(404)
        body, commit = hub.files[name], {"X-Repo-Commit": COMMIT}
        if name != WEIGHTS:
            tag = hashlib.sha1(b"blob %d\0%s" % (len(body), body)).hexdigest()
            return self.answer(200, {"ETag": f'"{tag}"', **commit}, body)
        if not self.path.startswith("/store/"):
            link = {"X-Linked-Etag": f'"{hashlib.sha256(body).hexdigest()}"'}
            link |= {"X-Linked-Size": len(body), "Location": f"/store/{name}"}
            return self.answer(302, link | commit)
        first = int(self.headers.get("Range", "bytes=0-")[6:-1])
        span = {"Content-Range": f"bytes {first}-{len(body) - 1}/{len(body)}"}
        span["Content-Length"] = len(body) - first
        return self.answer(206 if first else 200, span, hub.spoil(body[first:]))

    do_HEAD = do_GET


@pytest.fixture
def hub(shop):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {path.name: path.read_bytes() for path in shop.folder.glob("encoder/*")}
        server.requests, server.spoil = [], lambda body: body

        server.environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(shop.folder / "hf"),
            "no_proxy": "127.0.0.1",
            **dict.fromkeys(["HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"], ""),
        }

        def start(name="maker/tiny", **changes):
            arguments = ["encode", "--encoder", name, "--json"]
            return shop.lab.start(*arguments, env=server.environment | changes, text="good1\n")

        server.start = start
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_it_downloads_once_into_the_hubs_own_cache(shop, hub):
    expected = shop.lab.run("encode", "--encoder", "encoder", "--json", text="good1\n").stdout
    first, second = hub.start(HF_TOKEN="secret"), hub.start(HF_TOKEN="secret")
    assert first.ends_with(0).stdout == second.ends_with(0).stdout == expected
    assert [path for method, path, _ in hub.requests if method == "GET"].count(
        f"/store/{WEIGHTS}"
    ) == 1
    assert hub.requests[0][2]["Authorization"] == "Bearer secret"
    cached = shop.folder / "hf/hub/models--maker--tiny"
    assert (cached / "refs/main").read_text() == COMMIT
    assert (cached / "snapshots" / COMMIT / WEIGHTS).read_bytes() == hub.files[WEIGHTS]

    hub.requests.clear()
    assert hub.start().ends_with(0).stdout == expected
    assert hub.start(f"maker/tiny@{COMMIT}", HF_HUB_OFFLINE="1").ends_with(0).stdout == expected
    assert hub.requests == []


def test_a_cut_download_resumes(hub):
    hub.spoil = lambda body: body[:1000]
    hub.start().refuses("was cut", "same command")
    hub.spoil = lambda body: body
    assert "resuming" in hub.start().ends_with(0).stderr
    assert hub.requests[-1][2]["Range"] == "bytes=4000-"


def test_a_download_with_a_wrong_byte_is_not_kept(hub):
    hub.spoil = lambda body: body[:-1] + bytes([body[-1] ^ 1])
    hub.start().refuses("checksum")
    hub.spoil = lambda body: body
    assert "resuming" not in hub.start().ends_with(0).stderr


def test_what_cannot_be_had_is_named(hub):
    hub.start("maker/tinny").refuses("no encoder", "maker/tinny")
    hub.start("../a/b").refuses("neither a folder nor a name")
    hub.start(HF_HUB_OFFLINE="1").refuses("HF_HUB_OFFLINE")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub.start(HF_ENDPOINT=f"http://127.0.0.1:{closed.getsockname()[1]}").refuses("cannot reach")
    hub.files["pytorch_model.bin"] = hub.files.pop(WEIGHTS)
    hub.start().refuses(WEIGHTS, "pickles")


def test_an_unsupported_layout_is_refused_before_its_weights_are_fetched(hub):
    hub.files["config.json"] = b'{"model_type": "t5"}'
    hub.start().refuses("t5", "not supported")
    assert not any(WEIGHTS in path for _, path, _ in hub.requests)


@pytest.mark.parametrize("name", [WEIGHTS, "config.json"])
def test_a_damaged_file_in_the_cache_is_fetched_again_and_never_used(shop, hub, name):
    expected = hub.start().ends_with(0).stdout
    learn = ["learn", "m.h5", "--task", "book", "--train", shop.write("r.csv", invent(20))]
    shop.lab.run(*learn, "--encoder", "maker/tiny", env=hub.environment)
    answer = shop.lab.run("predict", "m.h5", text="good1\n", env=hub.environment).stdout

    def damage():
        (file,) = shop.folder.glob(f"hf/hub/*/snapshots/*/{name}")
        content = file.read_bytes()
        heads = content.replace(b'heads": 3', b'heads": 6')
        file.write_bytes(heads if name != WEIGHTS else content[:-4] + b"\0\0\0\1")

    damage()
    hub.start(HF_HUB_OFFLINE="1").refuses(name, "damaged")
    assert hub.start().ends_with(0).stdout == expected
    damage()
    assert shop.lab.run("predict", "m.h5", text="good1\n", env=hub.environment).stdout == answer


def test_a_model_records_its_commit_and_asks_for_that_one(shop, hub):
    learn = ["learn", "m.h5", "--task", "book", "--train", shop.write("r.csv", invent(20))]
    shop.lab.run(*learn, "--encoder", "maker/tiny", env=hub.environment)
    encoder = json.loads(shop.lab.run("inspect", "m.h5", "--json").stdout)["encoder"]
    assert (encoder["place"], encoder["commit"]) == ("maker/tiny", COMMIT)
    shutil.rmtree(shop.folder / "hf")
    hub.requests.clear()
    shop.lab.run("predict", "m.h5", text="good1\n", env=hub.environment)
    assert {path.split("/")[-2] for _, path, _ in hub.requests} == {COMMIT, "store"}


def test_the_default_encoder_is_asked_for_at_its_commit(hub):
    hub.start("intfloat/e5-base-v2").refuses("there is no encoder")
    assert re.fullmatch("/intfloat/e5-base-v2/resolve/[0-9a-f]{40}/config.json", hub.requests[0][1])
