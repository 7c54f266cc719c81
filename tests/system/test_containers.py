"""Parquet, workbooks and compressed files, and those made to exhaust memory."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import zipfile

import pytest
from harness import ROOT

TABLE = b'text,label\n"Good, caf\xc3\xa9",1\nSo bad,0\n'
PARQUET = ROOT / "tests/fixtures/table.parquet"
ROWS = """<row r="1"><c r="A1" t="inlineStr"><is><t>Export of May</t></is></c></row>
<row r="3"><c r="A3" t="s"><v>0</v></c><c r="C3" t="inlineStr"><is><t>label</t></is></c></row>
<row r="4"><c r="A4" t="s"><v>1</v></c><c r="C4"><f>2-1</f><v>1</v></c></row>
<row r="5"><c r="A5" t="str"><f>B9</f><v>So bad</v></c><c r="B5"/><c r="C5"><v>0</v></c></row>"""
STRINGS = """<sst><si><t>text</t></si>
<si><r><t xml:space="preserve">Good, </t></r><r><t>caf&#233;</t></r><rPh><t>x</t></rPh></si>
</sst>"""


STYLES = """<styles><numFmts><numFmt numFmtId="164" formatCode="[$-409]d\\-mmm;@"/>
<numFmt numFmtId="165" formatCode="0 &quot;days&quot;;[Red]0"/></numFmts>
<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styles>"""


def write_workbook(path, sheets, properties=""):
    """Its parts have odd names, in another case than their links, and one link leads nowhere."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        links = "".join(
            f'<R Id="{name}" Type="x/worksheet" Target="../{name}.xml"/>' for name in sheets
        )
        links += '<R Id="s" Type="x/sharedStrings" Target="/xl/strings.xml"/>'
        links += '<R Id="t" Type="x/styles" Target="styles.xml"/>'
        links += '<R Id="u" Type="x/styles" Target="gone.xml"/>'
        book.writestr("_rels/.rels", '<R Type="x/officeDocument" Target="xl/book2.xml"/>')
        book.writestr("xl/book2.xml", f"<workbook>{properties}{listed}</workbook>")
        book.writestr("xl/_rels/book2.xml.rels", f"<Rs>{links}</Rs>")
        book.writestr("xl/Strings.xml", STRINGS)
        book.writestr("xl/styles.xml", STYLES)
        for name, rows in sheets.items():
            book.writestr(f"{name}.xml", f"<worksheet>{rows}</worksheet>")
    return path


def sheet_of(*rows):
    """A cell is a text, a number with its style, or None."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return "<c/>" if value is None else f'<c s="{value[1]}"><v>{value[0]}</v></c>'

    return "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)


def kept_cells(shop, file):
    shop.stock("book")
    job = shop.lab.run("predict", "m.h5", file, "--keep-columns")
    return list(csv.DictReader(io.StringIO(job.stdout)))


def zstd_frame(raw):
    """One stored block."""
    return (
        b"\x28\xb5\x2f\xfd\x20"
        + bytes([len(raw)])
        + (len(raw) << 3 | 1).to_bytes(3, "little")
        + raw
    )


def preview(lab, *arguments):
    shown = json.loads(lab.run("inspect", *arguments, "--json").stdout)["preview"]
    return [(row["text"], row["label"]) for row in shown]


@pytest.mark.parametrize("pack", [lambda raw: bz2.compress(raw, 1), lzma.compress, zstd_frame])
def test_a_compressed_file_is_read_whole_or_not_at_all(lab, pack):
    (lab.folder / "r").write_bytes(pack(TABLE[:14]) + pack(TABLE[14:]))
    assert preview(lab, "r") == [("Good, café", "1"), ("So bad", "0")]
    (lab.folder / "r").write_bytes(pack(TABLE)[:-9])
    lab.start("inspect", "r").refuses("r cannot be read")


def test_a_workbook_gives_every_kind_of_cell_and_asks_which_sheet(lab):
    expected = [("Good, café", "1"), ("So bad", "0")]
    assert preview(lab, write_workbook(lab.folder / "r.xlsx", {"A": "", "B": ROWS})) == expected
    write_workbook(lab.folder / "r.xlsx", {"May": ROWS, "June": ROWS})
    lab.start("inspect", "r.xlsx").refuses("--sheet", "'May', 'June'")
    assert preview(lab, "r.xlsx", "--sheet", "June") == expected


def test_a_sheet_of_notes_and_a_note_beside_the_table_are_passed_over(lab):
    rows = [["text", "label"], *([f"So good {row}", "1"] for row in range(6))]
    rows[2] += [None, "Checked in May."]
    for name, notes in [("Read me", [["By", "Desk"], ["On", "May"]]), ("A", [["Hello"], ["you"]])]:
        write_workbook(lab.folder / "r.xlsx", {name: sheet_of(*notes), "B": sheet_of(*rows)})
        seen = json.loads(lab.run("inspect", "r.xlsx", "--json").stdout)
        assert (seen["examples"], seen["read_as"]["sheet"]) == (6, "B")
    write_workbook(lab.folder / "r.xlsx", {"Notebooks": sheet_of(*rows[:4]), "B": sheet_of(*rows)})
    lab.start("inspect", "r.xlsx").refuses("--sheet")


@pytest.mark.parametrize(("epoch", "day"), [("0", 45300), ("1", 43838)])
def test_a_workbooks_cells_keep_their_types(shop, epoch, day):
    header = ["text", "when", "stay", "order", "mean"]
    row = ['"good1",\tgood2"', (day + 0.5, 1), (day, 2), ("1.14E+8", 0), ("4.7000000000000002", 0)]
    sheets = {"A": sheet_of(header, row, ["bad1 bad2"])}
    write_workbook(shop.folder / "r.xlsx", sheets, f'<workbookPr date1904="{epoch}"/>')
    first, second = kept_cells(shop, "r.xlsx")
    expected = [row[0], "2024-01-09 12:00:00", str(day), "114000000", "4.7"]
    assert [first[name] for name in header] == expected
    assert second["text"] == "bad1 bad2"


def test_parquet_keeps_its_nulls_uuids_and_periods(shop):
    """The fixture is from pyarrow, with a column of pandas' months."""
    rows = kept_cells(shop, ROOT / "tests/fixtures/types.parquet")
    assert [row["meta.label"] for row in rows] == ["", "", "1"]
    assert [row["month"] for row in rows] == ["2024-01-01", "", "2024-12-01"]
    assert rows[0]["id"] == "00010203-0405-0607-0809-0a0b0c0d0e0f"


def test_parquet_is_read(lab):
    assert preview(lab, PARQUET)[0][0] == "The hose reel winds up smoothly and never kinks"


def test_damage_gives_reviews_or_one_message(lab):
    draw = random.Random(0)
    samples = [PARQUET.read_bytes(), write_workbook(lab.folder / "w", {"A": ROWS}).read_bytes()]
    for trial in range(60):
        damaged = bytearray(samples[trial % 2])
        damaged[draw.randrange(5, len(damaged))] = draw.randrange(256)
        (lab.folder / "r").write_bytes(damaged)
        if trial % 3 == 0:
            at = draw.randrange(len(ROWS))
            write_workbook(
                lab.folder / "r", {"A": ROWS[:at] + draw.choice("9Z<s") + ROWS[at + 1 :]}
            )
        job = lab.start("inspect", "r", "--json")
        assert (job.wait(), len(job.errors)) in [(0, 0), (2, 1)], job.stderr


def test_bombs_are_refused_under_a_cap_on_memory(lab):
    rows = b"a b,1\n" * (12 << 20)
    (lab.folder / "r.gz").write_bytes(gzip.compress(rows))
    (lab.folder / "r.bz2").write_bytes(bz2.compress(b"\n" * (200 << 20)))
    with zipfile.ZipFile(lab.folder / "r.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("r.csv", rows)
    write_workbook(lab.folder / "r.xlsx", {"A": " " * (100 << 20)})
    for name in ["r.gz", "r.bz2", "r.zip", "r.xlsx"]:
        job = lab.spawn("bash", "-c", 'ulimit -d 1500000; exec kan_dist inspect "$0"', name)
        job.refuses(name, "500 times")


def test_a_page_of_parquet_that_fails_its_checksum_is_refused(lab):
    sound = (ROOT / "tests/fixtures/checksums.parquet").read_bytes()
    (lab.folder / "r.parquet").write_bytes(sound)
    assert "The lid broke." in lab.run("inspect", "r.parquet").stdout
    (lab.folder / "r.parquet").write_bytes(sound.replace(b"lid broke", b"lid works"))
    lab.start("inspect", "r.parquet").refuses("r.parquet", "checksum")
