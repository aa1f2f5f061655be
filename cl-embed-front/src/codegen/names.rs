//! Rust identifiers for C's.

use std::collections::HashSet;

const KEYWORDS: &str = " abstract as async await become box break const continue do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return static struct \
    trait true try type typeof unsafe unsized use virtual where while yield ";
/// Keywords that have no raw form.
const UNUSABLE: [&str; 5] = ["self", "Self", "super", "crate", "_"];

/// Names that must differ from one another.
#[derive(Clone, Debug, Default)]
pub struct Namespace(HashSet<String>);

impl Namespace {
    pub fn without<S: ToString>(reserved: impl IntoIterator<Item = S>) -> Self {
        Self(reserved.into_iter().map(|name| name.to_string().trim_start_matches("r#").into()).collect())
    }

    /// Takes `wanted`, with underscores added until it is free.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = if wanted.starts_with(|c: char| c.is_ascii_digit()) { "_".to_owned() } else { String::new() };
        for character in wanted.chars() {
            match character {
                _ if character.is_ascii_alphanumeric() => name.push(character),
                // Rust has its own rules, and lints, for which other letters a name can have.
                _ if character.is_alphanumeric() => name += &format!("u{:x}", u32::from(character)),
                _ => name.push('_'),
            }
        }
        while name.is_empty() || UNUSABLE.contains(&name.as_str()) || !self.0.insert(name.clone()) {
            name.push('_');
        }
        if KEYWORDS.contains(&format!(" {name} ")) { format!("r#{name}") } else { name }
    }
}
