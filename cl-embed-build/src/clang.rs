//! Finds clang, and has it check function bodies.

use crate::error::{Error, Result};
use crate::preprocess;
use crate::process::{self, Running};
use crate::session::Session;
use cl_runtime::recipe::GUARD_LABEL;
use cl_runtime::settings::Settings;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The specification's options that clang takes too.
const STANDARD_OPTIONS: &str = "-cl-single-precision-constant -cl-denorms-are-zero -cl-opt-disable \
    -cl-fp32-correctly-rounded-divide-sqrt -cl-strict-aliasing -cl-uniform-work-group-size -cl-mad-enable \
    -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only -cl-fast-relaxed-math \
    -cl-kernel-arg-info -w -Werror";

/// What clang defines for SPIR, and a kernel may test for, but the reference device lacks.
const NOT_ON_THE_REFERENCE: &str = "__SPIR__ __SPIR64__ __SPIR __SPIR64 cl_amd_media_ops cl_amd_media_ops2 \
    cl_intel_subgroups cl_intel_subgroups_short cl_khr_subgroups cl_khr_subgroup_shuffle \
    cl_khr_subgroup_ballot __opencl_c_subgroups";

/// Every clang on this machine: the one in `CL_EMBED_CLANG`, then `clang`, then `clang-N`, newest first.
pub(crate) fn all(session: &Session) -> Vec<PathBuf> {
    let named = session.variable("CL_EMBED_CLANG").and_then(process::find);
    let versioned = (13..=40).rev().map(|major| format!("clang-{major}"));
    named.into_iter().chain(["clang".to_owned()].into_iter().chain(versioned).filter_map(process::find)).collect()
}

/// The clang that checks kernels, unless there is none or it is switched off.
pub(crate) fn checker(session: &Session) -> Result<Option<PathBuf>> {
    match session.variable("CL_EMBED_CLANG") {
        None => Ok(all(session).into_iter().next()),
        Some(value) if value == "off" => Ok(None),
        Some(value) => process::find(&value).map(Some).ok_or_else(|| Error::Tool {
            tool: "clang".into(),
            reason: format!("CL_EMBED_CLANG names {}, which does not exist", value.display()),
        }),
    }
}

/// A command that reads OpenCL C from its standard input.
pub(crate) fn command(clang: &Path, triple: &str, settings: &Settings) -> Command {
    let mut command = Command::new(clang);
    command.args(["-x", "cl", "-", "-fno-caret-diagnostics", "-Xclang", "-finclude-default-header"]);
    command.arg(format!("--target={triple}")).arg(format!("-cl-std={}", settings.standard));
    command.args(
        settings.options.iter().filter(|option| STANDARD_OPTIONS.split_whitespace().any(|known| known == *option)),
    );
    command
}

/// The text, such that clang's SPIR target takes the branches that the reference device does.
pub(crate) fn as_reference_device(text: &str) -> String {
    NOT_ON_THE_REFERENCE.split_whitespace().map(|name| format!("#undef {name}\n")).collect::<String>() + text
}

pub(crate) enum Verdict {
    Accepted,
    /// The log of a rejection.
    Rejected(String),
    /// Why clang gave no answer.
    Unknown(String),
}

/// One run of clang.
pub(crate) struct Check<'a> {
    session: &'a Session,
    started: Result<Running, process::ProcessError>,
}

impl<'a> Check<'a> {
    pub fn start(session: &'a Session, clang: &Path, settings: &Settings, arguments: &[&str]) -> Self {
        let mut command = command(clang, "spir64", settings);
        let version = preprocess::version_number(settings.standard);
        command.arg("-fsyntax-only").arg(format!("-D__OPENCL_VERSION__={version}")).args(arguments);
        Self { session, started: Running::start(&mut command) }
    }

    fn judge(self, text: String) -> Verdict {
        match self.started.and_then(|running| running.finish(text, self.session.time_limit())) {
            Ok(finished) if finished.status.success() => Verdict::Accepted,
            Ok(finished) if finished.stderr.lines().any(is_positioned_error) => Verdict::Rejected(finished.stderr),
            Ok(finished) => Verdict::Unknown(format!("{}: {}", finished.status, finished.stderr.trim())),
            Err(error) => Verdict::Unknown(error.to_string()),
        }
    }

    /// Gives the errors if clang lays out the declarations differently from our parser.
    pub fn disagreement(self, declarations: &str, guards: &str) -> Option<String> {
        let Verdict::Rejected(log) = self.judge(format!("{declarations}\n{guards}")) else { return None };
        let errors = || log.lines().filter(|line| is_positioned_error(line));
        errors().all(|line| line.starts_with(GUARD_LABEL)).then(|| errors().collect::<Vec<_>>().join("\n"))
    }
}

/// Checks a program's text as the reference device.
///
/// Code that calls a vendor's functions without asking whether they exist gets a second try, with
/// every function that clang knows.
pub(crate) fn check(session: &Session, clang: &Path, settings: &Settings, text: &str) -> Verdict {
    let judge = |arguments: &[&str]| Check::start(session, clang, settings, arguments).judge(as_reference_device(text));
    match judge(&[]) {
        Verdict::Rejected(_) if matches!(judge(&["-include", "opencl-c.h"]), Verdict::Accepted) => Verdict::Accepted,
        verdict => verdict,
    }
}

fn is_positioned_error(line: &str) -> bool {
    let before = line.split_once(": error: ").or(line.split_once(": fatal error: "));
    before.is_some_and(|(position, _)| position.ends_with(char::is_numeric) && position.contains(':'))
}
