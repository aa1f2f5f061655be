//! What build.rs leaves for the macro.
//!
//! An entry is a file, announced by a variable that Cargo passes to rustc. Cargo keeps only the
//! latest run's variables, so an entry that build.rs no longer makes is forgotten. Nothing in it is
//! an absolute path, as other build systems run build.rs and rustc in different places.

use crate::analysis::Analysis;
use crate::codegen::{BLOB_FOLDER, BLOB_PREFIX, Bindings, Statics};
use crate::error::{Error, Result};
use crate::host::memo::write_if_changed;
use crate::host::session::{Session, cargo_variable};
use cl_embed_core::digest::Digest;
use cl_embed_core::format::{Header, Manifest};
use cl_embed_core::identity::Winners;
use cl_embed_core::source::normalise;
use cl_embed_core::wire::{self, BorshDeserialize, BorshSerialize, borsh};
use cl_embed_core::workers::lock;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

/// All that the macro needs to write a program's code.
pub struct ProgramEntry {
    /// The files that it was made from, apart from generated ones, each with a hash of its bytes.
    pub inputs: Vec<(String, Digest)>,
    pub statics: Statics,
    pub bindings: Bindings,
}

cl_embed_core::wire_struct!(ProgramEntry { inputs, statics, bindings });

impl ProgramEntry {
    pub fn new(
        session: &Session,
        program: Analysis,
        has_source: bool,
        winners: Winners,
        binaries: &[(&Header, &[u8])],
    ) -> Result<Self> {
        let Analysis { spec, sources, provenance, recipe, bindings, .. } = program;
        let out_dir =
            session.out_dir.as_deref().filter(|_| session.caller == crate::host::session::Caller::BuildScript);
        let statics = Statics::new(
            &spec,
            &Manifest { provenance, has_source, winners },
            &bindings.kernels,
            &recipe,
            binaries,
            out_dir,
        )?;
        let inputs = sources.inputs.iter().filter(|(path, _)| out_dir.is_none_or(|out_dir| !path.starts_with(out_dir)));
        let inputs = inputs.filter_map(|(path, hash)| {
            Some((path.strip_prefix(&session.root).unwrap_or(path).to_str()?.into(), *hash))
        });
        Ok(Self { inputs: inputs.collect(), statics, bindings })
    }
}

/// Deletes the blobs in `folder` that no entry names any more.
pub fn delete_unused_blobs(folder: &Path) {
    let files: Vec<_> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|file| file.file_name().into_string().ok())
        .collect();
    let entries = files.iter().filter(|name| name.starts_with(&format!("CL_EMBED_{}", ProgramEntry::KIND)));
    let entries: Vec<(String, ProgramEntry)> =
        entries.filter_map(|name| borsh::from_slice(&std::fs::read(folder.join(name)).ok()?).ok()).collect();
    let used: BTreeSet<_> = entries.iter().flat_map(|(_, entry)| entry.statics.blobs.keys()).collect();
    for name in files.iter().filter(|name| name.starts_with(BLOB_PREFIX) && !used.contains(name)) {
        let _ = std::fs::remove_file(folder.join(name));
    }
}

/// The names of a folder's programs.
pub struct FolderEntry(pub Vec<String>);

cl_embed_core::wire_struct!(FolderEntry { 0 });

impl Entry for FolderEntry {
    const KIND: &str = "FOLDER";
}

impl Entry for ProgramEntry {
    const KIND: &str = "PROGRAM";

    /// A sandbox may show rustc none of the files.
    fn is_current(&self, session: &Session) -> bool {
        self.inputs.iter().all(|(path, hash)| {
            std::fs::read(session.root.join(path)).ok().is_none_or(|bytes| Digest::of_bytes(&bytes) == *hash)
        })
    }
}

pub trait Entry: BorshSerialize + BorshDeserialize {
    const KIND: &str;

    fn is_current(&self, _: &Session) -> bool {
        true
    }

    /// The package is part of the name, as `cargo run` and `cargo test` pass the variable on.
    fn variable(session: &Session, name: &str) -> String {
        let (path, package) = (session.root.join(name), std::env::var("CARGO_PKG_NAME").unwrap_or_default());
        let is_generated = session.out_dir.as_ref().is_some_and(|out_dir| path.starts_with(out_dir));
        format!(
            "CL_EMBED_{}_{}",
            Self::KIND,
            Digest::of(&(
                package,
                is_generated,
                normalise(&session.relative(&path).unwrap_or(&path).to_string_lossy())
            ))
        )
    }

    fn register(&self, session: &Session, name: &str) -> Result<()> {
        static REGISTERED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let variable = Self::variable(session, name);
        if !lock(&REGISTERED).insert(variable.clone()) {
            return Err(Error::Usage(format!(
                "{name} is registered twice: give each variant its own name with `variant`"
            )));
        }
        let path = cargo_variable("OUT_DIR")?.join(BLOB_FOLDER).join(&variable);
        write_if_changed(&path, &wire::encode(&(env!("CARGO_PKG_VERSION"), self)))?;
        println!("cargo::rustc-env={variable}=1");
        Ok(())
    }

    /// The entry, or nothing if build.rs did not register the name.
    fn find(session: &Session, name: &str) -> Result<Option<Self>> {
        let variable = Self::variable(session, name);
        if std::env::var_os(&variable).is_none() {
            return Ok(None);
        }
        let path = cargo_variable("OUT_DIR")?.join(BLOB_FOLDER).join(variable);
        let stale = |state| Error::StaleEntry { program: name.into(), state };
        let bytes = std::fs::read(path).map_err(|_| stale("missing"))?;
        let body = bytes
            .strip_prefix(wire::encode(env!("CARGO_PKG_VERSION")).as_slice())
            .ok_or_else(|| stale("from another version of cl-embed-build"))?;
        let entry: Self = borsh::from_slice(body).map_err(|_| stale("damaged"))?;
        if entry.is_current(session) { Ok(Some(entry)) } else { Err(stale("older than its source")) }
    }
}
