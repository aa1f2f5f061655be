//! The stages that the `cl-embed` command runs on a [`Build`] with one program.

use crate::builder::Build;
use crate::error::{Error, Result};
use crate::interface::Space;
use crate::read::{Sources, Spec};
use crate::session::{Caller, Session};
use crate::{clang, front_end, pipeline, program};
use cl_runtime::artifact::Artifact;
use cl_runtime::recipe::Recipe;
use std::path::Path;

/// A kernel, as the command lists it.
#[derive(Debug)]
pub struct KernelSummary {
    /// Its name.
    pub name: String,
    /// Its arguments.
    pub arguments: Vec<ArgumentSummary>,
}

/// An argument, as the command lists it.
#[derive(Debug)]
pub struct ArgumentSummary {
    /// Its name.
    pub name: String,
    /// Its address space.
    pub space: Space,
    /// Its type, with typedefs resolved.
    pub declaration: String,
}

fn with_session<T>(build: &Build, work: impl FnOnce(&Session, Spec) -> Result<T>) -> Result<T> {
    let session = Session::new(Caller::Command, std::env::current_dir().map_err(Error::io(Path::new(".")))?, None);
    let registration = build.programs.first().ok_or_else(|| Error::Usage("no file was given".into()))?;
    let outcome = pipeline::spec(&session, build, registration).and_then(|spec| work(&session, spec));
    let reported = session.report();
    outcome.and_then(|value| reported.map(|()| value))
}

/// Checks the program, and lists its kernels.
pub fn check(build: &Build) -> Result<Vec<KernelSummary>> {
    with_session(build, |session, spec| {
        let clang = if build.is_unchecked { None } else { clang::checker(session)? };
        let mut sources = Sources::read(session, &spec)?;
        let front_end::Analysis { interface, guards, is_checked } =
            front_end::analyse(session, &mut sources, &spec.settings, clang.as_deref())?;
        if !is_checked && !build.is_unchecked {
            program::check_without_clang(session, &sources, &spec, &Recipe { tree: sources.tree.clone(), guards })?;
        }
        let kernels = interface.kernels.iter().map(|kernel| {
            let arguments = kernel.parameters.iter().map(|parameter| ArgumentSummary {
                name: parameter.name.clone(),
                space: parameter.space(),
                declaration: interface.types.spell(&parameter.ty),
            });
            KernelSummary { name: kernel.name.clone(), arguments: arguments.collect() }
        });
        Ok(kernels.collect())
    })
}

/// The text that a driver gets, with the reference device's values for any device defines.
pub fn expand(build: &Build) -> Result<String> {
    with_session(build, |session, spec| {
        let mut sources = Sources::read(session, &spec)?;
        let guards = front_end::analyse(session, &mut sources, &spec.settings, None)?.guards;
        Ok(Recipe { tree: sources.tree, guards }.text(&front_end::on_reference_device(&spec.settings)?)?)
    })
}

/// Compiles the program for the build's targets.
pub fn compile(build: &Build) -> Result<Vec<Artifact>> {
    with_session(build, |session, spec| {
        let program = program::Program::prepare(session, spec, !build.is_unchecked)?;
        Ok(build.plan.run(session, &[program])?.concat())
    })
}
