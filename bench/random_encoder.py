"""Writes a BERT with random weights, for tests and for timing a host that has no network."""

import json
import string
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
LETTERS = string.ascii_lowercase + string.digits


def shapes(vocabulary: int, width: int, layers: int, positions: int) -> dict[str, tuple[int, ...]]:
    tables = {"word": vocabulary, "position": positions, "token_type": 2}
    found: dict[str, tuple[int, ...]] = {
        f"embeddings.{name}_embeddings.weight": (rows, width) for name, rows in tables.items()
    }
    affine: dict[str, tuple[int, ...]] = {"embeddings.LayerNorm": (width,)}
    for layer in (f"encoder.layer.{index}" for index in range(layers)):
        for name in ["self.query", "self.key", "self.value", "output.dense"]:
            affine[f"{layer}.attention.{name}"] = (width, width)
        affine[f"{layer}.attention.output.LayerNorm"] = (width,)
        affine[f"{layer}.intermediate.dense"] = (4 * width, width)
        affine[f"{layer}.output.dense"] = (width, 4 * width)
        affine[f"{layer}.output.LayerNorm"] = (width,)
    for name, shape in affine.items():
        found |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return found


def write_weights(file: Path, tensors: dict[str, tuple[int, ...]], seed: int) -> None:
    random = np.random.default_rng(seed)
    header, blocks, end = {}, [], 0
    for name, shape in tensors.items():
        values = random.standard_normal(shape, dtype=np.float32)
        if "word_embeddings" not in name:
            values *= 0.5 / np.sqrt(shape[-1])
        if name.endswith("LayerNorm.weight"):
            values += 1
        blocks.append(values.tobytes())
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [end, end + values.nbytes]}
        end += values.nbytes
    text = json.dumps(header).encode()
    file.write_bytes(b"".join([len(text).to_bytes(8, "little"), text, *blocks]))


def write_encoder(
    folder: Path,
    words: Sequence[str],
    *,
    width: int = 768,
    layers: int = 12,
    heads: int = 12,
    positions: int = 512,
    seed: int = 0,
) -> None:
    """Other words than these are spelled letter by letter. The default sizes are e5-base-v2's."""
    pieces = [*LETTERS, *(f"##{letter}" for letter in LETTERS), *string.punctuation]
    vocabulary = list(dict.fromkeys([*SPECIAL, *words, *pieces]))
    config = {
        "model_type": "bert",
        "vocab_size": len(vocabulary),
        "hidden_size": width,
        "intermediate_size": 4 * width,
        "num_hidden_layers": layers,
        "num_attention_heads": heads,
        "max_position_embeddings": positions,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config) + "\n")
    (folder / "vocab.txt").write_text("".join(f"{word}\n" for word in vocabulary))
    write_weights(
        folder / "model.safetensors", shapes(len(vocabulary), width, layers, positions), seed
    )


if __name__ == "__main__":
    # Words that are whole tokens give the reviews about the lengths that a real tokeniser does.
    lines = Path(sys.argv[2]).read_text().splitlines() if len(sys.argv) > 2 else []
    write_encoder(Path(sys.argv[1]), [line.partition(" ")[0] for line in lines[:30_000]])
