"""Lifelong sentiment analysis: answer from a model, add clients to it, and report on reviews.

>>> kan_dist.Model("starter").predict(["It broke in a week."])
['negative']

kan_dist.sklearn has a classifier for scikit-learn. Messages go to the logger "kan_dist".
"""

from kan_dist import _native
from kan_dist._insights import insights
from kan_dist._learning import export, forget, forget_rows, learn, merge, pin, refresh
from kan_dist._model import Model, UnknownTaskError

__version__: str = _native.VERSION
__all__ = [
    "Model",
    "UnknownTaskError",
    "export",
    "forget",
    "forget_rows",
    "insights",
    "learn",
    "merge",
    "pin",
    "refresh",
]
