"""The encoder against transformers, and the head against scikit-learn.

launch/test.sh runs these with the Python of launch/environments/peer.txt.
"""

import json
import random
import shutil

import h5py
import numpy as np
import pytest
from clients import WORDS, invent
from harness import require_hub

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
sentencepiece = pytest.importorskip("sentencepiece")
pytest.importorskip("sklearn")

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis  # noqa: E402
from sklearn.linear_model import Ridge  # noqa: E402

EXACT = "--set=run.precision=fp32"
SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 50,
    "initializer_range": 0.3,
}
PARTS = [
    *WORDS[::5],
    *[
        "Don't",
        "BUY",
        "it:",
        "naïve",
        "Café",
        "İstanbul",
        "straße",
        "ΟΔΟΣ",
        "很好的酒店",
        "한국어",
        "ﬁne",
        "½",
        "₿",
        "$9.99",
        "e-mail",
    ],
    *[
        "[SEP]",
        "[UNK]",
        "x" * 120,
        "\u0301",
        "\u200b",
        "\xa0",
        "\t",
        "\n",
        "\x07",
        "  ",
        "...",
        "—",
    ],
]


def hard_texts(count):
    draw = random.Random(0)
    return [
        "".join(draw.choice(PARTS) + draw.choice(["", " ", " "]) for _ in range(draw.randint(1, 9)))
        + "so"
        for _ in range(count)
    ]


def compare(shop, encoder, texts, *flags, layer, prefix="", place=None):
    """The tokens must be equal. Returns each vector's distance from transformers'."""
    ours = shop.encode(texts, *flags, encoder=encoder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(place or shop.folder / encoder)
    model = transformers.AutoModel.from_pretrained(place or shop.folder / encoder)
    distances = []
    for text, line in zip(texts, ours, strict=True):
        tokens = tokenizer(prefix + text).input_ids
        assert line["tokens"] == tokens, text
        with torch.no_grad():
            states = model(torch.tensor([tokens]), output_hidden_states=True).hidden_states
        mean = states[layer][0].mean(0).numpy()
        distances.append(np.linalg.norm(mean / np.linalg.norm(mean) - line["vector"]))
    return np.array(distances)


@pytest.mark.parametrize("lower_case", [True, False])
def test_bert_and_word_piece(shop, lower_case):
    words = (shop.folder / "encoder/vocab.txt").read_text().split()
    words += ["naive", "cafe", "Café", "BUY", "istanbul", "οδος", "οδοσ", "好", "##ß", "—", "₿"]
    vocabulary = {word: index for index, word in enumerate(words)}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, do_lower_case=lower_case)
    tokenizer.save_pretrained(shop.folder / "bert")
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(words), **SIZES)
    transformers.BertForMaskedLM(config).save_pretrained(shop.folder / "bert")
    flags = [EXACT, "--set=encoder.layer=2"]
    assert compare(shop, "bert", hard_texts(300), *flags, layer=2).max() < 1e-5


@pytest.mark.parametrize("lower_case", [True, False])
def test_added_tokens_and_the_settings_beside_the_tokeniser(shop, lower_case):
    folder = shop.folder / "bert"
    words = (shop.folder / "encoder/vocab.txt").read_text().split()
    tokenizer = transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)})
    added = transformers.AddedToken
    tokenizer.add_tokens(["Café", added("BUY", normalized=False), added("it", single_word=True)])
    tokenizer.save_pretrained(folder)
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    settings["do_lower_case"] = lower_case
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    config = transformers.BertConfig(vocab_size=len(words) + 3, **SIZES)
    transformers.BertModel(config).save_pretrained(folder)
    texts = ["CAFE cafés Café buy BUY", "IT it's kit items it", *hard_texts(100)]
    assert compare(shop, "bert", texts, EXACT, layer=3).max() < 1e-5


def test_xlm_roberta_and_sentence_piece(shop):
    folder = shop.folder / "xlmr"
    folder.mkdir()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(hard_texts(400)[100:]),
        model_prefix=folder / "sentencepiece.bpe",
        vocab_size=110,
        character_coverage=0.98,
        minloglevel=2,
    )
    torch.manual_seed(0)
    config = transformers.XLMRobertaConfig(vocab_size=112, max_position_embeddings=514, **SIZES)
    transformers.XLMRobertaModel(config).save_pretrained(folder)
    # A run of one letter can be split in several ways of equal score.
    texts = [text for text in hard_texts(200) if "xx" not in text and "\u0301" not in text]
    assert compare(shop, "xlmr", texts, EXACT, layer=3).max() < 1e-5
    transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(folder)
    assert (folder / "tokenizer.json").exists()
    assert compare(shop, "xlmr", texts, EXACT, layer=3).max() < 1e-5


def test_the_smallest_real_model(shop):
    name = "intfloat/e5-small-v2"
    require_hub(shop.lab.start("encode", "--encoder", name, text="Hello\n"))
    texts = ["It broke in a week.", "The screen is great, but the voice is poor.", *hard_texts(40)]
    options = {"layer": 10, "prefix": "query: ", "place": name}
    assert compare(shop, name, texts, EXACT, **options).max() < 1e-4
    assert compare(shop, name, texts, **options).max() < 0.08
    # A copy keeps its prefix, whatever its folder is named.
    shutil.copytree(
        transformers.utils.cached_file(name, "config.json").rpartition("/")[0], shop.folder / "copy"
    )
    assert shop.encode(texts[:1], encoder="copy") == shop.encode(texts[:1], encoder="small")


@pytest.mark.parametrize("kernels", ["fused", "reference"])
def test_themes_come_from_the_last_layer_whichever_layer_the_heads_read(shop, kernels):
    rows = invent(60)
    shop.write("rows.csv", rows)
    (shop.folder / "themes.txt").write_text("".join(f"{word}\n" for word in WORDS[:5]))

    def mentions(layer):
        shop.learn("book", rows, f"--set=encoder.layer={layer}", model=f"{layer}.h5")
        flags = ["--model", f"{layer}.h5", "--themes", "themes.txt", f"--set=run.encoder={kernels}"]
        figures = json.loads(shop.lab.run("insights", "rows.csv", "--json", EXACT, *flags).stdout)
        return {theme["theme"]: theme["mentions"] for theme in figures["themes"]}

    assert mentions(1) == (from_the_last := mentions(2))
    assert sum(from_the_last.values()) > 20


def head_and_rows(shop, rows):
    shop.learn("book", rows)
    with h5py.File(shop.model) as file:
        head = [file[f"tensors/heads/{name}"][()] for name in ["weight", "bias", "centre"]]
    return head, shop.vectors([text for text, _ in rows]), [label for _, label in rows]


def test_a_lone_head_points_as_ridge_regression_does_at_its_best_penalty(shop):
    (weight, _, _), vectors, labels = head_and_rows(shop, invent(80))
    centred, target = vectors - vectors.mean(0), np.array(labels) == "positive"
    spectrum = np.linalg.svd(centred, compute_uv=False) ** 2

    def held_out_error(model):
        freedom = 1 + (spectrum / (spectrum + model.alpha)).sum()
        return ((model.predict(vectors) - target) ** 2).sum() / (1 - freedom / 80) ** 2

    models = [Ridge(spectrum.sum() / 80 * 4.0**k).fit(vectors, target) for k in range(-2, 7)]
    expected, found = min(models, key=held_out_error).coef_, weight[1] - weight[0]
    assert found / np.linalg.norm(found) == pytest.approx(
        expected / np.linalg.norm(expected), abs=1e-4
    )


def test_with_many_rows_a_head_is_discriminant_analysis(shop):
    draw = random.Random(0)
    rows = invent(30_000, classes={"a": "good", "b": "bad", "c": "spam"})
    rows = [(" ".join(draw.sample(text.split(), 5)), label) for text, label in rows]
    rows = list(dict.fromkeys(row for row in rows if row[1] != "c" or draw.random() < 0.4))
    (weight, bias, centre), vectors, labels = head_and_rows(shop, rows)
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=1e-6).fit(vectors, labels)
    expected, found = model.decision_function(vectors), (vectors - centre) @ weight.T + bias
    expected, found = (logits - logits.mean(1, keepdims=True) for logits in [expected, found])
    # Ours differ by a temperature.
    assert np.corrcoef(expected.ravel(), found.ravel())[0, 1] > 0.9995
    assert (expected.argmax(1) == found.argmax(1)).mean() > 0.99
