//! Reads a program's files again in a running application.

use crate::error::Result;
use crate::read::{Sources, Spec};
use crate::session::{Caller, Session};
use crate::{front_end, program};
use cl_runtime::artifact::Provenance;
use cl_runtime::recipe::Recipe;
use cl_runtime::wire::borsh;

/// `root` is the package root, and `spec` what the macro embedded for the purpose.
pub fn reload(root: &str, spec: &[u8]) -> Result<(Provenance, Recipe), String> {
    let spec: Spec = borsh::from_slice(spec).map_err(|error| error.to_string())?;
    let session = Session::new(Caller::Macro, root.into(), None);
    let read = || -> Result<_> {
        let mut sources = Sources::read(&session, &spec)?;
        let analysis = front_end::analyse(&session, &mut sources, &spec.settings, None)?;
        let provenance = program::provenance(&spec, &sources, analysis.interface.digest());
        Ok((provenance, Recipe { tree: sources.tree, guards: analysis.guards }))
    };
    read().map_err(|error| error.to_string())
}
