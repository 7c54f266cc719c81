"""A classifier of texts for scikit-learn, which this module alone needs."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from kan_dist import Model, learn
from kan_dist._arguments import PathName, column

TASK = "scikit-learn"


class Classifier(ClassifierMixin, BaseEstimator):
    """The method analytic, on raw texts. Every distinct label is a class, ratings too.

    It draws on the tasks of the model `start`, such as "starter", which never changes. With few
    rows of sentiment, name the `positive` label. A pickle holds the model with its sums.
    """

    def __init__(
        self,
        *,
        start: PathName | None = None,
        encoder: PathName | None = None,
        positive: object = None,
        balanced: bool = False,
        threads: int = 0,
    ) -> None:
        self.start = start
        self.encoder = encoder
        self.positive = positive
        self.balanced = balanced
        self.threads = threads

    def fit(self, X: Iterable[str], y: Iterable[object]) -> "Classifier":
        labels = np.asarray(column(y, "y"))
        check_classification_targets(labels)
        classes, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        if (counts < 2).any():
            raise ValueError(f"the class {classes[counts.argmin()]} has one row; it needs two")
        if self.positive is not None and self.positive not in list(classes):
            raise ValueError(f"positive is {self.positive!r}, which is none of {list(classes)}")
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "model.h5"
            learn(
                file,
                TASK,
                X,
                codes,
                start=self.start,
                balanced=self.balanced,
                positive=None if self.positive is None else list(classes).index(self.positive),
                encoder=self.encoder,
                threads=self.threads,
                stars="keep",
            )
            self.classes_, self.model_file_ = classes, file.read_bytes()
        self._opened: dict[int, Model] = {}
        return self

    def predict_proba(self, X: Iterable[str]) -> NDArray[np.float64]:
        check_is_fitted(self)
        # A forked worker opens a copy of its own, and no file outlives the opening.
        self._opened = self._opened or {}  # An earlier release's pickle has None.
        if os.getpid() not in self._opened:
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder) / "model.h5"
                file.write_bytes(self.model_file_)
                self._opened[os.getpid()] = Model(file, encoder=self.encoder, threads=self.threads)
        probabilities = self._opened[os.getpid()].predict_proba(X, TASK)
        # A classifier has no way to give no label, so this is refused as NaN in a table is.
        for row in np.flatnonzero(np.isnan(probabilities[:, 0])):
            raise ValueError(f"X[{row}] has no text to judge, or is foreign; drop such rows")
        return probabilities

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_opened": {}}

    def __sklearn_tags__(self) -> object:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
