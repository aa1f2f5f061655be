//! The Rust code for a program.
//!
//! It is kept as text, in pieces, because build.rs makes it and the macro chooses among the pieces.
//! It reaches the library as `__cl_embed` and everything else by absolute path, so no name in a
//! kernel can change what it means.

mod arguments;
mod bindings;
mod comments;
mod definitions;
mod items;
mod launchers;
mod names;
mod replacements;
mod rust_types;
mod statics;
mod variants;

pub use arguments::KernelCode;
pub use bindings::{Bindings, bindings};
pub use launchers::launchers;
pub use names::Namespace;
pub use replacements::{Replacement, type_items};
pub use statics::{BLOB_FOLDER, BLOB_PREFIX, Statics};
pub use variants::shared_trait;
