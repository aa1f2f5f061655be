//! What the `cl-embed` command runs. Its [`Build`]s have one program.

use crate::builder::{Build, Registration};
pub use crate::import::ledger::unused_captures;
pub use crate::import::list as list_artifacts;
pub use crate::target::coverage::{Coverage, coverage};
use crate::target::{self, Target};
use crate::{pipeline, review, tools};
use cl_embed_core::format::Artifact;
use cl_embed_front::analysis::{Analysis, Depth};
pub use cl_embed_front::codegen::KernelCode;
use cl_embed_front::error::{Error, Result};
use cl_embed_front::host::session::{Caller, Session};
use cl_embed_front::reference::with_reference_values;
use std::path::{Path, PathBuf};

fn session() -> Result<Session> {
    Ok(Session::new(Caller::Command, std::env::current_dir().map_err(Error::io(Path::new(".")))?))
}

fn with_session<T>(build: &Build, work: impl FnOnce(&Session, &Registration) -> Result<T>) -> Result<T> {
    let session = session()?;
    let outcome = work(&session, build.programs.first().ok_or_else(|| Error::Usage("no file was given".into()))?);
    let reported = session.report();
    outcome.and_then(|value| reported.map(|()| value))
}

/// Checks the program, and lists its kernels.
pub fn check(build: &Build) -> Result<Vec<KernelCode>> {
    with_session(build, |session, registration| Ok(pipeline::prepare(session, build, registration)?.bindings.kernels))
}

/// The text that a driver gets, with the reference device's values for any device defines.
pub fn expand(build: &Build) -> Result<String> {
    with_session(build, |session, registration| {
        let program = Analysis::analyse(session, pipeline::spec(session, build, registration)?, Depth::Recipe)?;
        Ok(program.recipe.text(&with_reference_values(&program.spec.settings)?)?)
    })
}

/// Compiles the program for the build's targets.
pub fn compile(build: &Build) -> Result<Vec<Artifact>> {
    with_session(build, |session, registration| {
        let programs = [pipeline::prepare(session, build, registration)?];
        let winners = review::defines(session, &programs, build.winners.as_deref())?;
        Ok(build.plan.run(session, &programs, &winners)?.concat())
    })
}

/// Lists of targets, each with what this machine lacks for them, if anything.
pub fn targets() -> Result<Vec<(String, Option<String>)>> {
    let (session, mut lines) = (session()?, Vec::new());
    for target in [Target::Local, Target::Spirv].into_iter().chain(Target::Gpus.members()) {
        let (compilers, missing) = target.search(&session);
        let ready = target::list(&Vec::from_iter(compilers.iter().map(|compiler| compiler.label())));
        let ready = if target == Target::Local { format!("{target}: {ready}") } else { ready };
        lines.extend(compilers.first().map(|_| (ready, None)));
        lines.extend(missing.lines().map(|(targets, reason)| (targets, Some(reason))));
    }
    session.report().map(|()| lines)
}

/// Installs the pinned tools, and gives their folder.
pub fn install_tools() -> Result<PathBuf> {
    tools::install(&session()?)
}
