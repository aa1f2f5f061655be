//! A kernel's comment, as rustdoc.

/// The comment that ends on the line before `line`, as Markdown that shows it and does nothing.
pub(super) fn above(lines: &[String], line: usize) -> String {
    let before = lines.get(..line.saturating_sub(1)).unwrap_or_default();
    let length = if before.last().is_some_and(|last| last.trim_end().ends_with("*/")) {
        let opening = before.iter().rev().position(|text| text.contains("/*"));
        opening.filter(|back| before[before.len() - 1 - back].trim_start().starts_with("/*")).map_or(0, |back| back + 1)
    } else {
        before.iter().rev().take_while(|text| text.trim_start().starts_with("//")).count()
    };
    let cleaned = before[before.len() - length..].iter().map(|text| {
        let text = text.trim();
        let text = text.strip_suffix("*/").map_or(text, |rest| rest.trim_end_matches('*'));
        // Indentation would start a code block, which `cargo test` would try to compile.
        escape(&text.trim_start_matches(['/', '*', '!']).split_whitespace().collect::<Vec<_>>().join(" "))
    });
    cleaned.collect::<Vec<_>>().join("\n").trim().into()
}

/// Keeps inline code, and disarms fences, links and HTML.
fn escape(line: &str) -> String {
    let has_plain_code = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let mut in_code = false;
    let mut escaped = String::new();
    for character in line.chars() {
        if character == '`' && has_plain_code {
            in_code = !in_code;
        } else if !in_code && "\\`~[]<>*#".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::above;

    #[test]
    fn comments_become_inert_markdown() {
        let lines = ["// Far away.", "", "/**", " * Sets `x[i]` to a[i].", " * ```", " *      code", " */", "kernel"]
            .map(String::from);
        assert_eq!(above(&lines, 8), "Sets `x[i]` to a\\[i\\].\n\\`\\`\\`\ncode");
        assert_eq!(above(&lines, 2), "Far away.");
        assert_eq!(above(&["int x; /* about x */", "kernel"].map(String::from), 2), "");
    }
}
