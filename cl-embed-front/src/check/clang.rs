//! Finds clang, and has it check function bodies.

use crate::error::{Error, Result};
use crate::host::process::{self, ProcessError, Running};
use crate::host::session::Session;
use crate::message::{LogLine, Severity};
use crate::reference::{Dialect, Model, Questions};
use cl_embed_core::scan;
use cl_embed_core::settings::Settings;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The specification's options that clang takes too.
const STANDARD_OPTIONS: &str = "-cl-single-precision-constant -cl-denorms-are-zero -cl-opt-disable \
    -cl-fp32-correctly-rounded-divide-sqrt -cl-strict-aliasing -cl-uniform-work-group-size -cl-mad-enable \
    -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only -cl-fast-relaxed-math \
    -cl-kernel-arg-info -w -Werror";

/// How clang complains of a name that it does not know.
const UNKNOWN_NAME: [&str; 4] = ["undeclared", "unknown builtin", "unknown type name", "implicit declaration"];

/// Every clang on this machine: the one in `CL_EMBED_CLANG`, then `clang`, then `clang-N`, newest first.
pub fn all(session: &Session) -> Vec<PathBuf> {
    let named = session.variable("CL_EMBED_CLANG").and_then(process::find);
    let versioned = (13..=40).rev().map(|major| format!("clang-{major}"));
    named.into_iter().chain(["clang".to_owned()].into_iter().chain(versioned).filter_map(process::find)).collect()
}

/// The clang that checks kernels, unless there is none or it is switched off.
pub fn checker(session: &Session) -> Result<Option<PathBuf>> {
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
pub fn command(clang: &Path, triple: &str, settings: &Settings) -> Command {
    let mut command = Command::new(clang);
    command.args(["-x", "cl", "-", "-fno-caret-diagnostics", "-Xclang", "-finclude-default-header"]);
    command.arg(format!("--target={triple}")).arg(format!("-cl-std={}", settings.standard));
    command.args(
        settings.options.iter().filter(|option| STANDARD_OPTIONS.split_whitespace().any(|known| known == *option)),
    );
    command
}

/// The text, such that any clang takes the branches that the reference device does.
pub fn as_reference_device(text: &str, settings: &Settings) -> String {
    Model::reference(settings).prelude_for_clang(&Questions::of(text)) + text
}

/// Clang can be told of these types, but not of their components from `sg` on.
fn wide_vectors() -> String {
    let scalars = "char uchar short ushort int uint long ulong half float".split(' ');
    scalars.map(|scalar| format!("typedef {scalar} {scalar}32 __attribute__((ext_vector_type(32)));\n")).collect()
}

pub enum Verdict {
    /// With this log.
    Accepted(String),
    /// With this log.
    Rejected(String),
    /// Why clang gave no answer.
    Unknown(String),
}

/// Starts a check that waits for its text. The full header declares every vendor's functions, and is slow.
pub fn start(clang: &Path, model: &Model, settings: &Settings, has_full_header: bool) -> Result<Running, ProcessError> {
    let mut command = command(clang, "spir64", settings);
    command.args(["-fsyntax-only", "-Wzero-length-array", "-Wno-unknown-attributes"]);
    if let Some(dialect) = model.dialect {
        // Each use of a name that clang lacks is an error, and must not end the check.
        command.args(dialect.clang_arguments).arg("-ferror-limit=1000");
    }
    if has_full_header {
        let extensions = model
            .macros()
            .map(|(name, _)| name)
            .filter(|name| name.starts_with("cl_") || name.starts_with("__opencl_"));
        command.args(extensions.map(|name| format!("-D{name}=1"))).args([
            "-D__opencl_c_images=1",
            "-include",
            "opencl-c.h",
            "-w",
        ]);
    }
    Running::start(&mut command)
}

/// Checks one text as any model.
pub struct Checker<'a> {
    session: &'a Session,
    clang: &'a Path,
    settings: &'a Settings,
    text: &'a str,
    asked: Questions<'a>,
}

impl<'a> Checker<'a> {
    pub fn new(session: &'a Session, clang: &'a Path, settings: &'a Settings, text: &'a str) -> Self {
        Self { session, clang, settings, text, asked: Questions::of(text) }
    }

    /// Checks the text with `guards` after it.
    pub fn check(&self, model: &Model, guards: &str) -> Verdict {
        let attempt =
            |has_full_header| self.finish(start(self.clang, model, self.settings, has_full_header), model, guards);
        match attempt(false) {
            Verdict::Rejected(log)
                if model.dialect.is_some()
                    && (UNKNOWN_NAME.iter().any(|words| log.contains(words)) || log.contains("no matching")) =>
            {
                attempt(true)
            }
            verdict => verdict,
        }
    }

    /// Like [`check`](Self::check), with a clang that has been started.
    pub fn finish(&self, started: Result<Running, ProcessError>, model: &Model, guards: &str) -> Verdict {
        let has_wide_vectors = model.dialect.is_some_and(|dialect| dialect.has_wide_vectors(self.text));
        let types = if has_wide_vectors { wide_vectors() } else { String::new() };
        let text = [&model.prelude_for_clang(&self.asked), &types, self.text, guards].concat();
        let finished = match started.and_then(|running| running.finish(text, self.session.time_limit())) {
            Ok(finished) => finished,
            Err(error) => return Verdict::Unknown(error.to_string()),
        };
        let errors: Vec<_> = finished
            .stderr
            .lines()
            .filter_map(LogLine::parse)
            .filter(|line| line.severity == Severity::Error)
            .collect();
        // Clang knows only some of each vendor's functions, macros and types.
        let is_vendors = |error: &LogLine<'_>| {
            let is_unknown = UNKNOWN_NAME.iter().any(|words| error.message.contains(words));
            let name = error.message.split('\'').nth(1).filter(|_| is_unknown);
            name.zip(model.dialect).is_some_and(|(name, dialect)| dialect.owns(name))
                || has_wide_vectors && error.message.starts_with("illegal vector component name")
        };
        if errors.is_empty() && !finished.status.success() {
            Verdict::Unknown(format!("{}: {}", finished.status, finished.stderr.trim()))
        } else if errors.iter().all(is_vendors) {
            Verdict::Accepted(finished.stderr)
        } else {
            Verdict::Rejected(finished.stderr)
        }
    }

    /// Whether the text has a word that only some vendors know, and this may be one of them.
    pub fn may_be_written_for(&self, dialect: &Dialect) -> bool {
        scan::identifiers(self.text)
            .any(|word| dialect.owns(word) || word.contains("sub_group") || matches!(word, "asm" | "__asm" | "__asm__"))
    }

    /// Whether a message is the text of an `#error`.
    pub fn is_error_directive(&self, message: &str) -> bool {
        scan::directives(self.text)
            .iter()
            .any(|directive| directive.name == "error" && directive.rest.trim_matches('"') == message)
    }
}
