"""Downloading an encoder by name, from a stand-in for the hub on loopback."""

import hashlib
import http.server
import json
import re
import shutil
import socket
import ssl
import subprocess
import threading
import time

import pytest
from clients import invent
from harness import KAN_DIST, require, wait_for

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
        if refusal := hub.refusal(self):
            return self.answer(*refusal)
        if self.path.startswith("/store/") and self.command == "HEAD":
            return self.answer(403)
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


def use_tls(server, folder):
    require(shutil.which("openssl"), "openssl")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=hub"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make.split(), *names], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "ca.pem", folder / "key.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.environment["HF_ENDPOINT"] = f"https://127.0.0.1:{server.server_port}"
    names = ["CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"]
    server.environment |= dict.fromkeys(names, "")


@pytest.fixture
def hub(shop, request):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {path.name: path.read_bytes() for path in shop.folder.glob("encoder/*")}
        server.requests, server.spoil, server.refusal = [], lambda body: body, lambda _: None
        server.environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(shop.folder / "hf"),
            "no_proxy": "127.0.0.1",
            **dict.fromkeys(["HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"], ""),
        }

        if getattr(request, "param", "") == "https":
            use_tls(server, shop.folder)

        def start(name="maker/tiny", within=(), **changes):
            command = [*within, KAN_DIST, "encode", "--encoder", name, "--json"]
            return shop.lab.spawn(*command, env=server.environment | changes, text="good1\n")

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


@pytest.mark.parametrize("name", ["intfloat/e5-base-v2", "base", "small", "large", "multilingual"])
def test_a_known_encoder_is_asked_for_at_its_commit(hub, name):
    hub.start(name).refuses("there is no encoder")
    assert re.fullmatch(r"/[\w-]+/[\w-]+-v2/resolve/[0-9a-f]{40}/config.json", hub.requests[0][1])


def test_a_stale_token_does_not_stop_a_public_model_and_each_refusal_is_named(hub):
    hub.refusal = lambda request: "Authorization" in request.headers and (401,)
    assert "refused your token" in hub.start(HF_TOKEN="stale").ends_with(0).stderr
    for status, code, token, words in [
        (401, "", "stale", "refused your token"),
        (401, "", "", "or it is private"),
        (401, "GatedRepo", "", "accept the model's terms"),
        (403, "", "", "HTTP 403"),
    ]:
        hub.refusal = lambda _, answer=(status, {"X-Error-Code": code}): answer
        hub.start("maker/other", HF_TOKEN=token).refuses(words)


def test_a_busy_hub_is_asked_again_when_it_says(hub):
    answers, times = {"HEAD": [(429, {"Retry-After": 2})], "GET": [(503,)]}, []

    def refusal(request):
        times.append(time.monotonic())
        return answers[request.command] and answers[request.command].pop()

    hub.refusal = refusal
    hub.start().ends_with(0)
    assert times[1] - times[0] >= 2
    hub.refusal = lambda _: (429, {"Retry-After": 7200})
    hub.start("maker/other").refuses("busy", "2h")


def test_two_hosts_whose_locks_are_apart_download_at_once(shop, hub):
    second_is_in, waiting = threading.Event(), []

    def hold_the_first(body):
        waiting.append(body)
        if len(waiting) > 1:
            second_is_in.set()
        second_is_in.wait(60)
        return body

    hub.spoil = hold_the_first
    first = hub.start()
    wait_for(lambda: waiting)
    next(shop.folder.glob("hf/hub/*/blobs/.kan_dist.lock")).unlink()
    assert hub.start().ends_with(0).stdout == first.ends_with(0).stdout
    assert len(waiting) == 2
    assert next(shop.folder.glob(f"hf/hub/*/*/*/{WEIGHTS}")).read_bytes() == hub.files[WEIGHTS]


def test_variables_and_revisions_mean_what_they_do_to_the_hubs_client(shop, hub):
    home = {"HOME": str(shop.folder), "HF_HOME": "~/$PLACE", "PLACE": "own"}
    hub.start("maker/tiny@refs/pr/3", HF_TOKEN="secret\r\n", **home).ends_with(0)
    _, path, headers = hub.requests[0]
    assert (path.split("/")[-2], headers["Authorization"]) == ("refs%2Fpr%2F3", "Bearer secret")
    assert (shop.folder / "own/hub/models--maker--tiny/refs/refs/pr/3").read_text() == COMMIT
    hub.requests.clear()
    hub.start(HF_TOKEN="secret", HF_HUB_DISABLE_IMPLICIT_TOKEN="1").ends_with(0)
    assert not any("Authorization" in headers for _, _, headers in hub.requests)


def test_a_cache_without_the_tokenisers_settings_is_not_whole(shop, hub):
    hub.files["tokenizer_config.json"] = b'{"do_lower_case": false}'
    hub.start().ends_with(0)
    (settings,) = shop.folder.glob("hf/hub/*/snapshots/*/tokenizer_config.json")
    settings.unlink()
    hub.start(HF_HUB_OFFLINE="1").refuses("tokenizer_config.json", "HF_HUB_OFFLINE")
    hub.start().ends_with(0)
    assert settings.exists()
    shutil.rmtree(next(shop.folder.glob("hf/hub/*/.no_exist")))
    hub.refusal = lambda _: (403,)
    assert "going on with the cached files" in hub.start().ends_with(0).stderr


@pytest.mark.parametrize("hub", ["https"], indirect=True)
def test_the_certificates_are_found_where_suse_keeps_them(hub):
    require(subprocess.run(["unshare", "-m", "true"], check=False).returncode == 0, "root")
    hub.start().refuses("cannot reach", "certificate")
    script = 'mount -t tmpfs none /etc/ssl && cp ca.pem /etc/ssl/ca-bundle.pem && exec "$@"'
    hub.start(within=["unshare", "-m", "sh", "-c", script, "-"]).ends_with(0)
