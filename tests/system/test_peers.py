"""Agreement with other software: PyTorch, SciPy, and a real browser.

launch/test.sh runs these with the Python of launch/environments/peer.txt.
"""

import subprocess
import sys

import pytest
from harness import ROOT, json_lines, read_json


def test_the_h5py_example_repeats_our_predictions(lab):
    pytest.importorskip("torch")
    order = ["--sequences", "1", "--order", "Baby,Books"]
    lab.run("--methods", "kan,one,hat,best", *order)
    # On its own, best reads the n-grams' weights and a long review's end.
    lab.run("--methods", "best", "--out", "alone", *order)
    long = "so1 good2 bad3 " * 140 + "good1 good4 so2 bad2"
    (lab.folder / "in.txt").write_text("Good1, bad2... unknown SO3\n\n" + long)
    for run in ["out/kan", "out/one", "out/hat", "out/best", "alone/best"]:
        script = "predict_best.py" if run.endswith("best") else "predict.py"
        lab.run("export", f"{run}/0/model.h5", "--task", "Books", "-o", "books.h5")
        ours = lab.run("predict", "books.h5", "--tokens", "in.txt").stdout
        example = [sys.executable, ROOT / "examples" / script, lab.folder / "books.h5"]
        theirs = subprocess.run(
            example, input=ours, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
        for one, other in zip(json_lines(ours), json_lines(theirs), strict=True):
            assert one["label"] == other["label"]
            assert one["probability"] == pytest.approx(other["probability"], abs=1e-4)


def test_intervals_and_t_tests_match_scipy(lab):
    stats = pytest.importorskip("scipy.stats")
    lab.run("--methods", "kan,lsc", "--sequences", "5", "--set", "train.max_epochs=1")
    lab.run("--methods", "ncl", "--sequences", "3", "--set", "train.max_epochs=1")
    results = read_json(lab.out / "results.json")
    scores = {
        method: [sum(run["accuracy"][-1]) / 3 for run in results["runs"] if run["method"] == method]
        for method in results["summary"]
    }
    for method in ["lsc", "ncl"]:
        own, summary = scores[method], results["summary"][method]
        assert summary["p_value"] == pytest.approx(
            stats.ttest_rel(scores["kan"][: len(own)], own).pvalue
        )
        margin = stats.t.ppf(0.975, len(own) - 1) * stats.sem(own)
        assert summary["ci95"]["all_tasks"] == pytest.approx(margin)


MARKS_OUTSIDE_THEIR_PLOT = """
return [...document.querySelectorAll('svg > *')].filter(mark => {
  const inner = mark.getBoundingClientRect(), outer = mark.parentNode.getBoundingClientRect();
  return inner.left < outer.left - 2 || inner.right > outer.right + 2 ||
         inner.top < outer.top - 2 || inner.bottom > outer.bottom + 2;
}).map(mark => mark.outerHTML)"""


def test_the_page_works_in_a_browser(lab, browser):
    name = '<script>document.title=1;é"&amp; Cell_Phones_and_Accessories'
    for split in ["train", "dev", "test"]:
        (lab.folder / f"data/Baby_{split}.tsv").rename(lab.folder / f"data/{name}_{split}.tsv")
    lab.run("--methods", "kan,one,joint,lsc")
    browser.get((lab.out / "report.html").as_uri())

    def texts(selector):
        return [found.text for found in browser.find_elements("css selector", selector)]

    assert browser.title == "kan_dist report"
    assert name in texts("#table2 tbody th")
    assert texts("#table1 thead th") == ["method", "orders", "all tasks", "last task", "p"]
    assert not texts("#departures")  # These tasks are not the paper's.
    assert {
        "Accuracy as tasks accrue.",
        "Gain over ONE.",
        "kan/0.",
        "Dev accuracy.",
        "Open share.",
        "Units changed.",
        "Overlap in kan/0.",
    } <= set(texts("figcaption b"))
    assert texts("svg:not(:has(circle, rect)), script, [src], [href]") == []
    assert browser.get_log("browser") == []
    for width in [1280, 500]:
        browser.set_window_size(width, 900)
        assert browser.execute_script(MARKS_OUTSIDE_THEIR_PLOT) == []
        assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
