//! Finds the function heads that every device reads alike.

use super::Expansion;
use super::directive::{self, identifiers};
use std::collections::HashMap;

impl Expansion {
    /// The parameters' names of each function whose head no conditional or macro can change.
    pub(crate) fn fixed_heads(&self) -> HashMap<&str, Vec<&str>> {
        let directives = directive::scan(&self.text);
        let mut start = 0;
        let mut unconditional = Vec::new();
        for (directive, depth) in directive::depths(&directives) {
            unconditional.extend((depth == 0).then(|| &self.text[start..directive.span.start]));
            start = directive.span.end;
        }
        unconditional.push(&self.text[start..]);
        let before_braces = unconditional.into_iter().flat_map(|code| code.rsplit('{').skip(1));
        before_braces.filter_map(|code| self.fixed_head(code)).collect()
    }

    fn fixed_head<'a>(&self, code: &'a str) -> Option<(&'a str, Vec<&'a str>)> {
        let is_macro = |name: &str| [false, true].iter().any(|&kind| self.macros.contains(&(name.into(), kind)));
        let last_name = |text: &'a str| identifiers(text).last().filter(|name| !is_macro(name));
        let (before, list) = code.trim_end().strip_suffix(')')?.rsplit_once('(')?;
        Some((last_name(before)?, list.split(',').map(last_name).collect::<Option<_>>()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_head_that_is_written_out_unconditionally_is_fixed() {
        let text = "kernel void plain(global REAL *a,\n int b) {\n#if A\n#endif\n}\n\
            #ifdef A\nkernel void branch(int a, int b) {}\n#endif\n\
            kernel void split(\n#if A\nint a,\n#endif\nint b) {}\n\
            kernel void declared(int a, int b);\n\
            kernel void renamed(int a, int NAME) {}\n\
            kernel void NAME(int a, int b) {}\n\
            kernel void listed(LIST(a, b)) {}\n\
            kernel void last(int a, int b)\n{}\n";
        let macros = [("REAL", false), ("NAME", false), ("LIST", true)].map(|(name, kind)| (name.into(), kind));
        let expansion = Expansion { text: text.into(), macros: macros.into() };
        assert_eq!(expansion.fixed_heads(), HashMap::from([("plain", vec!["a", "b"]), ("last", vec!["a", "b"])]));
    }
}
