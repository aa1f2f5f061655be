//! Tokens of preprocessed text, with the files and lines that they came from.

use super::number::Number;
use super::problem::{Place, Problem};
use cl_embed_core::scan;

const FILE_LABEL: &str = "cl_embed_file_";

/// What the preprocessor is told to call a file, so that no escaping of its name matters.
pub fn file_label(index: usize) -> String {
    format!("{FILE_LABEL}{index}_")
}

/// A position in the text. Copying it is how the parser looks ahead and backs up.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    /// The current token, which is empty at the end.
    pub token: &'a str,
    end: usize,
    file: usize,
    line: usize,
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    pub cursor: Cursor<'a>,
    /// Pragmas before this offset have been applied.
    pragmas_applied: usize,
    /// The value of `#pragma pack` that is in force.
    pub packing: Option<u64>,
    /// The earlier ones, each with its label.
    pushed: Vec<(String, Option<u64>)>,
    pub half_enabled: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        let cursor = Cursor { token: "", end: 0, file: 0, line: 1 };
        let mut lexer =
            Self { text, cursor, pragmas_applied: 0, packing: None, pushed: Vec::new(), half_enabled: false };
        lexer.advance();
        lexer
    }

    pub fn place(&self) -> Place {
        Place { file: self.cursor.file, line: self.cursor.line, token: self.cursor.token.into() }
    }

    /// Moves to the next token, and gives the one that was current.
    pub fn advance(&mut self) -> &'a str {
        let bytes = self.text.as_bytes();
        let mut start = self.cursor.end;
        while start < bytes.len() {
            match bytes[start] {
                b'\n' => self.cursor.line += 1,
                b'#' => start = self.directive(start) - 1,
                0..=b' ' => {}
                _ => break,
            }
            start += 1;
        }
        let end = if start < bytes.len() { scan::token_end(bytes, start).1 } else { start };
        self.cursor.end = end;
        std::mem::replace(&mut self.cursor.token, &self.text[start..end])
    }

    /// Moves past the bracket that closes the current one.
    /// Most of a file goes by here, unparsed.
    pub fn skip_group(&mut self) -> Result<(), Problem> {
        let opening = self.cursor;
        let bytes = self.text.as_bytes();
        let (mut at, mut depth, length) = (self.cursor.end, 1usize, bytes.len());
        while at < length && depth > 0 {
            match bytes[at] {
                b'\n' => self.cursor.line += 1,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                b'"' | b'\'' => at = scan::literal_end(bytes, at).0 - 1,
                b'#' => at = self.directive(at) - 1,
                _ => {}
            }
            at += 1;
        }
        self.cursor.end = at;
        self.advance();
        if depth == 0 {
            return Ok(());
        }
        let place = Place { file: opening.file, line: opening.line, token: opening.token.into() };
        Err(place.syntax_problem(format!("this `{}` is never closed", opening.token)))
    }

    /// Applies a line marker or a pragma, and gives the offset of its line's end.
    fn directive(&mut self, start: usize) -> usize {
        let end = self.text[start..].find('\n').map_or(self.text.len(), |length| start + length);
        let line = self.text[start + 1..end].trim();
        if let Some(pragma) = line.strip_prefix("pragma") {
            if start >= self.pragmas_applied {
                self.pragmas_applied = end;
                self.pragma(&pragma.replace([' ', '\t'], ""));
            }
            return end;
        }
        let mut words = line.trim_start_matches("line").split_whitespace();
        if let Some(number) = words.next().and_then(|word| word.parse::<usize>().ok()) {
            self.cursor.line = number.saturating_sub(1);
            let index = line.split_once(FILE_LABEL).and_then(|(_, rest)| rest.split('_').next()?.parse().ok());
            self.cursor.file = index.unwrap_or(self.cursor.file);
        }
        end
    }

    fn pragma(&mut self, pragma: &str) {
        if let Some(state) =
            pragma.strip_prefix("OPENCLEXTENSIONcl_khr_fp16:").or(pragma.strip_prefix("OPENCLEXTENSIONall:"))
        {
            self.half_enabled = state == "enable";
        } else if let Some(arguments) = pragma.strip_prefix("pack(").and_then(|rest| rest.strip_suffix(')')) {
            let mut words = arguments.split(',');
            let (verb, label) = (words.next(), words.find(|word| scan::is_identifier(word)).unwrap_or_default());
            let value =
                Number::parse(arguments.rsplit(',').next().unwrap_or_default()).map(|number| number.value as u64);
            match verb {
                // A compiler passes over the whole pragma.
                _ if value.is_some_and(|value| value > 16 || value != 0 && !value.is_power_of_two()) => return,
                Some("push") => self.pushed.push((label.into(), self.packing)),
                Some("pop") => {
                    let position = self.pushed.iter().rposition(|(own, _)| label.is_empty() || own == label);
                    self.packing = position
                        .and_then(|at| self.pushed.drain(at..).next())
                        .map_or(self.packing, |(_, earlier)| earlier);
                }
                Some("") => self.packing = None,
                _ => {}
            }
            self.packing = value.map_or(self.packing, |value| (value > 0).then_some(value));
        }
    }
}
