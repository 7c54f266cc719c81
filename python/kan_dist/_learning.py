"""Changing a model file, as the commands of these names do. A report is what --json prints."""

import json
import logging
from collections.abc import Iterable
from typing import Any, Literal

from kan_dist import _native
from kan_dist._arguments import (
    PathName,
    Settings,
    aspects_for,
    choices_of,
    column,
    label_of,
    labels_for,
    model_path,
    texts_of,
)

Report = dict[str, Any]


def learn(
    model: PathName,
    task: str,
    texts: Iterable[str],
    labels: Iterable[object],
    *,
    about: Iterable[str] | None = None,
    start: PathName | None = None,
    add: bool = False,
    relearn: bool = False,
    private: bool = False,
    balanced: bool = False,
    tags: bool = False,
    positive: object = None,
    stars: Literal["merge", "keep"] | None = None,
    new_classes: Iterable[object] = (),
    encoder: PathName | None = None,
    threads: int = 0,
    settings: Settings | None = None,
) -> Report:
    """Creates an analytic model or adds a task to it. A new one is a copy of `start`, if given.

    Labels from 1 to 5 need `stars`, unless they are a column whose name says what they are: "merge"
    makes them negative and positive, and "keep" makes each a class. `new_classes` are labels that
    are meant, though they are new to the task or look misspelt.

    With `about`, each label is of that aspect of its text. With `tags`, each is a list of tags, or
    a text such as "food;service". After Ctrl-C the model is as it was, and the same call resumes.
    """
    rows = texts_of(texts)
    names, heading = labels_for(rows, labels)
    if add and relearn:
        raise ValueError("give only one of add and relearn")
    request = _native.Request()
    request.model, request.task = model, task
    request.add, request.relearn = bool(add), bool(relearn)
    request.private, request.balanced = bool(private), bool(balanced)
    request.tags = bool(tags)
    if start is not None:
        request.start = model_path(start)
    if positive is not None:
        request.positive = label_of(positive, "positive")
    choices = choices_of(settings, threads, encoder)
    if stars is not None:
        choices["data.stars"] = stars
    if meant := [label_of(label, "new_classes") for label in column(new_classes, "new_classes")]:
        choices["data.new_classes"] = ",".join(meant)
    report: Report = json.loads(
        _native.learn(request, rows, names, heading, aspects_for(rows, about), choices)
    )
    for warning in report.get("warnings", []):
        logging.getLogger("kan_dist").warning("%s: %s", task, warning)
    return report


def refresh(model: PathName, task: str | Iterable[str] = (), *, threads: int = 0) -> Report:
    """Lets older tasks gain from newer ones: all that are not pinned, or those named."""
    tasks = [task] if isinstance(task, str) else list(task)
    report: Report = json.loads(_native.refresh(model_path(model), tasks, choices_of({}, threads)))
    return report


def forget(model: PathName, task: str, *, threads: int = 0) -> Report:
    """Removes a task, all that the others drew from it, and the version before. It is final."""
    report: Report = json.loads(_native.forget(model_path(model), task, choices_of({}, threads)))
    return report


def forget_rows(
    model: PathName,
    task: str,
    texts: Iterable[str],
    *,
    about: Iterable[str] | None = None,
    encoder: PathName | None = None,
    threads: int = 0,
) -> Report:
    """Takes single reviews out of a task, and removes the version before. It is final."""
    rows = texts_of(texts)
    request = _native.Request()
    request.model, request.task = model_path(model), task
    request.add = request.erases = True
    unused, choices = ["any"] * len(rows), choices_of({}, threads, encoder)
    text = _native.learn(request, rows, unused, "", aspects_for(rows, about), choices)
    report: Report = json.loads(text)
    for warning in report["warnings"]:
        logging.getLogger("kan_dist").warning("%s: %s", task, warning)
    return report


def pin(model: PathName, task: str, *, undo: bool = False) -> None:
    """Holds a task's answers still, or frees them."""
    _native.pin(model_path(model), task, not undo)


def merge(model: PathName, output: PathName, *, name: str) -> None:
    """Writes a new model whose one task, `name`, pools the tasks of sentiment."""
    _native.merge(model_path(model), name, output)


def export(
    model: PathName,
    output: PathName,
    *,
    task: str | None = None,
    encoder: PathName | None = None,
    vectors: PathName | None = None,
) -> None:
    """Writes a file that only answers, to hand to others. With `task` it holds no other."""
    _native.export(model_path(model), task or "", output, choices_of({}, 0, encoder, vectors))
