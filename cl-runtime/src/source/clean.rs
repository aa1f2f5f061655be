//! From a file as someone saved it to text that every driver accepts.

use super::{SourceError, SourceProblem};

/// The text with LF line ends.
pub fn unify_line_ends(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// Blanks comments and trims line ends. Code keeps its line and column.
pub(super) fn blank_comments(name: &str, text: &str) -> Result<String, SourceError> {
    let fail =
        |problem: SourceProblem, offset: usize| problem.at(name, Some(text[..offset].matches('\n').count() as u32 + 1));
    if let Some(offset) = text.find('\0') {
        return Err(fail(SourceProblem::NotText, offset));
    }
    let mut cleaner = Cleaner { text, copied: 0, out: String::with_capacity(text.len() + 1) };
    let bytes = text.as_bytes();
    let (mut at, mut quote, mut in_directive) = (0, 0, false);
    let length = bytes.len();
    // Plain indexing, because build scripts and macros run this unoptimised.
    while at < length {
        match bytes[at] {
            b'\n' => {
                if at > 0 && matches!(bytes[at - 1], b' ' | b'\t') || cleaner.copied == at {
                    cleaner.trim_to(at);
                }
                if !cleaner.ends_with_splice(at) {
                    (quote, in_directive) = (0, false);
                }
            }
            b'\\' if quote != 0 && matches!(bytes.get(at + 1), Some(b'\\' | b'"' | b'\'')) => at += 1,
            mark @ (b'"' | b'\'') if quote == 0 => quote = mark,
            mark @ (b'"' | b'\'') if quote == mark => quote = 0,
            b'#' if quote == 0 => in_directive = true,
            b'/' if quote == 0 && matches!(bytes.get(at + 1), Some(b'/' | b'*')) => {
                let end = comment_end(text, at).ok_or_else(|| fail(SourceProblem::UnclosedComment, at))?;
                cleaner.blank(at, end, in_directive);
                at = end - 1;
            }
            0xEF if text[at..].starts_with('\u{FFFD}') => return Err(fail(SourceProblem::NotUtf8, at)),
            // A no-break space comes from pasting, and a second BOM from joining files.
            0xC2 if quote == 0 && text[at..].starts_with('\u{A0}') => cleaner.blank(at, at + 2, false),
            0xEF if quote == 0 && text[at..].starts_with('\u{FEFF}') => cleaner.blank(at, at + 3, false),
            _ => {}
        }
        at += 1;
    }
    cleaner.trim_to(length);
    // A splice on the last line would swallow whatever is inlined next.
    let kept = cleaner.out.trim_end_matches(['\n', '\\', ' ']).len();
    cleaner.out.truncate(kept);
    cleaner.out.push('\n');
    Ok(cleaner.out)
}

/// Where the comment that starts at `start` ends.
fn comment_end(text: &str, start: usize) -> Option<usize> {
    let mut from = start + 2;
    if text.as_bytes()[start + 1] == b'*' {
        return text[from..].find("*/").map(|length| from + length + 2);
    }
    loop {
        let Some(length) = text[from..].find('\n') else { return Some(text.len()) };
        let line = &text[from..from + length];
        // In GBK and Shift JIS, a character's second byte can look like a backslash.
        let continues = line
            .trim_end()
            .strip_suffix('\\')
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
    fn copy_to(&mut self, end: usize) {
        self.out.push_str(&self.text[self.copied..end]);
        self.copied = end;
    }

    fn trim_to(&mut self, end: usize) {
        self.copy_to(end);
        self.out.truncate(self.out.trim_end_matches([' ', '\t']).len());
    }

    fn ends_with_splice(&self, end: usize) -> bool {
        if self.copied == end { self.out.ends_with('\\') } else { self.text.as_bytes()[end - 1] == b'\\' }
    }

    fn blank(&mut self, start: usize, end: usize, in_directive: bool) {
        self.trim_or_copy(start, end);
        let mut lines = self.text[start..end].split('\n');
        let last = lines.next_back().unwrap_or_default();
        // A line break within a comment does not end a directive.
        lines.for_each(|_| self.out.push_str(if in_directive { " \\\n" } else { "\n" }));
        self.out.push_str(&" ".repeat(last.chars().count()));
        self.copied = end;
    }

    fn trim_or_copy(&mut self, start: usize, end: usize) {
        if self.text[start..end].contains('\n') { self.trim_to(start) } else { self.copy_to(start) }
    }
}
