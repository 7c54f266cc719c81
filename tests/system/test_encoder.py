"""encode, bench and train with a pretrained encoder."""

import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from clients import invent, stored
from harness import EVERY_STEP, numbers, read_json

TRAIN = ["--methods", "analytic", "--encoder", "encoder"]
CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()


@pytest.mark.parametrize(
    ("settings", "needs", "distance"),
    [
        (["run.precision=fp32"], "fpu", 1e-5),
        (["run.precision=fp32", "run.simd=baseline"], "fpu", 1e-5),
        (["run.precision=bf16"], "avx512bw", 0.01),
        ([], "fpu", 0.03),
        (["run.simd=avx2"], "avx2", 0.03),
        (["run.simd=baseline"], "fpu", 0.03),
    ],
)
def test_each_precision_is_near_libtorch(shop, settings, needs, distance):
    if needs not in CPU_FLAGS:
        pytest.skip(f"needs {needs}")
    texts = ["", "Unknown words, 好!", *(text * i for i, (text, _) in enumerate(invent(8)))]
    found = shop.vectors(texts, *(f"--set={setting}" for setting in settings))
    expected = shop.vectors(texts, "--set=run.encoder=reference")
    assert np.linalg.norm(expected, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.linalg.norm(found - expected, axis=1).max() < distance


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("config.json", lambda old: old.replace(b'"bert"', b'"gpt2"'), ["gpt2", "XLM-RoBERTa"]),
        ("config.json", lambda old: old[:30], ["config.json"]),
        ("config.json", lambda old: old.replace(b": 96", b": 48"), ["model.safetensors"]),
        ("model.safetensors", lambda old: old[:-100], ["model.safetensors", "again"]),
        ("model.safetensors", None, ["model.safetensors", "pickles"]),
        ("vocab.txt", None, ["tokenizer.json"]),
    ],
)
def test_an_encoder_that_will_not_do_is_refused(shop, file, change, message):
    path = shop.folder / "encoder" / file
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    shop.lab.start("encode", "--encoder", "encoder", text="good1\n").refuses(*message)
    shop.start("book", invent(9)).refuses(*message)
    assert shop.beside_model() == []


def test_settings_beyond_the_encoder_are_refused(shop):
    job = shop.lab.start("encode", "--encoder", "encoder", "--set", "encoder.layer=3")
    job.refuses("2 layers", "encoder.layer")
    shop.stock("book")
    shop.start("toy", invent(9), "--set", "encoder.layer=1").refuses("encoder.layer")


def test_train_encodes_once_for_all_orders_and_ends_in_one_model(shop):
    lab = shop.lab
    lab.run(*TRAIN, "--sequences", "3")
    runs = read_json(lab.out / "results.json")["runs"]
    assert len({tuple(run["order"]) for run in runs}) > 1
    assert min(runs[0]["accuracy"][-1]) > 0.8
    assert "analytic" in (lab.out / "report.html").read_text()
    for task in runs[0]["order"]:
        lab.learn(task, "--encoder", "encoder", config=False).ends_with(0)
    lab.run("refresh", "m.h5")
    for sequence in range(3):
        assert stored(lab.out / f"analytic/{sequence}/model.h5") == stored(shop.model)
    lab.run(*TRAIN, "--sequences", "4", "--set", "run.keep_encoded=true")
    assert "encoding with" not in lab.run(*TRAIN, "--sequences", "5").stderr


def test_train_resumes_its_encoding_and_runs_beside_other_methods_on_ranks(shop):
    lab = shop.lab
    flags = ["--methods", "analytic,lsc", "--encoder", "encoder", *EVERY_STEP]
    killed = lab.start(*flags, fault="rename:4:kill", env={"KAN_FAULT_PATH": "encoded/"})
    assert killed.wait() == -signal.SIGKILL
    kept = {path: path.stat().st_mtime_ns for path in lab.out.glob("encoded/*.h5")}
    assert len(kept) == 3
    lab.run(*flags, "--set", "run.keep_encoded=true", ranks=3)
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert numbers(lab.out) == lab.unbroken(*flags)


def test_bench_counts_real_tokens(shop):
    shutil.rmtree(shop.folder / "data")
    (shop.folder / "kan.toml").unlink()
    flags = ["--encoder", "encoder", "--steps", "2", "--json", "--export-batches", "sample.json"]
    figures = json.loads(shop.lab.run("bench", *flags, ranks=2).stdout)
    assert figures["tokens"] == sum(map(len, read_json(shop.folder / "sample.json")["tokens"]))
    assert figures["encode_tokens_per_s"] > 0


def test_the_prefix_is_the_encoders_own_and_not_its_folders(shop):
    plain = shop.encode(["good1"])
    (shop.folder / "encoder").rename(shop.folder / "e5-base")
    assert shop.encode(["good1"], encoder="e5-base") == plain
    prompts = {"prompts": {"a": "so1 ", "b": "so2 "}, "default_prompt_name": "b"}
    (shop.folder / "e5-base/config_sentence_transformers.json").write_text(json.dumps(prompts))
    (shop.folder / "e5-base").rename(shop.folder / "encoder")
    assert shop.encode(["good1"]) == shop.encode(["so2 good1"], "--set=encoder.prefix=")


def test_another_tokeniser_is_refused_but_a_model_that_learned_with_it_still_answers(shop):
    shop.stock("book")
    before = shop.predict()
    settings = {"tokenizer_class": "BertJapaneseTokenizer"}
    (shop.folder / "encoder/tokenizer_config.json").write_text(json.dumps(settings))
    shop.lab.start("encode", "--encoder", "encoder").refuses("BertJapaneseTokenizer")
    assert shop.predict() == before
