//! The declarations and macros of a text that has not been preprocessed, on every branch at once.

use crate::scan::{self, Token, TokenKind};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::OnceLock;

/// The name under which each `#pragma pack` counts as a macro.
pub const PACKING: &str = "#pragma pack";

/// A declaration or a function's definition, at file scope.
#[derive(Debug, Default)]
pub struct Item<'a> {
    /// Its bytes.
    pub span: Range<usize>,
    /// The function that it declares, where no macro or conditional can change the name.
    pub function: Option<&'a str>,
    /// A function's body, with its braces.
    pub body: Option<Range<usize>>,
    /// The tokens outside a function's body.
    pub head: Vec<Token<'a>>,
    /// The words and numbers in the body.
    pub mentions: Vec<&'a str>,
    /// The words in the conditionals around it and within it.
    pub conditions: Vec<&'a str>,
    /// The words that it follows with a `(`, outside all brackets.
    called: Vec<&'a str>,
    /// The variables that its body declares with a value, as in `int name =`.
    variables: Vec<&'a str>,
}

/// One `#define` or `#undef`.
#[derive(Debug, Default)]
pub struct Macro<'a> {
    /// Whether it has parameters.
    pub is_function: bool,
    /// Its replacement's tokens, less its parameters.
    pub body: Vec<Token<'a>>,
    /// The words in the conditionals around it.
    pub conditions: Vec<&'a str>,
}

/// A text's structure.
#[derive(Debug)]
pub struct Outline<'a> {
    /// The text.
    pub text: &'a str,
    /// The items, in order.
    pub items: Vec<Item<'a>>,
    /// Every definition of each macro.
    pub macros: HashMap<&'a str, Vec<Macro<'a>>>,
    /// Whether braces pair up alike on every device. If not, only the items' words can be trusted.
    pub is_exact: bool,
    /// Those of the macros and the functions.
    names: OnceLock<Vec<&'a str>>,
}

/// The words that some code reaches.
#[derive(Clone, Debug, Default)]
pub struct Reach<'a> {
    /// Those that are written out.
    pub words: HashSet<&'a str>,
    pastes: bool,
}

impl<'a> Reach<'a> {
    /// Every word of some texts.
    pub fn of_texts(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut reach = Self::default();
        for text in texts {
            reach.words.extend(scan::identifiers(text));
            reach.pastes |= text.contains("##");
        }
        reach
    }

    /// Whether the code can come to name `name`, if need be by pasting.
    pub fn can_name(&self, name: &str) -> bool {
        if self.words.contains(name) || !self.pastes {
            return self.words.contains(name);
        }
        let is_piece = |piece: &str| self.words.contains(piece) || piece.bytes().all(|byte| byte.is_ascii_digit());
        let mut ends = vec![0];
        for end in (1..=name.len()).filter(|&end| name.is_char_boundary(end)) {
            if ends.iter().any(|&start| is_piece(&name[start..end])) {
                ends.push(end);
            }
        }
        ends.last() == Some(&name.len())
    }
}

impl<'a> Outline<'a> {
    /// Reads a text whose comments are blanked.
    pub fn new(text: &'a str) -> Self {
        let is_exact = !text.contains("<%") && !text.contains("%:");
        let outline = Self { text, items: Vec::new(), macros: HashMap::new(), is_exact, names: OnceLock::new() };
        let mut reader =
            Reader { outline, item: Item::default(), depth: Nesting::default(), open: Vec::new(), words_in_a_row: 0 };
        let (mut tokens, mut is_line_start) = (scan::tokens(text), true);
        while let Some(token) = tokens.next() {
            if token.kind == TokenKind::LineEnd {
                is_line_start = true;
            } else if is_line_start && token.text == "#" {
                reader.directive(
                    &tokens.by_ref().take_while(|token| token.kind != TokenKind::LineEnd).collect::<Vec<_>>(),
                );
            } else {
                is_line_start = false;
                if reader.open.last().is_none_or(|conditional| !conditional.is_dead) {
                    reader.code(token);
                }
            }
        }
        reader.outline.is_exact &= reader.depth == Nesting::default();
        reader.end_item(text.len());
        let mut outline = reader.outline;
        for item in &mut outline.items {
            let is_own = |name: &&str| !outline.macros.contains_key(name);
            let name = item.called.last().copied().filter(is_own);
            item.function = name.filter(|name| item.called.iter().all(|other| other == name || !is_own(other)));
        }
        outline
    }

    /// `words`, with those of the macros and of the bodies that `bodies` gives for them.
    pub(super) fn follow(&self, words: Vec<&'a str>, bodies: &HashMap<&'a str, Vec<&Item<'a>>>) -> Reach<'a> {
        let (mut reach, mut waiting) = (Reach::default(), words);
        while !waiting.is_empty() {
            while let Some(word) = waiting.pop() {
                if reach.words.insert(word) {
                    reach.pastes |= word == "##";
                    for own in self.macros.get(word).map_or(&[][..], Vec::as_slice) {
                        waiting.extend(own.body.iter().map(|token| token.text));
                    }
                    for item in bodies.get(word).map_or(&[][..], Vec::as_slice) {
                        // A parameter or a variable hides a function of its name.
                        let mut hidden = self.parameters_of(item).unwrap_or_default();
                        hidden.extend_from_slice(&item.variables);
                        hidden.retain(|name| bodies.contains_key(name));
                        waiting.extend(item.mentions.iter().filter(|word| !hidden.contains(word)));
                    }
                }
            }
            if reach.pastes {
                // A pasted name starts with one of the words.
                let names = self.sorted_names();
                for word in &reach.words {
                    let starting = names[names.partition_point(|name| name <= word)..]
                        .iter()
                        .take_while(|name| name.starts_with(word));
                    let is_followed = |name: &str| self.macros.contains_key(name) || bodies.contains_key(name);
                    waiting.extend(
                        starting
                            .filter(|name| is_followed(name) && !reach.words.contains(*name) && reach.can_name(name)),
                    );
                }
            }
        }
        reach
    }

    /// The names of a function's parameters, unless a conditional or a macro has a say in them.
    pub(super) fn parameters_of(&self, item: &Item<'a>) -> Option<Vec<&'a str>> {
        let list = &item.head[item.head.iter().position(|token| Some(token.text) == item.function)?..];
        let has_directive = self.text[list[0].start..item.body.as_ref()?.start].contains('#');
        let last_words = list.windows(2).filter(|pair| matches!(pair[1].text, "," | ")")).map(|pair| pair[0].text);
        let names: Vec<_> = last_words.filter(|word| !matches!(*word, "(" | "void")).collect();
        (!has_directive && names.iter().all(|name| !self.macros.contains_key(name))).then_some(names)
    }

    fn sorted_names(&self) -> &[&'a str] {
        self.names.get_or_init(|| {
            let mut names: Vec<_> = self.macros.keys().copied().collect();
            names.extend(self.items.iter().filter_map(|item| item.function));
            crate::sorted::sort_by(&mut names, Ord::cmp);
            names
        })
    }

    /// What some words reach through macros alone.
    pub fn through_macros(&self, words: Vec<&'a str>) -> Reach<'a> {
        self.follow(words, &HashMap::new())
    }

    /// The text with each range replaced. Directives that reach beyond it stay, and so do all line numbers.
    pub fn replacing(&self, ranges: Vec<Range<usize>>, replacement: &str) -> String {
        let (mut out, mut copied) = (String::with_capacity(self.text.len()), 0);
        for range in ranges {
            out += &self.text[copied..range.start];
            out += replacement;
            let (removed, mut from) = (&self.text[range.clone()], 0);
            for directive in scan::directives(removed).iter().filter(|directive| outlasts_its_block(directive)) {
                out += &line_ends(&removed[from..directive.span.start]);
                out += &removed[directive.span.clone()];
                from = directive.span.end;
            }
            out += &line_ends(&removed[from..]);
            copied = range.end;
        }
        out + &self.text[copied..]
    }
}

/// Whether the `{` that ends these tokens is that of `struct ALIGNED(16) {`, and no function's.
fn opens_a_type(head: &[Token<'_>]) -> bool {
    let Some(keyword) = head.iter().rposition(|token| matches!(token.text, "struct" | "union" | "enum")) else {
        return false;
    };
    let mut depth =
        head[..keyword].iter().map(|token| i32::from(token.text == "(") - i32::from(token.text == ")")).sum::<i32>();
    depth == 0
        && head[keyword + 1..].windows(2).all(|pair| {
            let is_in_a_call =
                depth > 0 || pair[0].text == "(" || pair[0].kind == TokenKind::Word && pair[1].text == "(";
            depth += i32::from(pair[0].text == "(") - i32::from(pair[0].text == ")");
            is_in_a_call
        })
}

fn line_ends(text: &str) -> String {
    "\n".repeat(text.bytes().filter(|byte| *byte == b'\n').count())
}

/// Other pragmas, such as `unroll` and `FP_CONTRACT`, belong to a loop or to their block.
fn outlasts_its_block(directive: &scan::Directive) -> bool {
    directive.name != "pragma"
        || scan::identifiers(&directive.rest)
            .any(|word| ["EXTENSION", "pack", "diagnostic", "attribute"].contains(&word))
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Nesting {
    braces: isize,
    parentheses: isize,
}

struct OpenIf<'a> {
    words: Vec<&'a str>,
    at_start: Nesting,
    /// The depth that the branches so far have left.
    at_end: Option<Nesting>,
    has_else: bool,
    /// Whether no device takes this branch.
    is_dead: bool,
    /// How many items there were, and whether a body was open, when it began.
    place: (usize, bool),
}

struct Reader<'a> {
    outline: Outline<'a>,
    item: Item<'a>,
    depth: Nesting,
    open: Vec<OpenIf<'a>>,
    /// How many words and numbers of a body have just gone by, with nothing between them.
    words_in_a_row: usize,
}

impl<'a> Reader<'a> {
    fn conditions(&self) -> impl Iterator<Item = &'a str> {
        self.open.iter().flat_map(|conditional| &conditional.words).copied()
    }

    fn code(&mut self, token: Token<'a>) {
        let is_outermost = self.depth == Nesting::default();
        match token.text.as_bytes()[0] {
            b'{' => self.depth.braces += 1,
            b'}' => self.depth.braces -= 1,
            b'(' if self.depth.braces == 0 => self.depth.parentheses += 1,
            b')' if self.depth.braces == 0 => self.depth.parentheses -= 1,
            _ => {}
        }
        if let Some(body) = &mut self.item.body {
            if matches!(token.kind, TokenKind::Word | TokenKind::Number) {
                self.item.mentions.push(token.text);
                self.words_in_a_row += 1;
            } else if std::mem::take(&mut self.words_in_a_row) > 1 && token.text == "=" {
                self.item.variables.extend(self.item.mentions.last());
            } else if self.depth.braces == 0 {
                body.end = token.end();
                self.end_item(token.end());
            }
            return;
        }
        let before = self.item.head.last().copied();
        if before.is_none() {
            (self.item.span.start, self.item.conditions) = (token.start, self.conditions().collect());
        }
        self.item.head.push(token);
        match (token.text, before) {
            _ if !is_outermost => {}
            (";", _) => self.end_item(token.end()),
            ("(", Some(word)) if word.kind == TokenKind::Word && !word.text.starts_with("__attribute") => {
                self.item.called.push(word.text)
            }
            ("{", Some(close))
                if close.text == ")"
                    && !self.item.called.is_empty()
                    && self.item.head.iter().all(|token| token.text != "=")
                    && !opens_a_type(&self.item.head) =>
            {
                self.item.head.pop();
                self.item.body = Some(token.start..token.end());
            }
            _ => {}
        }
    }

    fn end_item(&mut self, end: usize) {
        self.item.span.end = end;
        let item = std::mem::take(&mut self.item);
        self.outline.items.extend((!item.head.is_empty()).then_some(item));
    }

    fn directive(&mut self, tokens: &[Token<'a>]) {
        let [name, rest @ ..] = tokens else { return };
        let words = rest
            .iter()
            .filter(|token| token.kind == TokenKind::Word && token.text != "defined")
            .map(|token| token.text);
        match name.text {
            "if" | "ifdef" | "ifndef" => {
                let spelled: String = rest.iter().map(|token| token.text).collect();
                let is_never = name.text != "ifndef"
                    && ["0", "__cplusplus", "defined__cplusplus", "defined(__cplusplus)"].contains(&&*spelled);
                let is_dead = is_never || self.open.last().is_some_and(|outer| outer.is_dead);
                self.item.conditions.extend(words.clone());
                let place = (self.outline.items.len(), self.item.body.is_some());
                self.open.push(OpenIf {
                    words: words.collect(),
                    at_start: self.depth,
                    at_end: None,
                    has_else: false,
                    is_dead,
                    place,
                });
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => self.end_branch(name.text, words.collect()),
            "define" | "undef" => self.define(rest),
            "pragma" if rest.first().is_some_and(|word| word.text == "pack") => {
                let pragma =
                    Macro { is_function: false, body: rest[1..].into(), conditions: self.conditions().collect() };
                self.outline.macros.entry(PACKING).or_default().push(pragma);
            }
            _ => {}
        }
    }

    fn end_branch(&mut self, directive: &str, words: Vec<&'a str>) {
        let Some(mut conditional) = self.open.pop() else { return };
        let is_in_body = self.item.body.is_some();
        let stays_in_place =
            conditional.place.1 == is_in_body && (!is_in_body || conditional.place.0 == self.outline.items.len());
        self.outline.is_exact &=
            stays_in_place && (conditional.is_dead || *conditional.at_end.get_or_insert(self.depth) == self.depth);
        if directive == "endif" {
            self.depth = conditional.at_end.unwrap_or(self.depth);
            self.outline.is_exact &= conditional.has_else || self.depth == conditional.at_start;
            return;
        }
        self.depth = conditional.at_start;
        self.item.conditions.extend(&words);
        conditional.words.extend(words);
        conditional.has_else |= directive == "else";
        conditional.is_dead = self.open.last().is_some_and(|outer| outer.is_dead);
        self.open.push(conditional);
    }

    fn define(&mut self, tokens: &[Token<'a>]) {
        let [name, rest @ ..] = tokens else { return };
        let is_function = rest.first().is_some_and(|open| open.text == "(" && open.start == name.end());
        let list_end = rest.iter().position(|token| is_function && token.text == ")").map_or(0, |close| close + 1);
        let (parameters, body) = rest.split_at(list_end);
        let count = |brace| body.iter().filter(|token| token.text == brace).count();
        self.outline.is_exact &= count("{") == count("}");
        let is_free =
            |token: &&Token<'_>| token.kind != TokenKind::Word || parameters.iter().all(|own| own.text != token.text);
        let definition = Macro {
            is_function,
            body: body.iter().filter(is_free).copied().collect(),
            conditions: self.conditions().collect(),
        };
        self.outline.macros.entry(name.text).or_default().push(definition);
    }
}
