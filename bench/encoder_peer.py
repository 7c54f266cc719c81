"""Times another program on the reviews that `kan_dist bench --encoder` exported.

Each is cut to the same layers, gets the same token ids sorted by length, and is tried at several
batch sizes. The best rate is printed, in real tokens a second. Tokenising is not timed.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

Batch = list[list[int]]
Encode = Callable[[Batch], Any]


def padded(batch: Batch) -> dict[str, torch.Tensor]:
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(text) for text in batch], batch_first=True)
    lengths = torch.tensor([len(text) for text in batch])
    mask = torch.arange(ids.shape[1]) < lengths[:, None]
    return {"input_ids": ids, "attention_mask": mask.long()}


def mean_of(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def with_transformers(folder: Path, given: argparse.Namespace) -> Encode:
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.bfloat16).to(given.device)

    def encode(batch: Batch) -> torch.Tensor:
        inputs = {name: values.to(given.device) for name, values in padded(batch).items()}
        return mean_of(model(**inputs).last_hidden_state.float(), inputs["attention_mask"]).cpu()

    return encode


def with_sentence_transformers(folder: Path, _given: argparse.Namespace) -> Encode:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder), device="cpu").eval()
    return lambda batch: model(padded(batch))["sentence_embedding"]


class LastStates(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(folder, attn_implementation="eager")

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=ids, attention_mask=mask).last_hidden_state


def export_onnx(folder: Path, file: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    model = LastStates(folder).eval()
    inputs, plain = padded([[1, 2, 3], [1, 2]]), str(folder / "plain.onnx")
    axes = {name: {0: "texts", 1: "tokens"} for name in [*inputs, "states"]}
    names = {"input_names": list(inputs), "output_names": ["states"], "dynamic_axes": axes}
    torch.onnx.export(model, tuple(inputs.values()), plain, dynamo=False, opset_version=17, **names)
    sizes = model.model.config.num_attention_heads, model.model.config.hidden_size
    optimize_model(plain, "bert", *sizes).save_model_to_file(plain)
    quantize_dynamic(plain, file, extra_options={"DefaultTensorType": 1})


def with_onnxruntime(folder: Path, given: argparse.Namespace) -> Encode:
    import onnxruntime

    file = folder / "int8.onnx"
    if not file.exists():
        export_onnx(folder, file)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = given.threads
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])

    def encode(batch: Batch) -> torch.Tensor:
        inputs = padded(batch)
        (states,) = session.run(["states"], {name: ids.numpy() for name, ids in inputs.items()})
        return mean_of(torch.from_numpy(states), inputs["attention_mask"])

    return encode


def with_ctranslate2(folder: Path, given: argparse.Namespace) -> Encode:
    import ctranslate2

    converted = str(folder / "ctranslate2")
    if not Path(converted).exists():
        ctranslate2.converters.TransformersConverter(str(folder)).convert(converted, None, "int8")
    model = ctranslate2.Encoder(converted, compute_type="int8", intra_threads=given.threads)

    def encode(batch: Batch) -> torch.Tensor:
        states = np.asarray(model.forward_batch(batch).last_hidden_state)
        return mean_of(torch.tensor(states), padded(batch)["attention_mask"])

    return encode


PEERS = {
    "transformers": with_transformers,
    "sentence-transformers": with_sentence_transformers,
    "onnxruntime": with_onnxruntime,
    "ctranslate2": with_ctranslate2,
}


def cut_copy(encoder: str, layers: int, folder: Path) -> Path:
    if not folder.exists():
        model = transformers.AutoModel.from_pretrained(encoder, num_hidden_layers=layers)
        model.save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
    return folder


def batches_of(texts: Batch, most_tokens: int) -> Iterator[Batch]:
    rest = sorted(texts, key=len, reverse=True)
    while rest:
        count = max(1, most_tokens // len(rest[0]))
        yield rest[:count]
        rest = rest[count:]


def rate(encode: Encode, texts: Batch, most_tokens: int) -> float:
    batches = list(batches_of(texts, most_tokens))
    encode(batches[0])
    start = time.perf_counter()
    for batch in batches:
        encode(batch)
    return sum(map(len, texts)) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("sample", type=Path)
    parser.add_argument("--encoder", required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--batch-tokens", type=int, nargs="+", default=[1, 512, 2048])
    given = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(given.threads)
    sample = json.loads(given.sample.read_text())
    folder = cut_copy(given.encoder, sample["layers"], given.sample.with_suffix(".model"))
    encode = PEERS[given.peer](folder, given)
    with torch.inference_mode():
        rates = {size: rate(encode, sample["tokens"], size) for size in given.batch_tokens}
    best = max(rates, key=rates.__getitem__)
    print(json.dumps({"encode_tokens_per_s": rates[best], "batch_tokens": best}))


if __name__ == "__main__":
    main()
