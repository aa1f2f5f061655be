//! A program's files, read and linked.

use super::disk::{Disk, read_text};
use crate::error::{Error, Result};
use crate::host::session::Session;
use crate::message::{Diagnostic, Location, LogLine, Severity};
use cl_embed_core::digest::Digest;
use cl_embed_core::settings::Settings;
use cl_embed_core::source::{self, Resolved, SourceError};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::OnceLock;

/// One program, as build.rs, the macro or the command describes it.
#[derive(Clone, Debug)]
pub struct Spec {
    /// What the macro selects it by.
    pub name: String,
    pub files: Vec<String>,
    pub include_folders: Vec<String>,
    pub settings: Settings,
}

cl_embed_core::wire_struct!(Spec { name, files, include_folders, settings });

pub struct Sources {
    pub resolved: Resolved,
    /// The path by which each file was reached, and a hash of its bytes.
    pub inputs: Vec<(PathBuf, Digest)>,
    root: PathBuf,
    lines: Vec<OnceLock<Option<Vec<String>>>>,
}

impl Sources {
    pub fn read(session: &Session, spec: &Spec) -> Result<Self> {
        let folders =
            spec.include_folders.iter().map(|folder| (session.root.join(folder), session.portable_name(folder)));
        let mut disk = Disk { session, folders: folders.collect(), read: HashMap::new(), routes: HashMap::new() };
        let mut roots = Vec::new();
        for file in &spec.files {
            let found = disk.probe(&session.root.join(file), session.portable_name(file));
            let found = found.ok_or_else(|| Error::NotFound { path: file.into(), root: session.root.clone() })?;
            // C hosts habitually pass the kernel's folder, or run from the project's.
            disk.folders.push(disk.beside(&found));
            roots.push(found);
        }
        disk.folders.push((session.root.clone(), String::new()));
        let resolved = source::resolve(&mut disk, &roots, &spec.settings).map_err(|error| explain(&disk, error))?;
        let inputs =
            resolved.files.iter().map(|file| (disk.routes[&file.path].clone(), disk.read[&file.path].0)).collect();
        Ok(Self { lines: vec![OnceLock::new(); resolved.files.len()], resolved, inputs, root: session.root.clone() })
    }

    pub fn names(&self) -> Vec<String> {
        self.resolved.tree.names().map(String::from).collect()
    }

    /// A file's lines, comments included.
    pub fn lines(&self, file: usize) -> Option<&[String]> {
        let read = || Some(read_text(&self.inputs[file].0).ok()?.lines().map(String::from).collect());
        self.lines.get(file)?.get_or_init(read).as_deref()
    }

    /// The path by which someone at the package root finds a file.
    fn shown_path(&self, file: usize) -> String {
        let (found, name) = (&self.resolved.files[file], self.resolved.tree.names().nth(file).unwrap_or_default());
        let is_at_its_name = self.root.join(name).canonicalize().is_ok_and(|named| named == found.identity);
        if is_at_its_name { name.into() } else { found.path.display().to_string() }
    }

    /// `column` picks the position within the line's text, as a byte offset. The default is its start.
    pub fn locate(&self, file: usize, line: usize, column: impl FnOnce(&str) -> Option<usize>) -> Option<Location> {
        let snippet = self.lines(file)?.get(line.checked_sub(1)?).cloned().unwrap_or_default();
        let offset = column(&snippet).unwrap_or(snippet.len() - snippet.trim_start().len());
        let column = snippet.char_indices().take_while(|(start, _)| *start < offset).count() + 1;
        Some(Location { file: self.shown_path(file), line, column, snippet })
    }

    /// The messages in a log that have a position in the files that the compiler knew as `labels`.
    pub fn messages_in(&self, log: &str, labels: &[String], severity: Severity) -> Vec<Diagnostic> {
        let lines = log.lines().filter_map(LogLine::parse).filter(|line| line.severity == severity);
        let located = lines.filter_map(|line| {
            let file = labels.iter().position(|label| label == line.file)?;
            let location = self.locate(file, line.line, |_| line.column.map(|column| column.saturating_sub(1)));
            Some(Diagnostic { message: line.message.into(), location })
        });
        let mut messages: Vec<_> = located.collect();
        messages.dedup();
        messages
    }

    /// The error for a compiler's log.
    pub fn rejection(&self, log: &str, labels: &[String]) -> Error {
        let errors = self.messages_in(log, labels, Severity::Error);
        Error::Kernel(if errors.is_empty() { vec![Diagnostic::plain(log.trim())] } else { errors })
    }
}

fn explain(disk: &Disk<'_>, error: SourceError) -> Error {
    let file = disk.read.iter().find(|(_, (_, name))| *name == error.file);
    let location = file.zip(error.line).and_then(|((path, _), line)| {
        let snippet = read_text(path).ok()?.lines().nth(line as usize - 1)?.into();
        Some(Location { file: error.file.clone(), line: line as usize, column: 1, snippet })
    });
    match location {
        Some(_) => Error::Kernel(vec![Diagnostic { message: error.problem.to_string(), location }]),
        None => error.into(),
    }
}
