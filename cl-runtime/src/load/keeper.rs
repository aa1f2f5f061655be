//! Writes what was built to the cache and the capture folder, at once and on the calling thread.

use super::workshop::{Built, Workshop};
use crate::store::{Cache, Extent, capture};
use crate::watch::profile::{self, Activity};
use crate::watch::sanitizer;
use crate::{driver, env};
use cl_embed_core::format::{Artifact, Code, Header, KernelNote, Kind};
use cl_embed_core::select::Reason;
use cl_embed_core::settings::Options;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) struct Keeper {
    workshop: Arc<Workshop>,
    pub cache: Result<Cache, Reason>,
    capture_folder: Option<PathBuf>,
    /// The binary that was captured, to which launches may add code.
    captured: Option<(Vec<u8>, Vec<KernelNote>)>,
}

impl Keeper {
    pub fn new(workshop: Arc<Workshop>, options: &Options) -> Self {
        let keeps = !options.skip_cache && !sanitizer::is_on();
        // Source assembled at run time has no build.rs to import its capture.
        let can_capture = keeps && !workshop.blueprint.signatures.is_empty();
        let capture_folder = env::variable("CL_EMBED_CAPTURE")
            .filter(|_| can_capture)
            .and_then(|folder| std::path::absolute(folder).ok());
        Self {
            workshop,
            cache: if keeps { Cache::from_env() } else { Err(Reason::CacheOff) },
            capture_folder,
            captured: None,
        }
    }

    pub fn is_capturing(&self) -> bool {
        self.capture_folder.is_some()
    }

    /// The header of the cache's entry for the whole program, or for the verdict on it.
    pub fn whole_header(&self) -> Result<Header, Reason> {
        let request = &self.workshop.request;
        self.cache.as_ref().map_err(Reason::clone)?.header(&request.provenance, &request.hardware.rule, &Extent::Whole)
    }

    /// Whether the cache has an entry under this kernel's name.
    pub fn holds_kernel(&self, name: &str) -> bool {
        let (request, extent) = (&self.workshop.request, Extent::Kernel(name.into()));
        self.cache.as_ref().is_ok_and(|cache| cache.holds(&request.provenance, &request.hardware.rule, &extent))
    }

    /// Whether a binary would have somewhere to go.
    pub fn wants_binary(&self) -> bool {
        self.is_capturing() || self.cache.as_ref().is_ok_and(|cache| cache.prepare().is_ok())
    }

    fn store(&self, code: Code, extent: &Extent) -> Artifact {
        let artifact = Artifact::new(self.workshop.request.provenance.clone(), code, false);
        self.write(&artifact, extent);
        if let Extent::Kernel(wanted) = extent {
            // A kernel brings along those that it mentions, and a later run looks each up by its own name.
            for note in artifact.header.kernels.iter().filter(|note| note.lacks.is_none()) {
                if note.name != *wanted && !self.holds_kernel(&note.name) {
                    self.write(&artifact, &Extent::Kernel(note.name.clone()));
                }
            }
        }
        artifact
    }

    fn write(&self, artifact: &Artifact, extent: &Extent) {
        if let Ok(Err(error)) = self.cache.as_ref().map(|cache| cache.write(artifact, extent)) {
            env::log(format_args!("{} was not cached: {error}", artifact.header.provenance.program));
        }
    }

    pub fn keep_verdict(&self, kernels: Vec<KernelNote>) {
        let code = Code::whole(Kind::Verdict, self.workshop.request.hardware.rule.clone(), Vec::new());
        self.store(Code { kernels, parts: Vec::new(), ..code }, &Extent::Whole);
    }

    /// Gives the cache's entry, if there is one to be had.
    pub fn keep(&mut self, built: &Built) -> Option<Artifact> {
        let binary = (built.can_be_kept && self.wants_binary()).then(|| {
            profile::span(
                Activity::Compile,
                &format_args!("{} (binary)", self.workshop.request.provenance.program),
                || driver::binary(&built.raw),
            )
        });
        if self.is_capturing() {
            self.captured = binary.clone().and_then(Result::ok).map(|binary| (binary, built.notes.clone()));
            self.capture(self.captured.as_ref().map(|(binary, _)| binary.clone()));
        }
        let binary = binary?.ok()?;
        Some(self.store(
            self.workshop.with_compiler(false, |compiler| compiler.code(binary, built.notes.clone())),
            &built.extent,
        ))
    }

    fn capture(&self, binary: Option<Vec<u8>>) {
        let (request, folder) = (&self.workshop.request, self.capture_folder.clone().unwrap_or_default());
        let written = binary.zip(self.captured.as_ref()).map(|(binary, (_, notes))| {
            let code = self.workshop.with_compiler(false, |compiler| {
                compiler.code(request.hardware.vendor.anonymise(binary), notes.clone())
            });
            capture::write(&folder, &Artifact::new(request.provenance.clone(), code, true))
        });
        let name = &request.provenance.program;
        // Someone who asked for a capture must hear that there is none.
        match written {
            Some(Ok(path)) => env::log(format_args!("{name} was captured in {}", path.display())),
            Some(Err(error)) => env::print(format_args!("{name} was not captured: {error}")),
            None => env::print(format_args!("{name} was not captured: the driver gave no binary")),
        }
    }

    /// Adds to the capture the code that launches have made. It calls no driver.
    pub fn update_capture(&self) {
        if let Some(binary) =
            self.captured.as_ref().and_then(|(binary, _)| self.workshop.request.hardware.vendor.with_later_code(binary))
        {
            self.capture(Some(binary));
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.update_capture();
    }
}
