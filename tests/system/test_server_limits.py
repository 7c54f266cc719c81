"""No request stops the server or holds up another, and it fails closed."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import json_lines, wait_for
from opinions import equip, opinions
from servers import Server, request

KEYS = ["a" * 16, "b" * 16]


def long_review(sentences):
    return " ".join(f"{text.rstrip('. ')}." for text, *_ in opinions(sentences)[:sentences])


def test_deep_or_long_fields_are_refused_and_the_server_goes_on(shop):
    shop.stock("book")
    server = Server(shop.lab)
    deep = '{"inputs":"a","about":' + "[" * 100_000 + "]" * 100_000 + "}"
    wide = {"inputs": ["a"] * 512, "about": "a" * 1_000_000}
    with ThreadPoolExecutor(16) as callers:
        bodies = [deep, wide, {"inputs": "a" * 100_001}] * 16
        statuses = [
            status for status, _ in callers.map(lambda one: server.call("/predict", one), bodies)
        ]
    assert statuses == [422, 413, 413] * 16
    assert server.ask(inputs="good1")[0]["label"] == "positive"


def test_large_bodies_share_a_budget_that_small_ones_do_not_need(shop):
    shop.stock("book")
    server = Server(shop.lab, max_body_bytes=100_000, max_held_bytes=100_000, request_seconds=60)
    large = {"inputs": ["good1 " * 100] * 100}

    # Whichever body comes second is refused, and that may be the unfinished one.
    def is_refused_beside_an_unfinished_body():
        with server.connect(request(" " * 99_000, length=99_999)):
            assert server.ask(inputs="good1")
            return server.call("/predict", large)[0] == 429 and server.ask(inputs="good1")

    wait_for(is_refused_beside_an_unfinished_body)
    wait_for(lambda: server.call("/predict", large)[0] == 200)


@pytest.mark.parametrize("keys", [[None, None], KEYS])
def test_a_long_text_with_aspects_holds_up_nobody_and_is_dropped_when_its_client_goes(shop, keys):
    flags = equip(shop)
    (shop.folder / "keys").write_text("".join(f"{key} *\n" for key in KEYS))
    server = Server(shop.lab, "--threads", "1", *flags, *(["--keys", "keys"] if keys[0] else []))
    body = json.dumps({"inputs": [long_review(1500)] * 20, "aspects": True})
    opening = request(body).replace(b"Host: x", f"Authorization: Bearer {keys[0]}".encode())
    with server.connect(opening):
        wait_for(lambda: server.metric("kan_queue_size") > 0)
        assert server.ask(keys[1], inputs="good1")
        assert server.metric("kan_queue_size") > 0
    wait_for(lambda: server.metric('kan_requests_total{route="/predict",status="499"}'))
    assert server.metric("kan_queue_size") == 0
    assert server.metric("kan_batch_size_sum") < 20 * 1500


def test_aspects_that_are_found_sentence_by_sentence_are_those_of_the_whole_text(shop):
    flags = equip(shop)
    texts = ["é " + long_review(120), "N/A", "tool1 good2 " * 200, long_review(3)]
    (shop.folder / "r.jsonl").write_text("".join(json.dumps({"text": one}) + "\n" for one in texts))
    expected = json_lines(shop.lab.run("predict", "m.h5", "r.jsonl", "--aspects", *flags).stdout)
    assert len(expected[0]["aspects"]) > 100
    assert Server(shop.lab, *flags).ask(inputs=texts, aspects=True) == expected


def test_one_key_cannot_fill_the_queue_against_another(shop):
    flags = equip(shop)
    (shop.folder / "keys").write_text("".join(f"{key} *\n" for key in KEYS))
    server = Server(shop.lab, "--threads", "1", "--keys", "keys", *flags, max_waiting=20)
    body = json.dumps({"inputs": [long_review(1500)] * 20, "aspects": True})
    opening = request(body).replace(b"Host: x", f"Authorization: Bearer {KEYS[0]}".encode())
    with server.connect(opening):
        wait_for(lambda: server.metric("kan_queue_size") > 0)
        assert server.call("/predict", {"inputs": ["good1"] * 20}, KEYS[0])[0] == 429
        assert len(server.ask(KEYS[1], inputs=["good1"] * 10)) == 10


@pytest.mark.parametrize("fault", ["deleted", "a bad line"])
def test_without_its_keys_it_lets_nobody_in_and_health_says_so(shop, fault):
    shop.stock("book")
    keys = shop.folder / "keys"
    keys.write_text(f"{KEYS[0]} *\n")
    server = Server(shop.lab, "--keys", "keys")
    keys.unlink() if fault == "deleted" else keys.write_text(f"{KEYS[1]} *\nshort *\n")
    wait_for(lambda: server.call("/health")[0] == 503)
    assert "keys" in server.call("/health")[1]["error"]
    for key in [None, *KEYS]:
        assert server.call("/predict", {"inputs": "good1"}, key)[0] == 503
        assert server.call("/info", key=key)[0] == 503
    keys.write_text(f"{KEYS[1]} *\n")
    wait_for(lambda: server.call("/info", key=KEYS[1])[0] == 200)
    assert server.call("/info", key=KEYS[0])[0] == 401


def test_a_deleted_model_is_served_no_more(shop):
    shop.stock("book")
    server = Server(shop.lab)
    shop.model.unlink()
    wait_for(lambda: server.call("/health")[0] == 503)
    assert server.call("/predict", {"inputs": "good1"})[0] == 503
    shop.stock("toy")
    wait_for(lambda: server.call("/health")[0] == 200)
    assert server.tasks() == ["toy"]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0"])
def test_an_address_beyond_loopback_needs_keys(shop, host):
    shop.stock("book")
    job = shop.lab.start("serve", "m.h5", "--host", host, "--port", "0")
    assert not job.refuses("--keys", "--no-keys").stdout
