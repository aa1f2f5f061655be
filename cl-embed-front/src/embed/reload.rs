//! Reads a program's files again in a running application.

use crate::analysis::{Analysis, Depth};
use crate::host::session::{Caller, Session};
use cl_embed_core::format::Provenance;
use cl_embed_core::source::Recipe;
use cl_embed_core::wire::borsh;

/// `root` is the package root, and `spec` what the macro embedded for the purpose.
pub fn reload(root: &str, spec: &[u8]) -> Result<(Provenance, Recipe), String> {
    let spec = borsh::from_slice(spec).map_err(|error| error.to_string())?;
    let program = Analysis::analyse(&Session::new(Caller::Application, root.into()), spec, Depth::Recipe);
    program.map(|program| (program.provenance, program.recipe)).map_err(|error| error.to_string())
}
