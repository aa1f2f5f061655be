//! What build.rs leaves for the macro.
//!
//! An entry is a file, announced by a variable that Cargo passes to rustc. Cargo keeps only the
//! latest run's variables, so an entry that build.rs no longer makes is forgotten.

use crate::codegen::{Bindings, Statics};
use crate::error::{Error, Result};
use crate::program::Program;
use crate::session::lock;
use crate::store::write_if_changed;
use cl_runtime::artifact::Artifact;
use cl_runtime::digest::Digest;
use cl_runtime::wire::{self, BorshDeserialize, BorshSerialize, borsh};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

/// All that the macro needs to write a program's code.
pub(crate) struct ProgramEntry {
    /// The files that it was made from, each with a hash of its bytes.
    pub inputs: Vec<(String, Digest)>,
    pub statics: Statics,
    pub bindings: Bindings,
}

cl_runtime::wire_struct!(ProgramEntry { inputs, statics, bindings });

impl ProgramEntry {
    pub fn new(program: Program, has_source: bool, artifacts: &[Artifact], blob_folder: Option<&Path>) -> Result<Self> {
        let Program { spec, sources, provenance, recipe, bindings } = program;
        let statics = Statics::new(
            &spec,
            &provenance,
            &bindings.signatures,
            has_source.then_some(&recipe),
            artifacts,
            blob_folder,
        )?;
        let inputs = sources.inputs.iter().filter_map(|(path, hash)| Some((path.to_str()?.into(), *hash)));
        Ok(Self { inputs: inputs.collect(), statics, bindings })
    }
}

/// The names of a folder's programs.
pub(crate) struct FolderEntry(pub Vec<String>);

cl_runtime::wire_struct!(FolderEntry { 0 });

impl Entry for FolderEntry {
    const KIND: &str = "FOLDER";
}

impl Entry for ProgramEntry {
    const KIND: &str = "PROGRAM";

    fn is_current(&self) -> bool {
        self.inputs.iter().all(|(path, hash)| std::fs::read(path).is_ok_and(|bytes| Digest::of_bytes(&bytes) == *hash))
    }
}

pub(crate) trait Entry: BorshSerialize + BorshDeserialize {
    const KIND: &str;

    fn is_current(&self) -> bool {
        true
    }

    /// The package is part of the name, as `cargo run` and `cargo test` pass the variable on.
    fn variable(root: &Path, name: &str) -> String {
        let path = root.join(name).to_string_lossy().into_owned();
        format!(
            "CL_EMBED_{}_{}",
            Self::KIND,
            Digest::of(&(root.to_string_lossy(), cl_runtime::source::normalise(&path)))
        )
    }

    fn register(&self, root: &Path, name: &str, out_dir: &Path) -> Result<()> {
        static REGISTERED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let variable = Self::variable(root, name);
        if !lock(&REGISTERED).insert(variable.clone()) {
            return Err(Error::Usage(format!(
                "{name} is registered twice: give each variant its own name with `variant`"
            )));
        }
        let path = out_dir.join(&variable);
        write_if_changed(&path, &wire::encode(&(env!("CARGO_PKG_VERSION"), self)))?;
        println!("cargo::rustc-env={variable}={}", path.display());
        Ok(())
    }

    /// The entry, or nothing if build.rs did not register the name.
    fn find(root: &Path, name: &str) -> Result<Option<Self>> {
        let Some(path) = std::env::var_os(Self::variable(root, name)) else { return Ok(None) };
        let stale = |state| Error::StaleEntry { program: name.into(), state };
        let bytes = std::fs::read(path).map_err(|_| stale("missing"))?;
        let body = bytes
            .strip_prefix(wire::encode(env!("CARGO_PKG_VERSION")).as_slice())
            .ok_or_else(|| stale("from another version of cl-embed-build"))?;
        let entry: Self = borsh::from_slice(body).map_err(|_| stale("damaged"))?;
        if entry.is_current() { Ok(Some(entry)) } else { Err(stale("older than its source")) }
    }
}
