//! From a file as someone saved it to text that every driver accepts, and reads as it would the file.

use super::{SourceError, SourceProblem};
use crate::scan;
use std::borrow::Cow;

/// Stands for text in a legacy encoding, which is a mistake only where a device reaches it.
const NOT_UTF8: &str = " save_this_file_as_UTF_8 ";

/// The text with LF line ends.
pub fn unify_line_ends(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// OpenCL C compilers read trigraphs, and a host's preprocessor need not.
fn replace_trigraphs(text: &str) -> Cow<'_, str> {
    if !text.contains("??") {
        return text.into();
    }
    let pairs = "=/'()!<>-".chars().zip(["#", "\\", "^", "[", "]", "|", "{", "}", "~"]);
    pairs.fold(text.to_owned(), |text, (mark, meaning)| text.replace(&format!("??{mark}"), meaning)).into()
}

/// Moves each line splice out of the word or the operator that it cuts, and drops blanks within it.
fn mend_splices(text: &str) -> String {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (mut out, mut waiting) = (String::with_capacity(text.len() + 1), 0);
    let mut pieces = text.split('\\');
    out += pieces.next().unwrap_or_default();
    for piece in pieces {
        let Some(rest) = piece.trim_start_matches([' ', '\t']).strip_prefix('\n') else {
            out.extend(["\\\n".repeat(std::mem::take(&mut waiting)).as_str(), "\\", piece]);
            continue;
        };
        waiting += 1;
        let joined = match (out.chars().next_back(), rest.chars().next()) {
            (_, None) => continue,
            (Some(before), Some(after)) if is_word(before) && is_word(after) => {
                rest.find(|c| !is_word(c)).unwrap_or(rest.len())
            }
            (Some(before), _) if before.is_ascii_punctuation() => {
                rest.find(|c: char| !c.is_ascii_punctuation() || c == '_').unwrap_or(rest.len())
            }
            _ => 0,
        };
        out += &rest[..joined];
        if joined < rest.len() {
            out.extend(["\\\n".repeat(std::mem::take(&mut waiting)).as_str(), &rest[joined..]]);
        }
    }
    out + &"\\\n".repeat(waiting)
}

/// Blanks comments and trims line ends. Code keeps its line and column.
pub(super) fn blank_comments(name: &str, text: &str) -> Result<String, SourceError> {
    let text = &*mend_splices(&replace_trigraphs(text));
    let fail = |problem: SourceProblem, offset: usize| problem.at(name, Some(line_at(text, offset)));
    if let Some(offset) = text.find('\0') {
        return Err(fail(SourceProblem::NotText, offset));
    }
    let mut cleaner = Cleaner { text, copied: 0, out: String::with_capacity(text.len() + 1) };
    let (bytes, length) = (text.as_bytes(), text.len());
    let (mut at, mut has_code, mut directive) = (0, false, None);
    // Plain indexing, because build scripts and macros run this unoptimised.
    while at < length {
        let mut end = at + 1;
        match bytes[at] {
            b' ' | b'\t' | 0x0B | 0x0C => {}
            b'\\' if end < length && bytes[end] == b'\n' => end += 1,
            b'\n' => {
                if at > 0 && matches!(bytes[at - 1], b' ' | b'\t') || cleaner.copied == at {
                    cleaner.trim_to(at);
                }
                (has_code, directive) = (false, None);
            }
            b'/' if end < length && matches!(bytes[end], b'/' | b'*') => {
                end = comment_end(text, at).ok_or_else(|| fail(SourceProblem::UnclosedComment, at))?;
                // A line break within a comment neither ends a directive nor lets one start.
                cleaner.blank(
                    at,
                    end,
                    directive.is_some() || has_code && text[end..].trim_start_matches(' ').starts_with('#'),
                );
            }
            // A no-break space comes from pasting, and a second BOM from joining files.
            0xC2 if text[at..].starts_with('\u{A0}') => cleaner.replace(at, at + 2, " "),
            0xEF if text[at..].starts_with('\u{FEFF}') => cleaner.replace(at, at + 3, " "),
            b'#' if !has_code => (has_code, directive) = (true, Some(cleaner.length_at(at))),
            b'%' if !has_code && bytes.get(end) == Some(&b':') => {
                (has_code, directive) = (true, Some(cleaner.length_at(at)));
                cleaner.replace(at, at + 2, "# ");
            }
            // Within a header's name, `//` starts no comment.
            b'<' if directive.is_some_and(|start| cleaner.expects_header(start, at)) => {
                end = text[at..].find(['>', '\n']).filter(|&n| bytes[at + n] == b'>').map_or(end, |n| at + n);
            }
            b'"' | b'\'' => {
                (has_code, end) = (true, scan::literal_end(bytes, at).0);
                if text[at..end].contains('\u{FFFD}') {
                    cleaner.replace(
                        at,
                        end,
                        &(NOT_UTF8.to_owned() + &"\\\n".repeat(text[at..end].matches('\n').count())),
                    );
                }
            }
            0xEF if text[at..].starts_with('\u{FFFD}') => cleaner.replace(at, at + 3, NOT_UTF8),
            _ => has_code = true,
        }
        at = if cleaner.copied > end { cleaner.copied } else { end };
    }
    cleaner.trim_to(length);
    // A splice on the last line would swallow whatever is inlined next.
    let kept = cleaner.out.trim_end_matches(['\n', '\\', ' ']).len();
    cleaner.out.truncate(kept);
    cleaner.out.push('\n');
    match legacy_text_that_every_device_reads(&cleaner.out) {
        Some(offset) => Err(SourceProblem::NotUtf8.at(name, Some(line_at(&cleaner.out, offset)))),
        None => Ok(cleaner.out),
    }
}

fn line_at(text: &str, offset: usize) -> u32 {
    text[..offset].matches('\n').count() as u32 + 1
}

fn legacy_text_that_every_device_reads(text: &str) -> Option<usize> {
    let first = text.find(NOT_UTF8.trim_end())?;
    let directives = scan::directives(text);
    let next = scan::depths(&directives).find(|(directive, _)| directive.span.end > first);
    next.is_none_or(|(directive, depth)| depth == 0 && directive.span.start > first).then_some(first)
}

/// Where the comment that starts at `start` ends.
fn comment_end(text: &str, start: usize) -> Option<usize> {
    let mut from = start + 2;
    if text.as_bytes()[start + 1] == b'*' {
        return text[from..].find("*/").map(|length| from + length + 2);
    }
    loop {
        let Some(length) = text[from..].find('\n') else { return Some(text.len()) };
        // In GBK and Shift JIS, a character's second byte can look like a backslash.
        let continues = (text[from..from + length].strip_suffix('\\'))
            .is_some_and(|before| before.ends_with(|c: char| c.is_ascii()) || !before.contains('\u{FFFD}'));
        if !continues {
            return Some(from + length);
        }
        from += length + 1;
    }
}

struct Cleaner<'a> {
    text: &'a str,
    /// How much of `text` is accounted for in `out`.
    copied: usize,
    out: String,
}

impl Cleaner<'_> {
    fn length_at(&mut self, end: usize) -> usize {
        self.out.push_str(&self.text[self.copied..end]);
        self.copied = end;
        self.out.len()
    }

    fn trim_to(&mut self, end: usize) {
        self.length_at(end);
        let trimmed = self.out.trim_end_matches([' ', '\t']);
        // A backslash before a comment is no splice, and must not become one.
        let ends_with_backslash = trimmed.ends_with('\\');
        self.out.truncate(trimmed.len());
        self.out += if ends_with_backslash { "/**/" } else { "" };
    }

    fn replace(&mut self, start: usize, end: usize, replacement: &str) {
        self.length_at(start);
        self.out += replacement;
        self.copied = end;
    }

    /// Whether the directive that starts at `start` of the output takes a header's name at `at` of the text.
    fn expects_header(&mut self, start: usize, at: usize) -> bool {
        self.length_at(at);
        let before = self.out[start..].trim_end_matches([' ', '\t', '\\', '\n', '(']);
        ["include", "include_next", "import"].iter().any(|word| before.ends_with(word))
    }

    fn blank(&mut self, start: usize, end: usize, continues_line: bool) {
        let mut lines = self.text[start..end].split('\n');
        let last = lines.next_back().unwrap_or_default();
        let breaks: String = lines.map(|_| if continues_line { " \\\n" } else { "\n" }).collect();
        if !breaks.is_empty() {
            self.trim_to(start);
        }
        self.replace(start, end, &(breaks + &" ".repeat(last.chars().count())));
    }
}
