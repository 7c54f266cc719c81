"""The paper's tables, in each of their forms."""

import csv
import re

import pytest
from harness import ROOT, read_json


def table(folder, name):
    with (folder / "tables" / f"{name}.csv").open() as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


@pytest.fixture
def as_papers_corpus(lab):
    for file in (lab.folder / "data").glob("Toys_*"):
        file.rename(file.with_name(file.name.replace("Toys", "Toys_and_Games")))


@pytest.mark.usefixtures("as_papers_corpus")
def test_the_tables_agree_with_the_runs_and_stand_beside_the_papers(lab):
    job = lab.run("--methods", "kan,one,lsc,joint,hat")
    runs = read_json(lab.out / "results.json")["runs"]
    kan = [run for run in runs if run["method"] == "kan"]
    assert [
        len(row) for row in next(run for run in runs if run["method"] == "joint")["accuracy"]
    ] == [0, 0, 3]

    first = table(lab.out, "table1")
    assert float(first["kan"]["last task"]) == pytest.approx(
        sum(run["accuracy"][2][2] for run in kan) / 2
    )
    assert (first["kan"]["all tasks paper"], first["lsc, each task last"]["all tasks paper"]) == (
        "0.8524",
        "0.8219",
    )
    assert float(first["majority"]["all tasks"]) == 0.5
    books = table(lab.out, "table2")["Books"]
    assert float(books["kan"]) == pytest.approx(
        sum(run["accuracy"][2][run["order"].index("Books")] for run in kan) / 2
    )
    assert books["kan paper"] == "0.8337"
    third = table(lab.out, "table3")
    assert third["one forward"]["after 3"] == third["one backward"]["after 3"]
    assert float(third["kan forward"]["after 3"]) == pytest.approx(
        sum(row[-1] for run in kan for row in run["accuracy"]) / 6
    )
    gru, head = 3 * 10 * (6 + 10 + 2), 2 * 11
    assert int(table(lab.out, "measures")["one"]["parameters"]) == 3 * (gru + head)
    assert set(table(lab.out, "masks")) == {"kan", "hat"}

    page = (lab.out / "report.html").read_text()
    assert "model.hidden = 10" in (lab.out / "tables/notes.csv").read_text()
    for text in [job.stdout, page, (lab.out / "tables/table1.tex").read_text()]:
        assert f"{float(first['kan']['all tasks']):.4f}" in text
        assert "[0.8524]" in text
        assert "model.hidden = 10, not 300" in text
        assert "paired t-test" in text


@pytest.mark.usefixtures("as_papers_corpus")
def test_on_a_users_own_data_the_paper_is_absent_and_a_method_stands_beside_itself(lab):
    for file in (lab.folder / "data").iterdir():
        file.write_text(file.read_text().replace("\t-1", "\t0"))
    job = lab.run("--methods", "kan,one", "--set", "experiment.alone=true")
    for text in [job.stdout, (lab.out / "report.html").read_text()]:
        assert "[0." not in text
        assert "from the paper" not in text
        assert not re.search(r"± ?(0\.[3-9]|[1-9])", text)
        assert ("?" in text) == ("too few orders for an interval" in text)
    first = table(lab.out, "table1")
    assert first["one, alone"]["all tasks"] == first["one"]["all tasks"]
    assert "kan, alone" in first


def test_task_names_stay_text(lab):
    name = "=<img src=x>&50%_{"
    for split in ["train", "dev", "test"]:
        (lab.folder / f"data/Baby_{split}.tsv").rename(lab.folder / f"data/{name}_{split}.tsv")
    lab.run("--methods", "lsc")
    assert f"'{name}" in table(lab.out, "table2")
    assert (
        r"=\textless{}img src=x\textgreater{}\&50\%\_\{ & "
        in (lab.out / "tables/table2.tex").read_text()
    )
    assert "<img" not in (lab.out / "report.html").read_text()


def test_unfinished_runs_are_marked(lab):
    lab.run("--methods", "lsc,ncl")
    for run in ["lsc/1", "ncl/0", "ncl/1"]:
        (lab.out / run / "result.json").unlink()
    job = lab.run("report", "out")
    assert "lsc (1 unfinished)" in job.stdout
    assert "ncl (2 unfinished)" in job.stdout
    assert "out/lsc/1 is unfinished" in (lab.out / "report.html").read_text()


@pytest.mark.usefixtures("as_papers_corpus")
def test_kan_under_other_options_merges_with_kan_random(lab):
    lab.run("--methods", "kan", "--sequences", "1", "--set", "kan.compensate=true")
    job = lab.run("--methods", "kan-random", "--sequences", "1")
    assert "kan.compensate = true, not false" in job.stdout


def test_a_first_release_folder_reports_without_the_newer_measures(lab):
    lab.run("report", ROOT / "tests/fixtures/v1/finished", "-o", "old")
    row = table(lab.folder / "old", "measures")["kan"]
    assert (row["macro-F1"], row["BWT"]) == ("", "0")
