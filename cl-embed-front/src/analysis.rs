//! The one driver of the front end: from a program's description to all that is known about it.

use crate::check::clang::{self, Checker};
use crate::check::dependence::Dependence;
use crate::check::guards;
use crate::check::review::{Review, review};
use crate::codegen::{self, Bindings};
use crate::error::{Error, Result};
use crate::host::memo::Memo;
use crate::host::session::Session;
use crate::host::{preprocessor, process};
use crate::parse::{self, Interface, Problem};
use crate::read::{Sources, Spec};
use crate::reference::{self, Model, Questions};
use cl_embed_core::digest::Digest;
use cl_embed_core::format::{InterfaceDigest, Provenance};
use cl_embed_core::settings::Settings;
use cl_embed_core::source::{Guards, MAX_INCLUDE_DEPTH, Recipe, SourceKey, TOO_MANY_REENTRIES};
use cl_embed_core::workers;
use std::path::Path;
use std::thread;

/// A program that has been through the front end.
pub struct Analysis {
    pub spec: Spec,
    pub sources: Sources,
    pub provenance: Provenance,
    pub recipe: Recipe,
    pub bindings: Bindings,
    /// Whether its function bodies were to be checked, and there was no clang to do it.
    pub awaits_check: bool,
}

/// How much of a program is worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// What a driver needs, with no bindings.
    Recipe,
    /// The bindings too.
    Declarations,
    /// And a check of the function bodies.
    Bodies,
}

/// What takes time to work out.
struct Findings {
    source: SourceKey,
    interface: InterfaceDigest,
    guards: Guards,
    reentries: u32,
    bindings: Bindings,
    /// Clang's warnings, if it accepted the function bodies.
    warnings: Option<Vec<String>>,
}

cl_embed_core::wire_struct!(Findings { source, interface, guards, reentries, bindings, warnings });

impl Analysis {
    /// Reads a program, parses its interface and checks it.
    pub fn analyse(session: &Session, spec: Spec, depth: Depth) -> Result<Self> {
        // Its author has checked it, and a newer compiler here must not break the build.
        let depth =
            if depth == Depth::Bodies && session.is_someone_elses_package() { Depth::Declarations } else { depth };
        let clang = if depth == Depth::Bodies { clang::checker(session)? } else { None };
        let mut sources = Sources::read(session, &spec)?;
        let tools = (env!("CL_EMBED_FRONT_STAMP"), clang.as_deref().map(process::stamp), depth as u8);
        let memo =
            Memo::new(session, &("front end", &spec.name), &(&spec, sources.resolved.verbatim, sources.names(), tools));
        let findings = match memo.get().filter(|findings: &Findings| findings.warnings.is_some() || clang.is_none()) {
            Some(findings) => findings,
            None => find(session, &mut sources, &spec.settings, depth, clang.as_deref())
                .inspect(|findings| memo.set(findings))?,
        };
        let Findings { source, interface, guards, reentries, bindings, warnings } = findings;
        warnings.iter().flatten().for_each(|warning| session.warn(warning));
        sources.resolved.tree.links.reentries = reentries;
        let (program, settings) = (spec.name.clone(), spec.settings.clone());
        Ok(Self {
            provenance: Provenance { program, source, base: Digest::of(&settings), settings, interface },
            recipe: Recipe { tree: sources.resolved.tree.clone(), guards },
            awaits_check: depth == Depth::Bodies && warnings.is_none(),
            spec,
            sources,
            bindings,
        })
    }
}

/// Why a model has no interface.
enum NoInterface {
    Preprocessor(String),
    Declarations(Vec<Problem>),
}

fn find(
    session: &Session,
    sources: &mut Sources,
    settings: &Settings,
    depth: Depth,
    clang: Option<&Path>,
) -> Result<Findings> {
    let settings = &reference::with_reference_values(settings)?;
    let reference = Model::reference(settings);
    // It starts up while the declarations are read.
    let waiting_clang = clang.map(|clang| clang::start(clang, &reference, settings, false));
    let labels: Vec<_> = (0..sources.inputs.len()).map(parse::file_label).collect();
    let (mut models, mut readings) = loop {
        const MAX_REENTRIES: u32 = MAX_INCLUDE_DEPTH as u32 / 4;
        let expansion = sources.resolved.tree.expand_as(settings, &labels)?;
        let models = [vec![reference.clone()], reference.variations(&Questions::of(&expansion.text))].concat();
        let readers: Vec<_> =
            models.iter().enumerate().filter(|(position, model)| *position == 0 || model.dialect.is_some()).collect();
        let text = preprocessor::with_packing_expanded(&expansion.text) + &parse::constant_probes(&expansion);
        let read = |(_, model): &(usize, &Model)| -> Result<_> {
            let output = preprocessor::run(session, model.prelude_for_host() + &text)?;
            let parse = || {
                parse::parse(&output.text, settings.standard, depth == Depth::Bodies).map_err(NoInterface::Declarations)
            };
            Ok(output.errors.map_or_else(parse, |log| Err(NoInterface::Preprocessor(log))))
        };
        let readings = Error::gather(workers::map(&readers, workers::spare_processors(), read, |_, _| {}))?;
        // A file that includes itself gets as many turns as it takes.
        let wants_more =
            |reading: &_| matches!(reading, Err(NoInterface::Preprocessor(log)) if log.contains(TOO_MANY_REENTRIES));
        let reentries = &mut sources.resolved.tree.links.reentries;
        if *reentries >= MAX_REENTRIES || !readings.iter().any(wants_more) {
            break (models, readings);
        }
        *reentries += reentries.div_ceil(2);
    };
    let (sources, expansion) = (&*sources, sources.resolved.tree.expand(settings)?);
    let text = expansion.strict_text();
    let checker = clang.map(|clang| Checker::new(session, clang, settings, &text));

    // The first model that has an interface gives the bindings.
    let first = readings.iter().position(Result::is_ok).unwrap_or(0);
    models.swap(0, first);
    let mut interface =
        readings.remove(first).map_err(|failure| explain(failure, sources, &labels, checker.as_ref(), &reference))?;
    let mut guards = guards::generate(&interface, settings);
    let guard_text = if checker.is_some() { guards.text(&expansion, &|_| true) } else { String::new() };
    readings.into_iter().flatten().for_each(|other| interface.adopt_kernels_of(other));

    thread::scope(|scope| {
        let reviewing = checker.as_ref().map(|checker| {
            let (models, guard_text) = (&models, &guard_text);
            scope.spawn(move || {
                let others = scope.spawn(|| {
                    workers::map(&models[1..], workers::spare_processors(), |model| checker.check(model, ""), |_, _| {})
                });
                let verdict = match waiting_clang.filter(|_| first == 0) {
                    Some(waiting) => checker.finish(waiting, &models[0], guard_text),
                    None => checker.check(&models[0], guard_text),
                };
                review(checker, sources, models, verdict, others.join().unwrap_or_default())
            })
        });
        let dependence = Dependence::new(&expansion, settings, &interface);
        if guards.kernels.len() < interface.kernels.len() {
            guards = guards::generate(&interface, settings);
        }
        guards::allow_any_width(&mut guards, &interface, &dependence);
        let bindings = if depth == Depth::Recipe {
            Bindings::default()
        } else {
            codegen::bindings(&interface, sources, &dependence)
        };
        let (source, interface) = (sources.resolved.key(), Interface::digest(&interface));
        let warnings = match reviewing.and_then(|thread| thread.join().ok()).transpose()? {
            Some(Review::Passed(warnings)) => Some(warnings),
            Some(Review::Inconclusive(reason)) => {
                session.note_skipped(format!("clang could not check kernels: {reason}"));
                None
            }
            None => None,
        };
        Ok(Findings { source, interface, guards, reentries: sources.resolved.tree.links.reentries, bindings, warnings })
    })
}

/// Our own words are better for a broken rule, and clang's for anything else.
fn explain(
    failure: NoInterface,
    sources: &Sources,
    labels: &[String],
    checker: Option<&Checker<'_>>,
    model: &Model,
) -> Error {
    let problems = match failure {
        NoInterface::Preprocessor(log) => return sources.rejection(&log, labels),
        NoInterface::Declarations(problems) => problems,
    };
    match checker.filter(|_| problems.iter().any(|problem| problem.is_syntax)).map(|checker| checker.check(model, "")) {
        Some(clang::Verdict::Rejected(log)) => sources.rejection(&log, &sources.names()),
        _ => Error::Kernel(problems.iter().map(|problem| problem.explain(sources)).collect()),
    }
}
