//! Takes a [`Build`] through the stages.

use crate::builder::{Build, Registration, Source};
use crate::cargo::{jobs, watch};
use crate::{editor, import, review};
use cl_embed_core::digest::Digest;
use cl_embed_core::format::{Artifact, Kind};
use cl_embed_core::identity::Winners;
use cl_embed_core::settings::{Options, Property, Settings};
use cl_embed_front::analysis::{Analysis, Depth};
use cl_embed_front::codegen::BLOB_FOLDER;
use cl_embed_front::embed::entry::{Entry, FolderEntry, ProgramEntry, delete_unused_blobs};
use cl_embed_front::error::{Error, Result};
use cl_embed_front::host::memo::write_if_changed;
use cl_embed_front::host::session::{Caller, Session, cargo_variable};
use cl_embed_front::read::Spec;
use std::path::{Path, PathBuf};
use std::sync::Once;

impl Build {
    /// Checks and compiles the programs. On an error, prints it and ends the build script.
    pub fn compile(&self) {
        if let Err(error) = self.try_compile() {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    }

    /// Checks and compiles the programs.
    pub fn try_compile(&self) -> Result<()> {
        let (own, mut inputs) = (cargo_variable("OUT_DIR")?.join(BLOB_FOLDER), Vec::new());
        std::fs::create_dir_all(own.join("text")).map_err(Error::io(&own))?;
        // Before any `Build` of this run, on whichever thread, has written one.
        static TIDIED: Once = Once::new();
        TIDIED.call_once(|| delete_unused_blobs(&own));
        let session = Session::new(Caller::BuildScript, cargo_variable("CARGO_MANIFEST_DIR")?);
        let outcome = register(&session, self, &own, &mut inputs);
        let reported = session.report();
        // Also after an error, which a build.rs may choose to live with until a file is mended.
        watch::tell_cargo(&session, &own, &inputs);
        outcome.and(reported)
    }
}

/// Every program of the build, with its texts written to files in `own`.
fn registrations(session: &Session, build: &Build, own: &Path) -> Result<Vec<Registration>> {
    let mut all = build.programs.clone();
    for (name, source) in &build.texts {
        let file_name = name.chars().map(|c| {
            if c.is_ascii_alphanumeric() || "-_".contains(c) { c.into() } else { format!("%{:x}", u32::from(c)) }
        });
        let path = own.join("text").join(file_name.collect::<String>() + ".cl");
        write_if_changed(&path, source.as_bytes())?;
        all.push(Registration {
            name: Some(name.clone()),
            files: vec![path.to_string_lossy().into()],
            defines: Options::new(),
        });
    }
    for folder in &build.folders {
        let files = kernel_files(session, folder)?;
        all.extend(files.iter().map(|file| Registration {
            name: None,
            files: vec![file.clone()],
            defines: Options::new(),
        }));
        FolderEntry(files).register(session, folder)?;
    }
    if all.is_empty() && build.folders.is_empty() {
        return Err(Error::Usage(
            "this Build has no programs: call `file`, `folder`, `program`, `variant` or `text`".into(),
        ));
    }
    Ok(all)
}

fn register(session: &Session, build: &Build, own: &Path, inputs: &mut Vec<PathBuf>) -> Result<()> {
    let registrations = registrations(session, build, own)?;
    if let Some(folder) = (!session.is_someone_elses_package()).then(|| session.variable(editor::VARIABLE)).flatten() {
        let entries =
            registrations.iter().map(|registration| editor::entries(session, &spec(session, build, registration)?));
        return editor::write(folder.as_ref(), &Error::gather(entries)?.concat());
    }
    let programs = Error::gather(jobs::map(&registrations, |registration| prepare(session, build, registration)))?;
    inputs.extend(programs.iter().flat_map(|program| &program.sources.inputs).map(|(path, _)| path.clone()));
    inputs.extend(
        build.winners.iter().chain(build.prebuilt.iter().map(|(file, _)| file)).map(|file| session.root.join(file)),
    );
    let winners = review::defines(session, &programs, build.winners.as_deref())?;
    let (has_source, precompiles) =
        (build.source == Source::Embed, session.switch("CL_EMBED_PRECOMPILE") != Some(false));
    let artifacts = gather_artifacts(session, build, &programs, &winners, precompiles)?;
    for ((registration, program), artifacts) in registrations.iter().zip(programs).zip(artifacts) {
        if !has_source && artifacts.is_empty() {
            if precompiles {
                return Err(Error::NothingToRun(program.spec.name));
            }
            // An editor's check must pass, and must not leave an executable that ships unnoticed.
            session.note_skipped(format!(
                "{} cannot run: its source is omitted and CL_EMBED_PRECOMPILE is off",
                program.spec.name
            ));
        }
        let binaries: Vec<_> = artifacts.iter().map(|artifact| (&artifact.header, &artifact.payload[..])).collect();
        ProgramEntry::new(session, program, has_source, winners.clone(), &binaries)?
            .register(session, registration.key())?;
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
        name: session.portable_name(registration.key()),
        files: registration.files.clone(),
        include_folders: build.include_folders.clone(),
        settings: settings.with(&build.options)?.with(&registration.defines)?,
    })
}

/// Runs the front end on a program.
pub(crate) fn prepare(session: &Session, build: &Build, registration: &Registration) -> Result<Analysis> {
    let program = Analysis::analyse(
        session,
        spec(session, build, registration)?,
        if build.is_unchecked { Depth::Declarations } else { Depth::Bodies },
    )?;
    review::bodies(session, &program).map(|()| program)
}

/// Each program's artifacts, in the order that a load should try them.
fn gather_artifacts(
    session: &Session,
    build: &Build,
    programs: &[Analysis],
    winners: &Winners,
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
    import::ledger::save(session)?;
    if precompiles {
        all.iter_mut()
            .zip(build.plan.run(session, programs, winners)?)
            .for_each(|(artifacts, compiled)| artifacts.extend(compiled));
    }
    for artifacts in &mut all {
        import::finish_nvidia(session, artifacts);
        artifacts.sort_by_key(|artifact| artifact.header.kind);
        // Drivers of different branches may each refuse the other's PTX, so all of it stays.
        let mut seen = std::collections::HashSet::new();
        artifacts.retain(|Artifact { header, .. }| {
            let contents = (header.kind == Kind::Ptx).then_some(header.checksum);
            seen.insert(Digest::of(&(header.kind, &header.rule, &header.provenance.settings, contents)))
        });
    }
    Ok(all)
}
