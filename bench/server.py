"""Times kan_dist serve beside predict and FastAPI. With --soak, it watches its memory instead."""

import argparse
import asyncio
import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean, median

from compare import physical_cores, print_table
from serving import predict as timed

CALLERS = 32


@contextlib.contextmanager
def started(*command: str | Path) -> Iterator[tuple[int, int]]:
    """Its port and its process id."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout is not None
        try:
            yield int(json.loads(server.stdout.readline())["url"].rpartition(":")[2]), server.pid
        finally:
            server.terminate()


def request_for(task: str, text: str) -> bytes:
    body = json.dumps({"task": task, "inputs": text})
    head = f"Host: bench\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"POST /predict HTTP/1.1\r\n{head}\r\n\r\n{body}".encode()


def seconds_for(port: int, requests: Iterable[bytes], callers: int) -> float:
    """Each caller sends one, waits for its answer, and takes the next."""
    rest = iter(requests)

    async def call() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in rest:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"content-length: (\d+)", head, re.IGNORECASE)
            if length is None or not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(head)
            await reader.readexactly(int(length[1]))
        writer.close()

    async def call_all() -> None:
        await asyncio.gather(*(call() for _ in range(callers)))

    start = time.perf_counter()
    asyncio.run(call_all())
    return time.perf_counter() - start


def rate(port: int, requests: list[bytes]) -> float:
    seconds_for(port, requests[:8], 4)
    return len(requests) / seconds_for(port, requests, CALLERS)


def one_round(given: argparse.Namespace, requests: list[bytes], scratch: Path) -> dict[str, float]:
    (scratch / "one.txt").write_text("It broke in a week.\n")
    command = ["kan_dist", "predict", given.model, "--task", given.task]
    whole, opening = (
        timed(command, it, scratch / "out")[0] for it in [given.texts, scratch / "one.txt"]
    )
    rates = {"`predict`, on a file": (len(requests) - 1) / (whole - opening)}
    with started("kan_dist", "serve", given.model, "--port", "0") as (port, _):
        rates["`serve`"] = rate(port, requests)
    about = json.loads(subprocess.check_output(["kan_dist", "inspect", given.model, "--json"]))
    peer = [sys.executable, Path(__file__).with_name("server_peer.py"), about["encoder"]["place"]]
    for threads in sorted({1, len(physical_cores())}):
        with started(*peer, about["settings"]["encoder.layer"], str(threads)) as (port, _):
            rates[f"FastAPI, {threads} of PyTorch's threads a request"] = rate(port, requests)
    return rates


def overhead(given: argparse.Namespace, scratch: Path) -> float:
    """On the shortest of reviews, so that the model's own time varies least."""
    count, text = 500, "Good."
    (scratch / "short.txt").write_text(f"{text}\n" * count)
    own = ["callers", given.model, given.task, str(scratch / "short.txt"), "1"]
    with started("kan_dist", "serve", given.model, "--port", "0") as (port, _):
        return median(
            seconds_for(port, [request_for(given.task, text)] * count, 1) / count
            - 1 / float(subprocess.check_output(own))
            for _ in range(5)
        )


def compare(given: argparse.Namespace, requests: list[bytes], scratch: Path) -> None:
    rounds = [one_round(given, requests, scratch) for _ in range(given.rounds)]
    rows = [
        [
            name,
            f"{median(it[name] for it in rounds):.1f}",
            f"{median(it['`serve`'] / it[name] for it in rounds):.2f}",
        ]
        for name in rounds[0]
    ]
    print_table([f"{CALLERS} callers", "Reviews a second", "`serve`'s ratio"], rows)
    print(f"One caller waits {1000 * overhead(given, scratch):.2f} ms beyond the model's own time.")


def soak(given: argparse.Namespace, requests: list[bytes], scratch: Path) -> None:
    model, parts, memory = scratch / "model.h5", 100, []
    shutil.copy(given.model, model)
    with started("kan_dist", "serve", model, "--port", "0") as (port, process):
        for _ in range(parts):
            Path(shutil.copy(given.model, scratch / "next.h5")).rename(model)
            seconds_for(
                port, itertools.islice(itertools.cycle(requests), given.soak // parts), CALLERS
            )
            pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
            memory.append(pages * os.sysconf("SC_PAGESIZE") / 1e6)
    tenths = ", ".join(f"{mean(memory[first : first + 10]):.1f}" for first in range(0, parts, 10))
    print(f"{given.soak:,} requests and {parts} reloads, with no error. MB by tenths: {tenths}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--task", required=True)
    parser.add_argument("--texts", type=Path, required=True, help="a review a line")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--soak", type=int, metavar="REQUESTS")
    given = parser.parse_args()
    requests = [request_for(given.task, text) for text in given.texts.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        (soak if given.soak else compare)(given, requests, Path(scratch))


if __name__ == "__main__":
    main()
