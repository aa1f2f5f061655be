//! The values of numeric macros, which the preprocessor is asked to spell out after the program.

use super::interface::Constant;
use super::lexer::Lexer;
use super::parser::{MAX_DEPTH, Parser};
use cl_embed_core::scan::{self, TokenKind};
use cl_embed_core::source::Expansion;
use std::collections::{BTreeSet, HashMap};

pub(super) const PROBE: &str = "cl_embed_value_of_";

/// A macro that nothing uses may grow without end, which must not count against the program.
const MOST_TOKENS: usize = 2000;
/// Past this many in all, only short macros are asked about.
const MOST_TOKENS_IN_ALL: usize = 200_000;
const FEW_TOKENS: usize = 32;

/// Lines that expand each macro that might be a number, and that cannot fail to expand.
pub fn constant_probes(expansion: &Expansion) -> String {
    let directives = scan::directives(&expansion.text);
    let (mut candidates, mut users, mut doubtful) = (BTreeSet::new(), HashMap::<_, Vec<_>>::new(), Vec::new());
    let mut definitions = HashMap::<_, Vec<_>>::new();
    for (name, parameters, body) in directives.iter().filter_map(|directive| directive.definition()) {
        definitions.entry(name).or_default().push((parameters, body));
        let mut depth = 0;
        let is_arithmetic = scan::tokens(body).all(|token| {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            if token.kind == TokenKind::Word {
                users.entry(token.text).or_default().push(name);
            }
            depth >= 0
                && !matches!(token.text, "{" | ";" | "#" | "##" | "_Pragma" | "__LINE__" | "__COUNTER__")
                && !token.text.starts_with("__has_")
        });
        // A call with the wrong number of arguments is an error, so a macro with a comma in it takes no part.
        let has_bare_comma = parameters.is_empty() && body.contains(',') && !body.contains('(');
        if !is_arithmetic || depth != 0 || has_bare_comma {
            doubtful.push(name);
        } else if parameters.is_empty() && !body.is_empty() && !name.starts_with("CL_EMBED_") {
            candidates.insert(name);
        }
    }
    while let Some(name) = doubtful.pop() {
        candidates.remove(name);
        doubtful.extend(users.remove(name).into_iter().flatten());
    }
    let (mut sizes, mut total) = (Sizes { definitions, known: HashMap::new() }, 0);
    candidates.retain(|name| {
        let size = sizes.of(name, 0).tokens;
        let is_affordable = size <= if total < MOST_TOKENS_IN_ALL { MOST_TOKENS } else { FEW_TOKENS };
        total += if is_affordable { size } else { 0 };
        is_affordable
    });
    let probes = candidates.into_iter().map(|name| format!("{PROBE}{name} {name} ;\n"));
    [format!("#line 1 \"{PROBE}\"\n")].into_iter().chain(probes).collect()
}

/// At most how far a macro expands.
#[derive(Clone, Copy)]
struct Size {
    tokens: usize,
    /// How often it repeats an argument.
    copies: usize,
}

struct Sizes<'a> {
    /// Each macro's parameters and bodies.
    definitions: HashMap<&'a str, Vec<(&'a str, &'a str)>>,
    known: HashMap<&'a str, Size>,
}

impl<'a> Sizes<'a> {
    fn of(&mut self, name: &'a str, depth: usize) -> Size {
        let mut size = Size { tokens: 1, copies: 1 };
        let Some(definitions) = self.definitions.get(name) else { return size };
        if let Some(known) = self.known.get(name) {
            return *known;
        } else if depth > MAX_DEPTH {
            return Size { tokens: usize::MAX, ..size };
        }
        // A macro does not expand within itself.
        self.known.insert(name, size);
        for (parameters, body) in definitions.clone() {
            // How often what lies within each open bracket is repeated.
            let (mut repeats, mut before, mut tokens, mut uses) = (vec![1usize], 1, 0usize, HashMap::<_, usize>::new());
            for token in scan::tokens(body) {
                let (own, times) = (self.of(token.text, depth + 1), repeats.last().copied().unwrap_or(1));
                tokens = tokens.saturating_add(own.tokens.saturating_mul(times));
                match token.text {
                    "(" => repeats.push(times.saturating_mul(before)),
                    ")" => _ = repeats.pop(),
                    word if word == "__VA_ARGS__" || scan::identifiers(parameters).any(|own| own == word) => {
                        let count = uses.entry(word).or_default();
                        *count = count.saturating_add(times);
                    }
                    _ => {}
                }
                before = own.copies;
            }
            // A macro can stand for another's name.
            let copies = uses.into_values().max().unwrap_or(before);
            size = Size { tokens: size.tokens.max(tokens), copies: size.copies.max(copies) };
        }
        self.known.insert(name, size);
        size
    }
}

impl<'a> Parser<'a> {
    /// Evaluates what the preprocessor made of the probes.
    pub(super) fn macro_values(&mut self, answers: &'a str) {
        for answer in answers.split(PROBE) {
            self.lexer = Lexer::new(answer);
            let Some(name) = self.identifier().filter(|name| *name != self.token()) else { continue };
            if let Some(value) = self.expression().ok().filter(|_| self.token() == ";") {
                self.interface.constants.push(Constant { name: name.into(), value, primitive: value.primitive() });
            }
        }
    }
}
