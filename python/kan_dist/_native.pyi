from os import PathLike
from typing import TypeAlias

_Path: TypeAlias = str | PathLike[str]

VERSION: str
GENERAL: int
ROUTED: int
NO_TEXT: str

class Model:
    def __init__(self, path: _Path, choices: dict[str, str], /) -> None: ...
    def tasks(self) -> list[str]: ...
    def index(self, task: str, /) -> int: ...
    def classes(self, task: int, /) -> list[str]: ...
    def answer(
        self, texts: list[str], task: int, explain: bool, aspects: bool, about: list[str], /
    ) -> str: ...
    def probabilities(self, texts: list[str], task: int, /) -> list[list[float]]: ...

class Request:
    model: _Path
    task: str
    start: _Path
    add: bool
    relearn: bool
    private: bool
    balanced: bool
    positive: str

def learn(
    request: Request,
    texts: list[str],
    labels: list[str],
    labels_name: str,
    about: list[str],
    choices: dict[str, str],
    /,
) -> str: ...
def refresh(model: _Path, tasks: list[str], choices: dict[str, str], /) -> str: ...
def forget(model: _Path, task: str, choices: dict[str, str], /) -> str: ...
def pin(model: _Path, task: str, pinned: bool, /) -> bool: ...
