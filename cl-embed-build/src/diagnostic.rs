//! Mistakes in kernel source, from our parser or from any compiler's log, in one form.

use crate::interface::Problem;
use crate::read::Sources;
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
    pub(crate) fn plain(message: impl Into<String>) -> Self {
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

impl Sources {
    /// `column` picks the position within the line's text, as a byte offset.
    fn locate(&self, file: usize, line: usize, column: impl FnOnce(&str) -> usize) -> Option<Location> {
        let snippet = self.text(file)?.lines().nth(line.checked_sub(1)?).unwrap_or_default().to_owned();
        let offset = column(&snippet);
        let column = snippet.char_indices().take_while(|(start, _)| *start < offset).count() + 1;
        Some(Location { file: self.shown_path(file), line, column, snippet })
    }

    pub(crate) fn explain(&self, problem: &Problem) -> Diagnostic {
        let token = problem.place.token.as_str();
        let column = |text: &str| {
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            let stands_alone = |&(at, _): &(usize, &str)| {
                !token.starts_with(is_word)
                    || !text[..at].ends_with(is_word) && !text[at + token.len()..].starts_with(is_word)
            };
            text.match_indices(token).find(stands_alone).map_or_else(|| indentation(text), |(at, _)| at)
        };
        Diagnostic {
            message: problem.message.clone(),
            location: self.locate(problem.place.file, problem.place.line, column),
        }
    }

    /// The errors in a log that have a position in the files that the compiler knew as `labels`.
    pub(crate) fn errors_in(&self, log: &str, labels: &[String]) -> Vec<Diagnostic> {
        let mut errors: Vec<_> = log.lines().filter_map(|line| self.error_on(line, labels)).collect();
        errors.dedup();
        errors
    }

    /// Reads `file:1:2: error: text`, `error: file:1:2: text` and `file(1,2): error C3: text`.
    fn error_on(&self, line: &str, labels: &[String]) -> Option<Diagnostic> {
        let marked_first = line.strip_prefix("error: ");
        let positioned = marked_first.unwrap_or(line);
        let (file, rest) = labels.iter().enumerate().find_map(|(file, label)| {
            Some((file, positioned.strip_prefix(label.as_str())?.strip_prefix([':', '('])?))
        })?;
        let (position, rest) = rest.split_once(": ")?;
        let message = match marked_first {
            Some(_) => rest,
            None => rest.trim_start_matches("fatal ").strip_prefix("error")?.split_once(": ")?.1,
        };
        let mut numbers =
            position.split(|c: char| !c.is_ascii_digit()).map_while(|number| number.parse::<usize>().ok());
        let (line, column) = (numbers.next()?, numbers.next());
        let directive = message.strip_prefix("#error").map(|text| text.trim_start_matches([':', ' ']));
        let offset = |text: &str| {
            column.filter(|_| directive.is_none()).map_or_else(|| indentation(text), |column| column.saturating_sub(1))
        };
        let message = directive.unwrap_or(message);
        let message = message.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(message);
        Some(Diagnostic { message: message.into(), location: self.locate(file, line, offset) })
    }
}

fn indentation(text: &str) -> usize {
    text.len() - text.trim_start().len()
}
