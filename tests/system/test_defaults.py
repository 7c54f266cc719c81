"""Input that could be misread is read rightly or refused, with no flag."""

import csv
import io
import json

import pytest
from clients import invent
from harness import json_lines

RUSSIAN = [
    "Отличный чайник, вода закипает быстро и тихо.",
    "Сломался через неделю, очень жаль денег.",
]
CHINESE = ["这个水壶非常好用，烧水又快又安静。", "用了一个星期就坏了，质量太差了，不推荐购买。"]  # noqa: RUF001
JAPANESE = [
    "とても使いやすいケトルで、お湯がすぐに沸きます。",
    "一週間で壊れてしまい、がっかりしました。",
]
FRENCH = ["Très bonne bouilloire, l’eau chauffe vite.", "Cassée après une semaine, quel gâchis."]  # noqa: RUF001


def inspect(lab, content, *flags):
    (lab.folder / "r.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return lab.start("inspect", "r.csv", "--json", *flags)


def labels_of(job):
    return json.loads(job.ends_with(0).stdout)["labels"]


def numbered(name):
    return f"text,{name}\n" + "".join(
        f"{text},{i % 5 + 1}\n" for i, (text, _) in enumerate(invent(10))
    )


@pytest.mark.parametrize("name", ["rating", "Star Rating", "stars", "overall", "review_score"])
def test_one_to_five_are_stars_under_the_name_of_a_rating(lab, name):
    assert labels_of(inspect(lab, numbered(name))) == {"negative": 4, "positive": 4}


@pytest.mark.parametrize("name", ["topic", "Priority", "category_id", "toxicity rating"])
def test_one_to_five_are_classes_under_the_name_of_something_else(lab, name):
    job = inspect(lab, numbered(name), "--label-column", name)
    assert labels_of(job) == dict.fromkeys("12345", 2)
    assert len(labels_of(inspect(lab, numbered(name), "--label-column=2", "--stars=merge"))) == 2


@pytest.mark.parametrize(
    "content", [numbered("label"), numbered("note_class"), numbered("").partition("\n")[2]]
)
def test_where_no_name_tells_both_flags_are_named(lab, content):
    inspect(lab, content).refuses("r.csv:", "--stars merge", "--stars keep")
    assert len(labels_of(inspect(lab, content, "--stars", "keep"))) == 5


def test_a_slip_among_ratings_does_not_turn_them_into_classes(shop):
    (shop.folder / "r.csv").write_text(
        numbered("stars") + numbered("stars")[11:] * 3 + "a b,45\nc d,45\n"
    )
    flags = ["learn", "m.h5", "--task", "t", "--train", "r.csv", "--encoder", "encoder", "--json"]
    shop.lab.start(*flags).refuses("r.csv:42", "'45'", "--skip-bad")
    assert json.loads(shop.lab.run(*flags, "--skip-bad").stdout)["classes"] == [
        "negative",
        "positive",
    ]


def test_a_near_spelling_or_a_class_that_was_not_asked_for_is_refused(shop):
    rows = invent(40)
    slips = [(text, "postive") for text, _ in invent(2, seed=1)]
    shop.start("book", rows + slips).refuses(":42", "'postive' looks like 'positive'")
    assert not shop.model.exists()
    shop.learn("book", rows)
    neutral = invent(10, classes={"neutral": "so"})
    for more in [slips, neutral]:
        shop.start("book", rows + more, "--add").refuses(":42", "--new-classes")
    report = shop.learn("book", neutral, "--add", "--new-classes", "Neutral")
    assert report["classes"] == ["negative", "neutral", "positive"]
    assert report["expected_accuracy"] is None


@pytest.mark.parametrize("ascii_rows", [0, 60_000])
@pytest.mark.parametrize(
    ("texts", "encoding"),
    [(RUSSIAN, "cp1251"), (CHINESE, "gbk"), (JAPANESE, "shift_jis"), (FRENCH, "cp1252")],
)
def test_a_local_code_page_is_read_rightly_however_late_it_shows(shop, texts, encoding, ascii_rows):
    rows = [("plain words in a row", "good")] * ascii_rows
    # A text gets an answer only if the tiny encoder knows a word of it, and the task its language.
    rows += [(f"{text} so1", "bad") for text in texts * 3]
    file = shop.folder / shop.write("r.csv", rows)
    shop.learn("book", [*invent(8), *((f"{RUSSIAN[0]} so{i}", "negative") for i in range(3))])
    asked = ["predict", "m.h5", "r.csv", "--least-sure", "9"]
    expected = shop.lab.run(*asked).stdout
    file.write_bytes(file.read_text().encode(encoding))
    assert shop.lab.run(*asked).stdout == expected
    assert texts[0] in expected


def test_what_is_in_no_one_encoding_names_the_flag(lab):
    text = "text,label\n" + "".join(f'"{line}",good\n' for line in FRENCH * 3)
    inspect(lab, text.encode() + b"caf\xe9 noir,bad\n").refuses("r.csv:8", "--encoding")
    inspect(lab, text.encode("utf-16-le")).refuses("r.csv", "--encoding")
    assert labels_of(inspect(lab, text.encode("utf-16-le"), "--encoding=utf-16le")) == {"good": 6}


def test_a_record_with_no_text_gets_no_label_and_says_why(shop):
    shop.stock("book", "toy")
    texts = "good1 book2\n\n<br />\nN/A\n.\n"
    for flags in [["--task", "book", "--explain"], ["--general"], ["--route"]]:
        first, *rest = shop.predict(*flags, text=texts)
        assert "warning" not in first
        assert [(one["label"], one["probability"]) for one in rest] == [(None, None)] * 4
        assert all("no text" in one["warning"] for one in rest)
    table = shop.lab.run("predict", "m.h5", "--task", "book", "--csv", text=texts).stdout
    first, *rest = csv.DictReader(io.StringIO(table))
    assert (first["label"], first["warning"]) == ("positive", "")
    assert all(not one["label"] and not one["probability"] and one["warning"] for one in rest)
    scored = shop.score([*invent(10), ("N/A", "positive")], "--task", "book")
    assert (scored["examples"], scored["skipped"]) == (10, 1)


def test_no_format_is_written_under_the_name_of_another(shop):
    shop.stock("book")
    for name in ["a.xls", "a.parquet", "a.tsv", "a.csv.gz", "a.html"]:
        shop.lab.start("predict", "m.h5", "-o", name, text="good1\n").refuses(name, ".csv")
    shop.lab.start("predict", "m.h5", "--csv", "-o", "a.jsonl", text="good1\n").refuses(".csv")
    shop.lab.start("export", "m.h5", "-o", "a.onnx").refuses("a.onnx", ".h5")
    assert not list(shop.folder.glob("a.*"))
    for texts in ["", "good1\nbad2\n"]:
        lines = json_lines(shop.lab.run("predict", "m.h5", text=texts).stdout)
        shop.lab.run("predict", "m.h5", "-o", "a.json", text=texts)
        assert json.loads((shop.folder / "a.json").read_text()) == lines


@pytest.mark.parametrize("flags", [["--csv"], []])
def test_no_escape_in_a_text_reaches_the_terminal(shop, flags):
    shop.stock("book")
    text = "good1 \x1b]0;title\x07 \x9b31m \x7f bad2"
    (shop.folder / "r.jsonl").write_text(json.dumps({"id": text, "text": text}) + "\n")
    output = shop.lab.run("predict", "m.h5", "r.jsonl", "--least-sure", "1", *flags).stdout
    assert output.replace("\n", "").isprintable()
    assert flags or json.loads(output)["text"] == text


@pytest.mark.parametrize("change", ["heads", "epsilon", "vocabulary"])
def test_a_model_refuses_an_encoder_that_differs_in_more_than_its_weights(shop, change):
    shop.stock("book")
    config = shop.folder / "encoder/config.json"
    changes = {"heads": {"num_attention_heads": 6}, "epsilon": {"layer_norm_eps": 0.1}}
    config.write_text(json.dumps(json.loads(config.read_text()) | changes.get(change, {})))
    if change == "vocabulary":
        words = shop.folder / "encoder/vocab.txt"
        words.write_text(words.read_text().replace("good1", "x").replace("bad1", "good1"))
    shop.lab.start("predict", "m.h5", text="good1\n").refuses("has others", "--encoder")


def test_pictures_without_a_name_get_no_label_and_are_not_one_review(shop):
    shop.learn("book", [*invent(20), ("✓", "positive")])
    liked, disliked = shop.predict(text="✓\n✗!\n")
    assert (liked["label"], disliked["label"]) == (None, None)
    assert "knows none" in liked["warning"]
    report = shop.learn("book", [("✗", "negative")], "--add")
    assert (report["new_rows"], report["corrected_rows"]) == (1, 0)


def test_learn_neither_learns_nor_scores_what_is_no_text(shop):
    nothing = [("N/A", "positive"), (".", "negative"), ("<br />", "positive")]
    test = [*invent(20, seed=1), ("-", "positive"), ("-", "negative")]
    report = shop.learn("book", invent(20) + nothing, "--test", shop.write("test.csv", test))
    assert report["rows"] == 20
    assert report["test_accuracy"] == pytest.approx(shop.score(test)["accuracy"])


@pytest.mark.parametrize(
    ("names", "slip"),
    [(["negative", "positive"], slip) for slip in ["pos.", "p", "postv", "1"]]
    + [(["no", "yes"], "noo"), (["0", "1"], "11")],
)
def test_a_stray_label_beside_two_answers_is_refused(shop, names, slip):
    rows = invent(40, classes=dict(zip(names, ["bad", "good"], strict=True)))
    rows += [(text, slip) for text, _ in invent(2, seed=1)]
    shop.start("book", rows).refuses(":42", "--new-classes")
    assert len(shop.learn("book", rows, "--new-classes", slip)["classes"]) == 3


def test_numbers_added_to_a_task_of_words_must_say_that_they_are_stars(shop):
    shop.stock("book")
    rows = invent(10, classes={"1": "bad", "5": "good"}, seed=1)
    shop.start("book", rows, "--add").refuses("--stars merge")
