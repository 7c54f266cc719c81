"""From what people pass to what the native module takes."""

import os
from collections.abc import Iterable, Mapping, Set
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

PathName = str | os.PathLike[str]
Settings = Mapping[str, str | int | float | bool]


def column(values: Iterable[Any], name: str) -> list[Any]:
    """Iterating over a string or a table would give its letters or its headings."""
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list, an array or a column, not {type(values).__name__}")
    shape: tuple[int, ...] = getattr(values, "shape", (0,))
    if len(shape) == 1:
        return list(values)
    if len(shape) != 2 or shape[1] != 1:
        raise ValueError(f"{name} has the shape {shape}; give one column")
    return list(np.asarray(values, dtype=object)[:, 0])


def texts_of(values: Iterable[str], name: str = "texts") -> list[str]:
    texts = column(values, name)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            kind = type(text).__name__
            raise TypeError(f"{name}[{index}] is {kind}, not str; fill or drop missing values")
    # Half of an emoji, as a cut string has it, cannot be UTF-8.
    return [text.encode(errors="replace").decode() for text in texts]


def aspects_for(texts: list[str], about: Iterable[str] | None) -> list[str]:
    """One for each text, or none at all."""
    if about is None:
        return []
    aspects = texts_of([about] * len(texts) if isinstance(about, str) else about, "about")
    if len(aspects) != len(texts):
        raise ValueError(f"there are {len(texts)} texts and {len(aspects)} aspects")
    return aspects


def label_of(value: object, name: str) -> str:
    """A list of tags is spelled as in a file."""
    if isinstance(value, list | tuple | set | np.ndarray):
        return ";".join(label_of(tag, name) for tag in value) or "(none)"
    if isinstance(value, bool | np.bool_):
        return str(value)
    if isinstance(value, Real) and np.isfinite(float(value)):
        return str(value).removesuffix(".0")
    if isinstance(value, str) and value.strip():
        return str(value).strip()
    raise ValueError(f"{name} is {value!r}, which is no label; fill or drop missing values")


def labels_for(texts: list[str], labels: Iterable[object]) -> tuple[list[str], str]:
    """Each text's label, and the name of their column, which may say that they are stars."""
    names = [label_of(label, f"labels[{i}]") for i, label in enumerate(column(labels, "labels"))]
    if len(texts) != len(names):
        raise ValueError(f"there are {len(texts)} texts and {len(names)} labels")
    return names, str(getattr(labels, "name", None) or "")


def classes_of(classes: Iterable[object] | None) -> list[str]:
    return [] if classes is None else [str(name) for name in column(classes, "classes")]


def model_path(model: PathName) -> Path:
    """Raises what open() does for a file that cannot be read."""
    path = Path(model)
    if str(path) not in {"starter", "starter-multilingual"}:
        path.open("rb").close()
    return path


def choices_of(
    settings: Settings | None,
    threads: int,
    encoder: PathName | None = None,
    vectors: PathName | None = None,
) -> dict[str, str]:
    given = {"run.threads": threads or None, "data.encoder": encoder, "data.vectors": vectors}
    return {
        key: str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in [*(settings or {}).items(), *given.items()]
        if value is not None
    }
