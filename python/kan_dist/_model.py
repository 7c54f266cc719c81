"""Answering."""

import json
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from kan_dist import _native
from kan_dist._arguments import PathName, Settings, choices_of, model_path, texts_of

Result = TypeVar("Result")


class UnknownTaskError(KeyError, ValueError):
    """The model has no task of that name."""

    __str__ = ValueError.__str__


def in_pieces(texts: list[str], work: Callable[[list[str]], list[Result]]) -> list[Result]:
    """Python sees Ctrl-C between calls, so each is kept to about half a second."""
    results: list[Result] = []
    size = 4
    while True:
        start = time.monotonic()
        results += work(texts[len(results) : len(results) + size])
        if len(results) == len(texts):
            return results
        size = size * 2 if time.monotonic() - start < 0.4 else max(4, size * 3 // 4)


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
    ) -> list[str]:
        """Each text's label. `general` answers without a task, and `route` finds each one's."""
        return [line["label"] for line in self.answer(texts, task, general=general, route=route)]

    def predict_proba(
        self, texts: Iterable[str], task: str | None = None, *, general: bool = False
    ) -> NDArray[np.float64]:
        """A row for each text, with columns in the order of classes()."""
        index = self._index(task, general)
        rows = in_pieces(texts_of(texts), lambda piece: self._model.probabilities(piece, index))
        return np.array(rows, dtype=np.float64).reshape(-1, len(self._model.classes(index)))

    def answer(
        self,
        texts: Iterable[str],
        task: str | None = None,
        *,
        general: bool = False,
        route: bool = False,
        explain: bool = False,
    ) -> list[dict[str, Any]]:
        """What the command predict prints for each text, with every class's probability."""
        index = self._index(task, general, route)
        return in_pieces(
            texts_of(texts), lambda piece: json.loads(self._model.answer(piece, index, explain))
        )

    def _index(self, task: str | None, general: bool, route: bool = False) -> int:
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
