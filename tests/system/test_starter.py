"""Ready models of three classes, and how tasks read emoji and other languages."""

import json
import math
import shutil

import pytest
from clients import MOODS, RUSSIAN, invent, make_ready
from harness import ROOT, json_lines
from random_encoder import write_encoder

FIXTURES = ROOT / "tests/fixtures"


def labels(answers):
    return [answer["label"] for answer in answers]


def test_a_ready_model_has_three_classes_and_classes_restricts_them(shop):
    assert "accuracy when left out" in make_ready(shop).stdout
    text = "good1 good2 toy1\nso1 so2 so3 toy1\nbad1 bad2 toy1\n"
    three = shop.predict(text=text)
    assert labels(three) == ["positive", "neutral", "negative"]
    two = shop.predict("--classes", "Positive, negative", "--explain", text=text)
    for all_three, answer in zip(three, two, strict=True):
        sides = {name: all_three["probabilities"][name] for name in ["negative", "positive"]}
        shares = {name: share / sum(sides.values()) for name, share in sides.items()}
        assert answer["probabilities"] == pytest.approx(shares, abs=1e-3)
        assert {answer["label"], answer["runner_up"]} == sides.keys()
    general = shop.predict("--general", text=text)
    assert [one["probability"] for one in general] == pytest.approx(
        [one["probability"] for one in two], abs=1e-4
    )
    flags = ["predict", "m.h5", "--probabilities", "--csv", "--classes", "negative,positive"]
    assert "neutral" not in shop.lab.run(*flags, text=text).stdout
    for wrong in ["positive", "positive,happy", "positive,Positive"]:
        shop.lab.start("predict", "m.h5", "--classes", wrong).refuses("negative, neutral, positive")


def test_eval_scores_two_classes_unless_a_review_is_neutral(shop):
    make_ready(shop)
    rows = invent(60, "toy", MOODS, seed=1)
    stars = [(text, {"negative": 1, "neutral": 3, "positive": 5}[label]) for text, label in rows]
    numbers = [(text, list(MOODS).index(label) - 1) for text, label in rows]
    three = shop.score(rows)
    assert (three["examples"], len(three["confusion"])) == (60, 3)
    assert three["accuracy"] > 0.9
    assert shop.score(numbers) == three
    assert (
        shop.score(stars, "--classes", "negative,neutral,positive")["classes"] == three["classes"]
    )
    two = shop.score(rows, "--classes", "negative,positive")
    assert (two["examples"], two["skipped"], len(two["confusion"])) == (40, 20, 2)
    assert shop.score(stars) == two
    assert shop.score([row for row in rows if row[1] != "neutral"])["classes"] == two["classes"]


def test_clients_draw_on_the_ready_task_which_never_changes(shop):
    make_ready(shop, "ready.h5")
    before = shop.predict(model="ready.h5")
    test = invent(300, "tool", MOODS, seed=1)
    with_none = shop.score(test, model="ready.h5")["accuracy"]
    shop.learn("tool", invent(6, "tool", MOODS), "--from", "ready.h5")
    assert shop.score(test, "--task", "tool")["accuracy"] >= with_none - 0.004
    shop.start("starter", test, "--add").refuses("takes no more rows")
    shop.lab.run("refresh", "m.h5")
    shop.lab.run("export", "m.h5", "--task", "starter", "-o", "export.h5")
    assert shop.predict("--task", "starter") == shop.predict(model="export.h5") == before

    shop.lab.run("forget", "m.h5", "--task", "starter")
    shop.learn("tool", invent(6, "tool", MOODS), model="alone.h5")
    assert shop.predict() == shop.predict(model="alone.h5")


def test_mistakes_in_making_a_ready_model_are_refused(shop):
    make_ready(shop)
    flags = ["--data", "domains", "--encoder", "encoder"]
    shop.lab.start("starter", "m.h5", *flags).refuses("exists")
    for weight in ["boook=2", "book", "book=-1"]:
        shop.lab.start("starter", "new.h5", *flags, "--weight", weight).refuses("--weight")
    shop.write("domains/spam.csv", [("spam1", "positive"), ("spam2", "angry")])
    shop.lab.start("starter", "new.h5", *flags).refuses("spam.csv:3", "angry")


def test_emoji_are_their_names_and_a_translation_is_one_review(shop):
    write_encoder(shop.folder / "encoder", ["thumbs", "up", "★"], width=32, layers=1, heads=2)
    shop.learn("book", invent(60))
    google = "(Translated by Google) good1 toy2 (Original) " + RUSSIAN
    texts = ["good1👍🏽👍", "good1 thumbs up", google, "good1 toy2", "👍", "★"]
    named, typed, translated, plain, alone, star = shop.predict("--tokens", text="\n".join(texts))
    assert named["probabilities"] == typed["probabilities"]
    assert translated["probabilities"] == plain["probabilities"]
    assert (named["tokens"][-1], alone["tokens"], star["tokens"]) == ("👍🏽👍", ["👍"], ["★"])


def test_a_task_gives_no_label_in_a_language_that_it_has_not_learned(shop):
    shop.stock("book")
    text = f"good1 {RUSSIAN}\ngood1 good2\n"
    foreign, english = shop.predict(text=text)
    assert (foreign["label"], foreign["language"], english["label"]) == (None, "ru", "positive")
    assert "language" in foreign["warning"]
    assert shop.score([(RUSSIAN, "negative"), *invent(4, seed=1)])["skipped"] == 1

    rows = [(f"{' '.join(text.split()[:5])} {RUSSIAN}", label) for text, label in invent(60)]
    assert "starter-multilingual" in shop.start("russian", rows).ends_with(0).stderr
    assert None not in labels(shop.predict("--task", "russian", text=text))
    shop.learn("book", rows, "--add")
    assert None not in labels(shop.predict("--task", "book", text=text))


def test_without_the_other_encoder_only_foreign_texts_go_unanswered(shop):
    make_ready(shop)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(shop.folder / "empty")}
    text = f"{RUSSIAN}\ngood1 good2\n{RUSSIAN}\n"
    job = shop.lab.run("predict", "m.h5", text=text, env=offline)
    assert labels(json_lines(job.stdout)) == [None, "positive", None]
    assert job.stderr.count("not in English get no label") == 1
    assert "MiniLM" in job.stderr
    assert shop.lab.run("predict", "m.h5", text="good1\n", env=offline).stderr == ""


def test_a_stored_task_keeps_its_text_handling_beside_a_new_one(shop):
    shutil.copy(FIXTURES / "v5/analytic.h5", shop.model)
    shutil.copytree(FIXTURES / "v3/encoder", shop.folder / "encoder", dirs_exist_ok=True)
    old = json.loads(shop.lab.run("inspect", "m.h5", "--json").stdout)["tasks"][0]
    text = f"good thing👍\n👍\ngood {RUSSIAN}\n"
    flags = ["--encoder", "encoder", "--task"]
    before = shop.predict(*flags, old["name"], text=text)
    assert [label is None for label in labels(before)] == [False, True, False]
    shop.learn("new", invent(40))
    assert shop.predict(*flags, old["name"], text=text) == before
    new = shop.predict(*flags, "new", text=text)
    assert [label is None for label in labels(new)] == [False, False, True]
    shop.learn(old["name"], [("a very good one", old["classes"][0])], "--add")
    again = shop.predict(*flags, old["name"], text=text)
    assert [label is None for label in labels(again)] == [False, True, False]


def test_a_words_weight_is_what_the_answer_loses_without_it(shop):
    make_ready(shop)
    words = ["toy1", "good1", "so2", "good3", "👍", "bad2"]
    (answer,) = shop.predict("--explain", text=" ".join(words))
    shorter = [" ".join(other for other in words if other != word) for word in words]

    def log_odds(one):
        chances = one["probabilities"]
        return math.log(chances[answer["label"]] / chances[answer["runner_up"]])

    for word, one in zip(answer["explanation"], shop.predict(text="\n".join(shorter)), strict=True):
        # Probabilities are printed to six places.
        least = min(one["probabilities"][answer[key]] for key in ["label", "runner_up"])
        lost = log_odds(answer) - log_odds(one)
        assert word["weight"] == pytest.approx(lost, abs=0.02 + 1e-6 / least, rel=0.03)


def test_the_stored_ready_model_task_of_tags_and_aspect_network_still_answer(lab):
    flags = ["--encoder", FIXTURES / "v3/encoder", "--aspects", "--set=run.precision=fp32"]
    flags += ["--aspect-heads", FIXTURES / "v5/aspect-heads.h5", "--probabilities"]
    text = "so1 good2 tool1 good3 ; but so2 bad1 tool2 bad5\n"
    stored = {
        "starter": {"negative": 0.438836, "neutral": 0.442169, "positive": 0.118995},
        "tags": {"bad": 0.999484, "good": 9.4e-05},
    }
    for task, chances in stored.items():
        job = lab.run("predict", FIXTURES / "v5/ready.h5", "--task", task, *flags, text=text)
        answer = json.loads(job.stdout)
        assert answer["probabilities"] == pytest.approx(chances, abs=1e-4)
        found = [(one["text"], one["label"]) for one in answer["aspects"]]
        assert found == [("tool1", "positive"), ("tool2", "positive")]
