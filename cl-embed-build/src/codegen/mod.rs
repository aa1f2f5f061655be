//! The Rust code for a program.
//!
//! It is kept as text, in pieces, because build.rs makes it and the macro chooses among the pieces.
//! It reaches the library as `__cl_embed` and everything else by absolute path, so no name in a
//! kernel can change what it means.

mod comments;
mod definitions;
mod launchers;
mod names;
mod rust_types;
mod signatures;
mod statics;

pub(crate) use names::Namespace;
pub(crate) use statics::{Blob, Statics};

use crate::interface::Interface;
use crate::read::Sources;
use rust_types::RustTypes;

/// The code that follows from an interface.
#[derive(Clone, Debug)]
pub(crate) struct Bindings {
    /// An expression of type `&[Signature]`.
    pub signatures: String,
    /// The module's items, apart from its types.
    pub launchers: String,
    pub types: Vec<TypeCode>,
}

cl_runtime::wire_struct!(Bindings { signatures, launchers, types });

/// A type that users can replace with one of their own.
#[derive(Clone, Debug)]
pub(crate) struct TypeCode {
    /// Its Rust name, then its other names.
    pub names: Vec<String>,
    /// The items that define it, starting with the type itself.
    pub definition: String,
    /// Whether the definition can derive `Debug` and `PartialEq` if all that it holds has them.
    pub can_derive: bool,
    /// The Rust names of the replaceable types that it holds, at any depth.
    pub holds: Vec<String>,
    /// Its aliases and layout assertions, which apply to a replacement too.
    pub claims: String,
}

cl_runtime::wire_struct!(TypeCode { names, definition, can_derive, holds, claims });

pub(crate) fn bindings(interface: &Interface, sources: &Sources) -> Bindings {
    let types = RustTypes::new(interface);
    Bindings {
        signatures: signatures::generate(interface).to_string(),
        launchers: launchers::generate(interface, &types, sources).to_string(),
        types: definitions::generate(&types),
    }
}
