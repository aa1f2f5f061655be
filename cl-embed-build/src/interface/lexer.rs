//! Tokens of preprocessed text, with the files and lines that they came from.

use super::Problem;

const FILE_LABEL: &str = "cl_embed_file_";

/// What the preprocessor is told to call a file, so that no escaping of its name matters.
pub(crate) fn file_label(index: usize) -> String {
    format!("{FILE_LABEL}{index}_")
}

/// A token's position. The preprocessor loses columns, so the token's text stands in for one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    pub file: usize,
    pub line: usize,
    pub token: String,
}

impl Place {
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem { place: self.clone(), message: message.into(), is_syntax: false }
    }

    pub fn syntax_problem(&self, message: impl Into<String>) -> Problem {
        Problem { is_syntax: true, ..self.problem(message) }
    }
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
    /// The values of `#pragma pack`, the one in force last.
    packing: Vec<Option<u64>>,
    pub half_enabled: bool,
}

fn is_word_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'\\' | 0x80..)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        let cursor = Cursor { token: "", end: 0, file: 0, line: 1 };
        let mut lexer = Self { text, cursor, pragmas_applied: 0, packing: vec![None], half_enabled: false };
        lexer.advance();
        lexer
    }

    pub fn place(&self) -> Place {
        Place { file: self.cursor.file, line: self.cursor.line, token: self.cursor.token.into() }
    }

    pub fn packing(&self) -> Option<u64> {
        self.packing.last().copied().flatten()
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
        let end = match bytes.get(start..).unwrap_or_default() {
            [] => start,
            [b'"' | b'\'', ..] => self.literal_end(start),
            [first, ..] if is_word_byte(*first) => {
                let mut end = start;
                while end < bytes.len() && is_word_byte(bytes[end]) {
                    end += 1;
                }
                end
            }
            [b'<', b'<' | b'=', ..]
            | [b'>', b'>' | b'=', ..]
            | [b'=' | b'!', b'=', ..]
            | [b'&', b'&', ..]
            | [b'|', b'|', ..] => start + 2,
            _ => start + 1,
        };
        self.cursor.end = end;
        std::mem::replace(&mut self.cursor.token, &self.text[start..end])
    }

    /// Moves past the bracket that closes the current one, and gives what lies between.
    /// Most of a file goes by here, unparsed.
    pub fn skip_group(&mut self) -> Result<std::ops::Range<usize>, Problem> {
        let opening = self.cursor;
        let bytes = self.text.as_bytes();
        let (mut at, mut depth, length) = (self.cursor.end, 1usize, bytes.len());
        while at < length && depth > 0 {
            match bytes[at] {
                b'\n' => self.cursor.line += 1,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                b'"' | b'\'' => at = self.literal_end(at) - 1,
                b'#' => at = self.directive(at) - 1,
                _ => {}
            }
            at += 1;
        }
        self.cursor.end = at;
        self.advance();
        if depth == 0 {
            return Ok(opening.end..at - 1);
        }
        let place = Place { file: opening.file, line: opening.line, token: opening.token.into() };
        Err(place.syntax_problem(format!("this `{}` is never closed", opening.token)))
    }

    fn literal_end(&self, start: usize) -> usize {
        let bytes = self.text.as_bytes();
        let mut at = start + 1;
        while at < bytes.len() && bytes[at] != b'\n' {
            if bytes[at] == bytes[start] {
                return at + 1;
            }
            at += if bytes[at] == b'\\' && matches!(bytes.get(at + 1), Some(b'\\' | b'"' | b'\'')) { 2 } else { 1 };
        }
        at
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
            let value =
                arguments.rsplit(',').next().and_then(|last| last.parse().ok()).filter(|n: &u64| n.is_power_of_two());
            if arguments.starts_with("push") {
                self.packing.push(value.or(self.packing()));
            } else {
                self.packing.pop();
                if !arguments.starts_with("pop") {
                    self.packing.push(value);
                }
            }
        }
    }
}
