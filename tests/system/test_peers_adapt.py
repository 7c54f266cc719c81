"""Adapting, beside transformers."""

import numpy as np
import pytest
from clients import invent
from harness import read_json

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
from adapt_peer import Peer, padded  # noqa: E402

PARTS = {
    "attention_in": [f"attention.self.{part}" for part in ["query", "key", "value"]],
    "attention_out": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}


@pytest.mark.parametrize(
    ("rank", "precision", "ranks", "tolerance"),
    [(0, "fp32", 0, 1e-3), (4, "fp32", 2, 1e-3), (4, "bf16", 0, 0.15)],
)
def test_one_steps_loss_and_gradients_are_those_of_transformers(
    shop, rank, precision, ranks, tolerance
):
    settings = ["--set", f"adapt.rank={rank}", "--set", f"run.precision={precision}"]
    # With some labels wrong. A loss near zero would leave gradients that are all rounding error.
    for file in (shop.folder / "data").glob("Baby_*"):
        rows = [line.split("\t") for line in file.read_text().splitlines()]
        file.write_text("".join(f"{text}\t{-int(label)}\n" for text, label in rows))
    flags = ["--encoder", "encoder", "--data", "data", "--steps", "1", *settings]
    shop.lab.run("bench", "--adapt", *flags, "--export-batches", "steps.json", ranks=ranks)
    exported = read_json(shop.folder / "steps.json")
    peer = Peer(str(shop.folder / "encoder"), exported | {"precision": "fp32"}, rank=0)
    loss = peer(padded(exported["batches"][0], "cpu"))
    loss.backward()
    assert exported["loss"] == pytest.approx(loss.item(), rel=tolerance)

    ours = {path: torch.tensor(values) for path, values in exported["first_step"].items()}
    theirs = {"head/weight": peer.weight.grad}
    for index, layer in enumerate(peer.encoder.encoder.layer):
        for part, names in PARTS.items():
            path = f"layers/{index:03}/{part}"
            weight, theirs[f"{path}/bias"] = (
                torch.cat([layer.get_parameter(f"{name}.{kind}").grad for name in names])
                for kind in ["weight", "bias"]
            )
            if f"weights/{path}/down" in ours:
                theirs[f"{path}/up"] = weight @ ours[f"weights/{path}/down"].view(rank, -1).T
            else:
                theirs[f"{path}/weight"] = weight
    for path, gradient in theirs.items():
        error = (ours[f"gradients/{path}"] - gradient.flatten()).norm()
        assert error <= tolerance * gradient.norm(), path


def test_transformers_opens_the_folder_and_gives_the_same_vectors(shop):
    rows = invent(60)
    shop.lab.run("adapt", "--encoder", "encoder", "--train", shop.write("r.csv", rows), "-o", "new")
    model = transformers.AutoModel.from_pretrained(shop.folder / "new").eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(shop.folder / "new")
    states = model(**tokenizer(rows[0][0], return_tensors="pt")).last_hidden_state
    expected = torch.nn.functional.normalize(states.mean(1)).detach().numpy()
    found = shop.vectors([rows[0][0]], "--set", "run.precision=fp32", encoder="new")
    np.testing.assert_allclose(found, expected, atol=1e-5)
