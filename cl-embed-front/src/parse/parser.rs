//! The parser's state, and the small steps that its parts share.

use super::lexer::Lexer;
use super::number::Number;
use super::{Declared, Interface, Place, Problem, Qualified};
use cl_embed_core::scan::is_identifier;
use cl_embed_core::settings::Standard;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The deepest nesting of structs, declarators or expressions.
pub(super) const MAX_DEPTH: usize = 64;

pub(super) type Parsed<T> = Result<T, Problem>;

pub(super) struct Parser<'a> {
    pub lexer: Lexer<'a>,
    pub standard: Standard,
    pub interface: Interface,
    pub typedefs: HashMap<&'a str, Qualified>,
    pub tags: HashMap<&'a str, Declared>,
    /// Whether `struct name;` has packed a type that is defined later, and any alignment that it gave.
    pub forward_layouts: BTreeMap<Declared, (bool, Option<u64>)>,
    /// Enumerators and constant integers.
    pub constants: HashMap<&'a str, Number>,
    pub variables: HashMap<&'a str, Qualified>,
    /// A function stays a kernel even if its definition does not say so again.
    pub declared_kernels: HashSet<&'a str>,
    /// Each function that has a body, and where each other is declared.
    pub functions: HashMap<&'a str, Option<Place>>,
    pub problems: Vec<Problem>,
    pub is_evaluating: bool,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, standard: Standard) -> Self {
        Self {
            lexer: Lexer::new(text),
            standard,
            interface: Interface::default(),
            typedefs: HashMap::new(),
            tags: HashMap::new(),
            forward_layouts: BTreeMap::new(),
            constants: HashMap::new(),
            variables: HashMap::new(),
            declared_kernels: HashSet::new(),
            functions: HashMap::new(),
            problems: Vec::new(),
            is_evaluating: true,
            depth: 0,
        }
    }

    pub fn token(&self) -> &'a str {
        self.lexer.cursor.token
    }

    pub fn place(&self) -> Place {
        self.lexer.place()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.token() == token;
        if found {
            self.lexer.advance();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    pub fn identifier(&mut self) -> Option<&'a str> {
        is_identifier(self.token()).then(|| self.lexer.advance())
    }

    pub fn unexpected(&self, wanted: &str) -> Problem {
        let found = if self.token().is_empty() { "the end of the file".into() } else { format!("`{}`", self.token()) };
        self.place().syntax_problem(format!("expected {wanted}, found {found}"))
    }

    /// Runs `parse` one level deeper, unless that is past the limit.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.require_depth(self.depth + 1)?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub fn require_depth(&self, depth: usize) -> Parsed<()> {
        if depth > MAX_DEPTH {
            Err(self.place().problem(format!("this nests deeper than the limit of {MAX_DEPTH}")))
        } else {
            Ok(())
        }
    }

    /// Parses what lies within the current bracket. Whatever comes of it, the bracket is passed,
    /// so the outer result fails only if it is never closed.
    pub fn within_group<T>(&mut self, closing: &str, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Parsed<T>> {
        let opening = self.lexer.cursor;
        self.lexer.advance();
        let parsed = self.nested(parse).and_then(|value| self.expect(closing).map(|()| value));
        if parsed.is_err() {
            self.lexer.cursor = opening;
            self.lexer.skip_group()?;
        }
        Ok(parsed)
    }

    /// Moves to the next of `stops` that is outside all brackets.
    pub fn skip_until(&mut self, stops: &[&str]) -> Parsed<()> {
        while !stops.contains(&self.token()) && !self.token().is_empty() {
            match self.token() {
                "(" | "[" | "{" => self.lexer.skip_group()?,
                _ => drop(self.lexer.advance()),
            }
        }
        Ok(())
    }
}
