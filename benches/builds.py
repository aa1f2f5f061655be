"""Times what cl-embed costs at build time, and what embedded binaries cost in size and in a load."""

import json
import os
import random
import re
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import ASSETS, ROOT, RUNNER, Environment, caches_in, run, seeing

COMMAND: Path = ROOT / "target/release/cl-embed"
SHARE: Path = ASSETS / "packages/usr/share"
CL_EMBED: str = f'[dependencies]\ncl-embed.path = "{ROOT}/cl-embed"\n'
WITH_BUILD: str = f'{CL_EMBED}[build-dependencies]\ncl-embed-build.path = "{ROOT}/cl-embed-build"\n'
LOAD: str = """
static K: cl_embed::Embedded = cl_embed::include_kernel!("k.cl");
fn main() {
    let gpu = cl_embed::Compute::best().unwrap();
    let start = std::time::Instant::now();
    let program = K.load(gpu.context()).unwrap();
    program.prepare().unwrap();
    let ms = start.elapsed().as_secs_f64() * 1e3;
    assert!(program.origin(gpu.device().id()).to_string().starts_with("embedded binary"));
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kb = status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap();
    println!("{{\\"ms\\": {ms}, \\"kb\\": {kb}}}");
}"""
Rows = dict[str, str]


def crate(folder: Path, dependencies: str, main: str, build: str = "") -> Path:
    (folder / "src").mkdir(parents=True, exist_ok=True)
    (folder / "Cargo.toml").write_text(f'[package]\nname = "consumer"\nedition = "2021"\n{dependencies}')
    (folder / "src/main.rs").write_text(main)
    shutil.copy(ROOT / "benches/Cargo.lock", folder)
    shutil.copy(ROOT / "examples/minna/minna.cl", folder / "k.cl")
    if build:
        (folder / "build.rs").write_text(f"use cl_embed_build::*;\nfn main() {{ {build} }}")
    return folder


def median_ms(action: Callable[[], float], times: int = 11) -> float:
    return statistics.median(action() for _ in range(times)) * 1e3


def clean_builds(folder: Path) -> Rows:
    ours = crate(folder / "ours", CL_EMBED, LOAD)
    peer = crate(folder / "peer", '[dependencies]\nocl = "0.19"\n', 'fn main() { ocl::ProQue::builder().src(include_str!("../k.cl")).build().unwrap(); }')

    def clean(package: Path, profile: str) -> float:
        shutil.rmtree(package / "target", ignore_errors=True)
        # Cargo builds a path dependency incrementally, and a published one not.
        return run(["cargo", "build", "--offline", "--profile", profile], os.environ | {"CARGO_INCREMENTAL": "0"}, package).seconds

    rows: Rows = {}
    for profile in ("dev", "release"):
        turns = [(clean(ours, profile), clean(peer, profile)) for _ in range(3)]
        mine, theirs = (statistics.median(times) for times in zip(*turns))
        rows[f"Clean {profile} build of the smallest consumer"] = f"{mine:.1f} s, {mine / theirs:.2f}x `ocl`'s {theirs:.1f} s"
    return rows


def hashcat_defines() -> list[str]:
    return re.findall(r"[\w()]+=[^\s\"]+", (ROOT / "benches/hashcat.rs").read_text())


def checks(folder: Path) -> Rows:
    files = {"minna.cl": ROOT / "examples/minna/minna.cl", "darktable's basic.cl": SHARE / "darktable/kernels/basic.cl"}
    for count in (300, 3000):
        kernel = "typedef struct {{ float4 p; int n; }} s{0};\nkernel void k{0}(global s{0} *s, float x) {{ s->p *= sin(x) + s->n; }}\n"
        files[f"{count} kernels"] = folder / f"{count}.cl"
        files[f"{count} kernels"].write_text("".join(map(kernel.format, range(count))))
    rows: Rows = {}
    files["hashcat's m00000_a3-pure.cl"] = SHARE / "hashcat/OpenCL/m00000_a3-pure.cl"
    for name, file in files.items():
        defines = [f"-D{define}" for define in hashcat_defines() if "hashcat" in name]
        clang = median_ms(lambda: run([ASSETS / "bin/clang", "-x", "cl", "--target=spir64", "-fsyntax-only", *defines, file]).seconds, 5)
        check, expand = (median_ms(lambda: run([COMMAND, verb, *defines, file]).seconds, 5) for verb in ("check", "expand"))
        rows[f"`check` of {name}"] = f"{check:.0f} ms, {check / clang:.2f}x clang's {clang:.0f} ms; `expand` {expand:.0f} ms"
    return rows


def macro_times(folder: Path) -> Rows:
    """The macro runs unoptimised, as Cargo builds it by default."""
    rows: Rows = {}
    for name in ("sharpen.cl", "basic.cl"):
        file = SHARE / "darktable/kernels" / name
        package = crate(folder / "ours", CL_EMBED, "")

        def check(item: str) -> float:
            (package / "src/main.rs").write_text(f"{item} fn main() {{}}")
            return run(["cargo", "check", "--offline"], os.environ | {"CARGO_INCREMENTAL": "0"}, package).seconds

        empty, bound = (median_ms(lambda: check(item), 7) for item in ("use cl_embed as _;", f'cl_embed::include_kernel!(mod k = "{file}");'))
        clang = median_ms(lambda: run([ASSETS / "bin/clang", "-x", "cl", "--target=spir64", "-fsyntax-only", file]).seconds)
        rows[f"`cargo check` with bindings for {name}, after an edit of Rust"] = f"{bound - empty:.0f} ms more, {(bound - empty) / clang:.1f}x clang's {clang:.0f} ms"
        edited = median_ms(lambda: shutil.rmtree(package / "target/cl-embed") or check(f'cl_embed::include_kernel!(mod k = "{file}");'), 7)
        rows[f"The same, after an edit of {name}"] = f"{edited - empty:.0f} ms more, {(edited - empty) / clang:.1f}x"
    return rows


def many_binaries(folder: Path, environment: Environment) -> Rows:
    package = folder / "ours"
    random.seed(1)
    for number in range(999):
        (package / f"{number}.bin").write_bytes(random.randbytes(100_000))
    for count in (0, 999):
        others = f'for n in 0..{count} {{ b.prebuilt(format!("{{n}}.bin"), DeviceRule::device(format!("Device {{n}}."))); }}'
        crate(package, WITH_BUILD, LOAD, f'let mut b = Build::new(); b.file("k.cl").target(Target::Local); {others} b.compile()')
        run(["cargo", "build", "--offline", "--release"], environment, package)
        shutil.copy(package / "target/release/consumer", folder / f"with-{count}")
        (package / "src/main.rs").touch()
        usage = run(["/usr/bin/time", "-f", "%e %M", "cargo", "build", "--offline", "--release"], environment, package).err.split()[-2:]
        rustc = [float(value) for value in usage] if count == 0 else [float(value) - base for value, base in zip(usage, rustc)]
    warm = environment | caches_in(folder)
    loads = [[run([folder / f"with-{count}"], warm).report() for count in (0, 999)] for _ in range(101)]
    ms, kb = (statistics.median(many[key] - one[key] for one, many in loads) for key in ("ms", "kb"))
    inspect = median_ms(lambda: run([COMMAND, "inspect", folder / "with-999"], warm).seconds)
    devices, cache = (median_ms(lambda: run([COMMAND, verb], warm).seconds) for verb in ("devices", "cache"))
    return {
        "A load among 1,000 binaries rather than one": f"{ms:+.2f} ms, {kb / 1024:+.2f} MB",
        "100 MB of binaries, in rustc and the linker": f"{rustc[0]:+.1f} s, {rustc[1] / 1024:+.0f} MB",
        "`inspect` of that executable; `devices`; `cache`": f"{inspect:.0f} ms; {devices:.0f} ms; {cache:.0f} ms",
    }


def rebuilds(folder: Path) -> Rows:
    main = 'cl_embed::include_kernels!(mod k = "kernels"); fn main() { println!("{:?}", k::ALL) }'
    package = crate(folder / "ours", WITH_BUILD, main, 'Build::new().folder("kernels").target(Target::Local).compile()')
    shutil.copytree(SHARE / "darktable/kernels", package / "kernels")
    rows: Rows = {}
    for step in ("first build", "nothing changed", "one file edited"):
        if step == "one file edited":
            (package / "kernels/bloom.cl").write_text((package / "kernels/bloom.cl").read_text() + "kernel void added(void) {}\n")
        ran = run(["cargo", "build", "--offline", "-vv"], seeing(["rusticl"]), package)
        rows[f"darktable's 36 programs for rusticl, {step}"] = f"{ran.seconds:.2f} s, {ran.err.count('cl-embed: compiling')} compiled"
    return rows


def stored_sizes(folder: Path) -> Rows:
    """The runner holds the drivers' binaries, and the command makes those of the other targets."""
    for file in (SHARE / "darktable/kernels").glob("*.cl"):
        run([COMMAND, "compile", file, "--target=spirv", "--target=intel:tgllp", "--target=amd:gfx1030", "-o", folder], seeing([]))
    groups: dict[str, list[dict[str, Any]]] = {}
    for holder in (RUNNER, folder):
        for binary in json.loads(run([COMMAND, "inspect", "--json", holder], seeing([])).out)["binaries"]:
            if holder == folder or "darktable" in binary["program"]:
                groups.setdefault(f"{binary['kind']} for {binary['for'].split(', driver')[0].replace('*', '')}", []).append(binary)
    rows: Rows = {}
    for name, binaries in sorted(groups.items()):
        stored, raw = (sum(binary[key] for binary in binaries) for key in ("stored_size", "size"))
        rows[f"darktable's {len(binaries)} binaries, {name}"] = f"stored in {stored / raw:.0%} of {raw / 1e6:.1f} MB"
    return rows


def measure() -> Rows:
    run(["cargo", "build", "--release", "-p", "cl-embed-cli"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = checks(folder) | clean_builds(folder) | macro_times(folder) | many_binaries(folder, seeing(["pocl"]))
        return rows | rebuilds(folder) | stored_sizes(folder / "compiled")
