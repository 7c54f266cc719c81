"""kan_dist serve: answers, keys, limits, reloads and draining."""

import contextlib
import json
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from clients import TEXTS, WORDS, invent
from harness import wait_for
from opinions import equip
from random_encoder import write_encoder
from servers import Server, request, rest_of

BOOK_KEY, ALL_KEY = "b00k" * 5, "a11-" * 5


@pytest.fixture
def stocked(shop):
    shop.stock("book", "toy", "wine")
    return shop


@pytest.fixture
def slow(shop):
    """A model that takes some milliseconds over each of the texts that this returns."""
    write_encoder(shop.folder / "encoder", WORDS, width=256, layers=4, heads=4)
    shop.learn("book", invent(8))
    return ["good1 " * 500] * 400


@pytest.mark.parametrize(
    ("fields", "flags"),
    [
        ({"task": "toy", "tokens": True}, ["--task", "toy", "--tokens"]),
        ({"task": "toy", "classes": ["positive", "negative"]}, ["--task", "toy"]),
        ({"general": True, "explain": True}, ["--general", "--explain"]),
        ({"route": True, "explain": True}, ["--route", "--explain"]),
    ],
)
def test_an_answer_is_the_one_that_predict_gives(stocked, fields, flags):
    texts = [*TEXTS.splitlines(), "", "é😀 <b>bad1</b>", *(text for text, _ in invent(20, "toy"))]
    expected = stocked.predict(*flags, text="".join(f"{text}\n" for text in texts))
    server = Server(stocked.lab)
    assert server.ask(inputs=texts, probabilities=True, **fields) == expected
    assert server.ask(inputs=texts[0], probabilities=True, **fields) == expected[:1]
    assert server.ask(inputs=[], **fields) == []


def test_it_finds_aspects_and_judges_those_that_it_is_asked_about(shop):
    heads = equip(shop)
    text = "so1 good2 tool1 good3 ; but so2 bad1 tool2 bad5"
    server = Server(shop.lab, *heads)
    expected = shop.predict("--aspects", *heads, text=text)
    assert server.ask(inputs=text, aspects=True, probabilities=True) == expected
    answers = server.ask(inputs=[text, text], about=["tool1", "tool2"])
    assert [answer["label"] for answer in answers] == ["positive", "negative"]
    assert server.ask(inputs=[text], about="tool1") == answers[:1]
    assert server.call("/predict", {"inputs": text, "about": ["a", "b"]})[0] == 422
    two = server.ask(
        inputs=text, aspects=True, probabilities=True, classes=["negative", "positive"]
    )
    assert two == shop.predict("--aspects", "--classes", "negative,positive", *heads, text=text)
    assert server.call("/predict", {"inputs": text, "classes": ["a", "b"]})[0] == 422
    assert Server(shop.lab).call("/predict", {"inputs": text, "aspects": True})[0] == 422


@pytest.mark.parametrize("method", ["kan", "best", "lsc"])
def test_it_serves_models_of_word_vectors(lab, method):
    lab.learn("Baby", "--method", method).ends_with(0)
    server = Server(lab)
    texts = ["good1 so2 good3", "bad4 so5", "so6"]
    assert server.ask(inputs=texts) == lab.predict("m.h5", "Baby")
    status, body = server.call("/predict", {"inputs": texts, "explain": True})
    assert (status, "analytic" in body["error"]) == (422, True)


def test_each_mistake_gets_its_status_and_no_text_is_logged(stocked):
    server = Server(stocked.lab, max_inputs=3, max_body_bytes=20_000)
    secret = {"task": "toy", "inputs": "zqxjkvw"}
    for body, status, remedy in [
        ('{"inputs": "zqxjkvw', 400, "byte"),
        (b'{"inputs": "zqxjkvw\xff"}', 400, "UTF-8"),
        ("[" * 9000 + "]" * 9000, 422, "object"),
        (secret | {"task": "toys"}, 404, "/info"),
        (secret | {"task": 1}, 422, "task"),
        (secret | {"inputs": ["zqxjkvw", None]}, 422, "list of texts"),
        (secret | {"general": True}, 422, "only one"),
        (secret | {"explain": "yes"}, 422, "true or false"),
        (secret | {"text": "a"}, 422, "inputs"),
        ({"inputs": "zqxjkvw"}, 422, "task"),
        (secret | {"inputs": ["zqxjkvw"] * 4}, 413, "at most 3"),
        (secret | {"inputs": "zqxjkvw " * 900_000}, 413, "20000 bytes"),
        (iter([b" " * 15_000] * 2), 413, "20000 bytes"),
    ]:
        found, answer = server.call("/predict", body)
        assert (found, remedy in answer["error"]) == (status, True), answer
    assert server.call("/zqxjkvw")[0] == 404
    assert server.call("/predict")[0] == 405
    as_curl_sends = {"Content-Type": "application/x-www-form-urlencoded"}
    assert server.call("/predict", secret | {"inputs": "so1 " * 4000}, **as_curl_sends)[0] == 200
    assert server.connect(request("", length=10**9)).recv(100).startswith(b"HTTP/1.1 413")
    assert "zqxjkvw" not in server.job.stderr + server.call("/metrics")[1]


def test_mangled_requests_never_end_it(stocked):
    server, draw = Server(stocked.lab), random.Random(0)
    sound = request(json.dumps({"task": "toy", "inputs": ["good1", "bad2"], "explain": True}))
    for _ in range(400):
        mangled = bytearray(sound)
        for _ in range(draw.randint(1, 3)):
            mangled[draw.randrange(len(sound))] = draw.choice(b'\0\r\n "{[-9e\\\xff')
        link = server.connect(mangled)
        link.shutdown(1)
        assert not rest_of(link).startswith(b"HTTP/1.1 5")
    assert server.call("/health")[0] == 200


def test_a_key_opens_only_its_own_tasks_and_shows_no_other_name(stocked):
    keys = stocked.folder / "keys.txt"
    keys.write_bytes(f"\ufeff# clients\r\n{BOOK_KEY}\tbook \r\n\r\n{ALL_KEY} *\r\n".encode())
    server = Server(stocked.lab, "--keys", "keys.txt")
    for key in [None, BOOK_KEY[:-1], BOOK_KEY + BOOK_KEY]:
        assert server.call("/predict", {"inputs": "so1"}, key)[0] == 401
        assert server.call("/info", key=key)[0] == 401
    assert server.tasks(BOOK_KEY) == ["book"]
    assert server.tasks(ALL_KEY) == ["book", "toy", "wine"]
    assert server.ask(BOOK_KEY, inputs="so1")[0]["task"] == "book"
    forbidden, missing = (
        server.call("/predict", {"inputs": "so1", "task": task}, BOOK_KEY)
        for task in ["toy", "tox"]
    )
    assert json.dumps(forbidden) == json.dumps(missing).replace("tox", "toy")

    texts = [text for domain in ["book", "toy", "tool"] for text, _ in invent(10, domain, seed=1)]
    routed = server.ask(BOOK_KEY, inputs=texts, route=True)
    assert {answer["task"] for answer in routed} == {"book", "unknown"}
    shown = json.dumps([routed, *(server.call(it, key=BOOK_KEY) for it in ["/info", "/metrics"])])
    assert "toy" not in shown
    assert "wine" not in shown

    keys.write_text(f"{ALL_KEY} *\n{ALL_KEY} toy # Acme\n")
    wait_for(lambda: "keys.txt:2: the model has no such task" in server.job.stderr)
    assert server.call("/info", key=BOOK_KEY)[0] == 401
    keys.unlink()
    wait_for(lambda: server.call("/info", key=ALL_KEY)[0] == 503)
    assert ALL_KEY not in server.job.stderr


@pytest.mark.parametrize("line", ["short book", BOOK_KEY, f"{BOOK_KEY},Acme Ltd"])
def test_a_wrong_line_of_keys_is_named_but_not_shown(shop, line):
    shop.stock("book")
    (shop.folder / "keys.txt").write_text(f"{ALL_KEY} *\n{line}\n")
    job = shop.lab.start("serve", "m.h5", "--port", "0", "--keys", "keys.txt")
    assert BOOK_KEY not in job.refuses("keys.txt:2", "a space").stderr


def test_a_taken_port_is_refused(shop):
    shop.stock("book")
    port = Server(shop.lab).address[1]
    shop.lab.start("serve", "m.h5", "--port", port).refuses("--port")


def test_it_takes_up_a_new_model_without_dropping_a_request_and_keeps_it_if_damaged(shop):
    shop.stock("book")
    server, done = Server(shop.lab), threading.Event()
    expected = server.ask(task="book", inputs="good1 book2")

    def keep_asking():
        while not done.is_set():
            assert server.ask(task="book", inputs="good1 book2") == expected

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(keep_asking) for _ in range(4)]
        try:
            shop.stock("toy")
            wait_for(lambda: server.tasks() == ["book", "toy"])
            shop.model.write_bytes(shop.model.read_bytes()[:5000])
            wait_for(lambda: "stays in use" in server.job.stderr)
            assert server.ask(task="toy", inputs="good1")
            (shop.folder / "m.previous.h5").rename(shop.model)
            wait_for(lambda: server.tasks() == ["book"])
        finally:
            done.set()
    assert [caller.result() for caller in callers] == [None] * 4


def test_callers_share_batches_and_a_long_request_holds_up_no_short_one(shop, slow):
    server = Server(shop.lab, "--threads", "1", max_waiting=500)
    alone = [server.ask(inputs=word) for word in WORDS]
    with ThreadPoolExecutor(len(WORDS) + 1) as pool:
        long = pool.submit(server.ask, inputs=slow)
        wait_for(lambda: server.metric("kan_queue_size") > 0)
        assert server.call("/predict", {"inputs": slow})[0] == 429
        assert list(pool.map(lambda word: server.ask(inputs=word), WORDS)) == alone
        assert not long.done()
        assert len(long.result()) == len(slow)
    assert server.metric("kan_batch_size_count") < server.metric("kan_batch_size_sum")


def test_silent_and_half_sent_connections_yield_their_places(shop):
    shop.stock("book")
    server = Server(shop.lab, max_connections=20, request_seconds=600)
    openings = [b"", b"POST /pre", request('{"inputs"', length=99)]
    links = [server.connect(opening) for opening in openings * 30]
    assert server.ask(inputs="good1")
    assert server.metric("kan_connections") <= 20
    assert b"200 OK" not in rest_of(links[0])


def test_a_request_that_trickles_is_cut_off(shop):
    shop.stock("book")
    link = Server(shop.lab, request_seconds=1).connect(request("", length=9999))
    with contextlib.suppress(ConnectionError):
        for _ in range(600):
            link.sendall(b" ")
            time.sleep(0.05)
        pytest.fail("it is still open")


def test_term_drains_it(shop, slow):
    server = Server(shop.lab, "--threads", "1")
    idle, begun = server.connect(), server.connect(request('{"inputs": ', length=19))
    with ThreadPoolExecutor() as pool:
        long = pool.submit(server.ask, inputs=slow)
        wait_for(lambda: server.metric("kan_queue_size") > 0)
        server.job.process.send_signal(signal.SIGTERM)
        assert rest_of(idle) == b""
        with pytest.raises(ConnectionRefusedError):
            server.connect()
        begun.sendall(b'"good1"}')
        assert rest_of(begun).startswith(b"HTTP/1.1 200")
        assert len(long.result()) == len(slow)
    server.job.ends_with(0)
