//! The front end of cl-embed: from kernel files to an interface, diagnostics and Rust.
//!
//! Only the other cl-embed crates use this one, and it may change in any release.
#![allow(missing_docs, reason = "users see none of it but `Error` and `Diagnostic`")]

// Each module uses only those above it.
#[warn(missing_docs)]
pub mod message;

#[warn(missing_docs)]
pub mod error;

pub mod host;

pub mod reference;

pub mod read;

pub mod parse;

pub mod check;

pub mod codegen;

pub mod analysis;

pub mod embed;
