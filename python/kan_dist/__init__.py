"""Lifelong sentiment analysis: answer from a model, and add clients to it.

>>> kan_dist.Model("starter").predict(["It broke in a week."])
['negative']

kan_dist.sklearn has a classifier for scikit-learn. Messages go to the logger "kan_dist".
"""

from kan_dist import _native
from kan_dist._learning import forget, learn, pin, refresh
from kan_dist._model import Model, UnknownTaskError

__version__: str = _native.VERSION
__all__ = ["Model", "UnknownTaskError", "forget", "learn", "pin", "refresh"]
