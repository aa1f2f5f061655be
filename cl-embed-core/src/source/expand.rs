//! Writes a [`Tree`] as one text with no `#include` left in it.

use super::{Choice, SourceError, SourceProblem, Tree, computed, include_guard};
use super::{MAX_INCLUDE_DEPTH, MAX_INCLUSIONS, MAX_PROGRAM_SIZE};
use crate::scan::{self, Directive};
use crate::settings::Settings;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;

/// The error for a file that includes itself more often than [`Links::reentries`](super::Links).
pub const TOO_MANY_REENTRIES: &str = "this header keeps including itself: give it an include guard";

/// Old code has what older compilers only warned of, and newer ones refuse.
const LENIENCE: &str = "\
#if defined __clang__ && __clang_major__ >= 14
#pragma clang diagnostic ignored \"-Wincompatible-pointer-types\"
#pragma clang diagnostic ignored \"-Wint-conversion\"
#pragma clang diagnostic ignored \"-Wimplicit-int\"
#endif
";
const PRAGMA_ONCE: &str = "_Pragma(\"once\")";

/// A program's text.
#[derive(Debug, Default)]
pub struct Expansion {
    /// The defines, then the files, with `#line` directives that give the user's names and lines.
    pub text: String,
    /// Every macro that the text can define, and whether it always has parameters.
    pub macros: HashMap<String, bool>,
    /// The macros that only keep a header from being read twice.
    pub include_guards: HashSet<String>,
    /// A hash of the defines.
    pub defines: crate::digest::Digest,
}

impl Expansion {
    /// The text, such that a compiler still warns of what only newer ones refuse.
    pub fn strict_text(&self) -> String {
        self.text.replacen(LENIENCE, &LENIENCE.replace("ignored", "warning"), 1)
    }
}

impl Tree {
    /// Expands the includes, under the files' own names.
    pub fn expand(&self, settings: &Settings) -> Result<Expansion, SourceError> {
        self.expand_as(settings, &self.names().map(String::from).collect::<Vec<_>>())
    }

    /// Expands the includes, calling the files by `labels` in `#line` directives.
    pub fn expand_as(&self, settings: &Settings, labels: &[String]) -> Result<Expansion, SourceError> {
        let directives: Vec<_> = self.texts.iter().map(|text| scan::directives(text)).collect();
        let mut changes: HashMap<&str, usize> = settings.defines.keys().map(|name| (name.as_str(), 1)).collect();
        let mut macros: HashMap<_, _> =
            settings.defines.iter().map(|(name, define)| (name.clone(), !define.parameters.is_empty())).collect();
        for directive in directives.iter().flatten() {
            let Some(name) = directive.macro_name() else { continue };
            *changes.entry(name).or_default() += 1;
            if directive.name == "define" {
                *macros.entry(name.into()).or_insert(true) &= directive.rest[name.len()..].starts_with('(');
            }
        }
        let mut include_guards = HashSet::new();
        let files = directives.iter().zip(&self.texts).zip(labels).zip(&self.links.files).map(
            |(((directives, text), label), links)| {
                // A guard that anything else defines or undefines says nothing about this file.
                let guard = include_guard::include_guard(text, directives).filter(|guard| changes[guard.name] == 1);
                include_guards.extend(guard.as_ref().map(|guard| guard.name.to_owned()));
                include_guards.insert(format!("CL_EMBED_ONCE_{}", links.first_name));
                let is_once = links.is_imported || text.contains(PRAGMA_ONCE);
                File {
                    text,
                    directives,
                    renumberings: scan::depths(directives)
                        .filter(|(own, depth)| own.name == "line" && *depth == isize::from(guard.is_some()))
                        .map(|(own, _)| own)
                        .collect(),
                    label: quote(label),
                    guard_line: guard.map(|guard| guard.line),
                    is_once,
                    has_pragma_once: is_once || directives.iter().any(Directive::is_pragma_once),
                    is_always_once: include_guard::is_always_once(directives),
                }
            },
        );
        let files: Vec<_> = files.collect();
        let mut expander = Expander {
            tree: self,
            files: &files,
            out: String::new(),
            open: Vec::new(),
            seen: Vec::new(),
            is_seen: vec![false; files.len()],
            inclusions: 0,
        };
        expander.out += LENIENCE;
        for (name, define) in &settings.defines {
            let _ = writeln!(expander.out, "#line 1 \"<define {name}>\"\n{}", define.directive(name));
            if self.links.selectors.contains(name) {
                expander.out += &computed::tag_lines(name, Some(define));
            }
        }
        for &root in &self.links.roots {
            expander.include(root as usize)?;
        }
        Ok(Expansion {
            text: expander.out,
            macros,
            include_guards,
            defines: crate::digest::Digest::of(&settings.defines),
        })
    }
}

/// A C string literal that shows `text`, less the characters that compilers disagree on.
fn quote(text: &str) -> String {
    let is_troublesome = |c: char| c == '"' || c == '\\' || c.is_control();
    format!("\"{}\"", text.replace(is_troublesome, "_").replace("??", "?_"))
}

struct File<'a> {
    text: &'a str,
    directives: &'a [Directive],
    /// Its `#line` directives that no conditional can skip.
    renumberings: Vec<&'a Directive>,
    label: String,
    guard_line: Option<u32>,
    /// Whether something other than a directive of its own has it read only once.
    is_once: bool,
    has_pragma_once: bool,
    is_always_once: bool,
}

/// An open `#if`.
struct Conditional {
    /// The length of `seen` to return to when a branch ends. An include guard has none.
    seen_before: Option<usize>,
    /// `rewrites` at the `#if`: a skipped branch skips our `#line` directives too.
    rewrites_before: usize,
}

struct Expander<'a> {
    tree: &'a Tree,
    files: &'a [File<'a>],
    out: String,
    /// The files being written, outermost first.
    open: Vec<usize>,
    /// Guarded files that every device has read by this point, and so need not be written again.
    seen: Vec<usize>,
    is_seen: Vec<bool>,
    inclusions: usize,
}

impl Expander<'_> {
    fn line(&mut self, text: std::fmt::Arguments<'_>) {
        let _ = writeln!(self.out, "{text}");
    }

    fn forget_from(&mut self, length: usize) {
        self.seen.drain(length.min(self.seen.len())..).for_each(|file| self.is_seen[file] = false);
    }

    /// Says which line comes next, as the file's own `#line` directives number it.
    fn mark(&mut self, file: &File<'_>, line: u32) {
        let (mut number, mut label) = (line, file.label.as_str());
        for own in file.renumberings.iter().take_while(|own| own.next_line <= line) {
            let (given, name) = own.rest.split_once(' ').unwrap_or((&own.rest, ""));
            number = given.parse().map_or(number, |given: u32| given.saturating_add(line - own.next_line));
            label = if name.is_empty() { label } else { name };
        }
        self.line(format_args!("#line {number} {label}"));
    }

    fn include(&mut self, index: usize) -> Result<(), SourceError> {
        if self.is_seen[index] {
            return Ok(());
        }
        let file = &self.files[index];
        let super::FileLinks { name, first_name, .. } = &self.tree.links.files[index];
        self.inclusions += 1;
        if self.open.len() >= MAX_INCLUDE_DEPTH {
            return Err(SourceProblem::TooDeep.at(name, None));
        }
        if self.inclusions > MAX_INCLUSIONS || self.out.len() + file.text.len() > MAX_PROGRAM_SIZE {
            return Err(SourceProblem::ProgramTooLarge.at(name, None));
        }
        if file.guard_line.is_some() || file.is_always_once {
            self.seen.push(index);
            self.is_seen[index] = true;
        }
        if file.has_pragma_once {
            self.line(format_args!("#ifndef CL_EMBED_ONCE_{first_name}"));
        }
        if file.is_once {
            self.line(format_args!("#define CL_EMBED_ONCE_{first_name}"));
        }
        self.open.push(index);
        self.write_body(index)?;
        self.open.pop();
        if file.has_pragma_once {
            self.out += "#endif\n";
        }
        Ok(())
    }

    fn write_body(&mut self, index: usize) -> Result<(), SourceError> {
        let (file, links) = (&self.files[index], &self.tree.links.files[index]);
        let mut conditionals: Vec<Conditional> = Vec::new();
        let (mut copied, mut rewrites) = (0, 0);
        self.mark(file, 1);
        for directive in file.directives {
            self.copy(file, copied..directive.span.start);
            copied = directive.span.end;
            let rewrites_before = rewrites;
            if let Some(choices) = links.includes.get(&directive.line) {
                self.write_choices(file, directive.line, choices)?;
                rewrites += 1;
            } else if let Some(condition) = links.rewritten.get(&directive.line) {
                self.line(format_args!("#{} {condition}", directive.name));
                rewrites += 1;
            } else if directive.is_pragma_once() {
                self.line(format_args!("#define CL_EMBED_ONCE_{}", links.first_name));
                rewrites += 1;
            } else {
                self.out += &file.text[directive.span.clone()];
                if let Some(lines) = self.tag_lines(directive) {
                    self.out += &lines;
                    rewrites += 1;
                }
            }
            let mut lines_shifted = rewrites > rewrites_before;
            if directive.opens_conditional() {
                let seen_before = (file.guard_line != Some(directive.line)).then_some(self.seen.len());
                conditionals.push(Conditional { seen_before, rewrites_before });
            } else if (directive.switches_branch() || directive.name == "endif")
                && let Some(conditional) = conditionals.last()
            {
                self.forget_from(conditional.seen_before.unwrap_or(usize::MAX));
                lines_shifted |= rewrites > conditional.rewrites_before;
                conditionals.pop_if(|_| directive.name == "endif");
            }
            if lines_shifted {
                self.mark(file, directive.next_line);
            }
        }
        self.copy(file, copied..file.text.len());
        Ok(())
    }

    fn copy(&mut self, file: &File<'_>, code: std::ops::Range<usize>) {
        let code = &file.text[code];
        if file.is_once { self.out += &code.replace(PRAGMA_ONCE, "") } else { self.out += code }
    }

    /// The lines that keep the tag of a macro that decides an include in step with a directive.
    fn tag_lines(&self, directive: &Directive) -> Option<String> {
        let selectors = &self.tree.links.selectors;
        if let Some(name) = directive.macro_name() {
            return selectors
                .contains(name)
                .then(|| computed::tag_lines(name, computed::definition(directive).as_ref()));
        }
        let (pragma, rest) = directive
            .rest
            .split_once('"')
            .filter(|(pragma, _)| directive.name == "pragma" && pragma.contains("_macro"))?;
        selectors.contains(rest.split('"').next()?).then(|| format!("#pragma {pragma}\"{}{rest}\n", computed::TAG))
    }

    fn write_choices(&mut self, includer: &File<'_>, line: u32, choices: &[Choice]) -> Result<(), SourceError> {
        let seen_before = self.seen.len();
        for (position, choice) in choices.iter().enumerate() {
            match (&choice.condition, position) {
                (Some(condition), 0) => self.line(format_args!("#if {condition}")),
                (Some(condition), _) => self.line(format_args!("#elif {condition}")),
                (None, 0) => {}
                (None, _) => self.out += "#else\n",
            }
            let file = choice.file.as_ref().map(|&file| file as usize).map_err(String::as_str);
            match file.and_then(|file| self.may_enter(file)) {
                Ok(file) => self.include(file)?,
                Err(message) => {
                    self.mark(includer, line);
                    self.line(format_args!("#error {}", quote(message)));
                }
            }
            // Where only one choice is a file, a device that goes on has read that file.
            if choices.iter().filter(|choice| choice.file.is_ok()).count() > 1 {
                self.forget_from(seen_before);
            }
        }
        if choices.len() > 1 {
            self.out += "#endif\n";
        }
        Ok(())
    }

    fn may_enter(&self, file: usize) -> Result<usize, &'static str> {
        let entries = self.open.iter().filter(|&&open| open == file).count();
        if entries > self.tree.links.reentries as usize { Err(TOO_MANY_REENTRIES) } else { Ok(file) }
    }
}
