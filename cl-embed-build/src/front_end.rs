//! From a program's files to its checked interface.

use crate::clang::{self, Check, Verdict};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::interface::{self, Interface, Problem};
use crate::read::Sources;
use crate::session::Session;
use crate::{guards, preprocess};
use cl_runtime::recipe::Guards;
use cl_runtime::settings::{SettingError, Settings};
use cl_runtime::source::{Expansion, MAX_INCLUDE_DEPTH, TOO_MANY_REENTRIES};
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
    let reentries = sources.tree.links.reentries;
    let text = clang.map(|_| sources.tree.expand(&settings)).transpose()?.map(|expansion| expansion.text);
    let check = |text: &str| clang.map(|clang| clang::check(session, clang, &settings, text));
    let (read, mut verdict) = std::thread::scope(|scope| {
        let checking = scope.spawn(|| check(text.as_deref()?));
        (read_interface(session, sources, &settings, clang), checking.join().ok().flatten())
    });
    let read = read?;
    if sources.tree.links.reentries != reentries {
        verdict = check(&sources.tree.expand(&settings)?.text);
    }
    // Our own words are better for a broken rule, and clang's for anything else.
    let is_ours_to_explain = read.as_ref().is_err_and(|problems| problems.iter().all(|problem| !problem.is_syntax));
    match &verdict {
        Some(Verdict::Rejected(log)) if !is_ours_to_explain => return Err(rejection(sources, log, &sources.names())),
        Some(Verdict::Unknown(reason)) => session.fall_short(format!("clang could not check kernels: {reason}")),
        _ => {}
    }
    let explain =
        |problems: Vec<Problem>| Error::Kernel(problems.iter().map(|problem| sources.explain(problem)).collect());
    let (interface, guards) = read.map_err(explain)?;
    Ok(Analysis { interface, guards, is_checked: matches!(verdict, Some(Verdict::Accepted)) })
}

/// Parses the declarations. Where there are layouts to get wrong, `clang` confirms them, so that
/// a mistake of ours fails the build rather than the load.
fn read_interface(
    session: &Session,
    sources: &mut Sources,
    settings: &Settings,
    clang: Option<&Path>,
) -> Result<Result<(Interface, Guards), Vec<Problem>>> {
    let preprocessed = preprocess_deepening(session, sources, settings)?;
    let interface = match interface::parse(&preprocessed, settings.standard) {
        Ok(interface) => interface,
        Err(problems) => return Ok(Err(problems)),
    };
    let guards = guards::generate(&interface);
    if let Some(clang) = clang.filter(|_| !guards.types.is_empty()) {
        let text = guards.text(&Expansion::default(), |_| true);
        if let Some(log) = Check::start(session, clang, settings, &["-w"])
            .disagreement(&interface.without_bodies(&preprocessed), &text)
        {
            let message = format!("cl-embed cannot work out the layout of a kernel's types, and clang says:\n{log}");
            return Err(Error::Kernel(vec![Diagnostic::plain(message)]));
        }
    }
    Ok(Ok((interface, guards)))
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
