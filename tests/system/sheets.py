"""Reads a workbook back with the standard library."""

import re
import zipfile
from xml.etree import ElementTree


def cell_value(cell):
    assert cell.find("{*}f") is None
    if cell.get("t") is None:
        return float(cell.findtext("{*}v"))
    text = cell.findtext("{*}is/{*}t")
    return re.sub("_x([0-9A-F]{4})_", lambda found: chr(int(found[1], 16)), text)


def read_sheet(path, number):
    """A dict for each row, by the header's names."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: ElementTree.fromstring(archive.read(name)) for name in archive.namelist()}
    header, *rows = (
        {cell.get("r").rstrip("0123456789"): cell_value(cell) for cell in row}
        for row in parts[f"xl/worksheets/sheet{number}.xml"].iterfind("{*}sheetData/{*}row")
    )
    return [{name: row.get(column) for column, name in header.items()} for row in rows]
