"""The command insights: its figures, in each of their forms."""

import csv
import io
import json

import pytest
from opinions import equip, write_guestbook, write_table


@pytest.fixture
def insights(shop):
    flags = ["--model", "m.h5", *equip(shop)]
    write_guestbook(shop.folder / "guests.csv", filler="=so1")
    return lambda *more, **options: shop.lab.start("insights", *flags, *more, **options)


def test_the_figures_show_what_was_planted_on_any_number_of_ranks(shop, insights):
    flags = ["guests.csv", "--by", "branch", "--json"]
    job = insights(*flags, "-o", "figures.csv", "-o", "page.html").ends_with(0)
    assert "text from column 'Review', dates from column 'Date'" in job.stderr
    assert insights(*flags, ranks=3).ends_with(0).stdout == job.stdout
    first, second, *_ = json.loads(job.stdout)["aspects"]
    assert (first["aspect"], first["mentions"], second["mentions"]) == ("tool0", 240, 180)
    assert first["negative"] == pytest.approx(80, abs=8)
    assert first["interval"][0] < 1 / 3 < first["interval"][1]
    assert (first["trend"]["change"], second["trend"]["change"]) == ("worse", "unclear")
    assert sum(period["mentions"] for period in first["periods"]) == 240
    verdicts = {group["group"]: group["against_the_rest"] for group in second["groups"]}
    assert verdicts == {"North": "worse", "South": "better", "=so1": "better"}
    lines = (shop.folder / "guests.csv").read_text().splitlines()
    assert all(quote["text"] in lines[quote["line"] - 1] for quote in first["complaints"])

    rows = list(csv.DictReader(io.StringIO((shop.folder / "figures.csv").read_text())))
    assert (rows[0]["aspect"], int(rows[0]["negative"])) == ("tool0", first["negative"])
    assert {row["part"] for row in rows if row["scope"] == "group"} == {"North", "South", "'=so1"}


def test_dates_of_unknown_order_are_not_guessed(shop, insights):
    rows = [(f"0{day}/0{day % 2 + 1}/2025", f"good{day} tool1 good2") for day in range(1, 8)]
    write_table(shop.folder / "few.csv", ("date", "text"), rows)
    job = insights("few.csv", "--json").ends_with(0)
    assert "period" not in json.loads(job.stdout)
    assert "few.csv:2" in job.stderr
    assert "--date-order day-first" in job.stderr
    job = insights("few.csv", "--json", "--date-order", "day-first").ends_with(0)
    assert json.loads(job.stdout)["aspects"][0]["periods"][0]["start"] == "2024-12-30"


def test_mistakes_are_refused_before_any_work(shop, insights):
    insights("guests.csv", "--by", "shop").refuses("guests.csv:1", "--by", "'Branch'")
    insights("guests.csv", "-o", "guests.csv").refuses("is the input")
    (shop.folder / "empty.csv").write_text("")
    insights("empty.csv", "-o", "page.html").refuses("no reviews")
    assert not list(shop.folder.glob("page*"))


def test_what_cannot_be_used_is_named(shop, insights):
    header = ("user_joined_date", "date", "branch", "text")
    texts = ["so1 good1 tool0 good2", "nan", "so2 bad1 tool0 bad2"]
    write_table(shop.folder / "odd.csv", header, [("2019-01-02", "Mar-24", "", t) for t in texts])
    job = insights("odd.csv", "--json", "--by", "branch").ends_with(0)
    assert json.loads(job.stdout)["reviews"] == 2
    for text in ["a date that could not be read", "--by is blank", "no text"]:
        assert text in job.stderr
    insights("odd.csv", "-o", "odd.xlsx").refuses("odd.xlsx", ".html")
    insights("odd.csv", "--aspect-column", "branch").refuses("--aspect-list")
