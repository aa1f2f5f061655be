//! Takes in binaries that were made elsewhere: captures, and vendors' prebuilt files.

pub(crate) mod ledger;

use crate::target::nvidia;
use cl_embed_core::format::{self as artifact, Artifact, ArtifactError, Code, Header, Kind, Maker, Provenance};
use cl_embed_core::identity::{Fact, Rule};
use cl_embed_front::analysis::Analysis;
use cl_embed_front::error::{Error, Result};
use cl_embed_front::host::memo::Memo;
use cl_embed_front::host::session::Session;
use std::fs::File;
use std::path::Path;

/// Which devices take a vendor's prebuilt file. Each part must be contained in what the device
/// reports, which `cl-embed devices` shows.
///
/// A driver may crash on a file that was not made for it, so be as exact as the vendor demands.
#[derive(Clone, Debug)]
#[must_use]
pub struct DeviceRule(Rule);

impl DeviceRule {
    /// Devices whose name contains `text`.
    pub fn device(text: impl Into<String>) -> Self {
        Self(Rule::default().contains(Fact::Device, text))
    }

    /// Only those whose platform's name contains `text`.
    pub fn platform(self, text: impl Into<String>) -> Self {
        Self(self.0.contains(Fact::Platform, text))
    }

    /// Only those whose driver's version contains `text`.
    pub fn driver(self, text: impl Into<String>) -> Self {
        Self(self.0.contains(Fact::Driver, text))
    }
}

pub(crate) fn prebuilt(session: &Session, program: &Analysis, file: &str, rule: &DeviceRule) -> Result<Artifact> {
    let path = session.root.join(file);
    session.watch(&path);
    let size = path.metadata().map_err(Error::io(&path))?.len();
    if size == 0 || size > artifact::MAX_BINARY_SIZE {
        return Err(Error::Usage(format!("{file} is {size} bytes: a binary must have between 1 byte and 1 GiB")));
    }
    if rule.0.conditions().iter().any(|condition| condition.value.is_empty()) {
        return Err(Error::Usage(format!("the rule for {file} has an empty part, which every device would match")));
    }
    let binary = std::fs::read(&path).map_err(Error::io(&path))?;
    if binary.starts_with(artifact::LFS_POINTER) {
        return Err(Error::Usage(format!("{file} is a Git LFS pointer, not the binary: run `git lfs pull`")));
    }
    Ok(Artifact::new(program.provenance.clone(), Code::whole(Kind::Prebuilt, rule.0.clone(), binary), true))
}

/// Adds the captures under `folder` to the artifacts of the programs that they were made from.
pub(crate) fn captures(session: &Session, folder: &str, programs: &[Analysis], artifacts: &mut [Vec<Artifact>]) {
    let root = session.root.join(folder);
    session.watch(&root);
    let renew = format!(
        "delete it, and run the executable with CL_EMBED_CAPTURE={folder} on its machine, or `cl-embed compile --target local -o {folder}`"
    );
    let mut files = Vec::new();
    if let Err(error) = list(&root, &mut files) {
        session.note_skipped(format!("nothing was imported from {folder}: {error}"));
    }
    files.sort();
    for path in files {
        let skip = |why: String| {
            let shown = path.strip_prefix(&session.root).unwrap_or(&path).display();
            session.note_skipped(format!("{shown} was not embedded, because {why}. To renew it, {renew}"));
        };
        let read =
            File::open(&path).map_err(|error| ArtifactError::Unreadable(error.to_string())).and_then(Artifact::read);
        // Another release, or another user, may be able to read it.
        let is_lost =
            |error: &ArtifactError| !matches!(error, ArtifactError::Version(_) | ArtifactError::Unreadable(_));
        let report = |error: ArtifactError| {
            ledger::note(&path, is_lost(&error).then(|| error.to_string()));
            skip(error.to_string());
        };
        let Ok(capture) = read.map_err(report) else { continue };
        let made_from = |program: &Analysis| {
            capture.header.provenance.upgraded(&program.provenance, program.sources.resolved.verbatim)
        };
        let mut is_taken = false;
        for (program, artifacts) in programs
            .iter()
            .zip(&mut *artifacts)
            .filter(|(program, _)| staleness(&made_from(program), &program.provenance).is_none())
        {
            let mut capture = capture.clone();
            capture.header.provenance = Provenance { program: program.spec.name.clone(), ..made_from(program) };
            artifacts.push(capture);
            is_taken = true;
        }
        // A capture of some other program may be meant for another `Build` or package.
        let meant_for = programs.iter().find(|program| is_version_of(session, &made_from(program), program));
        let why =
            meant_for.filter(|_| !is_taken).and_then(|program| staleness(&made_from(program), &program.provenance));
        let why = why.map(|why| format!("it is stale: {why}")).inspect(|why| skip(why.clone()));
        ledger::note(&path, (!is_taken).then(|| why.unwrap_or("no program has its source".into())));
    }
}

/// Adds the artifacts under `folder` to `files`.
pub fn list(folder: &Path, files: &mut Vec<std::path::PathBuf>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let (path, kind) = entry.and_then(|entry| Ok((entry.path(), entry.file_type()?)))?;
        // macOS leaves `._name` files beside the ones that it copies.
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if kind.is_dir() && !is_hidden {
            list(&path, files)?;
        } else if !is_hidden && path.extension().is_some_and(|extension| extension == artifact::EXTENSION) {
            files.push(path);
        }
    }
    Ok(())
}

fn staleness(capture: &Provenance, ours: &Provenance) -> Option<String> {
    if capture.source.with(&capture.settings) != ours.source.with(&capture.settings) {
        Some(format!("the source of {} has changed", ours.program))
    } else if capture.base != ours.base {
        Some(format!("{} is built with other defines or options", ours.program))
    } else {
        capture.differing_kernel(ours).map(|kernel| format!("the interface of `{kernel}` differs"))
    }
}

/// The command may have been given the file by another path, and knows no variant's name.
fn is_version_of(session: &Session, capture: &Provenance, program: &Analysis) -> bool {
    let (ours, kernels) = (&program.provenance, |provenance: &Provenance| {
        Vec::from_iter(provenance.interface.iter().map(|(name, _)| name.clone()))
    });
    let is_another_file =
        session.root.join(&capture.program).is_file() && !program.sources.names().contains(&capture.program);
    let is_alike = capture.program.rsplit('/').next() == ours.program.rsplit('/').next()
        || capture.source.code != ours.source.code && kernels(capture) == kernels(ours);
    capture.program == ours.program || is_alike && !is_another_file
}

/// Lets each PTX from a driver serve newer cards too, and gives it its cubin where it has none.
pub(crate) fn finish_nvidia(session: &Session, artifacts: &mut Vec<Artifact>) {
    let is_drivers = |artifact: &Artifact, kind| (artifact.header.kind, artifact.header.maker) == (kind, Maker::Driver);
    for index in 0..artifacts.len() {
        let binary = Some(&artifacts[index]).filter(|artifact| is_drivers(artifact, Kind::Ptx)).map(Artifact::binary);
        let Some(ptx) = binary.and_then(|binary| nvidia::DriverPtx::read(&binary.ok()?, &artifacts[index].header.rule))
        else {
            continue;
        };
        let header = artifacts[index].header.clone();
        artifacts[index].header.rule = ptx.rule();
        let is_its_cubin = |other: &Artifact| {
            let Header { provenance, rule, .. } = &other.header;
            let capability = Fact::ComputeCapability;
            is_drivers(other, Kind::Native)
                && *provenance == header.provenance
                && rule.get(capability) == header.rule.get(capability)
        };
        if artifacts.iter().any(is_its_cubin) {
            continue;
        }
        let place = ("cubin", &header.provenance.program, &header.provenance.settings, &header.rule);
        let memo = Memo::new(session, &place, &(&header, nvidia::assembler_stamp(session, &header.rule)));
        artifacts.extend(memo.get().or_else(|| {
            let cubin = ptx.cubin(session, &header.provenance.settings)?;
            Some(Artifact::new(header.provenance.clone(), cubin, true)).inspect(|made| memo.set(made))
        }));
    }
}
