//! AMD GPUs, through clang and ROCm's device libraries, as AMD's own driver compiles.
//!
//! ROCm loads a code object on the processor that it names, and one that leaves `xnack` and
//! `sramecc` open in either mode. Denormals and wavefront size follow clang's defaults for the
//! processor, as they do in the driver.

use super::brand::{Brand, FoundTools, GpuModel};
use super::compiler::{ASK_FOR_NAMES, Compiler, Job, Output, compile_offline, offline};
use crate::tools::{REMEDY, Rocm};
use cl_embed_core::format::{Code, KernelNote, Kind};
use cl_embed_core::identity::{Fact, Identity, Rule, Version};
use cl_embed_core::settings::{Property, Settings};
use cl_embed_front::host::process::Running;
use cl_embed_front::host::session::Session;
use cl_runtime::vendor::AMD_PLATFORM;

/// The driver of ROCm 4.2, which reads version 4 of code objects.
const OLDEST_DRIVER: Version = Version(3275, 0);

/// Clang would drop such a call in silence, as it takes the driver's help.
const NO_PRINTF: &str = "int __printf_of_the_driver(void) __attribute__((error(\"printf\")));\n\
    #define printf(...) __printf_of_the_driver()\n";

/// What ROCm reports, and defines `__OPENCL_VERSION__` by.
fn opencl_version(processor: &str) -> Version {
    if processor.starts_with("gfx8") { Version(1, 2) } else { Version(2, 0) }
}

fn has_images(processor: &str) -> bool {
    !["gfx94", "gfx95"].iter().any(|family| processor.starts_with(family))
}

pub(super) struct Amd;

impl Brand for Amd {
    fn word(&self) -> &'static str {
        "amd"
    }

    fn families(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("Polaris", "gfx803"),
            ("Vega", "gfx900 gfx902 gfx906 gfx90c"),
            ("CDNA", "gfx908 gfx90a gfx942 gfx950"),
            ("RDNA 1", "gfx1010 gfx1011 gfx1012"),
            ("RDNA 2", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"),
            ("RDNA 3", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152"),
            ("RDNA 4", "gfx1200 gfx1201"),
        ]
    }

    fn facts(&self, model: &GpuModel) -> Vec<(Fact, String)> {
        vec![
            (Fact::Platform, AMD_PLATFORM.into()),
            (Fact::AmdProcessor, model.name.into()),
            (Fact::Driver, "3649.0 (HSA1.1,LC)".into()),
            (Fact::DeviceVersion, format!("OpenCL {}", opencl_version(model.name))),
            (Fact::Images, has_images(model.name).to_string()),
        ]
    }

    fn property(&self, name: &str, property: &Property) -> Option<u64> {
        property.is_local_memory_size().then_some(if name == "gfx950" { 160 << 10 } else { 64 << 10 })
    }

    fn compilers(&self, session: &Session, names: &[&str]) -> Result<Vec<FoundTools>, String> {
        let mut untried = Rocm::all(session);
        let first =
            untried.next().ok_or(format!("no clang here has lld and can read ROCm's device libraries: {REMEDY}"))?;
        let mut tried = vec![first];
        let mut find = |processor: &str| loop {
            match tried.iter().find(|rocm| rocm.knows(processor)) {
                Some(rocm) => {
                    break Ok(vec![Box::new(Toolchain { rocm: rocm.clone(), processor: processor.into() }) as _]);
                }
                None => {
                    tried.push(untried.next().ok_or(format!("no clang and ROCm libraries here know it: {REMEDY}"))?)
                }
            }
        };
        Ok(names.iter().map(|name| find(name)).collect())
    }
}

/// What clang's remarks say of each of `kernels`.
fn read_notes(log: &str, is_kernel: impl Fn(&str) -> bool) -> Vec<KernelNote> {
    let note = |remarks: &str| {
        let number_after = |words| remarks.split_once(words)?.1.split_whitespace().next()?.parse::<u64>().ok();
        let [registers, spilled, local] =
            [" VGPRs:", "VGPRs Spill:", "[bytes/block]:"].map(|words| number_after(words).unwrap_or(0));
        let name = remarks.split_whitespace().next().filter(|name| is_kernel(name))?;
        Some(KernelNote::with_resources(name, [registers, 4 * spilled, local]))
    };
    log.split("Function Name:").skip(1).filter_map(note).collect()
}

struct Toolchain {
    rocm: Rocm,
    processor: String,
}

impl Toolchain {
    /// Gives the output, and the log.
    fn run(
        &self,
        session: &Session,
        settings: &Settings,
        text: &str,
        output: Output,
    ) -> Result<(Vec<u8>, String), Box<dyn std::error::Error>> {
        let (folder, Version(major, minor)) = (session.scratch()?, opencl_version(&self.processor));
        let mut command = self.rocm.command(&self.processor, settings, folder.path());
        command.arg(format!("-D__OPENCL_VERSION__={major}{minor}0")).arg("-Rpass-analysis=kernel-resource-usage");
        command.args(has_images(&self.processor).then_some("-D__IMAGE_SUPPORT__=1"));
        command.arg(if settings.options.contains("-cl-opt-disable") { "-O0" } else { "-O3" });
        command.args(ASK_FOR_NAMES.iter().filter(|_| output == Output::ParameterNames));
        // Only the full header, which is slow, declares AMD's own functions.
        if text.contains("amd_") {
            command.args(["-include", "opencl-c.h"]);
        }
        let finished = Running::start(&mut command)?.finish([NO_PRINTF, text].concat(), session.time_limit())?;
        if finished.stderr.contains("call to ") && finished.stderr.contains("__printf_of_the_driver") {
            return Err("it uses `printf`, which only AMD's driver can supply".into());
        } else if !finished.status.success() {
            let complaints: Vec<_> = finished.stderr.lines().filter(|line| !line.contains("remark: ")).collect();
            return Err(complaints.join("\n").into());
        }
        Ok((std::fs::read(folder.path().join(Rocm::OUTPUT))?, finished.stderr))
    }
}

impl Compiler for Toolchain {
    fn label(&self) -> String {
        format!("amd:{}", self.processor)
    }

    fn stamp(&self) -> String {
        format!("{} {}", self.label(), self.rocm.stamp())
    }

    fn devices(&self) -> Vec<Identity> {
        vec![Identity::from_facts([(Fact::Platform, AMD_PLATFORM), (Fact::AmdProcessor, &self.processor)])]
    }

    fn property(&self, property: &Property) -> Option<u64> {
        Amd.property(&self.processor, property)
    }

    fn compile(&self, session: &Session, job: &Job) -> Result<Vec<Code>, String> {
        let (symbol, mut log) = (|kernel: &str| format!("{kernel}.kd\0"), String::new());
        let compile = |text: &str, output| {
            let (made, remarks) = self.run(session, &job.settings, text, output).map_err(|error| error.to_string())?;
            if output == Output::Code {
                log = remarks;
            }
            Ok(made)
        };
        let binary = compile_offline(job, compile, symbol)?;
        let kernels = read_notes(&log, |name| job.recipe.guards.kernels.iter().any(|kernel| kernel.name == name));
        let rule = Rule::default()
            .equals(Fact::Platform, AMD_PLATFORM)
            .equals(Fact::AmdProcessor, &self.processor)
            // Drivers on the older HSAIL compiler take another format.
            .contains(Fact::Driver, "LC)")
            .at_least(Fact::Driver, OLDEST_DRIVER)
            .contains(Fact::DeviceVersion, format!("OpenCL {}", opencl_version(&self.processor)))
            .equals(Fact::AddressBits, "64")
            .equals(Fact::Images, has_images(&self.processor).to_string());
        Ok(vec![Code { kernels, ..offline(Kind::Native, rule, binary) }])
    }
}
