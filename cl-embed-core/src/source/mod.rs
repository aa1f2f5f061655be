//! Kernel files and their headers, from bytes on disk to the one text that a driver gets.
//!
//! Includes are resolved once, into a [`Tree`] that stores each file once. Conditionals are left
//! to the device.

mod clean;
mod computed;
mod expand;
mod has_include;
mod include_guard;
mod key;
mod lines;
mod order;
mod outline;
mod recipe;
mod resolve;
mod split;
#[cfg(test)]
mod tests;

pub use clean::unify_line_ends;
pub use expand::{Expansion, TOO_MANY_REENTRIES};
pub use key::SourceKey;
pub use lines::{LineMap, restore_line_numbers};
pub use outline::{Item, Macro, Outline, PACKING, Reach};
pub use recipe::{AS_WRITTEN, COMPARES_TYPES, GUARD_LABEL, Guards, KernelGuard, Recipe, Rejection, width_alias};
pub use resolve::{Files, Found, Resolved, Search, normalise, resolve};
pub use split::Excerpt;

use crate::sorted::{SortedMap, SortedSet};
use std::borrow::Cow;

/// The most bytes in one file.
pub const MAX_FILE_SIZE: usize = 16 << 20;
/// The most bytes in a program, before and after its includes are expanded.
pub const MAX_PROGRAM_SIZE: usize = 64 << 20;
/// The deepest nesting of includes.
pub const MAX_INCLUDE_DEPTH: usize = 200;
/// The most includes expanded in one program.
pub const MAX_INCLUSIONS: usize = 50_000;

/// Source that cannot be read, or is past a limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {problem}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct SourceError {
    /// The file's name.
    pub file: String,
    /// The line, counted from 1.
    pub line: Option<u32>,
    /// What is wrong.
    pub problem: SourceProblem,
}

/// The cause of a [`SourceError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SourceProblem {
    /// Reading failed, for this reason.
    #[error("cannot be read: {0}")]
    Unreadable(String),
    /// One file is too large.
    #[error("is larger than the limit of {} MiB for one file", MAX_FILE_SIZE >> 20)]
    FileTooLarge,
    /// The whole program is too large.
    #[error(
        "the includes grow past the limit of {} MiB or {MAX_INCLUSIONS} inclusions",
        MAX_PROGRAM_SIZE >> 20
    )]
    ProgramTooLarge,
    /// Includes nest too deeply.
    #[error("includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}")]
    TooDeep,
    /// The file holds a NUL.
    #[error("holds a NUL byte, so it is binary, UTF-32, or UTF-16 without a BOM: save it as UTF-8")]
    NotText,
    /// Code or a string is in a legacy encoding.
    #[error("text outside a comment is not valid UTF-8: save the file as UTF-8")]
    NotUtf8,
    /// A block comment never ends.
    #[error("this comment is never closed")]
    UnclosedComment,
    /// A conditional is not balanced within its file.
    #[error("this #{0} has no matching #if or #endif in its file")]
    Unbalanced(String),
    /// Computed includes could not be evaluated, for this reason.
    #[error("cannot evaluate a computed #include: {0}")]
    Computed(String),
}

impl SourceProblem {
    fn at(self, file: &str, line: Option<u32>) -> SourceError {
        SourceError { file: file.into(), line, problem: self }
    }
}

/// A program's files, each stored once, and how they include one another.
#[derive(Clone, Debug)]
pub struct Tree {
    /// Names and links.
    pub links: Links,
    /// Each file's text, with its comments blanked.
    pub texts: Vec<Cow<'static, str>>,
}

crate::wire_struct!(Tree { links, texts });

/// Everything in a [`Tree`] except the texts, which programs can share.
#[derive(Clone, Debug)]
pub struct Links {
    files: Vec<FileLinks>,
    /// The files that make up the program, in order.
    roots: Vec<u32>,
    /// Macros whose definition decides a computed include.
    selectors: SortedSet<String>,
    /// How often a file without a guard may be entered again from within itself.
    pub reentries: u32,
}

crate::wire_struct!(Links { files, roots, selectors, reentries });

#[derive(Clone, Debug)]
struct FileLinks {
    name: String,
    /// The first of the files that are this one under some name.
    first_name: u32,
    /// Whether an `#import` names it, which then is as a `#pragma once`.
    is_imported: bool,
    /// What each `#include` can mean, by line.
    includes: SortedMap<u32, Vec<Choice>>,
    /// What follows a directive's name, with each `__has_include` answered, by line.
    rewritten: SortedMap<u32, String>,
}

crate::wire_struct!(FileLinks { name, first_name, is_imported, includes, rewritten });

/// One meaning of an `#include`.
#[derive(Clone, Debug)]
struct Choice {
    /// The preprocessor condition under which it applies. The last choice has none.
    condition: Option<String>,
    /// The file, or the error that a device gets if it reaches the directive.
    file: Result<u32, String>,
}

crate::wire_struct!(Choice { condition, file });

impl Tree {
    /// The files' names, in the order of [`Tree::texts`].
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.links.files.iter().map(|file| file.name.as_str())
    }
}
