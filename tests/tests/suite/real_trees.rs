//! Other projects' kernels, unedited. They are downloaded, never committed.

use cl_embed_tests::Driver::Pocl;
use cl_embed_tests::{Consumer, Run, Sandbox, asset};
use std::path::{Path, PathBuf};
use std::process::Command;

const DARKTABLE: &str = "packages/usr/share/darktable/kernels";
const HASHCAT: &str = "packages/usr/share/hashcat/OpenCL";
/// What hashcat's host passes for a CPU.
const HASHCAT_DEFINES: &str = "KERNEL_STATIC=1 INCLUDE_PATH=. XM2S(x)=#x M2S(x)=XM2S(x) VENDOR_ID=64 DEVICE_TYPE=2 \
    VECT_SIZE=1 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 ATTACK_KERN=0 \
    LOCAL_MEM_TYPE=2 FIXED_LOCAL_SIZE=8 FIXED_LOCAL_SIZE_COMP=8 SCRYPT_N=1024 SCRYPT_R=1 SCRYPT_P=1 SCRYPT_TMTO=1 \
    SCRYPT_TMP_ELEM=8";

fn kernel_files(folder: &str, prefix: &str) -> Vec<PathBuf> {
    let is_wanted = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ending == "cl")
            && path.file_name().unwrap().to_str().unwrap().starts_with(prefix)
    };
    let mut files: Vec<_> =
        asset(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(is_wanted).collect();
    files.sort();
    files
}

fn hashcat_sample() -> Vec<PathBuf> {
    let all = kernel_files(HASHCAT, "m");
    all.iter().step_by(all.len() / 50).cloned().collect()
}

type Kernels = Vec<(String, Vec<(String, String)>)>;

/// Reads the kernels from the metadata in clang's own output.
fn according_to_clang(file: &Path, defines: &[String]) -> Kernels {
    let options = "-x cl -cl-std=CL1.2 --target=spir64 -cl-kernel-arg-info -S -emit-llvm -O0 -w -o -".split(' ');
    let module = Command::new(asset("bin/clang")).args(options).args(defines).arg(file).succeeds().out;
    let nodes: std::collections::HashMap<_, _> =
        module.lines().filter(|line| line.starts_with('!')).filter_map(|line| line.split_once(" = !{")).collect();
    let kernels =
        module.lines().filter(|line| line.starts_with("define") && line.contains("spir_kernel")).map(|line| {
            let list = |key: &str| {
                let node = line.split_once(key).unwrap().1.split_whitespace().next().unwrap();
                nodes[node].trim_end_matches('}').split(", ").filter(|item| !item.is_empty())
            };
            let space = |item: &str| {
                ["private", "global", "constant", "local"][item["i32 ".len()..].parse::<usize>().unwrap()].to_owned()
            };
            let names = list("!kernel_arg_name").map(|item| item.trim_matches(['!', '"']).to_owned());
            (
                line.split(['@', '(']).nth(1).unwrap().to_owned(),
                names.zip(list("!kernel_arg_addr_space").map(space)).collect(),
            )
        });
    kernels.collect()
}

/// Gives the number of kernels.
fn compare_with_clang(files: &[PathBuf], defines: &str) -> usize {
    let sandbox = Sandbox::new(&[]);
    let defines: Vec<_> = defines.split_whitespace().map(|define| format!("-D{define}")).collect();
    let counts = files.iter().map(|file| {
        let listed = sandbox.cli("check --json").args(&defines).arg(file).env("CL_EMBED_STRICT", "1").succeeds().json();
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        let ours = listed["kernels"].as_array().unwrap().iter().map(|kernel| {
            (
                text(&kernel["name"]),
                kernel["args"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|argument| (text(&argument["name"]), text(&argument["space"])))
                    .collect(),
            )
        });
        let (mut ours, mut clangs): (Kernels, _) = (ours.collect(), according_to_clang(file, &defines));
        ours.sort();
        clangs.sort();
        assert_eq!(ours, clangs, "{}", file.display());
        ours.len()
    });
    counts.sum()
}

#[test]
fn darktable_has_the_kernels_that_clang_reports() {
    let files = kernel_files(DARKTABLE, "");
    assert!(files.len() >= 36 && compare_with_clang(&files, "") >= 289);
}

#[test]
fn hashcat_has_the_kernels_that_clang_reports() {
    let files = hashcat_sample();
    assert!(files.len() >= 50 && compare_with_clang(&files, HASHCAT_DEFINES) >= 100);
}

#[test]
fn their_bindings_compile_and_a_sample_builds_on_pocl() {
    let consumer = Consumer::new("real-trees", &[Pocl]);
    let (darktable, hashcat) = (asset(DARKTABLE), hashcat_sample());
    let defines = HASHCAT_DEFINES.split_whitespace().map(|define| define.split_once('=').unwrap());
    let defines: String = defines.map(|(name, value)| format!(".define({name:?}, {value:?})")).collect();
    let files: String = hashcat.iter().map(|file| format!(".file({file:?})")).collect();
    // The test above has clang check these.
    consumer.build_script(&format!(
        "Build::new().folder({darktable:?}).compile(); Build::new(){files}{defines}.unchecked().compile()"
    ));
    let modules: String = hashcat
        .iter()
        .enumerate()
        .map(|(n, file)| format!("cl_embed::include_kernel!(mod hashcat{n} = {file:?});\n"))
        .collect();
    let main = r#"fn main() -> cl_embed::Result<()> {
        let gpu = cl_embed::Compute::best()?;
        for embedded in [&darktable::basic::EMBEDDED, &darktable::diffuse::EMBEDDED, &darktable::filmic::EMBEDDED, &hashcat0::EMBEDDED] {
            let program = embedded.load_with(gpu.context(), &cl_embed::Options::new().without_cache())?;
            program.kernels().try_for_each(|kernel| kernel.max_local_size(gpu.device().id()).map(|_| println!("{}", kernel.name())))?;
        }
        Ok(())
    }"#;
    consumer
        .write(
            "src/main.rs",
            format!("#![deny(warnings)]\ncl_embed::include_kernels!(mod darktable = {darktable:?});\n{modules}{main}"),
        )
        .build();
    consumer.run().succeeds().says("exposure\n").says("diffuse_pde\n").says("m00000_m04\n");
}
