//! The surroundings of one build: its package, its variables, and where its warnings go.

use crate::error::{Error, Result};
use cl_embed_core::files::Scratch;
use cl_embed_core::source::normalise;
use cl_embed_core::workers::lock;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(300);

/// Who is asking for the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    BuildScript,
    Macro,
    /// One that reloads its kernels.
    Application,
    Command,
}

pub struct Session {
    pub caller: Caller,
    /// What relative paths are relative to.
    pub root: PathBuf,
    /// A folder of the build's own, which can be written where the system's temporary one cannot.
    pub out_dir: Option<PathBuf>,
    variables: Mutex<BTreeSet<String>>,
    paths: Mutex<BTreeSet<PathBuf>>,
    skipped: Mutex<Vec<String>>,
}

/// Reads one of the variables that Cargo itself sets and tracks.
pub fn cargo_variable(name: &str) -> Result<PathBuf> {
    std::env::var_os(name)
        .map(PathBuf::from)
        .ok_or_else(|| Error::Usage(format!("{name} is not set: this must run under Cargo")))
}

impl Session {
    pub fn new(caller: Caller, root: PathBuf) -> Self {
        let of_rustc = || std::env::args_os().skip_while(|argument| argument != "--out-dir").nth(1);
        let out_dir = match caller {
            Caller::BuildScript | Caller::Macro => std::env::var_os("OUT_DIR").or_else(of_rustc).map(PathBuf::from),
            Caller::Application | Caller::Command => None,
        };
        Self { caller, root, out_dir, variables: Mutex::default(), paths: Mutex::default(), skipped: Mutex::default() }
    }

    /// Where results are kept between runs. All profiles of a package share it.
    pub fn memo_folder(&self) -> Option<PathBuf> {
        let out_dir = self.out_dir.as_deref()?;
        let target = out_dir.ancestors().take(6).filter(|folder| folder.join("CACHEDIR.TAG").exists()).last();
        let shared = target
            .zip(std::env::var_os("CARGO_PKG_NAME"))
            .map(|(target, package)| target.join("cl-embed").join(package));
        shared.or_else(|| (self.caller == Caller::BuildScript).then(|| out_dir.join("cl-embed")))
    }

    /// The path from the folder of generated files, or else from the package root, if it lies in either.
    pub fn relative<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.out_dir.iter().chain([&self.root]).find_map(|folder| path.strip_prefix(folder).ok())
    }

    /// A path as it may appear in an executable: nothing in it is particular to this machine.
    pub fn portable_name(&self, path: &str) -> String {
        let path = Path::new(path);
        let relative = self.relative(path).or_else(|| path.file_name().filter(|_| path.has_root()).map(Path::new));
        normalise(&relative.unwrap_or(path).to_string_lossy())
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
    pub fn note_skipped(&self, message: impl Into<String>) {
        let (message, mut skipped) = (message.into(), lock(&self.skipped));
        if !skipped.contains(&message) {
            skipped.push(message);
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
        let is_in_cargos_store = |folder: &Path| {
            folder
                .ancestors()
                .nth(2)
                .is_some_and(|store| store.ends_with("registry/src") || store.ends_with("git/checkouts"))
        };
        self.caller != Caller::Command
            && (self.root.join(".cargo-checksum.json").exists()
                || self.root.ancestors().any(|folder| is_in_cargos_store(folder) && folder.join(".cargo-ok").exists()))
    }

    /// A folder for one tool's files. The system's may forbid running the code that PoCL writes.
    pub fn scratch(&self) -> std::io::Result<Scratch> {
        Scratch::new(&self.out_dir.clone().unwrap_or_else(std::env::temp_dir))
    }

    /// Warns of the skipped, or under `CL_EMBED_STRICT` fails with them.
    pub fn report(&self) -> Result<()> {
        let skipped = std::mem::take(&mut *lock(&self.skipped));
        if self.switch("CL_EMBED_STRICT") == Some(true) && !skipped.is_empty() {
            return Err(Error::Strict(skipped));
        }
        skipped.iter().for_each(|message| self.warn(message));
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
            _ => eprintln!("warning: cl-embed: {message}"),
        }
    }
}
