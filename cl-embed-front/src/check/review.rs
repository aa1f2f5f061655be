//! Has clang check a program as each device that it asks about, and words the outcome.

use super::clang::{Checker, Verdict};
use crate::error::{Error, Result};
use crate::message::{Diagnostic, LogLine, Severity};
use crate::read::Sources;
use crate::reference::{DIALECTS, Model};
use cl_embed_core::source::GUARD_LABEL;
use cl_embed_core::workers;

/// What clang made of a program that some device accepts.
pub enum Review {
    /// With these warnings.
    Passed(Vec<String>),
    /// Why clang gave no answer.
    Inconclusive(String),
}

/// Weighs `first`, the verdict as `models[0]` with the guards, against those as the other models.
pub fn review(
    checker: &Checker<'_>,
    sources: &Sources,
    models: &[Model],
    first: Verdict,
    others: Vec<Verdict>,
) -> Result<Review> {
    let names = sources.names();
    let mut verdicts: Vec<_> = models.iter().zip([first].into_iter().chain(others)).collect();
    let (mut warnings, rejection) = match &verdicts[0].1 {
        Verdict::Unknown(reason) => return Ok(Review::Inconclusive(reason.clone())),
        Verdict::Accepted(log) => (sources.messages_in(log, &names, Severity::Warning), None),
        Verdict::Rejected(log) if errors(log).all(|line| line.file.starts_with(GUARD_LABEL)) => {
            let lines: Vec<_> = log.lines().filter(|line| line.contains(": error: ")).collect();
            let message =
                format!("clang sees other types in a kernel's arguments than cl-embed does:\n{}", lines.join("\n"));
            return Err(Error::Kernel(vec![Diagnostic::plain(message)]));
        }
        Verdict::Rejected(log) => (Vec::new(), Some(sources.rejection(log, &names))),
    };
    // Code can call a vendor's functions, or use its assembly, without asking.
    let unasked = DIALECTS
        .iter()
        .filter(|dialect| models.iter().all(|model| model.dialect.is_none_or(|own| own.name != dialect.name)));
    let unasked: Vec<_> = unasked.map(|dialect| models[0].speaking(dialect)).collect();
    let is_accepted =
        |(model, verdict): &(&Model, Verdict)| model.dialect.is_some() && matches!(verdict, Verdict::Accepted(_));
    if let Some(error) = rejection.filter(|_| !verdicts.iter().any(is_accepted)) {
        let likely: Vec<_> = unasked
            .iter()
            .filter(|model| model.dialect.is_some_and(|dialect| checker.may_be_written_for(dialect)))
            .collect();
        let tried = workers::map(&likely, workers::spare_processors(), |model| checker.check(model, ""), |_, _| {});
        verdicts.extend(likely.into_iter().zip(tried).filter(is_accepted));
        if !verdicts.iter().any(is_accepted) {
            return Err(error);
        }
    }
    for (model, verdict) in &verdicts {
        let Verdict::Rejected(log) = verdict else { continue };
        // Its author has ruled that device out.
        if errors(log).any(|line| checker.is_error_directive(line.message)) {
            continue;
        }
        let first = sources.messages_in(log, &names, Severity::Error).into_iter().next();
        let is_new = |error: &Diagnostic| warnings.iter().all(|known| known.location != error.location);
        warnings.extend(first.filter(is_new).map(|error| Diagnostic {
            message: format!("{} will reject this: {}", model.description, error.message),
            ..error
        }));
    }
    Ok(Review::Passed(warnings.iter().map(ToString::to_string).collect()))
}

fn errors(log: &str) -> impl Iterator<Item = LogLine<'_>> {
    log.lines().filter_map(LogLine::parse).filter(|line| line.severity == Severity::Error)
}
