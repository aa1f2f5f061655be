//! From OpenCL C to PTX, through clang, our built-ins and NVIDIA's libdevice.
//!
//! The PTX is the same for every architecture, so it is made once for all of them.

use super::dialect::{self, DriverMacros};
use super::once::once;
use super::ptx::Unfaithful;
use super::{ir, moves, ptx};
use crate::target::compiler::{ASK_FOR_NAMES, Job, Output, compile_offline};
use crate::tools::Clang;
use cl_embed_core::digest::Digest;
use cl_embed_core::settings::Standard;
use cl_embed_front::host::memo::Memo;
use cl_embed_front::host::process;
use cl_embed_front::host::session::Session;
use std::path::{Path, PathBuf};
use std::process::Command;

const BUILTINS: &str = concat!(
    include_str!("builtins/widths.cl"),
    include_str!("builtins/work_items.cl"),
    include_str!("builtins/convert.cl"),
    include_str!("builtins/integer.cl"),
    include_str!("builtins/relational.cl"),
    include_str!("builtins/math.cl"),
    include_str!("builtins/geometry.cl"),
    include_str!("builtins/memory.cl"),
    include_str!("builtins/images.cl"),
);

/// Clang 15 gets libdevice's `tgamma` wrong, and 21 crashes on vectors of floats.
pub(super) const OLDEST_CLANG: u32 = 22;

/// LLVM leaves loops rolled that the driver unrolls, which cost some kernels a fifth of their speed.
const TUNING: &str = "-unroll-partial-threshold=400";

#[derive(Clone, Debug)]
pub(super) struct Llvm {
    pub clang: Clang,
    pub libdevice: PathBuf,
}

impl Llvm {
    pub fn stamp(&self) -> String {
        let ours = Digest::of(&(BUILTINS, TUNING));
        format!("{} {} {ours}", process::stamp(&self.clang.program), process::stamp(&self.libdevice))
    }

    fn command(&self, language: &str) -> Command {
        let mut command = Command::new(&self.clang.program);
        command.args(["-x", language, "-", "--target=nvptx64-nvidia-nvcl", "-march=sm_50", "-nogpulib", "-O3"]);
        command.args([
            "-Xclang",
            "-target-feature",
            "-Xclang",
            "+ptx70",
            "-fno-caret-diagnostics",
            "-fno-crash-diagnostics",
            "-w",
        ]);
        command
    }

    /// A command that reads OpenCL C, and optimises nothing.
    fn front_end(&self, standard: Standard) -> Command {
        let mut command = self.command("cl");
        command.args(["-o", "-", "-emit-llvm", "-fno-jump-tables", "-Xclang", "-disable-llvm-passes", "-Xclang"]);
        command.arg(dialect::extension_argument()).arg(format!("-cl-std={standard}"));
        // Real kernels pun types and pass on vectors that are partly unset, and the driver lets them.
        command.args(["-fno-strict-aliasing", "-Xclang", "-no-enable-noundef-analysis"]);
        command
    }

    /// Our built-ins, as bitcode.
    fn library(&self, session: &Session, dialect: &DriverMacros) -> Result<Vec<u8>, String> {
        let variant = ("NVIDIA's built-ins", dialect.flushes_denormals, dialect.is_relaxed);
        let compile = || {
            let mut command = self.front_end(Standard::Cl3_0);
            command.args(["-c", "-cl-no-stdinc", "-include", "opencl-c-base.h", "-ffp-contract=off"]);
            let flush = if dialect.flushes_denormals { ".ftz" } else { "" };
            let text = format!("#define FTZ {flush:?}\n#define RELAXED {}\n{BUILTINS}", u8::from(dialect.is_relaxed));
            process::output(&mut command, text, session.time_limit())
        };
        let memo = Memo::new(session, &variant, &self.stamp());
        once(Digest::of(&(variant, self.stamp())), || {
            memo.get().map_or_else(|| compile().inspect(|made| memo.set(made)), Ok)
        })
    }

    fn read(
        &self,
        session: &Session,
        dialect: &DriverMacros,
        library: &Path,
        text: &str,
        output: Output,
    ) -> Result<Vec<u8>, String> {
        let standard = dialect.standard_of(text);
        let mut command = self.front_end(standard);
        // The driver gives a plain `inline` function a body, and knows the word `asm`.
        command.args(["-S", "-fgnu89-inline", "-fasm", "-ffp-contract=on"]);
        command.args(ASK_FOR_NAMES.iter().filter(|_| output == Output::ParameterNames));
        command.args(dialect.has_float_constants.then_some("-cl-single-precision-constant"));
        if dialect.flushes_denormals {
            command.args(["-Xclang", "-fdenormal-fp-math-f32=preserve-sign"]);
        }
        command.args(dialect.is_relaxed.then_some("-freciprocal-math"));
        for bitcode in [library, &self.libdevice] {
            command.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(bitcode);
        }
        process::output(&mut command, dialect.preamble(standard) + text, session.time_limit())
    }

    /// From unoptimised IR to PTX.
    fn optimise(
        &self,
        session: &Session,
        dialect: &DriverMacros,
        may_fuse: bool,
        ir: String,
    ) -> Result<String, Box<dyn std::error::Error>> {
        let division = if dialect.is_relaxed { 0 } else { 1 + u8::from(dialect.is_correctly_rounded) };
        let mut options =
            vec![format!("-nvptx-prec-divf32={division}"), format!("-nvptx-prec-sqrtf32={}", u8::from(division == 2))];
        options.extend(may_fuse.then(|| "-nvptx-fma-level=2".into()));
        options.push(TUNING.into());
        // With the output in a file, the log of a crash is not mixed with it.
        let folder = session.scratch()?;
        let run = |stage: &[&str], ir: String| -> Result<String, Box<dyn std::error::Error>> {
            let mut command = self.command("ir");
            command.current_dir(folder.path()).args(["-S", "-o", "output"]).args(stage);
            process::output(
                command.args(options.iter().flat_map(|option| ["-mllvm", option])),
                ir,
                session.time_limit(),
            )?;
            Ok(std::fs::read_to_string(folder.path().join("output"))?)
        };
        run(&["-Xclang", "-disable-llvm-passes"], moves::split(&run(&["-emit-llvm"], ir)?))
    }

    /// The body of the program's PTX.
    pub fn compile(&self, session: &Session, job: &Job, dialect: &DriverMacros) -> Result<String, String> {
        let compile = || -> Result<Vec<u8>, Box<dyn std::error::Error>> {
            if dialect.is_unoptimised {
                return Err(Unfaithful::Option("-cl-opt-disable".into()).into());
            }
            let folder = session.scratch()?;
            let library = folder.path().join("builtins.bc");
            std::fs::write(&library, self.library(session, dialect)?)?;
            // Like the driver, we fuse across statements, unless the program has a say in that.
            let mut may_fuse = true;
            let read = |text: &str, output| {
                may_fuse = !dialect::limits_fusing(text);
                self.read(session, dialect, &library, text, output)
            };
            let ir = compile_offline(job, read, |kernel| format!(" @{kernel}("))?;
            let module = ir::prepare(&String::from_utf8(ir)?, dialect.flushes_denormals);
            let code = self.optimise(session, dialect, may_fuse, module.text)?;
            Ok(ptx::finish(&code, &module.kernels)?.into())
        };
        let made = once(Digest::of(&(job, self.stamp())), || compile().map_err(|error| error.to_string()))?;
        Ok(String::from_utf8_lossy(&made).into())
    }
}
