"""What happens around a command: its records' oddities, permissions, pipes and kills."""

import json
import stat
import struct
import subprocess

from clients import invent
from harness import KAN_DIST, json_lines


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_record_keeps_its_id_names_its_task_and_is_warned_of(shop):
    shop.stock("book", "toy")
    lines = [
        '{"id": 12345678901234567890123, "text": "good1", "task": "toy"}',
        '{"id": 1.10, "task": "book"}',
        '{"id": 3, "text": "bad1", "task": "wine"}',
    ]
    (shop.folder / "r.jsonl").write_text("\n".join(lines[:2]))
    job = shop.lab.run("predict", "m.h5", "r.jsonl")
    assert job.stdout.startswith('{"id":12345678901234567890123,"task":"toy"')
    assert '{"id":1.10,"task":"book"' in job.stdout
    assert ["warning" in answer for answer in json_lines(job.stdout)] == [False, True]
    assert "text from column 'text'" in job.stderr
    assert (
        "\n12345678901234567890123,toy"
        in shop.lab.run("predict", "m.h5", "r.jsonl", "--csv").stdout
    )
    (shop.folder / "r.jsonl").write_text("\n".join(lines))
    shop.lab.start("predict", "m.h5", "r.jsonl").refuses("r.jsonl:3", "no task 'wine'")
    assert {answer["task"] for answer in shop.predict("r.jsonl", "--task", "book")} == {"book"}

    for name in ["s.txt", "s.csv"]:
        (shop.folder / name).write_text("Good for face, body, and hair. Worth 1,000 others.\n")
        assert len(shop.predict(name, "--task", "toy")) == 1


def test_a_stored_class_is_never_taken_for_a_missing_label(shop):
    grades = {"Mild": "good", "None": "so", "Severe": "bad"}
    assert shop.learn("pain", invent(90, classes=grades))["classes"] == list(grades)
    rows = [row for row in invent(60, classes=grades, seed=1) if row[1] != "None"]
    assert shop.score([*rows, ("so1 so2", "None")])["examples"] == 41


def test_what_comes_from_a_private_model_is_private(shop):
    shop.stock("book")
    shop.model.chmod(0o600)
    shop.start(
        "toy", invent(60, "toy"), fault="rename:1:kill", env={"KAN_FAULT_PATH": ".unfinished/"}
    ).wait()
    assert mode_of(shop.folder / "m.h5.unfinished") == 0o700
    shop.learn("toy", invent(60, "toy"))
    shop.learn("wine", invent(60, "wine"), "--from", "m.h5", model="copy.h5")
    shop.lab.run("merge", "m.h5", "--name", "all", "-o", "pool.h5")
    for name in ["m.h5", "m.previous.h5", "copy.h5", "pool.h5"]:
        assert mode_of(shop.folder / name) == 0o600, name

    shop.model.chmod(0o400)
    before = shop.model.read_bytes()
    shop.start("wine", invent(60, "wine")).refuses("read-only")
    shop.lab.start("forget", "m.h5", "--task", "toy").refuses("read-only")
    assert shop.model.read_bytes() == before


def test_predict_spares_its_input_and_leaves_nothing_when_killed(shop):
    shop.stock("book")
    (shop.folder / "z.tsv").write_text("good1\n")
    shop.lab.spawn("bash", "-c", "kan_dist predict m.h5 -o z.tsv <z.tsv").refuses("is the input")
    assert (shop.folder / "z.tsv").read_text() == "good1\n"
    shop.lab.spawn("bash", "-c", "kan_dist predict m.h5 <&-").refuses("standard input is closed")

    command = [KAN_DIST, "predict", "m.h5", "-o", "answers/a.jsonl"]
    with subprocess.Popen(command, cwd=shop.folder, stdin=subprocess.PIPE) as process:
        # More than a pipe holds, so it has begun to answer.
        process.stdin.write(b"good1 so2\n" * 20_000)
        process.stdin.flush()
        process.kill()
    assert not list((shop.folder / "answers").iterdir())


def test_odd_vector_files_are_read_or_named(lab):
    for first in ["", "the 1 2 3\n"]:
        (lab.folder / "v.txt").write_text(f"{first}  0.3 0.1 0.2\ngood 0.1 0.2 0.3\n")
        lab.run("embed", "v.txt", "-o", f"v{len(first)}.h5")
        assert json.loads(lab.run("inspect", f"v{len(first)}.h5", "--json").stdout)["width"] == 3
    (lab.folder / "v.bin").write_bytes(b"1 3\nthe " + struct.pack("3f", 0.1, -0.2, 0.3) + b"\n")
    lab.start("embed", "v.bin", "-o", "b.h5").refuses("word2vec's binary form")
