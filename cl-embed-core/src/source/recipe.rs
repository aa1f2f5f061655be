//! A program's source, and the checks by which a device's compiler verifies its bindings.

use super::expand::Expansion;
use super::{SourceError, Tree, lines};
use crate::settings::Settings;
use crate::sorted::SortedSet;
use std::collections::HashSet;
use std::fmt::Write;

/// How the labels of guards begin, in `#line` directives and so in logs.
pub const GUARD_LABEL: &str = "<bindings of ";

/// Ends a line of a guard in which the user's macros must keep their meaning.
pub const AS_WRITTEN: &str = "/* as written */";

/// A macro that guards have where the compiler has GNU's built-ins for types.
pub const COMPARES_TYPES: &str = "CL_EMBED_COMPARES_TYPES";

/// What a guard calls the type of a kernel's pointer whose width a define can change.
pub fn width_alias(kernel: &str, position: usize) -> String {
    format!("cl_embed_argument_{position}_of_{kernel}")
}

/// What a compiler needs.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The user's files.
    pub tree: Tree,
    /// The checks.
    pub guards: Guards,
}

crate::wire_struct!(Recipe { tree, guards });

/// Declarations that compile only where the kernels have the types that Rust was given.
#[derive(Clone, Debug, Default)]
pub struct Guards {
    /// The assertions about each struct, union or enum.
    pub types: Vec<String>,
    /// One for each kernel.
    pub kernels: Vec<KernelGuard>,
    /// A hash of the defines that the bindings were made with.
    pub defines: crate::digest::Digest,
}

crate::wire_struct!(Guards { types, kernels, defines });

/// One kernel's redeclaration.
#[derive(Clone, Debug)]
pub struct KernelGuard {
    /// The kernel's name.
    pub name: String,
    /// Its parameters' names, which a redeclaration cannot check.
    pub parameters: Vec<String>,
    /// The redeclaration.
    pub text: String,
    /// The one for other defines, where those may change the width behind a pointer.
    pub text_of_any_width: Option<String>,
    /// Which of [`Guards::types`] its arguments reach.
    pub types: SortedSet<u32>,
}

crate::wire_struct!(KernelGuard { name, parameters, text, text_of_any_width, types });

/// Why compiling a [`Recipe`] gave nothing.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Rejection {
    /// The includes are past a limit.
    #[error(transparent)]
    Source(#[from] SourceError),
    /// The compiler rejected the user's text, with this log.
    #[error("{0}")]
    Code(String),
    /// The compiler sees other types than Rust was given.
    #[error("`{}` takes other arguments there than its Rust bindings do:\n{log}", kernels.join("`, `"))]
    Interface {
        /// The kernels that differ.
        kernels: Vec<String>,
        /// The compiler's log.
        log: String,
    },
}

impl Guards {
    /// The text to append to `expansion`, for the kernels that are `wanted`.
    pub fn text(&self, expansion: &Expansion, wanted: &dyn Fn(&str) -> bool) -> String {
        let mut body = String::new();
        let mut is_written = vec![false; self.types.len()];
        for kernel in self.kernels.iter().filter(|kernel| wanted(&kernel.name)) {
            let _ = writeln!(body, "#line 1 \"{GUARD_LABEL}{}>\"", kernel.name);
            for &number in kernel.types.iter() {
                if !std::mem::replace(&mut is_written[number as usize], true) {
                    body += &self.types[number as usize];
                }
            }
            body +=
                kernel.text_of_any_width.as_ref().filter(|_| expansion.defines != self.defines).unwrap_or(&kernel.text);
        }
        if body.is_empty() {
            return body;
        }
        let mut text = format!(
            "{PRELUDE}#if defined(__clang__) || defined(__GNUC__) || defined(__has_builtin)\n#define {COMPARES_TYPES}\n#endif\n"
        );
        // Only the user's macros go: PoCL renames `length` and its like by macro, even as members.
        let mut undefined = HashSet::new();
        for line in body
            .lines()
            .filter(|line| !expansion.macros.is_empty() && !line.starts_with('#') && !line.ends_with(AS_WRITTEN))
        {
            for token in crate::scan::tokens(line) {
                let is_expanded = |has_parameters: &bool| !has_parameters || line[token.end()..].starts_with('(');
                if expansion.macros.get(token.text).is_some_and(is_expanded) && undefined.insert(token.text) {
                    let _ = writeln!(text, "#undef {}", token.text);
                }
            }
        }
        text + &body + POSTLUDE
    }

    /// Compiles `expansion` so that every kernel in the result is verified.
    ///
    /// `compile` gives a result or a log. A guard also fails where a conditional leaves out both
    /// its kernel and a type that it names, so after a failure the guards of absent kernels go.
    pub fn compile<T>(
        &self,
        expansion: &Expansion,
        mut compile: impl FnMut(&str) -> Result<T, String>,
        has_kernel: impl Fn(&T, &str) -> bool,
    ) -> Result<T, Rejection> {
        let mut attempt = |wanted: &dyn Fn(&str) -> bool| {
            let text = expansion.text.clone() + &self.text(expansion, wanted);
            compile(&text).map_err(|log| lines::restore_line_numbers(log.trim(), &text))
        };
        let mut log = match attempt(&|_| true) {
            Ok(compiled) => return Ok(compiled),
            Err(log) if self.kernels.is_empty() => return Err(Rejection::Code(log)),
            Err(log) => log,
        };
        let unguarded = attempt(&|_| false).map_err(Rejection::Code)?;
        let mut kernels: Vec<_> = self.kernels.iter().map(|kernel| kernel.name.clone()).collect();
        kernels.retain(|name| has_kernel(&unguarded, name));
        if kernels.len() < self.kernels.len() {
            match attempt(&|name| kernels.iter().any(|kernel| kernel == name)) {
                Ok(compiled) => return Ok(compiled),
                Err(narrower) => log = narrower,
            }
        }
        let is_named = |kernel: &String| log.contains(&format!("{GUARD_LABEL}{kernel}>"));
        if kernels.iter().any(is_named) {
            kernels.retain(is_named);
        }
        Err(Rejection::Interface { kernels, log })
    }
}

/// No warning of ours may reach the user's log, where `-Werror` would also make it a mismatch.
const PRELUDE: &str = "\
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored \"-Weverything\"
#pragma clang diagnostic ignored \"-Wall\"
#pragma clang diagnostic ignored \"-Wgnu\"
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
";

const POSTLUDE: &str = "#ifdef __clang__\n#pragma clang diagnostic pop\n#endif\n";

impl Recipe {
    /// The text that a compiler is given first.
    pub fn text(&self, settings: &Settings) -> Result<String, SourceError> {
        let expansion = self.tree.expand(settings)?;
        let guards = self.guards.text(&expansion, &|_| true);
        Ok(expansion.text + &guards)
    }
}
