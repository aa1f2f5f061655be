//! Writes a newly built program to the cache and the capture folder, without stalling a launch.
//!
//! No driver call is ever made on a background thread, where an exit could pull the driver away.

use super::Request;
use crate::artifact::Artifact;
use crate::cache::Cache;
use crate::{capture, driver, env};
use opencl3::program::Program as RawProgram;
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
    Waiting(Arc<RawProgram>, Box<Request>, Destinations),
    Writing(JoinHandle<()>),
}

impl Deposit {
    pub fn new(raw: Arc<RawProgram>, request: Request, destinations: Destinations) -> Option<Self> {
        if destinations.cache.is_none() && destinations.capture.is_none() {
            return None;
        }
        // PoCL takes seconds to hand over a binary, blocks launches meanwhile, and includes only
        // the work-group shapes launched by then. The others answer at once.
        let state = if request.identity.is_pocl() {
            State::Waiting(raw, Box::new(request), destinations)
        } else {
            let binary = driver::binary(&raw);
            let write = move || destinations.write(request, || binary);
            State::Writing(thread::Builder::new().name("cl-embed cache".into()).spawn(write).ok()?)
        };
        Some(Self(Mutex::new(Some(state))))
    }

    pub fn finish(&self) {
        // Held throughout, so that a second caller also returns only once the files are there.
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match state.take() {
            Some(State::Waiting(raw, request, destinations)) if !thread::panicking() => {
                destinations.write(*request, || driver::binary(&raw));
            }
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

impl Destinations {
    fn write(self, request: Request, binary: impl FnOnce() -> crate::Result<Vec<u8>>) {
        let Request { identity, provenance } = request;
        let name = provenance.program.clone();
        let not_cached = |error: &dyn std::fmt::Display| env::log(format_args!("{name} was not cached: {error}"));
        // Someone who asked for a capture must hear that there is none.
        let not_captured = |error: &dyn std::fmt::Display| env::print(format_args!("{name} was not captured: {error}"));
        let cache = self.cache.filter(|cache| cache.prepare().inspect_err(|error| not_cached(error)).is_ok());
        if cache.is_none() && self.capture.is_none() {
            return;
        }
        let (kind, binary) = match binary() {
            Ok(binary) => driver::quickest_form(&identity, &provenance.settings, binary, |_, _| true),
            Err(error) if self.capture.is_some() => return not_captured(&error),
            Err(error) => return not_cached(&error),
        };
        let artifact = Artifact::new(provenance, kind, identity.rule(), &binary);
        if let Some(Err(error)) = cache.map(|cache| cache.write(&artifact)) {
            not_cached(&error);
        }
        match self.capture.map(|folder| capture::write(&folder, &artifact)) {
            Some(Ok(path)) => env::log(format_args!("{name} was captured in {}", path.display())),
            Some(Err(error)) => not_captured(&error),
            None => {}
        }
    }
}
