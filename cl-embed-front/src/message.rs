//! Mistakes in kernel source, from our parser or from any compiler's log, in one form.

use std::fmt;

/// One mistake.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What is wrong.
    pub message: String,
    /// Where, if the compiler said.
    pub location: Option<Location>,
}

/// A position in a kernel file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file, relative to the package root where it lies within it.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The column, counted from 1.
    pub column: usize,
    /// The text of the line.
    pub snippet: String,
}

impl Diagnostic {
    #[doc(hidden)]
    pub fn plain(message: impl Into<String>) -> Self {
        Self { message: message.into(), location: None }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Generated source can have lines of any length.
        const CONTEXT: usize = 120;
        let Some(Location { file, line, column, snippet }) = &self.location else {
            return f.write_str(&self.message);
        };
        let skipped = column.saturating_sub(CONTEXT);
        let shown: String =
            snippet.chars().skip(skipped).take(2 * CONTEXT).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let gutter = " ".repeat(line.to_string().len());
        write!(
            f,
            "{file}:{line}:{column}: {}\n{line} | {shown}\n{gutter} | {:>width$}",
            self.message,
            "^",
            width = column - skipped
        )
    }
}

/// How much a compiler's message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Severity {
    Error,
    Warning,
}

/// A line of a compiler's log that has a position.
#[allow(missing_docs)]
pub struct LogLine<'a> {
    pub severity: Severity,
    pub file: &'a str,
    pub line: usize,
    pub column: Option<usize>,
    pub message: &'a str,
}

impl<'a> LogLine<'a> {
    /// Reads `file:1:2: error: text`, `error: file:1:2: text` and `file(1,2): error C3: text`, and warnings alike.
    pub fn parse(text: &'a str) -> Option<Self> {
        let severity_of = |text: &'a str| {
            let (word, message) = text.trim_start_matches("fatal ").split_once(": ")?;
            let known = [("error", Severity::Error), ("warning", Severity::Warning)];
            known
                .into_iter()
                .find(|(name, _)| word.split(' ').next() == Some(name))
                .map(|(_, severity)| (severity, message))
        };
        let marked_first = severity_of(text);
        let positioned = marked_first.map_or(text, |(_, rest)| rest);
        let is_digit = |c: char| c.is_ascii_digit();
        let (start, _) =
            positioned.match_indices([':', '(']).find(|(at, _)| positioned[at + 1..].starts_with(is_digit))?;
        let (position, rest) = positioned[start + 1..].split_once(": ")?;
        let (severity, message) = marked_first.map(|(severity, _)| (severity, rest)).or_else(|| severity_of(rest))?;
        let mut numbers = position.split(|c| !is_digit(c)).map_while(|number| number.parse().ok());
        let directive = message.strip_prefix("#error").map(|text| text.trim_start_matches([':', ' ']));
        let message = directive.unwrap_or(message);
        Some(Self {
            severity,
            file: &positioned[..start],
            line: numbers.next()?,
            column: numbers.next().filter(|_| directive.is_none()),
            message: message.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(message),
        })
    }
}
