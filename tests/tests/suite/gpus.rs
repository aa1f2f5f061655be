//! Whole vendors from a machine with no GPU: what is made, who gets it, and what is refused.

use cl_embed::opencl3::device as cl;
use cl_embed_core::format::{Artifact, Header, Kind};
use cl_embed_core::identity::{Fact, Identity};
use cl_embed_core::select::{Wanted, select};
use cl_embed_tests::{Consumer, Ran, Recorded, Run, Sandbox, asset, cli, root, tools};
use serde_json::Value;

fn compile(sandbox: &Sandbox, text: &str, arguments: &str, codes: &[i32]) -> (Ran, Vec<Artifact>) {
    let _ = std::fs::remove_dir_all(sandbox.path("out"));
    sandbox.write("k.cl", text);
    let ran = sandbox.cli(&format!("compile k.cl -o out {arguments}")).envs(tools()).ends_with(codes);
    (
        ran,
        sandbox.files("out").iter().map(|file| Artifact::from_bytes(&std::fs::read(file).unwrap()).unwrap()).collect(),
    )
}

/// A line of recorded.txt. A driver that is not known is taken to be a current one.
fn identity(brand: &str, device: &str, driver: &str, detail: &str) -> Identity {
    let recorded = match brand {
        "nvidia" => {
            let (capability, cuda) = detail.split_once(' ').unwrap();
            let (major, minor) = capability.split_once('.').unwrap();
            let named = Recorded::new("NVIDIA CUDA", device, driver).text(0x0901, &format!("OpenCL 3.0 CUDA {cuda}.1"));
            let named = named.text(cl::CL_DEVICE_EXTENSIONS, "cl_nv_device_attribute_query");
            named.number(0x4000, major.parse().unwrap()).number(0x4001, minor.parse().unwrap())
        }
        "amd" => Recorded::new("AMD Accelerated Parallel Processing", device, &driver.replace('?', "3649.0 (PAL,LC)"))
            .text(cl::CL_DEVICE_VERSION, &format!("OpenCL {detail} ")),
        _ => Recorded::new("Intel(R) OpenCL Graphics", device, driver)
            .text(cl::CL_DEVICE_EXTENSIONS, "cl_intel_device_attribute_query")
            .number(0x4250, u32::from_str_radix(detail.trim_start_matches("0x"), 16).unwrap()),
    };
    recorded.identity()
}

/// The architecture of the code that a device would get, or "source".
fn pick(device: &Identity, headers: &[Header]) -> String {
    let selection = select(Wanted { device, keys: [headers[0].provenance.key(); 2], can_compile: true }, headers);
    selection.native.or(selection.intermediate).map_or("source".into(), |ranked| {
        let Header { kind, rule, .. } = &headers[ranked[0]];
        let architecture =
            [Fact::ComputeCapability, Fact::AmdProcessor, Fact::IntelIp].map(|fact| rule.get(fact)).concat();
        if *kind == Kind::Ptx { format!("PTX {architecture}") } else { architecture }
    })
}

#[test]
#[ignore = "needs tools from conda-forge"]
fn recorded_gpus_of_each_family_get_their_own_code() {
    let sandbox = Sandbox::new(&[]);
    let (ran, artifacts) = compile(&sandbox, "kernel void one(global int *out) { *out = 1; }", "--target gpus", &[0]);
    let headers: Vec<_> = artifacts.into_iter().map(|artifact| artifact.header).collect();
    let records = include_str!("../../devices/recorded.txt").lines().filter(|line| !line.starts_with('#'));
    for record in records {
        let [brand, device, driver, detail, expected, _] = record.split(" | ").collect::<Vec<_>>().try_into().unwrap();
        // Debian 12's ocloc is older than Battlemage, and the build says so.
        let expected = if expected == "20.1.0" && ran.err.contains("bmg-g21, ") { "source" } else { expected };
        assert_eq!(pick(&identity(brand, device, driver, detail), &headers), expected, "{record}");
    }
    // Later drivers for old cards, a driver before its card's tools, and a card that is yet to come.
    for (detail, expected) in [
        ("5.2 13.0", "5.0"),
        ("7.0 11.8", "7.0"),
        ("10.3 13.0", "10.0"),
        ("12.0 12.7", "source"),
        ("13.0 14.0", "PTX 12.0"),
    ] {
        assert_eq!(pick(&identity("nvidia", "?", "?", detail), &headers), expected, "{detail}");
    }
    let listed = sandbox.cli("inspect out --json").succeeds().json();
    for row in listed["coverage"].as_array().unwrap() {
        let is_left_out = ran
            .err
            .lines()
            .any(|line| line.contains("leaves out") && line.contains(row["models"][0].as_str().unwrap()));
        assert_eq!(
            (row["native"] == 1, row["bytes"] != 0, row["source"] == 1),
            (!is_left_out, !is_left_out, is_left_out),
            "{row}"
        );
    }
}

#[test]
#[ignore = "needs tools from conda-forge"]
fn a_card_that_the_newest_ptxas_has_dropped_gets_a_cubin_from_an_older_one() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("k.cl", "kernel void one(global int *out) { *out = 1; }");
    let mut command = sandbox.cli("compile k.cl -o out --target nvidia:sm_61");
    command.envs(tools()).env("CUDA_PATH", asset("")).env("CL_EMBED_STRICT", "1").succeeds();
    let header = |file| Artifact::from_bytes(&std::fs::read(file).unwrap()).unwrap().header;
    let headers: Vec<_> = sandbox.files("out").into_iter().map(header).collect();
    assert_eq!(pick(&identity("nvidia", "?", "580.65.06", "6.1 13.0"), &headers), "6.1");
}

#[test]
#[ignore = "needs tools from conda-forge"]
fn inspect_tells_native_from_intermediate_and_gives_each_kernels_resources() {
    let sandbox = Sandbox::new(&[]);
    let text = "kernel void turn(global float *out) {
        local float tile[96]; float kept[40]; int i = get_local_id(0);
        _Pragma(\"unroll\") for (int n = 0; n < 40; n++) kept[n] = out[i + 64 * n];
        tile[i] = out[i]; barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        _Pragma(\"unroll\") for (int n = 0; n < 40; n++) out[i * 40 + n] = kept[n] * tile[95 - i]; }";
    compile(
        &sandbox,
        text,
        "--target nvidia:sm_86 --target amd:gfx1100 --target intel:tgllp --option -cl-nv-maxrregcount=24",
        &[0],
    );
    let listed = sandbox.cli("inspect out --json").succeeds().json();
    let natives: Vec<_> =
        listed["binaries"].as_array().unwrap().iter().filter(|binary| binary["kind"] == "native").collect();
    assert_eq!(natives.len(), 3);
    for binary in natives {
        let (used, is_limited) = (&binary["resources"][0], binary["for"].as_str().unwrap().contains("NVIDIA"));
        let [registers, spills, local] =
            ["registers", "spills", "local memory"].map(|name| used[name].as_u64().unwrap());
        assert!(used["kernel"] == "turn" && (384..=400).contains(&local), "{binary}");
        assert_eq!((registers <= 24, spills > 0), (is_limited, is_limited), "{binary}");
    }
    let way_of = |model: &str| {
        let has_model = |row: &&Value| row["models"].as_array().unwrap().contains(&model.into());
        let row = listed["coverage"].as_array().unwrap().iter().find(has_model).unwrap();
        ["native", "intermediate", "source"].into_iter().find(|way| row[way] == 1).unwrap()
    };
    let ways = ["sm_80", "sm_86", "sm_89", "sm_90", "gfx1100", "gfx1101", "tgllp"].map(way_of);
    assert_eq!(ways, ["source", "native", "native", "intermediate", "native", "source", "native"]);
    sandbox.cli("inspect out --kernels").succeeds().says("  turn: local memory 384, registers").says("nvidia Hopper");
}

#[test]
#[ignore = "needs tools from conda-forge"]
fn what_cannot_be_compiled_faithfully_keeps_its_source() {
    let sandbox = Sandbox::new(&[]);
    let both = "--target nvidia:sm_75 --target nvidia:sm_80 --target amd:gfx1030 --unchecked";
    for (text, options, notices) in [
        (
            "kernel void k(int n) { printf(\"%d\\n\", n); }",
            "",
            &["nvidia:sm_75, sm_80: it uses `printf`", "amd:gfx1030: it uses `printf`"][..],
        ),
        ("int absent(int); kernel void k(global int *p) { *p = absent(1); }", "", &["it uses `absent`", "undefined"]),
        ("kernel void k(void) {}", " --option -cl-nv-cstd=CL1.1", &["the effect of `-cl-nv-cstd=CL1.1`"]),
    ] {
        let (ran, artifacts) = compile(&sandbox, text, &format!("{both}{options}"), &[0, 1]);
        notices.iter().for_each(|notice| _ = ran.says(notice));
        // AMD's compiler is not given NVIDIA's option.
        assert_eq!(artifacts.len(), usize::from(!options.is_empty()), "{text}");
    }
}

#[test]
#[ignore = "needs tools from conda-forge"]
fn each_vendor_sees_its_own_dialect() {
    let text = r#"kernel void k(global uint *p) {
        #if defined(__NV_CL_C_VERSION) && defined(cl_nv_pragma_unroll) && !defined(cl_khr_fp16) && __OPENCL_C_VERSION__ == 120
            asm("prmt.b32 %0, %1, %1, 0x5140;" : "=r"(p[0]) : "r"(p[1]));
        #elif defined(cl_amd_media_ops)
        #pragma OPENCL EXTENSION cl_amd_media_ops : enable
            p[0] = amd_bitalign(p[1], p[2], p[3]);
        #elif defined(__NVPTX__) || defined(__AMDGCN__)
        #error the wrong branch
        #endif
        }"#;
    let sandbox = Sandbox::new(&[]);
    sandbox.write("bare.cl", r#"kernel void k(global uint *p) { asm("mov.u32 %0, %%laneid;" : "=r"(*p)); }"#);
    sandbox.cli("check bare.cl").succeeds();
    let (_, artifacts) = compile(&sandbox, text, "--target nvidia:sm_86 --target amd:gfx1030", &[0]);
    let ptx = artifacts.iter().find(|artifact| artifact.header.kind == Kind::Ptx).unwrap().binary().unwrap();
    let ptx = String::from_utf8(ptx).unwrap();
    assert!(
        artifacts.len() == 3 && ptx.contains("prmt.b32") && ptx.starts_with(".version 7.8\n.target sm_86"),
        "{ptx}"
    );
}

/// scripts/check-nvidia runs these on a GPU. Here they only have to leave nothing unresolved.
#[test]
#[ignore = "needs tools from conda-forge"]
fn real_kernels_compile_for_nvidia() {
    let sandbox = Sandbox::new(&[]);
    let own = ["images.cl", "launches.cl"].map(|file| root().join("benches/nvidia-check/kernels").join(file));
    for file in own.into_iter().chain([asset("packages/usr/share/darktable/kernels/blendop.cl")]) {
        let mut command = sandbox.cli("compile -o out --target nvidia:sm_50 --target nvidia:sm_120");
        command.arg(file).envs(tools()).env("CL_EMBED_STRICT", "1").succeeds().says("compute capability 12.0");
    }
}

#[test]
#[ignore = "needs tools from conda-forge"]
fn targets_lists_what_is_ready_and_the_remedy_for_the_rest() {
    let sandbox = Sandbox::new(&[]);
    sandbox
        .cli("targets")
        .envs(tools())
        .succeeds()
        .says("ready    nvidia:sm_50, sm_60")
        .says("gfx1201\n")
        .says("missing  local");
    let mut bare = sandbox.cli("targets");
    bare.env("CL_EMBED_TOOLS", sandbox.path("none")).env("CL_EMBED_PTXAS", sandbox.path("none"));
    bare.succeeds().says("missing  nvidia:all\n").says("run `cl-embed targets --install`");
}

#[test]
#[ignore = "needs tools from conda-forge"]
fn an_application_adds_targets_to_its_dependencies() {
    let library = "pub static K: cl_embed::Embedded = cl_embed::include_kernel!(\"k.cl\");";
    let (scripted, plain) = (Consumer::new("added-scripted", &[]), Consumer::new("added-plain", &[]));
    scripted.write("src/lib.rs", library).build_script(r#"Build::new().file("k.cl").compile()"#);
    plain.write("src/lib.rs", library).write("k.h", "#define VALUE 8\n");
    let application = Consumer::new("added", &[]);
    let dependencies = format!(
        "dependencies.added-scripted.path = {:?}\ndependencies.added-plain.path = {:?}",
        scripted.path(""),
        plain.path("")
    );
    application.write("Cargo.toml", format!("{dependencies}\n[package]\nname = \"added\"\nedition = \"2021\"\n"));
    application.write("src/main.rs", r#"fn main() { println!("{:?}", [added_scripted::K, added_plain::K]) }"#);
    let path = [cli().parent().unwrap().into()]
        .into_iter()
        .chain(std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>());
    let path = std::env::join_paths(path).unwrap();
    for (targets, binaries) in [("", 0), ("amd:gfx1100,intel:tgllp", 4)] {
        application
            .cargo("build")
            .envs(tools())
            .env("PATH", &path)
            .env("CL_EMBED_TARGETS", targets)
            .succeeds()
            .omits("warning");
        let listed = application.sandbox.cli("inspect --json").arg(application.executable()).succeeds().json();
        assert_eq!(listed["binaries"].as_array().unwrap().len(), binaries, "{listed}");
    }
    application
        .cargo("build")
        .env("CL_EMBED_TARGETS", "nvidia")
        .ends_with(&[101])
        .says("CL_EMBED_TARGETS: unknown target");
}

#[test]
#[ignore = "needs tools from conda-forge"]
fn prune_deletes_only_the_captures_that_no_build_can_use() {
    let consumer = Consumer::new("pruned", &[]);
    consumer.build_script(r#"Build::new().file("k.cl").import("captured").compile(); Build::new().file("b.cl").import("captured").compile()"#);
    let command = |arguments: &str| {
        let mut command = consumer.sandbox.cli(arguments);
        command
            .current_dir(consumer.path(""))
            .envs(consumer.cargo("check").get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("CARGO_NET_OFFLINE", "true").envs(tools()).succeeds()
    };
    consumer.write("b.cl", "kernel void b(void) {}").write("gone.cl", "kernel void gone(void) {}");
    for file in ["k.cl", "b.cl", "gone.cl"] {
        command(&format!("compile {file} --target amd:gfx1030 -o captured"));
    }
    consumer.write("captured/cut.clembed", "CLEMB").write("captured/notes.txt", "mine");
    consumer.write("b.cl", "// Does nothing.\nkernel   void b(void)\n{\n}\n").write("k.h", "#define VALUE 8\n");
    let left = || {
        Vec::from_iter(
            consumer
                .sandbox
                .files("crate é/captured")
                .iter()
                .map(|file| file.file_name().unwrap().to_str().unwrap()[..4].to_owned()),
        )
    };

    command("prune")
        .says("the source of k.cl has changed")
        .says("no program has its source")
        .says("would delete 3")
        .omits("b_cl");
    assert_eq!(left().len(), 5);
    command("prune --delete").says("deleted 3");
    assert_eq!(left(), ["b_cl", "note"]);
}

#[test]
#[ignore = "needs tools from conda-forge"]
fn no_binary_has_its_arguments_in_another_order() {
    let sandbox = Sandbox::new(&[]);
    let text = "#ifdef SWAPPED\n#define SIZES int höhe, int width\n#else\n#define SIZES int width, int höhe\n#endif\n\
        kernel void area(global int *out, SIZES) { *out = 2 * width + höhe; }\n";
    for target in ["nvidia:sm_86", "amd:gfx1030", "intel:tgllp", "spirv"] {
        let (ran, artifacts) = compile(&sandbox, text, &format!("--target {target} --precompile SWAPPED"), &[0]);
        ran.says("argument 1 is `höhe` here, but `width` in the bindings");
        let is_plain = |artifact: &Artifact| artifact.header.provenance.settings.defines.is_empty();
        assert!(!artifacts.is_empty() && artifacts.iter().all(is_plain), "{target}");
    }
    let absent = "#define MAKE(name) kernel void name(global int *out, int x) { *out = x; }\nMAKE(block_fill)\n#ifndef SMALL\nMAKE(fill)\n#endif\n";
    assert_eq!(compile(&sandbox, absent, "--target spirv --precompile SMALL", &[0]).1.len(), 2);
}

#[test]
fn prune_spares_a_links_target_and_what_git_lfs_has_yet_to_fetch() {
    let consumer = Consumer::new("pruned-links", &[]);
    consumer.build_script(r#"Build::new().file("k.cl").import("captured").compile()"#);
    consumer
        .write("archive/cut.clembed", "CLEMB")
        .write("captured/large.clembed", "version https://git-lfs.github.com/spec/v1\n");
    std::os::unix::fs::symlink("../archive/cut.clembed", consumer.path("captured/link.clembed")).unwrap();
    let mut prune = consumer.sandbox.cli("prune --delete");
    prune.envs(consumer.cargo("check").get_envs().filter_map(|(name, value)| Some((name, value?))));
    prune.current_dir(consumer.path("")).env("CARGO_NET_OFFLINE", "true").succeeds().says("git lfs pull");
    let is_there = |name| consumer.path(name).symlink_metadata().is_ok();
    assert_eq!(
        ["archive/cut.clembed", "captured/large.clembed", "captured/link.clembed"].map(is_there),
        [true, true, false]
    );
}
