//! A program's kernels and the types that they take, parsed from preprocessed text.
//!
//! Only declarations are read. One that cannot be parsed is an error only if a kernel needs it,
//! so vendor extensions elsewhere in a file do no harm.

mod attributes;
mod builtins;
mod constants;
mod declarations;
mod diagnostics;
mod digest;
mod expression;
mod interface;
mod lexer;
mod number;
mod operands;
mod parser;
mod problem;
mod records;
mod specifiers;
mod types;

pub use constants::constant_probes;
pub use interface::{Constant, Interface, Kernel, Parameter};
pub use lexer::file_label;
pub use problem::{Place, Problem};
pub use types::{
    Declared, Enum, Field, ImageAccess, Layout, Qualified, Record, Scalar, Space, Type, Types, VECTOR_WIDTHS,
};

use cl_embed_core::settings::Standard;

/// Parses the preprocessor's output, and gives every problem at once.
///
/// With `wants_definitions`, a function that a kernel calls and nothing defines is one.
pub fn parse(text: &str, standard: Standard, wants_definitions: bool) -> Result<Interface, Vec<Problem>> {
    let probes = text.find(constants::PROBE).map_or(text.len(), |at| text[..at].rfind('\n').unwrap_or(0));
    let (program, answers) = text.split_at(probes);
    let mut parser = parser::Parser::new(program, standard);
    parser.translation_unit();
    if wants_definitions {
        parser.require_definitions(program);
    }
    let names =
        parser.typedefs.keys().chain(parser.tags.keys()).chain(parser.constants.keys()).chain(parser.variables.keys());
    parser.interface.names = names.map(|name| name.to_string()).collect();
    parser.macro_values(answers);
    if parser.problems.is_empty() { Ok(parser.interface) } else { Err(parser.problems) }
}
