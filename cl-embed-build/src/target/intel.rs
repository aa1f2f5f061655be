//! Intel GPUs, through `ocloc`, which is the driver's own compiler with the device's own macros.
//!
//! The driver accepts a zebin whose IP version equals the device's, so that is the rule here too.

use super::brand::{Brand, FoundTools, GpuModel};
use super::compiler::{Compiler, Job, Output, compile_offline, offline};
use crate::tools;
use cl_embed_core::format::{Code, KernelNote, Kind};
use cl_embed_core::identity::{Fact, Identity, Rule, Version};
use cl_embed_core::settings::Property;
use cl_embed_front::host::process;
use cl_embed_front::host::session::Session;
use cl_runtime::vendor;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

const PLATFORM: &str = "Intel(R) OpenCL";
const REMEDY: &str =
    "GPUs before Meteor Lake need `apt install intel-opencl-icd`, and later ones `intel-ocloc` from Intel";
/// Later releases default to bindless code, which the driver refuses unless it can compile it again.
const BINDFUL: [&str; 2] = ["-stateful_address_mode", "bindful"];
/// Xe3p has no bindful code.
const FIRST_BINDLESS: Version = Version(35, 0);

pub(super) struct Intel;

impl Brand for Intel {
    fn word(&self) -> &'static str {
        "intel"
    }

    /// Each with the IP version that it was sold in.
    fn families(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("Gen9", "skl=9.0.9 kbl=9.1.9 cfl=9.2.9 apl=9.3.0 glk=9.4.0 whl=9.5.0 aml=9.6.0 cml=9.7.0"),
            ("Gen11", "icllp=11.0.0 ehl=11.2.0"),
            ("Xe-LP", "tgllp=12.0.0 rkl=12.1.0 adl-s=12.2.0 adl-p=12.3.0 adl-n=12.4.0 dg1=12.10.0"),
            ("Alchemist", "acm-g10=12.55.8 acm-g11=12.56.5 acm-g12=12.57.0"),
            ("Ponte Vecchio", "pvc=12.60.7"),
            ("Meteor, Arrow Lake", "mtl-u=12.70.4 mtl-h=12.71.4 arl-h=12.74.4"),
            ("Battlemage", "bmg-g21=20.1.0 bmg-g31=20.2.0"),
            ("Lunar Lake", "lnl-m=20.4.4"),
            ("Panther Lake", "ptl-h=30.0.4 ptl-u=30.1.0"),
        ]
    }

    fn facts(&self, model: &GpuModel) -> Vec<(Fact, String)> {
        vec![(Fact::Platform, format!("{PLATFORM} Graphics")), (Fact::IntelIp, model.detail.into())]
    }

    fn property(&self, name: &str, property: &Property) -> Option<u64> {
        let is_large = ["pvc", "bmg", "lnl", "ptl", "12.60.", "20.", "30."].iter().any(|start| name.starts_with(start));
        property.is_local_memory_size().then_some(if is_large { 128 << 10 } else { 64 << 10 })
    }

    fn compilers(&self, session: &Session, names: &[&str]) -> Result<Vec<FoundTools>, String> {
        let has_modes = |program: &PathBuf| {
            tools::answer(session, Command::new(program).arg("compile").args(BINDFUL).arg("--help")).is_some()
        };
        let programs: Vec<_> = programs().into_iter().map(|program| (has_modes(&program), program)).collect();
        programs.first().ok_or(format!("ocloc was not found: {REMEDY}"))?;
        let is_version = |text: &&str| text.split('.').map(|part| part.parse::<u8>().is_ok()).eq([true; 3]);
        let find = |name: &&str| {
            let found = programs.iter().find_map(|(has_modes, program)| {
                let listing = if is_version(name) {
                    name.to_string()
                } else {
                    tools::answer(session, Command::new(program).args(["ids", name]))?
                };
                let ocloc = |version: &str| {
                    Box::new(Ocloc { program: program.clone(), has_modes: *has_modes, ip_version: version.into() }) as _
                };
                Some(listing.lines().map(str::trim).filter(is_version).map(ocloc).collect::<Vec<_>>())
                    .filter(|found| !found.is_empty())
            });
            found.ok_or(format!("no ocloc here knows it: {REMEDY}"))
        };
        Ok(names.iter().map(find).collect())
    }
}

/// `ocloc`, and then each that has a version in its name. No one release knows both Gen9 and Battlemage.
fn programs() -> Vec<PathBuf> {
    let entries =
        process::search_path().into_iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let others =
        entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"ocloc-")).map(|entry| entry.path());
    process::find("ocloc").into_iter().chain(others.collect::<BTreeSet<_>>().into_iter().rev()).collect()
}

/// What a zebin's `.ze_info` says of each kernel.
fn read_notes(zebin: &[u8], is_kernel: impl Fn(&str) -> bool) -> Vec<KernelNote> {
    let text = String::from_utf8_lossy(zebin);
    let info = text.split_once("\nkernels:").unwrap_or_default().1.split("\n...").next().unwrap_or_default();
    let note = |kernel: &str| {
        let number_after = |words| kernel.split_once(words)?.1.split_whitespace().find_map(|word| word.parse().ok());
        let spills = ["spill_size:", "spill_fill_space", " scratch"].into_iter().find_map(number_after);
        let resources = [Some(number_after("grf_count:")?), spills, number_after("slm_size:")];
        let name = kernel.split_whitespace().next().filter(|name| is_kernel(name))?;
        Some(KernelNote::with_resources(name, resources.map(Option::unwrap_or_default)))
    };
    info.split("\n  - name:").skip(1).filter_map(note).collect()
}

struct Ocloc {
    program: PathBuf,
    /// Whether it takes [`BINDFUL`].
    has_modes: bool,
    /// Such as `12.55.8`.
    ip_version: String,
}

impl Ocloc {
    fn run(
        &self,
        session: &Session,
        job: &Job,
        text: &str,
        output: Output,
    ) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let folder = session.scratch()?;
        std::fs::write(folder.path().join("program.cl"), text)?;
        let mut command = Command::new(&self.program);
        command.current_dir(folder.path()).args(["compile", "-file", "program.cl", "-device", &self.ip_version]);
        command.args(["--format", "zebin", "-64"]);
        if Version::parse(&self.ip_version) < Some(FIRST_BINDLESS) {
            command.arg("-exclude_ir").args(BINDFUL.iter().filter(|_| self.has_modes));
        }
        let standard = vendor::of_platform(PLATFORM).standard_option(&Identity::default(), job.settings.standard, text);
        let mut options: Vec<_> = standard.split_whitespace().chain(job.settings.options_for(Some("intel"))).collect();
        if output == Output::ParameterNames {
            command.args(["-llvm_text", "-spv_only"]);
            options.push("-cl-kernel-arg-info");
        }
        if !options.is_empty() {
            command.args(["-options", &options.join(" ")]);
        }
        command.args(["-output", "program", "-output_no_suffix"]);
        process::output(&mut command, [], session.time_limit())?;
        // Later releases add the extension even when asked for no suffix.
        let read = |name| std::fs::read(folder.path().join(name));
        Ok(if output == Output::Code { read("program").or_else(|_| read("program.bin")) } else { read("program.ll") }?)
    }
}

impl Compiler for Ocloc {
    fn label(&self) -> String {
        let model = Intel.models().into_iter().find(|model| model.detail == self.ip_version);
        format!("intel:{}", model.map_or(&*self.ip_version, |model| model.name))
    }

    fn stamp(&self) -> String {
        format!("{} {}", self.ip_version, process::stamp(&self.program))
    }

    fn devices(&self) -> Vec<Identity> {
        vec![Identity::from_facts([(Fact::IntelIp, &self.ip_version)])]
    }

    fn property(&self, property: &Property) -> Option<u64> {
        Intel.property(&self.ip_version, property)
    }

    fn compile(&self, session: &Session, job: &Job) -> Result<Vec<Code>, String> {
        let compile = |text: &str, output| self.run(session, job, text, output).map_err(|error| error.to_string());
        let binary = compile_offline(job, compile, |kernel| format!(".text.{kernel}\0"))?;
        let kernels = read_notes(&binary, |name| job.recipe.guards.kernels.iter().any(|kernel| kernel.name == name));
        let rule = Rule::default()
            .contains(Fact::Platform, PLATFORM)
            .equals(Fact::IntelIp, &self.ip_version)
            .equals(Fact::AddressBits, "64");
        Ok(vec![Code { kernels, ..offline(Kind::Native, rule, binary) }])
    }
}
