"""Adapting, beside transformers."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from clients import invent
from harness import ROOT, read_json

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
from adapt_peer import Peer, padded  # noqa: E402
from safetensors.torch import load_file, save_file  # noqa: E402

PARTS = {
    "attention_in": [f"attention.self.{part}" for part in ["query", "key", "value"]],
    "attention_out": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}


def first_step(shop, rank, precision, *more, ranks=0):
    # Too many wrong labels to fit: a loss near zero has gradients that are all rounding error.
    rows = invent(2000)
    rows[::3] = [(text, rows[0][1]) for text, _ in rows[::3]]
    (shop.folder / "noisy").mkdir()
    shop.write("noisy/book.csv", rows)
    settings = [f"adapt.rank={rank}", f"run.precision={precision}", "adapt.batch_size=96", *more]
    flags = ["--encoder", "encoder", "--data", "noisy", *(f"--set={one}" for one in settings)]
    shop.lab.run("bench", "--adapt", *flags, "--steps=1", "--export-batches=s.json", ranks=ranks)
    return read_json(shop.folder / "s.json")


def our_step(exported):
    found = exported["first_step"]
    gradients = {
        path.removeprefix("gradients/"): torch.tensor(values)
        for path, values in found.items()
        if path.startswith("gradients/")
    }
    return gradients | {"loss": torch.tensor([exported["loss"]])}


def peers_step(shop, exported, precision):
    """Its loss and gradients, under our names."""
    peer = Peer(str(shop.folder / "encoder"), exported | {"precision": precision}, rank=0)
    loss = peer(padded(exported["batches"][0], "cpu"))
    loss.backward()
    found = {"loss": loss.detach(), "head/weight": peer.weight.grad}
    for index, layer in enumerate(peer.encoder.encoder.layer):
        for part, names in PARTS.items() if layer.output.dense.bias.requires_grad else []:
            path = f"layers/{index:03}/{part}"
            weight, found[f"{path}/bias"] = (
                torch.cat([layer.get_parameter(f"{name}.{kind}").grad for name in names])
                for kind in ["weight", "bias"]
            )
            if down := exported["first_step"].get(f"weights/{path}/down"):
                found[f"{path}/up"] = weight @ torch.tensor(down).view(-1, weight.shape[1]).T
            else:
                found[f"{path}/weight"] = weight
    return {path: values.flatten() for path, values in found.items()}


def errors(found, exact):
    return {path: (found[path] - values).norm() / values.norm() for path, values in exact.items()}


@pytest.mark.parametrize(("rank", "ranks"), [(0, 0), (4, 2)])
def test_one_steps_loss_and_gradients_are_those_of_transformers(shop, rank, ranks):
    exported = first_step(shop, rank, "fp32", ranks=ranks)
    for path, error in errors(our_step(exported), peers_step(shop, exported, "fp32")).items():
        assert error < 1e-3, path


@pytest.mark.parametrize("rank", [0, 4])
def test_so_are_they_with_a_frozen_layer(shop, rank):
    exported = first_step(shop, rank, "fp32", "adapt.frozen_layers=1")
    ours = our_step(exported)
    assert {path.split("/")[1] for path in ours if path.startswith("layers/")} == {"001"}
    for path, error in errors(ours, peers_step(shop, exported, "fp32")).items():
        assert error < 1e-3, path


@pytest.mark.parametrize("frozen", [0, 1])
def test_int8_keeps_the_gradients_within_a_tenth(shop, frozen):
    exported = first_step(shop, 4, "auto", f"adapt.frozen_layers={frozen}")
    assert exported["precision"] == "int8"
    for path, error in errors(our_step(exported), peers_step(shop, exported, "fp32")).items():
        assert error < 0.1, path


@pytest.mark.skipif("avx512bw" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX-512")
def test_bf16_strays_from_them_about_as_far_as_autocast(shop):
    exported = first_step(shop, 4, "bf16")
    exact = peers_step(shop, exported, "fp32")
    ours = errors(our_step(exported), exact)
    theirs = errors(peers_step(shop, exported, "bf16"), exact)
    for path in exact:
        assert ours[path] < 2 * theirs[path] + 0.002, path


def test_transformers_opens_the_folder_and_gives_the_same_vectors(shop):
    rows = invent(60)
    shop.lab.run("adapt", "--encoder", "encoder", "--train", shop.write("r.csv", rows), "-o", "new")
    model = transformers.AutoModel.from_pretrained(shop.folder / "new").eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(shop.folder / "new")
    states = model(**tokenizer(rows[0][0], return_tensors="pt")).last_hidden_state
    expected = torch.nn.functional.normalize(states.mean(1)).detach().numpy()
    found = shop.vectors([rows[0][0]], "--set", "run.precision=fp32", encoder="new")
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_version_1_update_is_its_product_added_to_the_weights(shop):
    fixtures = ROOT / "tests/fixtures"
    shutil.copytree(fixtures / "v3/encoder", shop.folder / "merged")
    weights = load_file(shop.folder / "merged/model.safetensors")
    update = load_file(fixtures / "v5/update.safetensors")
    for part, names in PARTS.items():
        own = {
            path.split("/")[-1]: it.float() for path, it in update.items() if f"/{part}/" in path
        }
        for i, name in enumerate(f"encoder.layer.0.{name}" for name in names):
            weights[f"{name}.bias"] = own["bias"].chunk(len(names))[i].clone()
            weights[f"{name}.weight"] = (
                weights[f"{name}.weight"] + (own["up"] @ own["down"]).chunk(len(names))[i]
                if "up" in own
                else own["weight"]
            )
    save_file(weights, shop.folder / "merged/model.safetensors")
    plain = str(fixtures / "v3/encoder")
    before, merged, updated = (
        shop.vectors(["good1 so2", "bad3 toy1 so4"], "--set", "run.precision=fp32", encoder=name)
        for name in [plain, "merged", f"{plain}+{fixtures}/v5/update.safetensors"]
    )
    assert np.abs(updated - before).max() > 0.01
    np.testing.assert_allclose(updated, merged, atol=1e-5)
