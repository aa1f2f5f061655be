//! A clang, with device libraries from ROCm that it can read.

use super::{Clang, folder};
use cl_embed_core::settings::Settings;
use cl_embed_front::check;
use cl_embed_front::host::process::{self, Running};
use cl_embed_front::host::session::Session;
use std::path::{Path, PathBuf};
use std::process::Command;

const TRIPLE: &str = "amdgcn-amd-amdhsa";

#[derive(Clone, Debug)]
pub(crate) struct Rocm {
    clang: PathBuf,
    libraries: PathBuf,
    /// Clang's list of processors.
    processors: String,
}

impl Rocm {
    /// The file that a [`command`](Self::command) writes.
    pub const OUTPUT: &str = "program.co";

    /// Each clang that works, with the first libraries that it works with.
    pub fn all(session: &Session) -> impl Iterator<Item = Self> {
        let rocm = session.variable("ROCM_PATH").map_or("/opt/rocm".into(), PathBuf::from);
        let own = process::find(rocm.join("llvm/bin/clang")).and_then(|program| Clang::at(session, program));
        let pinned = folder::prefixes(session).into_iter().map(|prefix| prefix.join("lib"));
        let system = [format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH), "/usr/lib64".into(), "/usr/lib".into()];
        let roots: Vec<_> = [rocm].into_iter().chain(pinned).chain(system.map(PathBuf::from)).collect();
        own.into_iter().chain(Clang::all(session)).filter_map(move |clang| Self::pair(session, clang.program, &roots))
    }

    fn pair(session: &Session, clang: PathBuf, roots: &[PathBuf]) -> Option<Self> {
        let listing = Running::start(
            Command::new(&clang).arg(format!("--target={TRIPLE}")).args(["-nogpulib", "--print-supported-cpus"]),
        );
        let processors = listing.and_then(|running| running.finish([], session.time_limit())).ok()?.stderr;
        // Later packages keep the libraries among clang's own files.
        let own = super::answer(session, Command::new(&clang).arg("-print-resource-dir")).map(PathBuf::from);
        let folders = own
            .iter()
            .chain(roots)
            .map(|root| root.join("amdgcn/bitcode"))
            .filter(|folder| folder.join("opencl.bc").is_file());
        let mut pairs =
            folders.map(|libraries| Self { clang: clang.clone(), libraries, processors: processors.clone() });
        // Only a try shows whether it has a linker, and can read the libraries.
        pairs.find(|pair| {
            let probe = "kernel void probe(global float *x) { x[get_global_id(0)] = sqrt(*x); }";
            let compile = |folder: &Path| {
                process::output(&mut pair.command("gfx900", &Settings::default(), folder), probe, session.time_limit())
            };
            session.scratch().is_ok_and(|folder| compile(folder.path()).is_ok())
        })
    }

    pub fn knows(&self, processor: &str) -> bool {
        let library = format!("oclc_isa_version_{}.bc", processor.trim_start_matches("gfx"));
        self.processors.split_whitespace().any(|known| known == processor) && self.libraries.join(library).is_file()
    }

    pub fn stamp(&self) -> String {
        format!("{} {}", process::stamp(&self.clang), process::stamp(&self.libraries.join("opencl.bc")))
    }

    /// A command that compiles its standard input to a code object in `folder`.
    pub fn command(&self, processor: &str, settings: &Settings, folder: &Path) -> Command {
        let mut command = check::clang::command(&self.clang, TRIPLE, settings);
        command
            .current_dir(folder)
            .arg(format!("-mcpu={processor}"))
            .arg(format!("--rocm-device-lib-path={}", self.libraries.display()));
        // Version 4 loads on the widest range of ROCm releases.
        command.args(["-mcode-object-version=4", "-Wl,--no-undefined", "-fno-crash-diagnostics", "-o", Self::OUTPUT]);
        // As the driver does, so that a function which no kernel reaches is neither compiled nor stored.
        command.args(["-mllvm", "-amdgpu-internalize-symbols"]);
        command
    }
}
