//! Takes a [`Build`] through the stages.

use crate::builder::{Build, Registration, Source};
use crate::entry::{Entry, FolderEntry, ProgramEntry};
use crate::error::{Error, Result};
use crate::program::Program;
use crate::read::{Spec, portable_name};
use crate::session::{Caller, Session, cargo_variable};
use crate::{import, parallel, watch};
use cl_runtime::Options;
use cl_runtime::artifact::{Artifact, Kind};
use cl_runtime::settings::{Property, Settings};
use std::path::Path;

pub(crate) fn run_in_build_script(build: &Build) -> Result<()> {
    let out_dir = cargo_variable("OUT_DIR")?.join("cl-embed");
    std::fs::create_dir_all(&out_dir).map_err(Error::io(&out_dir))?;
    let session = Session::new(Caller::BuildScript, cargo_variable("CARGO_MANIFEST_DIR")?, Some(out_dir.clone()));
    let outcome = register(&session, build, &out_dir);
    let reported = session.report();
    // Also after an error, which a build.rs may choose to live with until a file is mended.
    watch::tell_cargo(&session, &out_dir);
    outcome.and(reported)
}

fn register(session: &Session, build: &Build, out_dir: &Path) -> Result<()> {
    let mut registrations = build.programs.clone();
    for folder in &build.folders {
        let files = kernel_files(session, folder)?;
        registrations.extend(files.iter().map(|file| Registration {
            name: None,
            files: vec![file.clone()],
            defines: Options::new(),
        }));
        FolderEntry(files).register(&session.root, folder, out_dir)?;
    }
    if registrations.is_empty() && build.folders.is_empty() {
        return Err(Error::Usage("this Build has no programs: call `file`, `folder`, `program` or `variant`".into()));
    }
    let programs = prepare(session, build, &registrations)?;
    let has_source = build.source == Source::Embed;
    let precompiles = session.switch("CL_EMBED_PRECOMPILE") != Some(false);
    let artifacts = gather_artifacts(session, build, &programs, precompiles)?;
    for ((registration, program), mut artifacts) in registrations.iter().zip(programs).zip(artifacts) {
        // With the source at hand, it serves a long-running kernel as well as bitcode does.
        let has_quick_start = |artifact: &Artifact, all: &[Artifact]| {
            all.iter().any(|other| other.header.kind == Kind::Native && is_for_same_load(artifact, other))
        };
        let all = artifacts.iter().map(|artifact| {
            !(has_source && artifact.header.kind == Kind::Bitcode && has_quick_start(artifact, &artifacts))
        });
        let mut is_wanted = all.collect::<Vec<_>>().into_iter();
        artifacts.retain(|_| is_wanted.next().unwrap_or(true));
        if !has_source && artifacts.is_empty() {
            if precompiles {
                return Err(Error::NothingToRun(program.spec.name));
            }
            // An editor's check must pass, and must not leave an executable that ships unnoticed.
            session.fall_short(format!(
                "{} cannot run: its source is omitted and CL_EMBED_PRECOMPILE is off",
                program.spec.name
            ));
        }
        ProgramEntry::new(program, has_source, &artifacts, Some(out_dir))?.register(
            &session.root,
            registration.key(),
            out_dir,
        )?;
    }
    Ok(())
}

impl Registration {
    /// What the macro is given.
    fn key(&self) -> &str {
        self.name.as_ref().or(self.files.first()).map_or("", String::as_str)
    }
}

fn kernel_files(session: &Session, folder: &str) -> Result<Vec<String>> {
    let path = session.root.join(folder);
    session.watch(&path);
    let entries = path.read_dir().map_err(|_| Error::NotFound { path: folder.into(), root: session.root.clone() })?;
    let names = entries
        .flatten()
        .filter(|entry| entry.path().is_file())
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    // Editors and macOS leave hidden files with the same extension.
    let kernels = names.filter(|name| name.to_ascii_lowercase().ends_with(".cl") && !name.starts_with('.'));
    let mut files: Vec<_> = kernels.map(|name| Path::new(folder).join(name).to_string_lossy().into_owned()).collect();
    files.sort();
    Ok(files)
}

pub(crate) fn spec(session: &Session, build: &Build, registration: &Registration) -> Result<Spec> {
    let mut settings = Settings::default();
    for name in &build.device_defines {
        settings.device_defines.insert(Property::named(name)?.name.into());
    }
    if registration.files.is_empty() {
        return Err(Error::Usage(format!("the program {} has no files", registration.key())));
    }
    Ok(Spec {
        name: portable_name(&session.root, registration.key()),
        files: registration.files.clone(),
        include_folders: build.include_folders.clone(),
        settings: settings.with(&build.options)?.with(&registration.defines)?,
    })
}

/// Runs the front end on each program, and reports the mistakes of all of them together.
pub(crate) fn prepare(session: &Session, build: &Build, registrations: &[Registration]) -> Result<Vec<Program>> {
    Error::gather(parallel::map(registrations, |registration| {
        Program::prepare(session, spec(session, build, registration)?, !build.is_unchecked)
    }))
}

fn is_for_same_load(one: &Artifact, other: &Artifact) -> bool {
    one.header.rule == other.header.rule && one.header.provenance.settings == other.header.provenance.settings
}

/// Each program's artifacts, in the order that a load should try them.
fn gather_artifacts(
    session: &Session,
    build: &Build,
    programs: &[Program],
    precompiles: bool,
) -> Result<Vec<Vec<Artifact>>> {
    let mut all = vec![Vec::new(); programs.len()];
    for (file, rule) in &build.prebuilt {
        let [program] = programs else {
            return Err(Error::Usage(format!(
                "{file} is one program's binary, so it needs a Build with exactly one program"
            )));
        };
        all[0].push(import::prebuilt(session, program, file, rule)?);
    }
    // Captures go first, as they hold the work-group shapes that were really used.
    build.imports.iter().for_each(|folder| import::captures(session, folder, programs, &mut all));
    if precompiles {
        all.iter_mut()
            .zip(build.plan.run(session, programs)?)
            .for_each(|(artifacts, compiled)| artifacts.extend(compiled));
    }
    for artifacts in &mut all {
        import::finish_nvidia(session, artifacts);
        artifacts.sort_by_key(|artifact| artifact.header.kind);
        // Drivers of different branches may each refuse the other's PTX, so all of it stays.
        let mut seen = std::collections::HashSet::new();
        artifacts.retain(|Artifact { header, .. }| {
            let contents = (header.kind == Kind::Ptx).then_some(header.checksum);
            seen.insert(cl_runtime::digest::Digest::of(&(
                header.kind,
                &header.rule,
                &header.provenance.settings,
                contents,
            )))
        });
    }
    Ok(all)
}
