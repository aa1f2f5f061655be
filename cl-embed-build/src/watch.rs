//! Tells Cargo when to run build.rs again.

use crate::session::Session;
use std::path::{Path, PathBuf};

/// Prints an instruction for each variable and path that the build has looked at.
pub(crate) fn tell_cargo(session: &Session, out_dir: &Path) {
    for name in session.variables() {
        println!("cargo::rerun-if-env-changed={name}");
    }
    let real_out_dir = out_dir.canonicalize().unwrap_or_default();
    // Cargo watches a folder with everything in it, and the build's own output always changes.
    let holds_output = |path: &PathBuf| path.canonicalize().is_ok_and(|path| real_out_dir.starts_with(path));
    let (present, missing): (Vec<_>, Vec<_>) = session.paths().into_iter().partition(|path| path.exists());
    for path in present.into_iter().filter(|path| !holds_output(path)).chain(await_paths(out_dir, &missing)) {
        // A line break would end the instruction. The macro still notices that such a file is stale.
        if let Some(path) = path.to_str().filter(|path| !path.contains('\n')) {
            println!("cargo::rerun-if-changed={path}");
        }
    }
}

/// Gives a folder that changes when one of `missing` appears.
///
/// Cargo reruns for ever on a missing path, but within a watched folder it skips a dangling link
/// and follows a live one.
#[cfg(unix)]
fn await_paths(out_dir: &Path, missing: &[PathBuf]) -> Option<PathBuf> {
    use cl_runtime::digest::Digest;
    let names: Vec<_> = missing.iter().map(|path| path.as_os_str().as_encoded_bytes()).collect();
    let folder = out_dir.join(format!("awaited-{:016x}", Digest::of(&names).short()));
    missing.first()?;
    std::fs::create_dir_all(&folder).ok()?;
    for (number, path) in missing.iter().enumerate() {
        let _ = std::os::unix::fs::symlink(path, folder.join(number.to_string()));
    }
    std::fs::File::open(&folder).ok()?.set_modified(std::time::SystemTime::UNIX_EPOCH).ok()?;
    Some(folder)
}

#[cfg(not(unix))]
fn await_paths(_: &Path, _: &[PathBuf]) -> Option<PathBuf> {
    None
}
