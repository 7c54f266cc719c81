"""Lifelong topics and aspects."""

import json
import os
import random
import shutil

import pytest
from harness import ROOT

FIXTURES = ROOT / "tests/fixtures/v2"
THEMES = [
    ["price", "cost", "cheap", "money"],
    ["battery", "charge", "life", "power"],
    ["screen", "bright", "pixel", "glare"],
]
SHORT = ["--json", "--set=topics.count=3", "--set=topics.sweeps=60"]


@pytest.fixture
def shops(lab):
    draw = random.Random(0)
    for name in ["Alarm Clock", "B", "C", "D", "E", "F"]:
        folder = lab.folder / "shops" / name
        folder.mkdir(parents=True)
        words = draw.sample([word for theme in THEMES for word in theme], 12)
        (folder / f"{name}.vocab").write_text(
            "".join(f"{i}:{word}\r\n" for i, word in enumerate(words))
        )
        sentences = [
            [str(words.index(word)) for word in draw.choices(THEMES[i % 3], k=5)]
            for i in range(150)
        ]
        (folder / f"{name}.docs").write_text("".join(" ".join(ids) + "\r\n" for ids in sentences))
    return lab


def topics(lab, *flags, data="shops", **options):
    return json.loads(lab.run("topics", "--data", data, *SHORT, *flags, **options).stdout)


def test_topics_are_found_alike_on_any_ranks_and_after_a_kill(shops):
    whole = topics(shops, "--out", "whole")
    first = whole["domains"][0]
    assert first["name"] == "Alarm Clock"
    assert sorted(sorted(topic["words"][:4]) for topic in first["topics"]) == sorted(
        map(sorted, THEMES)
    )
    assert any(
        {"price", "cost"} == set(link) for topic in first["topics"] for link in topic["must_links"]
    )

    killed = shops.start(
        "topics",
        "--data",
        "shops",
        *SHORT,
        fault="rename:9:kill",
        env={"KAN_FAULT_PATH": "runs/topics/"},
    )
    assert killed.wait() != 0
    kept = {path: path.stat().st_mtime_ns for path in shops.folder.glob("runs/topics/*.h5")}
    assert len(kept) == 8
    assert topics(shops, ranks=3)["domains"] == whole["domains"]
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


def test_without_promotion_ltm_is_lda(shops):
    found = topics(shops, "--set=topics.mu=0", "--target", "B")
    assert [domain["name"] for domain in found["domains"]] == ["B"]
    assert found["coherence"]["ltm"] == found["coherence"]["lda"]


@pytest.mark.parametrize("released", [False, True])
def test_a_new_domain_needs_only_the_knowledge_base(shops, released):
    if released:
        shutil.copy(FIXTURES / "topics.h5", shops.folder / "kb.h5")
    else:
        topics(shops, "--knowledge", "kb.h5")
    shutil.rmtree(shops.folder / "shops")
    (shops.folder / "new.txt").write_text(
        "".join(f"The {' and '.join(theme)}. It is!\n" for theme in THEMES * 40)
    )
    assert (
        "must-links: "
        in shops.run("topics", "--data", "new.txt", "--knowledge", "kb.h5", *SHORT[1:]).stdout
    )
    assert "new" in json.loads(shops.run("inspect", "kb.h5", "--json").stdout)["domains"]


def test_bad_corpora_name_the_line(shops):
    docs = shops.folder / "shops/C/C.docs"
    docs.write_text("0 1\n2 12\n")
    shops.start("topics", "--data", "shops", ranks=2).refuses("C.docs:2", "'12'")
    docs.write_text("")
    shops.start("topics", "--data", "shops").refuses("C.docs:1", "empty")


def write_product(path, aspects):
    rows = (
        "1\tliked\t_\tVERB\tVB\t_\t0\troot\t_\t_\n"
        "2\t{}\t_\tNOUN\tNN\t_\t1\tobj\t_\tAspect=B\n"
        "3\t{}\t_\tADV\tRB\t_\t1\tadvmod\t_\t_\n\n"
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(rows.format(*aspect.split()) for aspect in aspects))


def test_aspects_are_trained_extracted_stored_and_judged(lab):
    for name in "ABC":
        write_product(lab.folder / f"products/{name}.conllu", [f"{name}{i} so1" for i in range(9)])
    scores = json.loads(
        lab.run("aspects", "benchmark", "--data", "products", "--json", ranks=2).stdout
    )
    assert scores["f1"] == {"crf": 1, "crf_r": 1, "lcrf": 1}

    write_product(
        lab.folder / "new.conllu",
        ["Zip good1", "zip good2", "zip bad1", "strap bad2", "strap bad3", "lid so1"],
    )
    lab.learn("Baby", "--method", "lsc").ends_with(0)
    lab.run("aspects", "train", "a.h5", "--data", "products")
    lab.start("aspects", "train", "m.h5", "--data", "products").refuses("is a model file")
    shutil.copy(FIXTURES / "aspect-store.h5", lab.folder / "store.h5")
    for model in ["a.h5", FIXTURES / "aspects.h5"]:
        job = lab.run(
            "aspects",
            "extract",
            model,
            "new.conllu",
            "--store",
            "store.h5",
            "--sentiment",
            "m.h5",
            "--json",
        )
        assert json.loads(job.stdout)["aspects"] == [
            {"aspect": "zip", "count": 3, "positive": pytest.approx(2 / 3)},
            {"aspect": "strap", "count": 2, "positive": 0},
        ]
    assert json.loads(lab.run("inspect", "store.h5", "--json").stdout)["domains"] == ["A", "new"]
    lab.start("aspects", "extract", "a.h5", "kan.toml").refuses("kan.toml:1", "CoNLL-U")


def test_parse_keeps_labelled_tokens_and_splits_reviews(lab):
    def parse(name):
        cache = {"KAN_CACHE": os.environ.get("KAN_CACHE", "")}
        return lab.spawn(ROOT / "launch/parse.sh", name, "out.conllu", env=cache)

    def sentences():
        blocks = (lab.folder / "out.conllu").read_text().strip().split("\n\n")
        return [[line.split("\t") for line in block.split("\n")] for block in blocks]

    entry = {"id": 0, "tokens": ["Good", "i/p", "button", ".", "Yes"], "labels": list("OBIOO")}
    (lab.folder / "a.json").write_text(json.dumps({"0": entry}))
    parse("a.json").ends_with(0, seconds=800)
    assert [[(row[1], row[9][-1]) for row in one] for one in sentences()] == [
        list(zip(entry["tokens"], "OBIOO", strict=True))
    ]
    lab.run("aspects", "train", "a.h5", "--data", "out.conllu")

    (lab.folder / "r.csv").write_text(
        'id;review\n1;"The zip broke.\nI love the strap &amp; lid."\n2;\n'
    )
    parse("r.csv").ends_with(0)
    assert [len(one) for one in sentences()] == [4, 7]
    (lab.folder / "a.json").write_text(json.dumps({"7": {**entry, "labels": ["B"]}}))
    parse("a.json").refuses("a.json", "entry 7")
    assert len(sentences()) == 2
