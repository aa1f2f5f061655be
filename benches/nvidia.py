"""Checks cubins on an NVIDIA GPU. Run it through scripts/check-nvidia."""

import sys
import tempfile
from pathlib import Path

import starts
from harness import OUTPUT, RUNNER, build_runner, caches_in, run, seeing

# Kernels of a few microseconds vary by several percent from run to run.
SLOWEST_SPEED: float = 0.9


def build() -> None:
    """No driver is visible, as on a release machine with no GPU."""
    build_runner([], "")


def capture() -> None:
    with tempfile.TemporaryDirectory() as caches:
        print(run([RUNNER, "capture"], seeing(["nvidia"]) | caches_in(Path(caches)) | {"CL_EMBED_CAPTURE": str(OUTPUT / "captured")}).out)


def verify() -> None:
    with tempfile.TemporaryDirectory() as caches:
        ran = run([RUNNER, "equivalence"], seeing(["nvidia"]) | caches_in(Path(caches)))
    assert ran.out.count("answer 42") == 2, "printf must print once from PTX and once from source"
    for variant, speeds in ran.report().items():
        slowest, fastest = min(speeds.values()), max(speeds.values())
        print(f"{variant}: {len(speeds)} kernels are bit-identical, at {slowest:.2f}x to {fastest:.2f}x their speed from source")
        assert slowest >= SLOWEST_SPEED, speeds
    measured = starts.measure("nvidia", "fft", ["cl-embed", "opencl3 source", "opencl3 binary"])
    cubin, source, binary = (taken["ms"] for taken in measured["cold"].values())
    print(f"{measured['device']}: a cold start takes {cubin:.1f} ms")
    print(f"{source / cubin:.0f}x faster than source ({source:.0f} ms), {binary / cubin:.0f}x than CL_PROGRAM_BINARIES ({binary:.0f} ms)")
    assert source < 500 or (source >= 100 * cubin and binary >= 15 * cubin)


for step in sys.argv[1:] or ["build", "capture", "build", "verify"]:
    {"build": build, "capture": capture, "verify": verify}[step]()
