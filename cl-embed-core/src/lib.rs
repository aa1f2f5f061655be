//! What cl-embed's build time and run time must agree on. It opens no driver.
//!
//! Only the other cl-embed crates use this one, and it may change in any release.

// Each module uses only those above it.
pub mod wire;

pub mod sorted;

pub mod digest;

pub mod files;

pub mod workers;

pub mod scan;

pub mod settings;

pub mod source;

pub mod identity;

pub mod format;

pub mod select;

/// How many rounds a fuzz test runs: `quick`, times `CL_EMBED_FUZZ` for a longer hunt.
pub fn fuzz_rounds(quick: usize) -> usize {
    quick * std::env::var("CL_EMBED_FUZZ").ok().and_then(|factor| factor.parse().ok()).unwrap_or(1)
}
