//! The variables read at run time.

use std::ffi::OsString;
use std::fmt;
use std::io::Write;

/// Reads a variable. An empty one counts as unset.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Prints a line if `CL_EMBED_LOG` asks for it.
pub(crate) fn log(message: fmt::Arguments<'_>) {
    if variable("CL_EMBED_LOG").is_some_and(|value| value != "0" && value != "off") {
        print(message);
    }
}

/// Prints a line, and unlike `eprintln!` survives a closed stream.
pub(crate) fn print(message: fmt::Arguments<'_>) {
    let _ = writeln!(std::io::stderr(), "cl-embed: {message}");
}
