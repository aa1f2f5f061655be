//! All the code that follows from an interface.

use super::arguments::{self, KernelCode};
use super::definitions::{self, TypeCode};
use super::items;
use super::rust_types::RustTypes;
use crate::check::dependence::Dependence;
use crate::parse::Interface;
use crate::read::Sources;

#[derive(Clone, Debug, Default)]
pub struct Bindings {
    pub kernels: Vec<KernelCode>,
    pub types: Vec<TypeCode>,
    /// The module's constants and aliases.
    pub items: String,
}
cl_embed_core::wire_struct!(Bindings { kernels, types, items });

pub fn bindings<'a>(interface: &'a Interface, sources: &Sources, dependence: &Dependence<'a>) -> Bindings {
    let types = RustTypes::new(interface, dependence);
    let kernels = arguments::generate(interface, &types, sources, dependence);
    Bindings {
        types: definitions::generate(&types),
        items: items::generate(interface, &types, &kernels, dependence),
        kernels,
    }
}
