//! Computed includes, such as `#include STRING(PATH/name.h)`.
//!
//! Which definitions are in force depends on the device, so every combination is evaluated. Each
//! `#define` of a macro that matters also sets a numeric tag, and the device chooses by the tags.

use crate::digest::Digest;
use crate::scan::{Directive, header_name, identifiers};
use crate::settings::{Define, Settings};
use crate::sorted::{self, SortedMap, SortedSet};
use std::collections::HashMap;
use std::fmt::Write;

const MAX_COMBINATIONS: usize = 512;
pub(super) const TAG: &str = "CL_EMBED_TAG_";
const PROBE: &str = "cl_embed_probe_";

#[derive(Debug, thiserror::Error)]
#[error("has more than the limit of {MAX_COMBINATIONS} combinations of macro definitions")]
pub(super) struct TooManyCombinations;

/// What an expression expands to under a condition.
pub(super) struct Meaning {
    pub condition: String,
    pub spelling: String,
}

type Meanings<'e> = SortedMap<&'e str, Result<Vec<Meaning>, TooManyCombinations>>;

/// A definition, or none, for each identifier that an expression reaches.
type Combination<'a> = SortedMap<&'a str, Option<&'a Define>>;

/// The lines that record which definition of `name` is in force, if any.
pub(super) fn tag_lines(name: &str, define: Option<&Define>) -> String {
    format!("#undef {TAG}{name}\n#define {TAG}{name} {}\n", define.map_or(0, tag))
}

pub(super) fn definition(directive: &Directive) -> Option<Define> {
    directive.definition().map(|(_, parameters, body)| Define { parameters: parameters.into(), body: body.into() })
}

fn tag(define: &Define) -> u64 {
    let spelling: Vec<_> = crate::scan::tokens(&define.body).map(|token| token.text).collect();
    let parameters: Vec<_> = identifiers(&define.parameters).collect();
    Digest::of(&(define.parameters.is_empty(), parameters, spelling)).short() >> 1 | 1
}

/// Every state that each macro can be in.
pub(super) struct Macros(HashMap<String, Vec<Option<Define>>>);

impl Macros {
    pub fn new<'a>(directives: impl Iterator<Item = &'a Directive>, settings: &Settings) -> Self {
        let given = settings.defines.iter().map(|(name, define)| (name.clone(), vec![Some(define.clone())]));
        let mut states: HashMap<_, _> = given.collect();
        for directive in directives {
            let Some(name) = directive.macro_name() else { continue };
            let known = states.entry(name.to_owned()).or_insert_with(|| vec![None]);
            let state = definition(directive);
            if known.len() <= MAX_COMBINATIONS && !known.contains(&state) {
                known.push(state);
            }
        }
        Self(states)
    }

    /// Finds what each expression can mean, and adds the macros that decide to `selectors`.
    pub fn evaluate<'e>(
        &self,
        expressions: &'e SortedSet<String>,
        selectors: &mut SortedSet<String>,
        preprocess: &mut dyn FnMut(&str) -> Result<String, String>,
    ) -> Result<Meanings<'e>, String> {
        let mut meanings = Meanings::new();
        let (mut probe, mut probed) = (String::new(), Vec::new());
        for expression in expressions.iter().map(String::as_str) {
            let outcome = self.combinations(expression).map(|combinations| {
                let mut direct = Vec::new();
                for combination in combinations {
                    selectors.extend(combination.keys().map(|name| name.to_string()));
                    let condition = condition(&combination);
                    if let Some(spelling) = follow_aliases(expression, &combination) {
                        direct.push(Meaning { condition, spelling: spelling.into() });
                    } else if combination.values().any(Option::is_some) {
                        write_probe(&mut probe, probed.len(), expression, &combination);
                        probed.push((expression, condition));
                    }
                }
                direct
            });
            meanings.insert(expression, outcome);
        }
        let output = if probed.is_empty() { String::new() } else { preprocess(&probe)? };
        for answer in output.split(PROBE).skip(1) {
            let Some((number, rest)) = answer.split_once(char::is_whitespace) else { continue };
            let spelling = rest.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
            if let Some((expression, condition)) = number.parse().ok().and_then(|n: usize| probed.get(n))
                && let Some(spelling) = spelling.filter(|spelling| header_name(spelling).is_some())
                && let Ok(found) = meanings.get_or_insert(expression, Err(TooManyCombinations))
            {
                found.push(Meaning { condition: condition.clone(), spelling: spelling.into() });
            }
        }
        Ok(meanings)
    }

    fn combinations<'a>(&'a self, expression: &'a str) -> Result<Vec<Combination<'a>>, TooManyCombinations> {
        let (mut complete, mut partial) = (Vec::new(), vec![Combination::new()]);
        while let Some(combination) = partial.pop() {
            if complete.len() + partial.len() + combination.len() > MAX_COMBINATIONS {
                return Err(TooManyCombinations);
            }
            let Some(name) = self.next_undecided(expression, &combination) else {
                complete.push(combination);
                continue;
            };
            for state in self.0.get(name).map_or(&[None][..], Vec::as_slice) {
                let mut extended = combination.clone();
                extended.insert(name, state.as_ref());
                partial.push(extended);
            }
        }
        Ok(complete)
    }

    fn next_undecided<'a>(&'a self, expression: &'a str, decided: &Combination<'a>) -> Option<&'a str> {
        let mut words: Vec<&str> = identifiers(expression).collect();
        for define in decided.values().flatten() {
            let is_free = |word: &&str| identifiers(&define.parameters).all(|parameter| parameter != *word);
            words.extend(identifiers(&define.body).filter(is_free));
        }
        // Pasting can spell a macro that the text never mentions.
        if decided.values().flatten().any(|define| define.body.contains("##")) {
            let pasted = self.0.keys().map(String::as_str).filter(|name| {
                let mut tails = words.iter().filter_map(|word| name.strip_prefix(word));
                tails.any(|tail| words.iter().any(|word| tail.ends_with(word)) || tail.ends_with(char::is_numeric))
            });
            let mut pasted: Vec<_> = pasted.collect();
            sorted::sort_by(&mut pasted, Ord::cmp);
            words.append(&mut pasted);
        }
        words.into_iter().find(|word| !decided.contains_key(word))
    }
}

/// It has no `defined`, and so can be a macro's argument.
fn condition(combination: &Combination<'_>) -> String {
    let terms = combination.iter().map(|(name, state)| format!("{TAG}{name} == {}", state.map_or(0, tag)));
    terms.chain(["1".into()]).collect::<Vec<_>>().join(" && ")
}

/// Evaluates the common case, a chain of plain macros, which needs no preprocessor.
fn follow_aliases<'a>(expression: &'a str, combination: &Combination<'a>) -> Option<&'a str> {
    let chain = std::iter::successors(Some(expression), |name| {
        let define = (*combination.get(*name)?)?;
        define.parameters.is_empty().then_some(define.body.as_str())
    });
    let is_final = |text: &str| identifiers(text).all(|word| matches!(combination.get(word), Some(None)));
    chain.take(combination.len() + 1).find(|text| header_name(text).is_some() && is_final(text))
}

fn write_probe(probe: &mut String, number: usize, expression: &str, combination: &Combination<'_>) {
    let defined = || combination.iter().filter_map(|(name, state)| Some((name, (*state)?)));
    for (name, define) in defined() {
        let _ = writeln!(probe, "{}", define.directive(name));
    }
    let _ = writeln!(probe, "{PROBE}{number} {expression}\n;");
    for (name, _) in defined() {
        let _ = writeln!(probe, "#undef {name}");
    }
}
