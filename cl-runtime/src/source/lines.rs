//! Puts the user's file names and lines into logs from drivers that ignore `#line`.

/// What NVIDIA's compiler calls the text that it was given.
const WHOLE_TEXT: &str = "<kernel>:";

/// Rewrites each position in `log` that counts lines of the whole `text`.
pub fn restore_line_numbers(log: &str, text: &str) -> String {
    if !log.contains(WHOLE_TEXT) {
        return log.into();
    }
    let marks = text.lines().enumerate().filter_map(|(index, line)| {
        let (number, name) = line.strip_prefix("#line ")?.split_once(' ')?;
        Some((index + 2, number.parse::<usize>().ok()?, name.trim_matches('"')))
    });
    let marks: Vec<_> = marks.collect();
    let restore = |piece: &str| {
        let (line, rest) = piece.split_once(':')?;
        let line: usize = line.parse().ok()?;
        let (start, number, name) = marks.iter().rfind(|(start, ..)| *start <= line)?;
        Some(format!("{name}:{}:{rest}", number + line - start))
    };
    let mut pieces = log.split(WHOLE_TEXT);
    let head = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(head, |log, piece| log + &restore(piece).unwrap_or_else(|| format!("{WHOLE_TEXT}{piece}")))
}
