"""Times each contestant from a ready context to the first result, each time in a new process."""

import os
import statistics
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import ASSETS, ROOT, RUNNER, Environment, caches_in, run, seeing

CONTESTANTS: list[str] = [
    "floor", "cl-embed", "load_all", "no binary", "run-time source",
    "opencl3 source", "opencl3 binary", "ocl", "rust-gpu-tools", "PyOpenCL",
]
MAX_SAMPLES: int = 41
# A contestant gets no more turns once its processes have taken this long.
SECONDS_EACH: float = 6.0


@dataclass
class Samples:
    first_result: list[float] = field(default_factory=list)
    process: list[float] = field(default_factory=list)

    def wants_more(self) -> bool:
        return len(self.process) < MAX_SAMPLES and sum(self.process) < SECONDS_EACH * 1e3

    def summary(self) -> dict[str, float]:
        return {"ms": statistics.median(self.first_result), "process": statistics.median(self.process), "runs": len(self.process)}


def take_turn(contestant: str, work: str, folder: Path, environment: Environment, samples: Samples) -> bool:
    """Adds one sample, unless the contestant cannot run on this driver."""
    command: list[str | Path] = [RUNNER, "start", work, folder, contestant]
    if contestant == "PyOpenCL":
        command = [os.environ.get("BENCH_PYTHON", sys.executable), "-W", "ignore", ROOT / "benches/pyopencl_start.py", folder]
        if environment["OCL_ICD_VENDORS"].endswith("/intel/"):
            # Intel's runtime needs its own C++ library, and NumPy would load the system's first.
            environment = environment | {"LD_PRELOAD": str(ASSETS / "intel/lib/libstdc++.so.6")}
    ran = run(command, environment)
    if "ms" not in ran.report():
        return False
    samples.first_result.append(ran.report()["ms"])
    samples.process.append(ran.seconds * 1e3)
    return True


def measure(driver: str, work: str, contestants: list[str]) -> dict[str, Any]:
    # One program gains nothing from threads, and run-time source differs from "no binary" in its includes alone.
    skipped = {"darktable": "run-time source"}.get(work, "load_all")
    contestants = [name for name in contestants if name != skipped]
    with tempfile.TemporaryDirectory() as name:
        folder, environment = Path(name), seeing([driver])
        results = run([RUNNER, "prepare", work, folder], environment | caches_in(folder / "prepare")).report()
        # A warm turn has the caches that the contestant's last cold turn left.
        caches: dict[str, Path] = {}
        for state in ("cold", "warm"):
            samples = {contestant: Samples() for contestant in contestants}
            while waiting := [contestant for contestant in samples if samples[contestant].wants_more()]:
                for contestant in waiting:
                    if state == "cold":
                        caches[contestant] = Path(tempfile.mkdtemp(dir=folder))
                    if not take_turn(contestant, work, folder, environment | caches_in(caches[contestant]), samples[contestant]):
                        del samples[contestant]
            results[state] = {contestant: taken.summary() for contestant, taken in samples.items()}
    return results
