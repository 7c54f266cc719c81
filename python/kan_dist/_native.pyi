from os import PathLike
from typing import TypeAlias

_Path: TypeAlias = str | PathLike[str]

class Target: ...

VERSION: str
GENERAL: Target
ROUTED: Target

class Model:
    def __init__(self, path: _Path, choices: dict[str, str], /) -> None: ...
    def tasks(self) -> list[str]: ...
    def index(self, task: str, /) -> Target: ...
    def classes(self, task: Target, /) -> list[str]: ...
    def answer(
        self,
        texts: list[str],
        task: Target,
        explain: bool,
        aspects: bool,
        about: list[str],
        classes: list[str],
        /,
    ) -> str: ...
    def probabilities(
        self, texts: list[str], task: Target, classes: list[str], /
    ) -> list[list[float]]: ...
    def evaluate(
        self,
        task: Target,
        classes: list[str],
        texts: list[str],
        labels: list[str],
        labels_name: str,
        about: list[str],
        choices: dict[str, str],
        /,
    ) -> str: ...

class InsightRequest:
    model: _Path
    task: str
    input: _Path
    by: str
    date_column: str
    date_order: str
    outputs: list[_Path]
    themes: _Path
    keep: _Path
    title: str
    since: str
    until: str
    compare: str

class Request:
    model: _Path
    task: str
    start: _Path
    add: bool
    relearn: bool
    private: bool
    balanced: bool
    tags: bool
    erases: bool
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
def merge(model: _Path, name: str, output: _Path, /) -> float: ...
def export(model: _Path, task: str, output: _Path, choices: dict[str, str], /) -> str: ...
def insights(
    request: InsightRequest,
    texts: list[str] | None,
    dates: list[str],
    groups: list[str],
    stars: list[str],
    choices: dict[str, str],
    /,
) -> str: ...
def pin(model: _Path, task: str, pinned: bool, /) -> bool: ...
