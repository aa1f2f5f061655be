//! Writes a newly built program to the cache and the capture folder, without stalling a launch.
//!
//! No driver call is ever made on a background thread, where an exit could pull the driver away.
//!
//! PoCL needs more care. It takes seconds to hand over a binary and blocks launches meanwhile, so
//! it is asked last. It also makes the binary from a folder in its own cache, and crashes if another
//! process is compiling into that folder, so it is asked only about a salted build.

use super::Request;
use super::site::Site;
use crate::artifact::Artifact;
use crate::cache::Cache;
use crate::{Error, capture, driver, env};
use opencl3::program::Program as RawProgram;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

pub(super) struct Destinations {
    pub cache: Option<Cache>,
    pub capture: Option<PathBuf>,
}

/// Finishes when it is dropped.
pub(super) struct Deposit(Mutex<Option<State>>);

enum State {
    Waiting(Box<dyn FnOnce() + Send>),
    Writing(JoinHandle<()>),
}

impl Deposit {
    /// Where there is a capture folder, `raw` must have been built with a salt of its own.
    pub fn new(raw: Arc<RawProgram>, site: Site, destinations: Destinations) -> Option<Self> {
        let state = match (site.request.identity.is_pocl(), destinations) {
            (_, Destinations { cache: None, capture: None }) => return None,
            (true, Destinations { cache: Some(cache), capture: None }) => {
                State::Waiting(Box::new(move || rebuild_and_cache(&site, cache)))
            }
            (true, destinations) => {
                State::Waiting(Box::new(move || destinations.write(&site.request, driver::binary(&raw))))
            }
            (false, destinations) => {
                let (request, binary) = (site.request, driver::binary(&raw));
                let write = move || destinations.write(&request, binary);
                State::Writing(thread::Builder::new().name("cl-embed cache".into()).spawn(write).ok()?)
            }
        };
        Some(Self(Mutex::new(Some(state))))
    }

    pub fn finish(&self) {
        // Held throughout, so that a second caller also returns only once the files are there.
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match state.take() {
            Some(State::Waiting(write)) if !thread::panicking() => write(),
            Some(State::Writing(writer)) => drop(writer.join()),
            _ => {}
        }
    }
}

impl Drop for Deposit {
    fn drop(&mut self) {
        self.finish();
    }
}

/// The claim makes the salt this process's alone, and spares others the same wait.
fn rebuild_and_cache(site: &Site, cache: Cache) {
    let request = &site.request;
    match cache.prepare().and_then(|()| cache.claim(&request.provenance, &request.identity.rule())) {
        Ok(claim) => {
            let program =
                site.build(Some(claim.salt)).ok_or(Error::OpenCl(opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE));
            Destinations { cache: Some(cache), capture: None }
                .write(request, program.and_then(|program| driver::binary(&program)));
        }
        Err(error) => not_cached(request, &error),
    }
}

fn not_cached(request: &Request, error: &dyn Display) {
    env::log(format_args!("{} was not cached: {error}", request.provenance.program));
}

impl Destinations {
    fn write(self, request: &Request, binary: crate::Result<Vec<u8>>) {
        let Request { identity, provenance } = request;
        let name = &provenance.program;
        // Someone who asked for a capture must hear that there is none.
        let not_captured = |error: &dyn Display| env::print(format_args!("{name} was not captured: {error}"));
        let (kind, binary) = match binary {
            Ok(binary) => driver::quickest_form(identity, &provenance.settings, binary, |_, _| true),
            Err(error) if self.capture.is_some() => return not_captured(&error),
            Err(error) => return not_cached(request, &error),
        };
        let artifact = Artifact::new(provenance.clone(), kind, identity.rule(), &binary);
        if let Some(Err(error)) = self.cache.map(|cache| cache.prepare().and_then(|()| cache.write(&artifact))) {
            not_cached(request, &error);
        }
        match self.capture.map(|folder| capture::write(&folder, &artifact)) {
            Some(Ok(path)) => env::log(format_args!("{name} was captured in {}", path.display())),
            Some(Err(error)) => not_captured(&error),
            None => {}
        }
    }
}
