//! From a program's files to its checked interface.

use crate::clang::{Check, Verdict};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::interface::{self, Interface};
use crate::read::Sources;
use crate::session::Session;
use crate::{guards, preprocess};
use cl_runtime::recipe::Guards;
use cl_runtime::settings::{SettingError, Settings};
use cl_runtime::source::{MAX_INCLUDE_DEPTH, TOO_MANY_REENTRIES};
use std::path::Path;

pub(crate) struct Analysis {
    pub interface: Interface,
    pub guards: Guards,
    /// Whether clang accepted the function bodies.
    pub is_checked: bool,
}

/// The settings with each device define at the reference device's value.
pub(crate) fn on_reference_device(settings: &Settings) -> Result<Settings, SettingError> {
    settings.for_device(|property| Ok(property.reference))
}

/// Parses the interface, and has `clang` check the rest.
pub(crate) fn analyse(
    session: &Session,
    sources: &mut Sources,
    settings: &Settings,
    clang: Option<&Path>,
) -> Result<Analysis> {
    let settings = on_reference_device(settings)?;
    let check = clang.map(|clang| Check::start(session, clang, &settings));
    let preprocessed = preprocess_deepening(session, sources, &settings)?;
    let parsed = interface::parse(&preprocessed, settings.standard);
    let guards = parsed.as_ref().map(guards::generate).unwrap_or_default();
    let needs_clang = parsed.as_ref().err().is_none_or(|problems| problems.iter().any(|problem| problem.is_syntax));
    let mut is_checked = false;
    if let Some(check) = check.filter(|_| needs_clang) {
        let expansion = sources.tree.expand(&settings)?;
        match check.finish(&expansion.text, &guards.text(&expansion, |_| true)) {
            Verdict::Accepted => is_checked = true,
            Verdict::Rejected(log) => return Err(rejection(sources, &log, &sources.names())),
            Verdict::Unknown(reason) => session.fall_short(format!("clang could not check kernels: {reason}")),
        }
    }
    let interface =
        parsed.map_err(|problems| Error::Kernel(problems.iter().map(|problem| sources.explain(problem)).collect()))?;
    Ok(Analysis { interface, guards, is_checked })
}

/// The error for a compiler's log.
pub(crate) fn rejection(sources: &Sources, log: &str, labels: &[String]) -> Error {
    let errors = sources.errors_in(log, labels);
    Error::Kernel(if errors.is_empty() { vec![Diagnostic::plain(log.trim())] } else { errors })
}

/// Preprocesses, allowing a file that includes itself as many turns as it takes.
fn preprocess_deepening(session: &Session, sources: &mut Sources, settings: &Settings) -> Result<String> {
    const MAX_REENTRIES: u32 = MAX_INCLUDE_DEPTH as u32 / 4;
    let labels: Vec<_> = (0..sources.inputs.len()).map(interface::file_label).collect();
    loop {
        let text = preprocess::prelude(settings) + &sources.tree.expand_as(settings, &labels)?.text;
        let output = preprocess::run(session, text)?;
        let reentries = &mut sources.tree.links.reentries;
        match output.errors {
            None => return Ok(output.text),
            Some(log) if log.contains(TOO_MANY_REENTRIES) && *reentries < MAX_REENTRIES => {
                *reentries += reentries.div_ceil(2)
            }
            Some(log) => return Err(rejection(sources, &log, &labels)),
        }
    }
}
