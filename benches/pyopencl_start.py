"""PyOpenCL's time from a ready context to the first result, for the work in a folder."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl


def main(folder: Path) -> None:
    work: dict[str, Any] = json.loads((folder / "work.json").read_text())
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    arguments: list[Any] = [
        np.int32(value)
        if isinstance(value, int)
        else cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.array(value, np.uint8))
        for value in work["inputs"]
    ]
    output = np.zeros(len(work["expected"]), np.float32)

    start = time.perf_counter()
    programs = [cl.Program(context, source).build() for source in work["sources"]]
    cl.Kernel(programs[0], work["kernel"])(queue, (work["global"],), work["local"] and (work["local"],), *arguments)
    cl.enqueue_copy(queue, output, arguments[work["output"]])
    elapsed = time.perf_counter() - start

    assert np.abs(output - np.array(work["expected"], np.float32)).max() <= work["tolerance"]
    print(json.dumps({"ms": elapsed * 1e3}))


main(Path(sys.argv[1]))
