//! What can go wrong at build time.

use crate::message::Diagnostic;
use cl_embed_core::settings::SettingError;
use std::path::{Path, PathBuf};

/// The result of a build step.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a build failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Mistakes in kernel source.
    #[error("{}", list(.0, "\n\n"))]
    Kernel(Vec<Diagnostic>),
    /// A kernel file or folder does not exist.
    #[error("cannot find {}: a path is relative to {}", path.display(), root.display())]
    NotFound {
        /// The path as it was given.
        path: PathBuf,
        /// The package root.
        root: PathBuf,
    },
    /// A define or an option is unusable.
    #[error(transparent)]
    Setting(#[from] SettingError),
    /// The calls on a `Build`, or a macro's input, do not make sense together.
    #[error("{0}")]
    Usage(String),
    /// A program that the build needs could not do its job.
    #[error("{tool} failed: {reason}")]
    Tool {
        /// The program.
        tool: String,
        /// What happened.
        reason: String,
    },
    /// What build.rs left for the macro is missing or out of date.
    #[error("what build.rs made for {program} is {state}: run `touch build.rs` and build again")]
    StaleEntry {
        /// The program's name.
        program: String,
        /// What is wrong with the entry.
        state: &'static str,
    },
    /// Neither source nor a binary would be embedded.
    #[error("{0} has nothing to run: its source is omitted, and no target, import or prebuilt file gave a binary")]
    NothingToRun(String),
    /// These would have been warnings without `CL_EMBED_STRICT`.
    #[error("CL_EMBED_STRICT is set, and something was skipped:\n{}", list(.0, "\n"))]
    Strict(Vec<String>),
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        source: std::io::Error,
    },
    /// More than one program failed.
    #[error("{}", list(.0, "\n\n"))]
    Several(Vec<Error>),
}

fn list(items: &[impl ToString], separator: &str) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}

impl From<cl_embed_core::source::SourceError> for Error {
    fn from(error: cl_embed_core::source::SourceError) -> Self {
        Self::Kernel(vec![Diagnostic::plain(error.to_string())])
    }
}

impl Error {
    #[doc(hidden)]
    pub fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }

    /// Every value, or every error.
    #[doc(hidden)]
    pub fn gather<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let (mut values, mut errors) = (Vec::new(), Vec::<Self>::new());
        for result in results {
            match result {
                Ok(value) => values.push(value),
                // A mistake in a shared header fails every program alike.
                Err(error) if errors.iter().any(|other| other.to_string() == error.to_string()) => {}
                Err(error) => errors.push(error),
            }
        }
        match errors.len() {
            0 => Ok(values),
            1 => Err(errors.remove(0)),
            _ => Err(Self::Several(errors)),
        }
    }
}
