//! Writes a [`Tree`] as one text with no `#include` left in it.

use super::directive::{self, Directive};
use super::{Choice, SourceError, SourceProblem, Tree, computed, guard};
use super::{MAX_INCLUDE_DEPTH, MAX_INCLUSIONS, MAX_PROGRAM_SIZE};
use crate::settings::Settings;
use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

/// The error for a file that includes itself more often than [`Links::reentries`](super::Links).
pub const TOO_MANY_REENTRIES: &str = "this header keeps including itself: give it an include guard";

/// A program's text.
#[derive(Debug, Default)]
pub struct Expansion {
    /// The defines, then the files, with `#line` directives that give the user's names and lines.
    pub text: String,
    /// Every macro that the text can define, and whether it has parameters.
    pub macros: BTreeSet<(String, bool)>,
}

impl Tree {
    /// Expands the includes, under the files' own names.
    pub fn expand(&self, settings: &Settings) -> Result<Expansion, SourceError> {
        self.expand_as(settings, &self.names().map(String::from).collect::<Vec<_>>())
    }

    /// Expands the includes, calling the files by `labels` in `#line` directives.
    pub fn expand_as(&self, settings: &Settings, labels: &[String]) -> Result<Expansion, SourceError> {
        let directives: Vec<_> = self.texts.iter().map(|text| directive::scan(text)).collect();
        let mut changes: HashMap<&str, usize> = settings.defines.keys().map(|name| (name.as_str(), 1)).collect();
        let mut macros: BTreeSet<_> =
            settings.defines.iter().map(|(name, define)| (name.clone(), !define.parameters.is_empty())).collect();
        for directive in directives.iter().flatten() {
            let Some(name) = directive.macro_name() else { continue };
            *changes.entry(name).or_default() += 1;
            if directive.name == "define" {
                macros.insert((name.into(), directive.rest[name.len()..].starts_with('(')));
            }
        }
        let files = directives.iter().zip(&self.texts).zip(labels).map(|((directives, text), label)| {
            // A guard that anything else defines or undefines says nothing about this file.
            let guard = guard::include_guard(text, directives).filter(|guard| changes[guard.name] == 1);
            File {
                text,
                directives,
                label: quote(label),
                guard_line: guard.map(|guard| guard.line),
                has_pragma_once: directives.iter().any(Directive::is_pragma_once),
                is_always_once: guard::is_always_once(directives),
            }
        });
        let files: Vec<_> = files.collect();
        let mut expander = Expander {
            tree: self,
            files: &files,
            out: String::new(),
            open: Vec::new(),
            seen: Vec::new(),
            inclusions: 0,
        };
        for (name, define) in &settings.defines {
            let _ = writeln!(expander.out, "#line 1 \"<define {name}>\"\n{}", define.directive(name));
            if self.links.selectors.contains(name) {
                expander.out += &computed::tag_lines(name, define);
            }
        }
        for &root in &self.links.roots {
            expander.include(root as usize)?;
        }
        Ok(Expansion { text: expander.out, macros })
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
    label: String,
    guard_line: Option<u32>,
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
    inclusions: usize,
}

impl Expander<'_> {
    fn line(&mut self, text: std::fmt::Arguments<'_>) {
        let _ = writeln!(self.out, "{text}");
    }

    fn mark(&mut self, file: &File<'_>, line: u32) {
        self.line(format_args!("#line {line} {}", file.label));
    }

    fn include(&mut self, index: usize) -> Result<(), SourceError> {
        if self.seen.contains(&index) {
            return Ok(());
        }
        let file = &self.files[index];
        let name = &self.tree.links.files[index].name;
        self.inclusions += 1;
        if self.open.len() >= MAX_INCLUDE_DEPTH {
            return Err(SourceProblem::TooDeep.at(name, None));
        }
        if self.inclusions > MAX_INCLUSIONS || self.out.len() + file.text.len() > MAX_PROGRAM_SIZE {
            return Err(SourceProblem::ProgramTooLarge.at(name, None));
        }
        if file.guard_line.is_some() || file.is_always_once {
            self.seen.push(index);
        }
        if file.has_pragma_once {
            self.line(format_args!("#ifndef CL_EMBED_ONCE_{index}"));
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
            self.out += &file.text[copied..directive.span.start];
            copied = directive.span.end;
            let rewrites_before = rewrites;
            if let Some(choices) = links.includes.get(&directive.line) {
                self.write_choices(file, directive.line, choices)?;
                rewrites += 1;
            } else if let Some(condition) = links.conditions.get(&directive.line) {
                self.line(format_args!("#{} {condition}", directive.name));
                rewrites += 1;
            } else if directive.is_pragma_once() {
                self.line(format_args!("#define CL_EMBED_ONCE_{index}"));
                rewrites += 1;
            } else {
                self.out += &file.text[directive.span.clone()];
                if directive.macro_name().is_some_and(|name| self.tree.links.selectors.contains(name))
                    && let Some((name, define)) = directive.definition()
                {
                    self.out += &computed::tag_lines(name, &define);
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
                self.seen.truncate(conditional.seen_before.unwrap_or(usize::MAX));
                lines_shifted |= rewrites > conditional.rewrites_before;
                conditionals.pop_if(|_| directive.name == "endif");
            }
            if lines_shifted {
                self.mark(file, directive.next_line);
            }
        }
        self.out += &file.text[copied..];
        Ok(())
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
                self.seen.truncate(seen_before);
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
