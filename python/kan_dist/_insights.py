"""What reviews praise and blame."""

import json
import os
from collections.abc import Iterable
from typing import Any, Literal

from kan_dist import _native
from kan_dist._arguments import PathName, Settings, choices_of, column, model_path, texts_of


def cells_for(texts: list[str], values: Iterable[object] | None, name: str) -> list[str]:
    """One for each text, or none at all. A missing value, such as None or NaT, is blank."""
    if values is None:
        return []
    cells = [str(value) for value in column(values, name)]
    if len(cells) != len(texts):
        raise ValueError(f"there are {len(texts)} texts, and {name} has {len(cells)} values")
    return ["" if cell in {"None", "nan", "NaT", "<NA>"} else cell for cell in cells]


def heading_of(heading: object, name: str) -> str:
    if not isinstance(heading, str | None):
        raise TypeError(f"with a file, {name} is the name of one of its columns")
    return heading or ""


def insights(
    reviews: PathName | Iterable[str],
    *,
    by: str | Iterable[object] | None = None,
    dates: str | Iterable[object] | None = None,
    stars: str | Iterable[object] | None = None,
    themes: PathName | None = None,
    title: str = "",
    since: object = None,
    until: object = None,
    compare: Literal["week", "month", "quarter", "year"] | None = None,
    keep: PathName | None = None,
    date_order: Literal["day-first", "month-first"] | None = None,
    output: PathName | Iterable[PathName] = (),
    model: PathName = "starter",
    task: str | None = None,
    threads: int = 0,
    settings: Settings | None = None,
) -> dict[str, Any]:
    """What the command insights prints with --json, for a file or for texts.

    For a file, `by`, `dates` and `stars` name its columns. For texts they hold a value for each.
    `output` names files to write as well, which end in .html, .xlsx, .json or .csv. The rest are
    as that command's flags.
    """
    request = _native.InsightRequest()
    request.model, request.task = model_path(model), task or ""
    request.date_order = date_order or ""
    request.themes, request.keep = themes or "", keep or ""
    request.title, request.compare = title, compare or ""
    request.since, request.until = str(since or ""), str(until or "")
    request.outputs = [output] if isinstance(output, str | os.PathLike) else list(output)
    choices = choices_of(settings, threads)
    if isinstance(reviews, str | os.PathLike):
        request.input = reviews
        request.by, request.date_column = heading_of(by, "by"), heading_of(dates, "dates")
        if heading := heading_of(stars, "stars"):
            choices["data.label_column"] = heading
        return dict(json.loads(_native.insights(request, None, [], [], [], choices)))
    texts = texts_of(reviews, "reviews")
    request.input = "reviews"
    request.by = "" if by is None else str(getattr(by, "name", None) or "group")
    cells = cells_for(texts, dates, "dates"), cells_for(texts, by, "by")
    ratings = cells_for(texts, stars, "stars")
    return dict(json.loads(_native.insights(request, texts, *cells, ratings, choices)))
