//! Which captures a build has used, so that `cl-embed prune` can ask the builds themselves.

use cl_embed_core::wire::{self, borsh};
use cl_embed_core::workers::lock;
use cl_embed_front::codegen::BLOB_FOLDER;
use cl_embed_front::error::Result;
use cl_embed_front::host::memo::write_if_changed;
use cl_embed_front::host::session::Session;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// Each capture's path, and why it is of no use if it is not.
type Lines = Vec<(String, Option<String>)>;

/// A build.rs may run several builds.
static LINES: Mutex<Lines> = Mutex::new(Vec::new());

fn file(out_dir: &Path) -> PathBuf {
    out_dir.join(BLOB_FOLDER).join("captures")
}

pub(super) fn note(capture: &Path, useless_because: Option<String>) {
    // Of a link that is of no use, only the link is. One that is of use needs its target too.
    let link = capture.parent().and_then(|folder| Some(folder.canonicalize().ok()?.join(capture.file_name()?)));
    let paths = link.into_iter().chain(capture.canonicalize().ok().filter(|_| useless_because.is_none()));
    lock(&LINES)
        .extend(paths.filter_map(|path| Some((path.into_os_string().into_string().ok()?, useless_because.clone()))));
}

/// Writes what has been noted so far, in place of an earlier run's.
pub(crate) fn save(session: &Session) -> Result<()> {
    session.out_dir.iter().try_for_each(|out_dir| write_if_changed(&file(out_dir), &wire::encode(&*lock(&LINES))))
}

/// The captures that none of the build scripts with these `OUT_DIR`s could use, and why.
pub fn unused_captures(out_dirs: &[PathBuf]) -> BTreeMap<String, String> {
    let ledgers =
        out_dirs.iter().filter_map(|out_dir| borsh::from_slice::<Lines>(&std::fs::read(file(out_dir)).ok()?).ok());
    let mut verdicts = BTreeMap::new();
    for (path, why) in ledgers.flatten() {
        let verdict = verdicts.entry(path).or_insert_with(|| why.clone());
        *verdict = verdict.take().zip(why).map(|(first, second)| first.min(second));
    }
    verdicts.into_iter().filter_map(|(path, why)| Some((path, why?))).collect()
}
