"""The command insights: its figures, in each of their forms."""

import csv
import io
import json
import random

import pytest
from clients import invent, make_ready
from opinions import equip, write_guestbook, write_table
from sheets import read_sheet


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
    assert json.loads(job.stdout)["aspects"][0]["periods"][0]["start"] == "2025-01-01"


def test_mistakes_are_refused_before_any_work(shop, insights):
    insights("guests.csv", "--by", "shop").refuses("guests.csv:1", "--by", "'Branch'")
    insights("guests.csv", "-o", "guests.csv").refuses("is the input")
    insights("guests.csv", "--since", "2025-03").refuses("--since", "2025-12-31")
    insights("guests.csv", "--since", "2026-01-01").refuses("no review in that time")
    insights("guests.csv", "--compare", "fortnight").refuses("quarter")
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
    insights("odd.csv", "-o", "odd.pdf").refuses("odd.pdf", ".html")
    insights("odd.csv", "--aspect-column", "branch").refuses("--aspect-list")


def test_the_aspects_of_predict_add_up_to_the_figures(shop, insights):
    (shop.folder / "list.txt").write_text("filler: so1\n-tool1\n")
    for flags in [[], ["--aspect-list", "list.txt"]]:
        figures = json.loads(insights("guests.csv", "--json", *flags).ends_with(0).stdout)
        answers = shop.predict("guests.csv", "--aspects", "--aspect-heads", "heads.h5", *flags)
        signs = {"negative": -1, "neutral": 0, "positive": 1}
        for aspect in figures["aspects"]:
            names = [aspect["aspect"], *aspect["spellings"]]
            said = [[it for it in one["aspects"] if it["aspect"] in names] for one in answers]
            leans = [
                sum(signs[it["label"]] * it["probability"] for it in own) for own in said if own
            ]
            counts = len(leans), sum(lean < 0 for lean in leans), sum(lean > 0 for lean in leans)
            assert counts == (aspect["mentions"], aspect["negative"], aspect["positive"])
        assert ("filler" in [aspect["aspect"] for aspect in figures["aspects"]]) == bool(flags)


def test_a_second_look_encodes_nothing_and_changes_no_figure(shop, insights):
    assert "encoded 0" not in insights("guests.csv", "--keep", "kept").ends_with(0).stderr
    (shop.folder / "list.txt").write_text("filler: so1\n")
    (shop.folder / "themes.txt").write_text("First: tool0\nSecond: tool1\n")
    flags = ["guests.csv", "--json", "--by", "Branch", "--themes", "themes.txt"]
    flags += ["--aspect-list", "list.txt"]
    again = insights(*flags, "--keep", "kept").ends_with(0)
    assert "encoded 0 reviews" in again.stderr
    assert again.stdout == insights(*flags).ends_with(0).stdout
    (kept,) = (shop.folder / "kept").glob("*.readings")
    assert (kept.stat().st_mode & 0o777, b"tool" in kept.read_bytes()) == (0o600, False)


REASONS = {"toy": 1, "wine": 3, "spam": 4}


@pytest.fixture
def complaints(shop):
    """Rows of complaints for three reasons, of which toy costs most and grows, and of praise."""
    make_ready(shop)
    draw = random.Random(0)
    rows = []
    for row in range(480):
        late = row >= 240
        reason = draw.choice(
            [*REASONS, "book", "toy" if late else "book", "toy" if late else "book"]
        )
        words = [f"{reason}{draw.randrange(3)}" for _ in range(5)]
        words += [f"{'good' if reason == 'book' else 'bad'}{number}" for number in range(4)]
        date = f"2025-{row // 40 + 1:02}-{row % 28 + 1:02}"
        rows.append((f"r{row}", date, REASONS.get(reason, 5), " ".join([*words, f"so{row % 8}"])))
    write_table(shop.folder / "all.csv", ("id", "date", "rating", "text"), rows)
    return rows


def figures_of(shop, *flags, file="all.csv", **options):
    job = shop.lab.run("insights", file, "--model", "m.h5", "--json", *flags, **options)
    return json.loads(job.stdout)


def reasons_in(theme):
    return {quote["text"].split()[0][:-1] for quote in theme["complaints"]}


def test_themes_are_found_named_costed_and_lead_to_their_reviews(shop, complaints):
    figures = figures_of(shop, "-o", "all.xlsx")
    blamed = [theme for theme in figures["themes"] if theme["negative"]]
    assert all(len(reasons_in(theme)) == 1 for theme in blamed)
    assert [reasons_in(theme) for theme in blamed] == [{"toy"}, {"wine"}, {"spam"}]
    assert all(reasons_in(theme).pop() in theme["theme"].lower() for theme in blamed)
    assert [theme["trend"]["change"] for theme in blamed] == ["worse", "unclear", "unclear"]
    assert figures["overall"]["stars_trend"]["change"] == "worse"

    reviews = read_sheet(shop.folder / "all.xlsx", 2)
    assert [(row["id"], row["stars"]) for row in reviews] == [(it[0], it[2]) for it in complaints]
    first = {row["id"] for row in reviews if row["themes complained of"] == blamed[0]["theme"]}
    assert first == {quote["id"] for quote in blamed[0]["complaints"]}
    assert read_sheet(shop.folder / "all.xlsx", 1)[1]["complaints"] == len(first)

    write_table(shop.folder / "back.csv", ("id", "date", "rating", "text"), complaints[::-1])
    backwards = figures_of(shop, file="-", text=(shop.folder / "back.csv").read_text())
    for key in ["theme", "negative", "stars_lost"]:
        assert [it[key] for it in backwards["themes"]] == [it[key] for it in figures["themes"]]


def test_a_clients_own_themes_come_from_a_list_or_from_a_task(shop, complaints):
    (shop.folder / "themes.txt").write_text("Toys: toy0 toy1 toy2\nDrink: wine0 wine1 wine2\n")
    listed = figures_of(shop, "--themes", "themes.txt")["themes"]
    assert [(it["theme"], reasons_in(it)) for it in listed] == [
        ("Toys", {"toy"}),
        ("Drink", {"wine"}),
    ]
    shop.learn("reason", invent(120, "so", {kind: kind for kind in [*REASONS, "book"]}))
    learned = figures_of(shop)["themes"]
    assert sorted(theme["theme"] for theme in learned) == sorted([*REASONS, "book"])
    assert reasons_in(learned[0]) == {"toy"}


def test_a_range_of_dates_and_the_last_period_against_the_one_before(shop, complaints):
    figures = figures_of(
        shop, "--since", "2025-02-01", "--until", "2025-07-31", "--compare", "month"
    )
    trend = figures["overall"]["trend"]
    assert (figures["earlier_from"], figures["later_from"]) == ("2025-06-01", "2025-07-01")
    assert [figures["reviews"], trend["earlier"]["mentions"], trend["later"]["mentions"]] == [
        240,
        40,
        40,
    ]


def test_predict_gives_a_sheet_back_with_its_answers(shop):
    shop.stock("book")
    header = ("Order", "label", "Review", "Weight")
    rows = [("007", "=1+1", "good1 <b>&\x07 _x0041_ good2", "1.5"), ("8", "", "bad1\nbad2", "x")]
    write_table(shop.folder / "sheet.csv", header, rows)
    flags = ["predict", "m.h5", "sheet.csv", "--keep-columns"]
    shop.lab.run(*flags, "-o", "answers.xlsx")
    first, second = read_sheet(shop.folder / "answers.xlsx", 1)
    assert (first["Order"], first["label"], first["Review"]) == rows[0][:3]
    assert (second["Order"], second["Review"], second["predicted label"]) == (
        8,
        rows[1][2],
        "negative",
    )
    table = list(csv.reader(io.StringIO(shop.lab.run(*flags).stdout)))
    assert (table[0][:6], table[1][1]) == ([*header, "task", "predicted label"], "'=1+1")
    assert shop.lab.run("predict", "m.h5", "--keep-columns", text="good1\n").stdout.startswith(
        "text,"
    )
    shop.lab.start(*flags, "-o", "answers.json").refuses(".xlsx")
    assert sorted(path.name for path in shop.folder.glob("*answers*")) == ["answers.xlsx"]


def test_pros_and_cons_take_their_sides_and_repeated_rows_count_once(shop, insights):
    rows = [(f"r{row}", "bad1 tool0 bad2", "good1 tool1 good2", 9) for row in range(5)]
    rows.append(("r5", "good1 tool0 good2", "No Negative", 7))
    write_table(shop.folder / "two.csv", ("id", "pros", "cons", "score"), rows * 3)
    job = insights("two.csv", "--json").ends_with(0)
    figures = json.loads(job.stdout)
    sides = {one["aspect"]: (one["positive"], one["negative"]) for one in figures["aspects"]}
    assert (figures["reviews"], sides) == (6, {"tool0": (6, 0), "tool1": (0, 5)})
    assert figures["overall"]["stars"] == pytest.approx((5 * 9 + 7) / 12, abs=1e-3)
    assert "skipped 12 records from here on: a repeat" in job.stderr
    answers = shop.predict("two.csv", "--aspects", "--aspect-heads", "heads.h5")
    assert [one["label"] for one in answers[0]["aspects"]] == ["positive", "negative"]


def test_where_no_trend_can_be_judged_the_report_says_why(shop, insights):
    rows = [(f"{row + 2} weeks ago", f"good{row} tool1 good2") for row in range(6)]
    write_table(shop.folder / "ago.csv", ("when", "text"), rows)
    assert "'2 weeks ago'" in insights("ago.csv").ends_with(0).stderr

    rows = [
        (f"2025-0{half + 1}-{day + 1:02}", f"v{half}", f"{word}1 tool1 {word}2")
        for half, word in enumerate(["good", "bad"])
        for day in range(20)
    ]
    write_table(shop.folder / "apart.csv", ("date", "version", "text"), rows)
    job = insights("apart.csv", "--by", "version", "-o", "page.html").ends_with(0)
    assert "no trend is judged" in job.stderr
    assert "No clear change" not in (shop.folder / "page.html").read_text()
