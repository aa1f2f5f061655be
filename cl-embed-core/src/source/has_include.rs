//! Answers `__has_include`. A driver has no files to look at, so it would always say no.
//!
//! A macro that passes its argument on, as in `#define HAS(x) __has_include(x)`, is given the
//! answer in place of the header's name, and made to pass that on.

use crate::scan::{self, Directive};
use crate::sorted::SortedSet;

const OPERATORS: [&str; 2] = ["__has_include", "__has_include_next"];

/// Divides by zero where a device asks about a header that the build could not know of.
pub(super) const UNKNOWN_HEADER: &str = "1 / THIS_HEADER_WAS_NOT_KNOWN_WHEN_THE_SOURCE_WAS_EMBEDDED";

/// The operators, and the macros that stand for them.
pub(super) struct Askers(SortedSet<String>);

impl Askers {
    pub fn new<'a>(directives: impl Iterator<Item = &'a Directive> + Clone) -> Self {
        let mut askers = Self(OPERATORS.into_iter().map(String::from).collect());
        loop {
            let passing_on = directives.clone().filter(|directive| askers.may_ask(directive)).filter_map(|directive| {
                let (name, parameters, body) = directive.definition()?;
                let passes_on = |call: &Call<'_>| scan::identifiers(parameters).any(|own| own == call.operand);
                (askers.0.contains(body) || askers.calls(body).iter().any(passes_on)).then(|| name.to_owned())
            });
            let found: Vec<_> = passing_on.filter(|name| !askers.0.contains(name)).collect();
            if found.is_empty() {
                return askers;
            }
            askers.0.extend(found);
        }
    }

    fn may_ask(&self, directive: &Directive) -> bool {
        matches!(directive.name.as_str(), "if" | "elif" | "define")
            && self.0.iter().any(|asker| directive.rest.contains(asker))
    }

    fn calls<'a>(&self, text: &'a str) -> Vec<Call<'a>> {
        let (mut calls, mut tokens) = (Vec::new(), scan::tokens(text));
        while let Some(asker) = tokens.by_ref().find(|token| self.0.contains(token.text)) {
            let Some(open) = tokens.clone().next().filter(|token| token.text == "(") else { continue };
            let mut depth = 0;
            let closing = tokens.by_ref().find(|token| {
                depth += i32::from(token.text == "(") - i32::from(token.text == ")");
                depth == 0
            });
            calls.extend(closing.map(|close| Call {
                asker: asker.text,
                span: asker.start..close.end(),
                operand: text[open.end()..close.start].trim(),
            }));
        }
        calls
    }

    /// What follows the directive's name, with each question answered, unless it asks none.
    ///
    /// `answer` is given the operand, and whether the search starts past the asking file.
    pub fn rewrite(&self, directive: &Directive, answer: &mut dyn FnMut(&str, bool) -> String) -> Option<String> {
        if !self.may_ask(directive) {
            return None;
        }
        let (name, parameters, body) = directive.definition().unwrap_or(("", "", &directive.rest));
        let mut text = if name.is_empty() { String::new() } else { format!("{name}{parameters} ") };
        let mut copied = if OPERATORS.contains(&body) && !name.is_empty() { body.len() } else { 0 };
        for Call { asker, span, operand } in self.calls(body) {
            let is_passed_on = scan::identifiers(parameters).any(|own| own == operand);
            let is_built_from_parameter =
                scan::identifiers(operand).any(|word| scan::identifiers(parameters).any(|own| own == word));
            let value = match (is_passed_on, is_built_from_parameter) {
                (true, _) => operand.into(),
                (false, true) => format!("({UNKNOWN_HEADER})"),
                (false, false) => answer(operand, asker == OPERATORS[1]),
            };
            text += &body[copied..span.start];
            text += &match (OPERATORS.contains(&asker), is_passed_on) {
                (true, false) => value,
                (true, true) => format!("({value})"),
                (false, _) => format!("{asker}({value})"),
            };
            copied = span.end;
        }
        Some(text + &body[copied..])
    }
}

struct Call<'a> {
    asker: &'a str,
    span: std::ops::Range<usize>,
    operand: &'a str,
}
