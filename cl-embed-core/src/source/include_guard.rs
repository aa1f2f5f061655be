//! Recognises how a header protects itself from a second inclusion.

use crate::scan::{Directive, depths, is_identifier};

/// How the names begin that a compiler may define as 1.
const PREDEFINED: [&str; 6] = ["cl_", "__opencl_", "FP_FAST_", "__IMAGE_SUPPORT", "__ENDIAN_", "__FAST_RELAXED"];

/// An `#ifndef NAME`, `#define NAME`, `#endif` around a whole file.
pub(super) struct IncludeGuard<'a> {
    pub name: &'a str,
    /// The line of the `#ifndef`.
    pub line: u32,
}

pub(super) fn include_guard<'a>(text: &str, directives: &'a [Directive]) -> Option<IncludeGuard<'a>> {
    let skipped = directives.iter().take_while(|directive| directive.is_pragma_once()).count();
    let [open, define, inner @ .., close] = &directives[skipped..] else { return None };
    let name = match open.name.as_str() {
        "ifndef" => &open.rest,
        "if" => {
            let operand = open.rest.strip_prefix('!')?.trim_start().strip_prefix("defined")?;
            operand.trim_matches([' ', '\t', '(', ')'])
        }
        _ => return None,
    };
    let before = text[..open.span.start].lines().map(str::trim_start);
    let wraps_the_file = close.name == "endif"
        && text[close.span.end..].trim().is_empty()
        && before.filter(|line| !line.is_empty()).count() == skipped
        && depths(inner)
            .all(|(directive, depth)| depth > 0 || directive.name != "endif" && !directive.switches_branch());
    // A shim for what some devices predefine looks alike, and those devices never read what it includes.
    let is_shim = PREDEFINED.iter().any(|start| name.starts_with(start));
    let defines_it =
        !is_shim && define.definition().is_some_and(|(own, _, body)| own == name && ["", "1", name].contains(&body));
    (is_identifier(name) && wraps_the_file && defines_it).then_some(IncludeGuard { name, line: open.line })
}

/// Whether the file has a `#pragma once` that no conditional can skip.
pub(super) fn is_always_once(directives: &[Directive]) -> bool {
    depths(directives).any(|(directive, depth)| depth == 0 && directive.is_pragma_once())
}
