"""Recognising domains, adding one, and routing predictions."""

import csv
import json
import random
import shutil

import pytest
from harness import EVERY_STEP, ROOT, json_lines, tensors

DOC = ["--system", "doc", "--vectors", "vectors.txt", "--threads", "1", "--device", "cpu"]
SMALL = [
    f"--set={setting}"
    for setting in [
        "doc.filters=8",
        "doc.dense=16",
        "train.max_epochs=12",
        "train.batch_size=32",
        "train.learning_rate=0.02",
    ]
]


def review(domain, draw):
    return " ".join(
        draw.choice([f"{domain.lower()}{draw.randrange(6)}", f"so{draw.randrange(8)}"])
        for _ in range(24)
    )


@pytest.fixture
def shop(lab):
    """Unlabelled reviews of four domains, three of which are the lab's tasks."""
    draw = random.Random(1)
    (lab.folder / "shop").mkdir()
    for domain in ["Baby", "Books", "Toys", "Wine"]:
        (lab.folder / f"shop/{domain}.txt").write_text(
            "".join(f"{review(domain, draw)}\n" for _ in range(80))
        )
    (lab.folder / "new.txt").write_text(
        "".join(f"{review(domain, draw)}\n" for domain in ["Books", "Wine", "Baby"]) + "\n"
    )
    return lab


def train(lab, *flags, model="d.h5", **options):
    return lab.start(
        "domains", "train", model, "--data", "shop", "--order", "Baby,Books,Toys", *flags, **options
    )


def domains_of(lab, model="d.h5"):
    return [
        line["domain"]
        for line in json_lines(lab.run("domains", "predict", model, "new.txt").stdout)
    ]


@pytest.mark.parametrize(
    "flags",
    [
        ["--system=svm"],
        ["--system=cbs"],
        ["--system=cumulative"],
        ["--system=counts"],
        [*DOC, *SMALL],
    ],
)
def test_each_system_recognises_and_rejects(shop, flags):
    train(shop, *flags, ranks=2).ends_with(0)
    assert domains_of(shop) == ["Books", "unknown", "Baby", None]
    assert b"books1" not in (shop.folder / "d.h5").read_bytes()


def test_a_model_of_counts_grows_without_the_old_reviews(shop):
    train(shop, "--system=counts").ends_with(0)
    wine = (shop.folder / "shop/Wine.txt").rename(shop.folder / "Wine.txt")
    train(shop, model="cbs.h5").ends_with(0)
    shutil.rmtree(shop.folder / "shop")
    shop.start("domains", "add", "cbs.h5", "--name", "Wine", "--train", wine).refuses(
        "counts", "--data"
    )
    shop.run("domains", "add", "d.h5", "--name", "Wine", "--train", wine)
    assert domains_of(shop) == ["Books", "Wine", "Baby", None]


def test_doc_resumes_to_the_unbroken_model(shop):
    train(shop, *DOC, *SMALL, model="whole.h5").ends_with(0)
    assert (
        train(
            shop,
            *DOC,
            *SMALL,
            *EVERY_STEP,
            fault="rename:4:kill",
            env={"KAN_FAULT_PATH": ".unfinished/"},
        ).wait()
        != 0
    )
    assert "resuming" in train(shop, *DOC, *SMALL).ends_with(0).stderr
    assert tensors(shop.folder / "d.h5") == tensors(shop.folder / "whole.h5")
    shop.start("domains", "add", "d.h5", "--name", "Wine", "--data", "shop").refuses("cannot grow")


def test_unknown_reviews_are_set_aside_learned_and_then_routed(shop):
    shop.model("Baby", "Books", "Toys")
    train(shop).ends_with(0)
    train(shop, model="m.h5").refuses("is a model file")
    routed = ["predict", "m.h5", "--domains", "d.h5"]
    lines = json_lines(shop.run(*routed, "new.txt").stdout)
    assert [line["task"] for line in lines] == ["Books", "unknown", "Baby", None]
    direct = shop.predict("m.h5", "Books", "new.txt")[0]
    assert (lines[0]["label"], lines[0]["probability"]) == (
        direct["label"],
        pytest.approx(direct["probability"], abs=1e-5),
    )

    shop.run(*routed, "shop/Wine.txt", "--unknown", "strange.csv")
    with (shop.folder / "strange.csv").open() as file:
        rows = list(csv.reader(file))
    assert len(rows) == 81
    labelled = [rows[0], *([*row[:2], str(i % 2)] for i, row in enumerate(rows[1:]))]
    (shop.folder / "wine.csv").write_text("".join(",".join(row) + "\n" for row in labelled))
    shop.start(*routed, "new.txt", "--unknown", "wine.csv").refuses("holds labelled reviews")
    shop.run(*routed, "new.txt", "--unknown", "strange.csv")
    shop.run("learn", "m.h5", "--task", "Wine", "--train", "wine.csv")

    add = ["domains", "add", "d.h5", "--name", "Wine", "--train", "wine.csv", "--data"]
    (shop.folder / "shop/Toys.txt").rename(shop.folder / "Toys.txt")
    shop.start(*add, "shop").refuses("no reviews of 'Toys'", "stores none")
    (shop.folder / "Toys.txt").rename(shop.folder / "shop/Toys.txt")
    assert "0 similar domains" in shop.run(*add, "shop").stdout
    assert domains_of(shop, "d.previous.h5")[1] == "unknown"
    scores = json.loads(
        shop.run("eval", "m.h5", "--task", "Wine", "wine.csv", "--domains", "d.h5", "--json").stdout
    )
    assert scores["routing"] == {
        "accepted": 80,
        "to_own_task": 80,
        "accuracy": scores["accuracy"],
        "accuracy_with_own_task": scores["accuracy"],
    }
    assert json.loads(shop.run("inspect", "d.h5", "--json").stdout)["domains"] == [
        "Baby",
        "Books",
        "Toys",
        "Wine",
    ]


def test_the_benchmark_is_the_same_on_any_number_of_groups_and_resumes(shop):
    command = [
        "domains",
        "benchmark",
        "--data",
        "shop",
        *DOC[2:],
        *SMALL,
        "--seen",
        "0.75",
        "--repeats",
        "3",
        "--json",
    ]
    first = json.loads(shop.run(*command).stdout)
    assert first["macro_f1"].keys() == {"svm", "cbs", "cumulative", "doc", "counts"}
    assert min(first["macro_f1"].values()) > 0.6
    spread = shop.run(*command, "--out", "trials", ranks=2).stdout
    assert json.loads(spread)["macro_f1"] == first["macro_f1"]
    again = shop.run(*command, "--out", "trials")
    assert (again.stdout, "repeat" in again.stderr) == (spread, False)


def test_bad_input_is_refused(shop):
    (shop.folder / "shop/Toys.txt").write_text("only one\n")
    train(shop).refuses("Toys.txt", "10 or more")
    shop.start("domains", "train", "d.h5", "--data", "shop", "--order", "Baby").refuses("needs two")
    shop.start("domains", "benchmark", "--data", "shop", "--seen", "2").refuses("--seen")
    shop.start("domains").refuses("--help")
    assert not list(shop.folder.glob("d.h5*"))


@pytest.mark.parametrize(
    ("folder", "system"),
    [("v2", "cbs"), ("v2", "svm"), ("v2", "doc"), ("v4", "cbs"), ("v4", "counts")],
)
def test_released_domain_models_still_answer(lab, folder, system):
    job = lab.run(
        "domains",
        "predict",
        ROOT / f"tests/fixtures/{folder}/domains-{system}.h5",
        text="cat cat dog cat dog\n",
    )
    assert json_lines(job.stdout)[0]["domain"] == "Pets"


def test_a_released_model_of_the_published_form_grows_by_training_all_again(lab):
    shutil.copy(ROOT / "tests/fixtures/v2/domains-cbs.h5", lab.folder / "d.h5")
    old = json.loads(lab.run("inspect", "d.h5", "--json").stdout)["domains"]
    (lab.folder / "texts").mkdir()
    for name in [*old, "Wine"]:
        lines = (f"{name}{i % 5} {name}{i % 7} {name}{i % 3} the {i}\n" for i in range(40))
        (lab.folder / f"texts/{name}.txt").write_text("text\n" + "".join(lines))
    job = lab.run("domains", "add", "d.h5", "--name", "Wine", "--data", "texts")
    assert all(name in job.stdout for name in old)
    for name in [*old, "Wine"]:
        answer = lab.run("domains", "predict", "d.h5", text=f"{name}1 {name}2 {name}0 the\n")
        assert json_lines(answer.stdout)[0]["nearest"] == name
