"""The ready files on real text, and the fit of a ready head against scikit-learn."""

import hashlib
import json

import h5py
import numpy as np
import pytest
from clients import MOODS, invent, make_ready
from harness import ROOT, json_lines, require_hub

LogisticRegression = pytest.importorskip("sklearn.linear_model").LogisticRegression

# These are invented and model-labelled, and none is among the ready model's examples.
ENGLISH = {
    "It broke in a week.": "negative",
    "My daughter loves it.": "positive",
    "Do you deliver on Sundays?": "neutral",
    "Excellent😍": "positive",
    "❤️❤️👍🏽": "positive",
    "😡👎": "negative",
    "⭐⭐": "negative",
    "awsome": "positive",
    "(Translated by Google) Rude waiter (Original) El mozo fue muy grosero": "negative",
}
OTHERS = {
    "Отличный товар, всем рекомендую": ("positive", "ru"),
    "Le service est lent et le repas était froid.": ("negative", "fr"),
    "部屋がとてもきれいで快適でした": ("positive", "ja"),
    "房间很脏，服务态度很差": ("negative", "zh"),  # noqa: RUF001
}


def predict(lab, texts, *flags, model="starter"):
    text = "".join(f"{line}\n" for line in texts)
    return json_lines(require_hub(lab.start("predict", model, *flags, text=text)).stdout)


def test_the_ready_model_answers_a_file_of_mixed_languages(lab):
    answers = predict(lab, [*ENGLISH, *OTHERS])
    expected = [*((label, None) for label in ENGLISH.values()), *OTHERS.values()]
    assert [(answer["label"], answer.get("language")) for answer in answers] == expected
    general = predict(lab, OTHERS, "--general")
    assert [answer["label"] for answer in general] == [label for label, _ in OTHERS.values()]
    assert sum(file.stat().st_size for file in (ROOT / "starter").iterdir()) < 10e6


def test_the_ready_model_names_the_word_and_the_aspects_that_matter(lab):
    texts = ["We went on a Tuesday and the soup was disgusting"]
    texts += ["We sat at the bar, where the cocktails were superb but the bartender was rude."]
    soup, bar = predict(lab, texts, "--explain", "--aspects")
    assert max(soup["explanation"], key=lambda word: word["weight"])["text"] == "disgusting"
    found = {one["aspect"]: one["label"] for one in bar["aspects"]}
    assert found == {"bar": "neutral", "cocktails": "positive", "bartender": "negative"}


@pytest.mark.parametrize("start", ["starter", "starter-multilingual"])
def test_the_ready_models_are_a_start(shop, start):
    praise = ["Lovely room and kind staff.", "A great stay.", "Spotless, quiet and close to town."]
    blame = ["The room was filthy.", "Rude staff, never again.", "Noisy, cold and overpriced."]
    rows = shop.write("hotel.csv", [*((it, 5) for it in praise), *((it, 1) for it in blame)])
    flags = ["--task", "hotel", "--train", rows, "--stars", "merge"]
    job = require_hub(shop.lab.start("learn", "m.h5", "--from", start, *flags))
    assert "drew on starter" in job.stdout
    shop.lab.start("learn", start, *flags).refuses("--from")
    answer = predict(shop.lab, OTHERS, "--task", "hotel", model="m.h5")[0]
    assert answer["label"] == (None if start == "starter" else "positive")


def test_the_update_that_stored_models_name_never_changes():
    update = (ROOT / "starter/reviews.safetensors").read_bytes()
    assert hashlib.sha256(update).hexdigest().startswith("6c42600cd1634bfa")


@pytest.mark.parametrize("encoder", ["base", "base+reviews"])
def test_a_model_of_topics_has_the_ready_sentiment_and_aspects_with_either_encoder(shop, encoder):
    rows = [
        (f"The {it} was {mood}.", it) for it in ["soup", "waiter"] for mood in ["vile", "great"]
    ]
    flags = ["--task", "kinds", "--train", shop.write("kinds.csv", rows), "--encoder", encoder]
    require_hub(shop.lab.start("learn", "m.h5", *flags))
    found = json.loads(shop.lab.run("insights", "kinds.csv", "--model", "m.h5", "--json").stdout)
    sides = [(it["positive"], it["negative"]) for it in [found["overall"], *found["aspects"]]]
    assert sides == [(2, 2), (1, 1), (1, 1)]


def test_a_ready_head_is_weighted_logistic_regression_up_to_a_temperature(shop):
    make_ready(shop, "m.h5", "--weight", "toy=3")
    rows, weights = [], []
    for domain, weight in {"book": 1, "toy": 3, "wine": 1}.items():
        rows += (own := invent(150, domain, MOODS))
        weights += [weight * (0.6 if label == "neutral" else 1) for _, label in own]
    vectors = shop.vectors([text for text, _ in rows])
    centred = vectors - vectors.mean(0)
    inputs = np.c_[centred / np.sqrt((centred**2).sum(1).mean()), np.ones(len(rows))]
    model = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8, max_iter=1000)
    model.fit(inputs, [label for _, label in rows], np.array(weights) / np.mean(weights))
    with h5py.File(shop.model) as file:
        weight, bias, centre = (
            file[f"tensors/heads/{it}"][()] for it in ["weight", "bias", "centre"]
        )
    expected, found = model.decision_function(inputs), (vectors - centre) @ weight.T + bias
    assert found / found.std() == pytest.approx(expected / expected.std(), abs=0.01)
