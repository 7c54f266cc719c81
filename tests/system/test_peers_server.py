"""The server against a JSON Schema validator, Prometheus's parser, and a real browser.

launch/test.sh runs these with the Python of launch/environments/peer.txt.
"""

import pytest
from clients import invent
from harness import wait_for
from servers import Server

KEY = "k3y-" * 5
HOSTILE = "<img src=x onerror=\"document.title='owned'\">"


def test_every_route_answers_as_the_document_says(shop):
    jsonschema = pytest.importorskip("jsonschema")
    shop.stock("book", "toy")
    (shop.folder / "keys.txt").write_text(f"{KEY} book\n")
    server = Server(shop.lab, "--keys", "keys.txt", max_inputs=30)
    document = server.call("/openapi.json")[1]
    assert set(document["paths"]) == {
        "/",
        "/health",
        "/info",
        "/metrics",
        "/openapi.json",
        "/predict",
    }

    def check(value, described):
        (content,) = described["content"].values()
        jsonschema.validate(value, content["schema"] | {"components": document["components"]})

    texts = [text for domain in ["book", "toy"] for text, _ in invent(10, domain, seed=1)]
    extras = dict.fromkeys(["explain", "probabilities", "tokens"], True)
    sound = [{"inputs": texts, **ask, **extras} for ask in [{"route": True}, {"general": True}]]
    wrong = ["{", {"inputs": 1}, {"inputs": "", "task": "toy"}, {"inputs": texts * 2}]
    for body in sound:
        check(body, document["paths"]["/predict"]["post"]["requestBody"])
    statuses = set()
    for route, methods in document["paths"].items():
        ((method, operation),) = methods.items()
        for body in [*sound, *wrong] if method == "post" else [None]:
            for key in [KEY, None]:
                status, answer = server.call(route, body, key)
                check(answer, operation["responses"][str(status)])
                assert (status == 401) == (key is None and "security" in operation)
                statuses.add(status)
    assert statuses == {200, 400, 401, 404, 413, 422}


def test_prometheus_reads_the_metrics(shop):
    parser = pytest.importorskip("prometheus_client.parser")
    shop.stock("book")
    server = Server(shop.lab)
    server.ask(inputs=["good1", "bad2", "so3"])
    server.call("/nowhere")
    families = parser.text_string_to_metric_families(server.call("/metrics")[1])
    found = {(it.name, *it.labels.values()): it.value for one in families for it in one.samples}
    assert found["kan_requests_total", "/predict", "200"] == 1
    assert found["kan_requests_total", "other", "404"] == 1
    assert found["kan_batch_size_sum",] == 3


def test_the_page_colours_a_review_and_keeps_hostile_text_as_text(shop, browser):
    shop.learn(HOSTILE, invent(120, classes={"<script>a()</script>": "good", "b": "bad"}))
    (shop.folder / "keys.txt").write_text(f"{KEY} {HOSTILE}\n")
    browser.get(Server(shop.lab, "--keys", "keys.txt").url.replace("127.0.0.1", "localhost"))

    def element(name):
        return browser.find_element("id", name)

    wait_for(lambda: element("key").is_displayed())
    element("key").send_keys(KEY + "\t")
    wait_for(lambda: HOSTILE in element("task").text)
    text = f"😀 good1 good2 good3 good4 good5 good6\n</p>{HOSTILE} &amp; bad1 good7 good0"
    browser.execute_script("arguments[0].value = arguments[1]", element("review"), text)
    element("ask").click()
    assert wait_for(lambda: element("verdict").text).startswith("<script>a()</script>, ")
    assert element("words").get_property("textContent") == text
    marks = {mark.text: mark for mark in element("words").find_elements("tag name", "mark")}
    assert [marks[word].get_attribute("class") for word in ["good1", "bad1"]] == ["", "against"]
    assert browser.title == "kan_dist"
    assert browser.find_elements("tag name", "img") == []
    assert [entry for entry in browser.get_log("browser") if "401" not in entry["message"]] == []
