//! Preprocessor directives in text whose comments are blanked.

use crate::settings::Define;
use std::ops::Range;

#[derive(Debug)]
pub(super) struct Directive {
    /// Its bytes, with the last line end.
    pub span: Range<usize>,
    pub line: u32,
    pub next_line: u32,
    pub name: String,
    /// What follows the name, with continued lines joined.
    pub rest: String,
}

impl Directive {
    pub fn opens_conditional(&self) -> bool {
        matches!(self.name.as_str(), "if" | "ifdef" | "ifndef")
    }

    pub fn switches_branch(&self) -> bool {
        matches!(self.name.as_str(), "else" | "elif" | "elifdef" | "elifndef")
    }

    pub fn is_pragma_once(&self) -> bool {
        self.name == "pragma" && self.rest == "once"
    }

    /// The macro that a `#define` or `#undef` is about.
    pub fn macro_name(&self) -> Option<&str> {
        matches!(self.name.as_str(), "define" | "undef").then(|| split_word(&self.rest).0)
    }

    pub fn definition(&self) -> Option<(&str, Define)> {
        if self.name != "define" {
            return None;
        }
        let (name, rest) = split_word(&self.rest);
        let list_end = rest.find(')').filter(|_| rest.starts_with('(')).map_or(0, |end| end + 1);
        let (parameters, body) = rest.split_at(list_end);
        Some((name, Define { parameters: parameters.into(), body: body.trim().into() }))
    }
}

/// Finds the directives of a text that ends with a line end.
pub(super) fn scan(text: &str) -> Vec<Directive> {
    let bytes = text.as_bytes();
    let mut directives = Vec::new();
    let (mut at, mut line, length) = (0, 1, bytes.len());
    while at < length {
        let (start, first_line) = (at, line);
        while at < length && matches!(bytes[at], b' ' | b'\t' | 0x0B | 0x0C) {
            at += 1;
        }
        let hash = at;
        while at < length {
            at += 1;
            if bytes[at - 1] == b'\n' {
                line += 1;
                if at < 2 || bytes[at - 2] != b'\\' {
                    break;
                }
            }
        }
        if hash < length && bytes[hash] == b'#' {
            let joined = text[hash + 1..at].replace("\\\n", "");
            let (name, rest) = split_word(joined.trim_start());
            directives.push(Directive {
                span: start..at,
                line: first_line,
                next_line: line,
                name: name.into(),
                rest: rest.trim().into(),
            });
        }
    }
    directives
}

/// Pairs each directive with the number of conditionals open before it.
pub(super) fn depths(directives: &[Directive]) -> impl Iterator<Item = (&Directive, isize)> {
    directives.iter().scan(0, |depth, directive| {
        let before = *depth;
        *depth += isize::from(directive.opens_conditional()) - isize::from(directive.name == "endif");
        Some((directive, before))
    })
}

/// The first directive that leaves the file's conditionals unbalanced.
pub(super) fn unbalanced(directives: &[Directive]) -> Option<&Directive> {
    let mut open = Vec::new();
    for directive in directives {
        if directive.opens_conditional() {
            open.push(directive);
        } else if directive.name == "endif" && open.pop().is_none() || directive.switches_branch() && open.is_empty() {
            return Some(directive);
        }
    }
    open.pop()
}

/// Reads `"name"` or `<name>` from the start of a text: the name, and whether it is quoted.
pub(super) fn header_name(text: &str) -> Option<(&str, bool)> {
    let quoted = text.starts_with('"');
    let (name, _) = text.strip_prefix(['"', '<'])?.split_once(if quoted { '"' } else { '>' })?;
    Some((name, quoted))
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word_character(c)).unwrap_or(text.len()))
}

/// Whether the text is one C identifier.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_numeric()) && text.chars().all(is_word_character)
}

/// The identifiers in a text, outside its string literals.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split('"').step_by(2).flat_map(|code| code.split(|c| !is_word_character(c)));
    words.filter(|word| is_identifier(word))
}
