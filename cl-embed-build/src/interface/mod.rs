//! A program's kernels and the types that they take, parsed from preprocessed text.
//!
//! Only declarations are read. One that cannot be parsed is an error only if a kernel needs it,
//! so vendor extensions elsewhere in a file do no harm.

mod attributes;
mod builtins;
mod declarations;
mod digest;
mod expression;
mod lexer;
mod operands;
mod parser;
mod records;
mod rules;
mod specifiers;
mod types;

pub(crate) use lexer::{Place, file_label};
pub use types::Space;
pub(crate) use types::{Declared, Enum, Field, ImageAccess, Layout, Qualified, Record, Scalar, Type, Types};

use cl_runtime::settings::Standard;

/// A mistake in the declarations.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub place: Place,
    pub message: String,
    /// Whether the text could not be understood, which a real compiler explains better.
    pub is_syntax: bool,
}

#[derive(Debug)]
pub(crate) struct Interface {
    pub kernels: Vec<Kernel>,
    pub types: Types,
    /// Where the contents of each function's braces lie in the parsed text.
    bodies: Vec<std::ops::Range<usize>>,
}

impl Interface {
    /// The parsed text with every function emptied.
    pub fn without_bodies(&self, text: &str) -> String {
        let starts = [0].into_iter().chain(self.bodies.iter().map(|body| body.end));
        let ends = self.bodies.iter().map(|body| body.start).chain([text.len()]);
        starts.zip(ends).map(|(start, end)| &text[start..end]).collect()
    }
}

#[derive(Debug)]
pub(crate) struct Kernel {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// Where its declaration starts, which is where its comment ends.
    pub start: Place,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub ty: Qualified,
    pub place: Place,
}

impl Parameter {
    /// The address space, as `clGetKernelArgInfo` gives it.
    pub fn space(&self) -> Space {
        match &self.ty.base {
            _ if self.ty.is_pipe => Space::Global,
            Type::Pointer(target) => target.space.unwrap_or(Space::Private),
            Type::Image(..) => Space::Global,
            _ => Space::Private,
        }
    }
}

/// Parses the preprocessor's output, and gives every problem at once.
pub(crate) fn parse(text: &str, standard: Standard) -> Result<Interface, Vec<Problem>> {
    parser::Parser::new(text, standard).translation_unit()
}
