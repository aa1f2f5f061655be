//! SPIR-V, through clang and llvm-spirv. It has the reference device's macros frozen in.

use super::compiler::{ASK_FOR_NAMES, Compiler, Job, Output, compile_offline, offline};
use crate::tools::Clang;
use cl_embed_core::format::{Code, Kind};
use cl_embed_core::identity::{Fact, Identity, Rule};
use cl_embed_core::settings::Property;
use cl_embed_front::check::clang;
use cl_embed_front::host::process;
use cl_embed_front::host::session::Session;
use std::path::PathBuf;
use std::process::Command;

/// The one LLVM that has opaque pointers and a translator that cannot read them.
const HALF_OPAQUE_LLVM: u32 = 15;

struct Translator {
    clang: PathBuf,
    llvm_spirv: PathBuf,
    major: u32,
}

pub(super) fn compilers(session: &Session) -> Result<Vec<Box<dyn Compiler>>, String> {
    let pair = |Clang { program: clang, major }| {
        // The translator reads only its own LLVM's bitcode.
        let beside = clang.canonicalize().ok()?.with_file_name("llvm-spirv");
        let llvm_spirv = process::find(format!("llvm-spirv-{major}")).or_else(|| process::find(beside))?;
        Some(Translator { clang, llvm_spirv, major })
    };
    let found = Clang::all(session).find_map(pair);
    Ok(vec![Box::new(
        found.ok_or(
            "no clang with an llvm-spirv of the same version was found (`apt install clang-15 llvm-spirv-15`)",
        )?,
    )])
}

impl Compiler for Translator {
    fn label(&self) -> String {
        "spirv".into()
    }

    fn stamp(&self) -> String {
        format!("{} {}", process::stamp(&self.clang), process::stamp(&self.llvm_spirv))
    }

    fn devices(&self) -> Vec<Identity> {
        vec![Identity::default()]
    }

    fn property(&self, _: &Property) -> Option<u64> {
        None
    }

    fn compile(&self, session: &Session, job: &Job) -> Result<Vec<Code>, String> {
        let compile = |text: &str, output| {
            let mut command = clang::command(&self.clang, "spir64", &job.settings);
            // The driver optimises, and the translator rejects some of what LLVM's optimiser makes.
            command.args(["-c", "-emit-llvm", "-o", "-", "-O1", "-Xclang", "-disable-llvm-passes", "-fgnu89-inline"]);
            if self.major == HALF_OPAQUE_LLVM {
                command.args(["-Xclang", "-no-opaque-pointers"]);
            }
            command.args(ASK_FOR_NAMES.iter().filter(|_| output == Output::ParameterNames));
            let module =
                process::output(&mut command, clang::as_reference_device(text, &job.settings), session.time_limit())?;
            if output == Output::ParameterNames {
                return Ok(module);
            }
            process::output(
                Command::new(&self.llvm_spirv).args(["--spirv-max-version=1.2", "-o", "-", "-"]),
                module,
                session.time_limit(),
            )
        };
        let binary = compile_offline(job, compile, |kernel| format!("{kernel}\0"))?;
        // The second word of a module is its version: 0, major, minor, 0.
        let &[_, minor, major, _] = binary.get(4..8).unwrap_or_default() else {
            return Err("llvm-spirv wrote no module".into());
        };
        let rule =
            Rule::default().contains(Fact::Il, format!("SPIR-V_{major}.{minor}")).equals(Fact::AddressBits, "64");
        Ok(vec![offline(Kind::Spirv, rule, binary)])
    }
}
