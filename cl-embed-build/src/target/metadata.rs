//! What clang attaches to kernels in LLVM's IR, read from its text.

use std::collections::HashMap;

/// The contents of a module's nodes, by number.
pub(super) struct Metadata<'a>(HashMap<&'a str, &'a str>);

impl<'a> Metadata<'a> {
    pub fn of(ir: &'a str) -> Self {
        Self(ir.lines().filter_map(|line| line.strip_prefix('!')?.strip_suffix('}')?.split_once(" = !{")).collect())
    }

    /// The node that a function's first line has under `name`.
    pub fn attached(&self, definition: &str, name: &str) -> Option<&'a str> {
        self.0.get(number_after(definition, &format!("!{name} !"))?).copied()
    }
}

pub(super) fn number_after<'a>(line: &'a str, mark: &str) -> Option<&'a str> {
    line.rsplit_once(mark)?.1.split(|c: char| !c.is_ascii_digit()).next()
}

/// The parameters of each kernel that some IR defines.
pub(super) fn parameter_names(ir: &str) -> HashMap<String, Vec<String>> {
    let metadata = Metadata::of(ir);
    let kernels = ir.lines().filter_map(|line| {
        let name = line.strip_prefix("define ")?.split_once(" @")?.1.split_once('(')?.0;
        let node = metadata.attached(line, "kernel_arg_name")?;
        Some((unescape(name.trim_matches('"')), node.split('"').skip(1).step_by(2).map(unescape).collect()))
    });
    kernels.collect()
}

/// IR has a backslash and two hexadecimal digits for each byte of an accented letter.
fn unescape(name: &str) -> String {
    let mut pieces = name.split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
    }
    String::from_utf8_lossy(&bytes).into()
}
