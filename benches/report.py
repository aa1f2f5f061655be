"""Writes the results as Markdown tables and as one chart."""

import math
from typing import Any

Results = dict[str, Any]
DRIVERS: dict[str, str] = {"pocl": "PoCL", "intel": "Intel CPU", "rusticl": "rusticl", "nvidia": "NVIDIA"}
CHARTED: list[str] = ["floor", "cl-embed", "opencl3 binary", "opencl3 source", "ocl", "rust-gpu-tools", "PyOpenCL"]


def figure(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows]) + "\n"


def tables(results: Results) -> str:
    text = ""
    drivers = [driver for driver in DRIVERS if driver in results]
    for driver in drivers:
        works: Results = results[driver]["start"]
        columns = [(work, state) for state in ("cold", "warm") for work in works]
        names = dict.fromkeys(name for work in reversed(works.values()) for name in work["cold"])

        def cell(name: str, work: str, state: str) -> str:
            found = works[work][state].get(name)
            return f"{figure(found['ms'])} ({found['process']:,.0f})" if found else ""

        text += f"### {DRIVERS[driver]}\n\n{next(iter(works.values()))['device']}\n\n"
        text += table(["", *(f"{work}, {state}" for work, state in columns)], [[name, *(cell(name, *column) for column in columns)] for name in names])
    text += "### Launches\n\n"
    rows = []
    for driver in (driver for driver in drivers if "launch" in results[driver]):
        launch, steady = results[driver]["launch"], results[driver]["steady"]
        ratios = [launch[name] / launch["bare"] for name in ("typed", "by name", "bound")] + [steady["vecadd"], steady["fft"]]
        rows.append([DRIVERS[driver], f"{figure(launch['bare'])} µs", *(f"{ratio:.2f}x" for ratio in ratios)])
    text += table(["", "bare launch", "typed", "by name", "bound", "vecadd's speed", "fft's speed"], rows)
    return text + "### Builds and commands\n\n" + table(["What", "Measured"], [list(row) for row in results.get("builds", {}).items()])


def chart(results: Results) -> str:
    """The FFT's cold start, on a logarithmic axis from 1 ms to 10 s."""
    left, decade, y, marks = 130, 130, 50, []
    for driver in (driver for driver in DRIVERS if "fft" in results.get(driver, {}).get("start", {})):
        marks.append(f'<text x="10" y="{y + 12}" font-weight="bold">{DRIVERS[driver]}</text>')
        cold = results[driver]["start"]["fft"]["cold"]
        for name in (name for name in CHARTED if name in cold):
            y += 18
            x = left + decade * max(math.log10(cold[name]["ms"]), 0)
            colour = "#c2410c" if name == "cl-embed" else "#64748b"
            marks.append(f'<text x="20" y="{y + 11}">{name}</text><circle cx="{x:.0f}" cy="{y + 7}" r="5" fill="{colour}"/>')
            marks.append(f'<text x="{x + 9:.0f}" y="{y + 11}">{figure(cold[name]["ms"])}</text>')
        y += 28
    grid = [
        f'<path d="M{left + decade * n} 50V{y}" stroke="#e2e8f0"/><text x="{left + decade * n}" y="44" text-anchor="middle">{10**n:,}</text>'
        for n in range(5)
    ]
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{y + 10}" font-family="sans-serif" font-size="12">'
    title = '<text x="10" y="20" font-size="14">FFT, every cache empty: ms from a ready context to the first result</text>'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', title, *grid, *marks, "</svg>\n"])
