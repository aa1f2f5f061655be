//! The surroundings of one build: its package, its variables, and where its warnings go.

use crate::error::{Error, Result};
use cl_runtime::files::Scratch;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(300);

/// Who is asking for the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caller {
    BuildScript,
    /// rustc, or an application that reloads its kernels: neither can start a driver's process.
    Macro,
    Command,
}

pub(crate) struct Session {
    pub caller: Caller,
    /// What relative paths are relative to.
    pub root: PathBuf,
    /// Where results are kept between runs.
    pub out_dir: Option<PathBuf>,
    variables: Mutex<BTreeSet<String>>,
    paths: Mutex<BTreeSet<PathBuf>>,
    shortfalls: Mutex<Vec<String>>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reads one of the variables that Cargo itself sets and tracks.
pub(crate) fn cargo_variable(name: &str) -> Result<PathBuf> {
    std::env::var_os(name)
        .map(PathBuf::from)
        .ok_or_else(|| Error::Usage(format!("{name} is not set: this must run under Cargo")))
}

impl Session {
    pub fn new(caller: Caller, root: PathBuf, out_dir: Option<PathBuf>) -> Self {
        Self {
            caller,
            root,
            out_dir,
            variables: Mutex::default(),
            paths: Mutex::default(),
            shortfalls: Mutex::default(),
        }
    }

    /// Reads a variable, and has Cargo watch it. An empty one counts as unset.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        lock(&self.variables).insert(name.into());
        std::env::var_os(name).filter(|value| !value.is_empty())
    }

    /// Whether a variable says yes or no, if it is set.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.variable(name).map(|value| ["0", "off", "no", "false"].iter().all(|no| !value.eq_ignore_ascii_case(no)))
    }

    /// Has Cargo watch a path, which need not exist.
    pub fn watch(&self, path: &Path) {
        lock(&self.paths).insert(path.into());
    }

    pub fn variables(&self) -> BTreeSet<String> {
        lock(&self.variables).clone()
    }

    pub fn paths(&self) -> BTreeSet<PathBuf> {
        lock(&self.paths).clone()
    }

    /// Notes a skipped check, target or import.
    pub fn fall_short(&self, message: impl Into<String>) {
        let (message, mut shortfalls) = (message.into(), lock(&self.shortfalls));
        if !shortfalls.contains(&message) {
            shortfalls.push(message);
        }
    }

    /// Tells someone who is watching what is being done. Cargo shows it with `-vv`.
    pub fn progress(&self, message: std::fmt::Arguments<'_>) {
        eprintln!("cl-embed: {message}");
    }

    /// How long one compiler may run.
    pub fn time_limit(&self) -> Duration {
        let seconds = self.variable("CL_EMBED_TIMEOUT").and_then(|value| value.to_str()?.parse().ok());
        seconds.map_or(DEFAULT_TIME_LIMIT, Duration::from_secs)
    }

    /// Whether the package came from a registry, a git URL or a vendor folder.
    pub fn is_someone_elses_package(&self) -> bool {
        self.caller != Caller::Command
            && (self.root.join(".cargo-checksum.json").exists()
                || self.root.ancestors().any(|folder| folder.join(".cargo-ok").exists()))
    }

    /// A folder for one tool's files. The system's may forbid running the code that PoCL writes.
    pub fn scratch(&self) -> std::io::Result<Scratch> {
        Scratch::new(&self.out_dir.clone().unwrap_or_else(std::env::temp_dir))
    }

    /// Warns of the shortfalls, or under `CL_EMBED_STRICT` fails with them.
    pub fn report(&self) -> Result<()> {
        let shortfalls = std::mem::take(&mut *lock(&self.shortfalls));
        if self.switch("CL_EMBED_STRICT") == Some(true) && !shortfalls.is_empty() {
            return Err(Error::Strict(shortfalls));
        }
        shortfalls.iter().for_each(|message| self.warn(message));
        Ok(())
    }

    /// Prints a warning, once in a process.
    pub fn warn(&self, message: &str) {
        static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        match self.caller {
            _ if !lock(&SAID).insert(message.into()) => {}
            // Line by line, or a compiler's log could pass for instructions to Cargo.
            Caller::BuildScript => message.lines().for_each(|line| println!("cargo::warning={line}")),
            // Not a lint, which `#![deny(warnings)]` would make an error.
            Caller::Macro | Caller::Command => eprintln!("warning: cl-embed: {message}"),
        }
    }
}
