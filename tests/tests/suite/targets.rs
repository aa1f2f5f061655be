//! Binaries for GPUs that are not here: their metadata, and the devices that they match.

use cl_embed::opencl3::device::{CL_DEVICE_EXTENSIONS, CL_DEVICE_VERSION};
use cl_embed_core::format::Artifact;
use cl_embed_tests::{Recorded, Run, Sandbox, asset, root};
use std::process::Command;

/// Each kernel's name, and its arguments' address spaces.
type Spaces = Vec<(String, Vec<String>)>;

/// Compiles the feature kernels, and gives the artifact with the interface that it should have.
fn compile(sandbox: &Sandbox, target: &str) -> (Artifact, Spaces) {
    let features = root().join("tests/kernels/features.cl");
    let written = sandbox.cli(&format!("compile --json -o out --target {target}")).arg(&features).succeeds().json();
    let file = sandbox.path(written["binaries"].as_array().unwrap().last().unwrap()["path"].as_str().unwrap());
    let listed = sandbox.cli("check --json").arg(features).succeeds().json();
    let kernels = listed["kernels"].as_array().unwrap().iter().map(|kernel| {
        let spaces =
            kernel["args"].as_array().unwrap().iter().map(|argument| match argument["type"].as_str().unwrap() {
                ty if ty.contains("image") => "image",
                "sampler_t" => "sampler",
                _ => argument["space"].as_str().unwrap(),
            });
        (kernel["name"].as_str().unwrap().into(), spaces.map(String::from).collect())
    });
    (Artifact::from_bytes(&std::fs::read(file).unwrap()).unwrap(), kernels.collect())
}

/// The value after `key` in a piece of YAML.
fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_once(key)?.1.split_whitespace().next()
}

fn fits(artifact: &Artifact, device: &Recorded) -> bool {
    artifact.header.rule.check(&device.identity()).is_ok()
}

#[test]
fn amd_code_objects_have_our_interface() {
    let sandbox = Sandbox::new(&[]);
    let (artifact, expected) = compile(&sandbox, "amd:gfx1030");
    let notes = Command::new(asset("bin/llvm-readelf"))
        .arg("-n")
        .arg(sandbox.write("co", artifact.binary().unwrap()))
        .succeeds();
    notes.says("amdgcn-amd-amdhsa--gfx1030").says(".wavefront_size: 32").says("hidden_global_offset_x");
    let kernels = notes.out.split("- .args:").skip(1).map(|kernel| {
        let (arguments, rest) = kernel.split_once(".group_segment_fixed_size").unwrap();
        let spaces =
            arguments.split("      - ").skip(1).filter_map(|argument| match value(argument, ".value_kind:")? {
                "by_value" => (value(argument, ".size:") == Some("32")).then_some("private"),
                kind @ ("image" | "sampler") => Some(kind),
                kind => value(argument, ".address_space:").filter(|_| !kind.starts_with("hidden")),
            });
        (value(rest, ".name:").unwrap().to_owned(), spaces.map(String::from).collect())
    });
    assert_eq!(kernels.collect::<Spaces>(), expected);
}

#[test]
fn amd_code_objects_hold_no_function_that_never_runs() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("k.cl", "int never_called(int x) { return x * x; }\nkernel void runs(global int *x) { *x = 1; }");
    sandbox.cli("compile k.cl --target amd:gfx1030 --bare -o made").succeeds();
    let code_object = &sandbox.files("made")[0];
    assert_eq!(["runs.kd", "never_called"].map(|name| cl_embed_tests::contains(code_object, name)), [true, false]);
}

#[test]
fn intel_zebins_have_our_interface() {
    for device in ["tgllp", "dg1", "acm-g10"] {
        let (artifact, expected) = compile(&Sandbox::new(&[]), &format!("intel:{device}"));
        let binary = String::from_utf8_lossy(&artifact.binary().unwrap()).into_owned();
        let info = binary.split_once("\nkernels:").unwrap().1;
        let info = info.split("\nkernels_misc_info:").next().unwrap();
        let kernels = info.split("\n  - name:").skip(1).map(|kernel| {
            let arguments = kernel.split("- arg_type:").filter(|argument| argument.trim_start().starts_with("arg_by"));
            let spaces = arguments.map(|argument| {
                (value(argument, "arg_index:").unwrap(), value(argument, "addrspace:").unwrap_or("private"))
            });
            let spaces: std::collections::BTreeMap<_, _> = spaces.collect();
            (kernel.split_whitespace().next().unwrap().to_owned(), spaces.into_values().map(String::from).collect())
        });
        assert_eq!(kernels.filter(|(name, _)| !name.starts_with("Intel_")).collect::<Spaces>(), expected, "{device}");
    }
}

#[test]
fn amd_binaries_match_their_processor_in_any_mode() {
    let sandbox = Sandbox::new(&[]);
    let [rdna, cdna] = ["amd:gfx1030", "amd:gfx908"].map(|target| compile(&sandbox, target).0);
    let (rocm, lightning) = ("AMD Accelerated Parallel Processing", "3602.0 (HSA1.1,LC)");
    for (platform, device, driver, expected) in [
        (rocm, "gfx1030", lightning, [true, false]),
        (rocm, "gfx908:sramecc+:xnack-", lightning, [false, true]),
        (rocm, "gfx1031", lightning, [false, false]),
        (rocm, "gfx908", "3004.6 (PAL,HSAIL)", [false, false]),
        ("rusticl", "gfx1030", lightning, [false, false]),
    ] {
        let recorded = Recorded::new(platform, device, driver).text(CL_DEVICE_VERSION, "OpenCL 2.0 ");
        assert_eq!([fits(&rdna, &recorded), fits(&cdna, &recorded)], expected, "{platform} {device} {driver}");
    }
}

#[test]
fn intel_binaries_match_their_ip_version() {
    let sandbox = Sandbox::new(&[]);
    let artifacts = ["intel:tgllp", "intel:dg1", "intel:12.55.8"].map(|target| compile(&sandbox, target).0);
    // Tiger Lake, DG1, Arc A770, Alder Lake S, and what an older driver reports for any Gen12.
    let versions = [
        (0x0300_0000, Some(0)),
        (0x0302_8000, Some(1)),
        (0x030D_C008, Some(2)),
        (0x0300_8000, None),
        (0x000C_0000, None),
    ];
    for (version, expected) in versions {
        let device = |platform| {
            Recorded::new(platform, "", "")
                .text(CL_DEVICE_EXTENSIONS, "cl_intel_device_attribute_query")
                .number(0x4250, version)
        };
        let pick = |platform| artifacts.iter().position(|artifact| fits(artifact, &device(platform)));
        assert_eq!([pick("Intel(R) OpenCL Graphics"), pick("Intel(R) OpenCL HD Graphics")], [expected; 2]);
        assert_eq!(pick("Portable Computing Language"), None);
    }
}

#[test]
fn a_cubin_is_made_only_where_it_is_equivalent() {
    use cl_embed_core::format::{Code, Framed, Header, Kind};
    use cl_embed_tests::Consumer;
    let consumer = Consumer::new("cubins", &[]);
    let example = root().join("examples/source-free");
    let captures = example
        .join("captured")
        .read_dir()
        .unwrap()
        .map(|file| Artifact::from_bytes(&std::fs::read(file.unwrap().path()).unwrap()).unwrap());
    let ptx = captures.into_iter().find(|capture| capture.header.kind == Kind::Ptx).unwrap();
    let cases = [
        ("PLAIN", "", ""),
        ("REGISTERS", "-cl-nv-maxrregcount=32", ""),
        ("UNKNOWN", "-cl-nv-cstd=CL1.2", ""),
        ("PRINTS", "", "\n.func (.param .b32 r) vprintf\n(\n.param .b64 a,\n.param .b64 b\n)\n;"),
    ];
    for (name, option, extra) in cases {
        let mut provenance = ptx.header.provenance.clone();
        provenance.settings =
            provenance.settings.with(&cl_embed::Options::new().define(name, 1).option(option)).unwrap();
        let text = String::from_utf8(ptx.binary().unwrap())
            .unwrap()
            .replace(".address_size 64", &format!(".address_size 64{extra}"));
        consumer.write(
            &format!("captured/{name}.clembed"),
            Artifact::new(provenance, Code::whole(Kind::Ptx, ptx.header.rule.clone(), text.into()), true).to_bytes(),
        );
    }
    consumer.write("k.cl", std::fs::read(example.join("collatz.cl")).unwrap());
    consumer.write(
        "src/main.rs",
        r#"static K: cl_embed::Embedded = cl_embed::include_kernel!("k.cl"); fn main() { println!("{K:?}") }"#,
    );
    consumer
        .build_script(r#"Build::new().file("k.cl").import("captured").compile()"#)
        .cargo("build")
        .env("CL_EMBED_PTXAS", asset("bin/ptxas"))
        .succeeds();

    let executable = std::fs::read(consumer.executable()).unwrap();
    let headers: Vec<_> = (0..executable.len())
        .filter(|&at| executable[at] == b'C')
        .filter_map(|at| Some(Header::unframe(&executable[at..]).ok()?.0))
        .collect();
    let fitting = |[major, minor]: [u32; 2], cuda: &str, kind| {
        let device = Recorded::new("NVIDIA CUDA", "", "")
            .text(0x0901, &format!("OpenCL 3.0 CUDA {cuda}"))
            .text(CL_DEVICE_EXTENSIONS, "cl_nv_device_attribute_query");
        let device = device.number(0x4000, major).number(0x4001, minor).identity();
        let found = headers.iter().filter(|header| header.kind == kind && header.rule.check(&device).is_ok());
        let mut names: Vec<_> =
            found.flat_map(|header| header.provenance.settings.defines.keys().map(String::as_str)).collect();
        names.sort();
        names.join(" ")
    };
    assert_eq!(fitting([9, 0], "13.0.84", Kind::Native), "PLAIN REGISTERS");
    assert_eq!(fitting([9, 0], "13.1.112", Kind::Native), "PLAIN REGISTERS");
    assert_eq!(fitting([12, 0], "13.0.84", Kind::Native), "");
    assert_eq!(fitting([12, 0], "13.0.84", Kind::Ptx), "PLAIN PRINTS REGISTERS UNKNOWN");
    // Neither an older card nor an older driver can read it.
    assert_eq!([fitting([8, 9], "13.0.84", Kind::Ptx), fitting([9, 0], "12.9.40", Kind::Ptx)], ["", ""]);
    assert_eq!(fitting([9, 0], "12.9.40", Kind::Native), "");
}

#[test]
fn a_later_ocloc_is_asked_for_code_that_the_driver_loads() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("k.cl", "kernel void k(global int *out) { *out = 1; }");
    // It takes a later release's option and device, and leaves the work to the installed one.
    let later = r#"case "$*" in *--help) exit; esac
        echo "$*" > "$0.arguments"
        PATH=${PATH#*:} exec ocloc $(echo "$*" | sed 's/-stateful_address_mode bindful//; s/35\.11\.0/12.0.0/')"#;
    sandbox.script("bin/ocloc", later);
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    // Arc has bindful code. Xe3p has none, and needs its IR.
    for (device, is_bindful) in [("12.55.8", true), ("35.11.0", false)] {
        sandbox.cli(&format!("compile k.cl -o out --target intel:{device}")).env("PATH", &path).succeeds();
        let arguments = std::fs::read_to_string(sandbox.path("bin/ocloc.arguments")).unwrap();
        let asked = [device, "-stateful_address_mode bindful", "-exclude_ir"].map(|words| arguments.contains(words));
        assert_eq!(asked, [true, is_bindful, is_bindful], "{arguments}");
    }
}

/// Unlike the pinned clang, it drops `printf` in silence and does not declare AMD's own functions.
#[test]
fn the_distributions_clang_compiles_for_amd_faithfully_or_not_at_all() {
    let sandbox = Sandbox::new(&[]);
    let compile = |body: &str, code| {
        sandbox.write("k.cl", format!("kernel void k(global uint *p) {{ {body}; }}"));
        let mut command = sandbox.cli("compile k.cl -o out --target amd:gfx1030 --unchecked");
        command.env("CL_EMBED_TOOLS", sandbox.path("none")).ends_with(&[code])
    };
    compile("*p = amd_bitalign(p[1], p[2], p[3])", 0);
    compile(r#"printf("%u\n", *p)"#, 1).says("it uses `printf`");
}
