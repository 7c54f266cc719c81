"""Answering."""

import json
import logging
import math
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from kan_dist import _native
from kan_dist._arguments import (
    PathName,
    Settings,
    aspects_for,
    choices_of,
    classes_of,
    labels_for,
    model_path,
    texts_of,
)

Result = TypeVar("Result")


class UnknownTaskError(KeyError, ValueError):
    """The model has no task of that name."""

    __str__ = ValueError.__str__


def in_pieces(count: int, work: Callable[[slice], list[Result]]) -> list[Result]:
    """Python sees Ctrl-C between calls, so each is kept to about half a second."""
    results: list[Result] = []
    size = 4
    while True:
        start = time.monotonic()
        results += work(slice(len(results), len(results) + size))
        if len(results) == count:
            return results
        size = size * 2 if time.monotonic() - start < 0.4 else max(4, size * 3 // 4)


def warn_of_unjudged(unjudged: list[bool]) -> None:
    if any(unjudged):
        logging.getLogger("kan_dist").warning(
            "texts[%d], and %d more, got no label: no text to judge, or none that can be read",
            unjudged.index(True),
            sum(unjudged) - 1,
        )


class Model:
    """A model file as it was when opened, or "starter". Any number of threads may call it.

    `encoder` and `vectors` are needed only if they have moved. Up to `threads` share the work of
    one call; 0 is every core. `task` may be left out wherever the model has only one.
    """

    def __init__(
        self,
        path: PathName,
        *,
        encoder: PathName | None = None,
        vectors: PathName | None = None,
        threads: int = 0,
        settings: Settings | None = None,
    ) -> None:
        file = model_path(path)
        self._path = file.absolute() if file.is_file() else file
        self._choices = choices_of(settings, threads, encoder, vectors)
        self._opened = {os.getpid(): _native.Model(self._path, self._choices)}

    @property
    def _model(self) -> _native.Model:
        """A forked or unpickled copy has none of the threads, so it opens the file again."""
        if os.getpid() not in self._opened:
            self._opened[os.getpid()] = _native.Model(self._path, self._choices)
        return self._opened[os.getpid()]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_opened": {}}

    def __repr__(self) -> str:
        return f"kan_dist.Model({str(self._path)!r})"

    @property
    def tasks(self) -> list[str]:
        return self._model.tasks()

    def classes(self, task: str | None = None, *, general: bool = False) -> list[str]:
        return self._model.classes(self._index(task, general))

    def predict(
        self,
        texts: Iterable[str],
        task: str | None = None,
        *,
        general: bool = False,
        route: bool = False,
        about: Iterable[str] | None = None,
        classes: Iterable[str] | None = None,
    ) -> list[str | None]:
        """Each text's label, or that of the aspect of it that `about` names.

        A text that cannot be judged, such as an empty one or "N/A", gets None; answer() says why.
        `general` answers without a task, and `route` finds each one's. `classes` restricts the
        choice.
        """
        lines = self.answer(texts, task, general=general, route=route, about=about, classes=classes)
        labels = [line["label"] for line in lines]
        warn_of_unjudged([label is None for label in labels])
        return labels

    def aspects(self, texts: Iterable[str], task: str | None = None) -> list[list[dict[str, Any]]]:
        """Each text's aspects, with their places and labels."""
        return [line["aspects"] for line in self.answer(texts, task, aspects=True)]

    def predict_proba(
        self,
        texts: Iterable[str],
        task: str | None = None,
        *,
        general: bool = False,
        classes: Iterable[str] | None = None,
    ) -> NDArray[np.float64]:
        """A row for each text, with columns in the order of classes(). NaN for no text."""
        index = self._index(task, general)
        given = texts_of(texts)
        chosen = classes_of(classes)
        rows = in_pieces(
            len(given), lambda piece: self._model.probabilities(given[piece], index, chosen)
        )
        warn_of_unjudged([math.isnan(row[0]) for row in rows])
        return np.array(rows, dtype=np.float64).reshape(
            -1, len(rows[0] if rows else chosen or self._model.classes(index))
        )

    def answer(
        self,
        texts: Iterable[str],
        task: str | None = None,
        *,
        general: bool = False,
        route: bool = False,
        explain: bool = False,
        aspects: bool = False,
        about: Iterable[str] | None = None,
        classes: Iterable[str] | None = None,
    ) -> list[dict[str, Any]]:
        """What the command predict prints for each text, with every class's probability."""
        index = self._index(task, general, route)
        given = texts_of(texts)
        named, chosen = aspects_for(given, about), classes_of(classes)

        def answer_piece(piece: slice) -> list[dict[str, Any]]:
            text = self._model.answer(given[piece], index, explain, aspects, named[piece], chosen)
            return list(json.loads(text))

        return in_pieces(len(given), answer_piece)

    def evaluate(
        self,
        texts: Iterable[str],
        labels: Iterable[object],
        task: str | None = None,
        *,
        general: bool = False,
        about: Iterable[str] | None = None,
        classes: Iterable[str] | None = None,
        stars: Literal["merge", "keep"] | None = None,
    ) -> dict[str, Any]:
        """What the command eval prints with --json: accuracy, F1, calibration and confusion."""
        given = texts_of(texts)
        names, heading = labels_for(given, labels)
        choices = {"data.stars": str(stars)} if stars else {}
        index, named = self._index(task, general), aspects_for(given, about)
        return dict(
            json.loads(
                self._model.evaluate(
                    index, classes_of(classes), given, names, heading, named, choices
                )
            )
        )

    def _index(self, task: str | None, general: bool, route: bool = False) -> _native.Target:
        if (task is not None) + general + route > 1:
            raise ValueError("give only one of task, general and route")
        if general or route:
            return _native.GENERAL if general else _native.ROUTED
        if not isinstance(task, str | None):
            raise TypeError(f"task must be a str, not {type(task).__name__}")
        model = self._model
        try:
            return model.index(task or "")
        except ValueError as error:
            raise (UnknownTaskError if task else ValueError)(str(error)) from None
