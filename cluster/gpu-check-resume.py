"""gpu-check-resume.py FOLDER DEVICE [FLAGS]: stops and resumes KAN's job on eight ranks.

It must end with an unbroken job's bytes and, on a GPU that has clusters, use only the cluster GRU.
"""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

STOPPED = 75
SIZES = {
    "cuda": ["--sequences=10", "--set=model.hidden=300", "--set=train.max_epochs=4"],
    "cpu": ["--sequences=2", "--set=train.max_epochs=4"],
}


def has_clusters() -> bool:
    # A rehearsal does without it.
    import torch

    return bool(torch.cuda.get_device_capability() >= (9, 0))


def models_in(out: Path) -> dict[Path, bytes]:
    return {path.relative_to(out): path.read_bytes() for path in out.glob("kan/*/model.h5")}


def main() -> None:
    folder, device = Path(sys.argv[1]), sys.argv[2]
    shutil.rmtree(folder, ignore_errors=True)
    unbroken, broken = folder / "unbroken", folder / "broken"
    command = ["mpirun", "-np", "8", "--bind-to", "none", "kan_dist", f"--device={device}"]
    command += ["--methods=kan", "--tasks=2", *SIZES[device], *sys.argv[3:]]
    if device == "cuda":
        command.append("--group-size=1")
    subprocess.run([*command, f"--out={unbroken}"], check=True)

    with subprocess.Popen([*command, f"--out={broken}"]) as job:
        while job.poll() is None and not any(broken.glob("kan/*/metrics.jsonl")):
            time.sleep(0.01)
        job.send_signal(signal.SIGUSR1)
    if job.returncode != STOPPED:
        sys.exit(f"the job was asked to stop, and ended with status {job.returncode}")
    subprocess.run([*command, f"--out={broken}"], check=True)

    if not models_in(broken) or models_in(broken) != models_in(unbroken):
        sys.exit("the resumed job's models differ from the unbroken job's")
    runs = json.loads((broken / "results.json").read_text())["runs"]
    grus = sorted({gru for run in runs for gru in run["grus"]})
    if device == "cuda" and has_clusters() and grus != ["cuda-cluster-fp16"]:
        sys.exit(f"this GPU has clusters, but the job used {' and '.join(grus)}")
    print(f"{len(runs)} runs resumed to the same bytes, with {' and '.join(grus)}")


if __name__ == "__main__":
    main()
