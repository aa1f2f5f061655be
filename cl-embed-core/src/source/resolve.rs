//! Follows includes, whichever branch they are in, and builds a [`Tree`].

use super::has_include::{Askers, UNKNOWN_HEADER};
use super::key::{Observed, SourceKey};
use super::{Choice, FileLinks, Links, SourceError, SourceProblem, Tree, clean, computed};
use super::{MAX_FILE_SIZE, MAX_PROGRAM_SIZE};
use crate::digest::Digest;
use crate::scan::{self, Directive, header_name};
use crate::settings::Settings;
use crate::sorted::{SortedMap, SortedSet};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// A file that exists.
#[derive(Clone, Debug)]
pub struct Found {
    /// Where it was found, which is where its own headers are sought.
    pub path: PathBuf,
    /// Equal for two names of one file, links included.
    pub identity: PathBuf,
    /// The name in messages and in the executable, so never an absolute path.
    pub name: String,
}

/// Where the search for a header starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// Beside the including file, as for `"name"`.
    Beside,
    /// In the include folders, as for `<name>`.
    Folders,
    /// Past the including file's own folder, as for `#include_next`.
    Onward,
}

/// Where source comes from.
pub trait Files {
    /// Looks up a header that `includer` names.
    fn find(&mut self, includer: &Found, header: &str, search: Search) -> Option<Found>;

    /// Reads a file as text.
    fn read(&mut self, file: &Found) -> std::io::Result<String>;

    /// Expands the macros in a text, where there is a preprocessor to do it.
    fn preprocess(&mut self, _text: &str) -> Result<String, String> {
        Ok(String::new())
    }
}

/// The outcome of [`resolve`].
#[derive(Debug)]
pub struct Resolved {
    /// The files and their links.
    pub tree: Tree,
    /// Where each file is, in the tree's order.
    pub files: Vec<Found>,
    /// Covers every byte of the files' texts, and their links. Format 1 has it as the source's key.
    pub verbatim: Digest,
}

/// Reads `roots` and every header that some device could reach from them.
pub fn resolve(files: &mut dyn Files, roots: &[Found], settings: &Settings) -> Result<Resolved, SourceError> {
    let mut resolver = Resolver {
        files,
        read: Vec::new(),
        known: HashMap::new(),
        names: HashSet::new(),
        identities: HashMap::new(),
        total_size: 0,
    };
    let roots = roots.iter().map(|root| resolver.load(root.clone())).collect::<Result<Vec<_>, _>>()?;
    let mut selectors = SortedSet::new();
    let mut linked = 0;
    // A computed include can bring new headers, and those new definitions of its macros.
    while linked < resolver.read.len() {
        while linked < resolver.read.len() {
            resolver.link_literal_includes(linked);
            linked += 1;
            if resolver.total_size > MAX_PROGRAM_SIZE {
                return Err(SourceProblem::ProgramTooLarge.at(&resolver.read[0].found.name, None));
            }
        }
        resolver.link_what_macros_decide(settings, &mut selectors)?;
    }
    let verbatim = Digest::of(&(&roots, resolver.read.iter().map(ReadFile::verbatim).collect::<Vec<_>>()));
    let links = Links { files: Vec::new(), roots, selectors, reentries: 1 };
    let mut resolved = Resolved { tree: Tree { links, texts: Vec::new() }, files: Vec::new(), verbatim };
    for file in resolver.read {
        resolved.tree.links.files.push(file.links);
        resolved.tree.texts.push(file.text.into());
        resolved.files.push(file.found);
    }
    Ok(resolved)
}

impl Resolved {
    /// The key of the source. Names, comments and white space count only where the program can observe them.
    pub fn key(&self) -> SourceKey {
        let Tree { links, texts } = &self.tree;
        let mut observed = Observed::default();
        texts.iter().for_each(|text| observed.add(text, &scan::directives(text)));
        let files = links.files.iter().zip(texts).map(|(file, text)| {
            let targets =
                file.includes.values().map(|choices| choices.iter().map(|choice| choice.file.clone().ok()).collect());
            let rewritten: Vec<_> = file.rewritten.values().map(|text| observed.digest(text)).collect();
            let name = observed.names.then_some(&file.name);
            (observed.digest(text), targets.collect::<Vec<Vec<_>>>(), rewritten, file.first_name, name)
        });
        SourceKey {
            code: Digest::of(&(&links.roots, files.collect::<Vec<_>>())),
            layout: Digest::of(&(self.tree.names().collect::<Vec<_>>(), self.verbatim)),
        }
    }
}

/// Removes `.` and `name/..` from a relative path, and writes it with forward slashes.
pub fn normalise(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && parts.last().is_some_and(|last| *last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}

struct ReadFile {
    found: Found,
    contents: Digest,
    text: String,
    directives: Vec<Directive>,
    links: FileLinks,
}

impl ReadFile {
    fn verbatim(&self) -> Digest {
        let targets = self.links.includes.iter().map(|(line, choices)| {
            let files = choices.iter().filter_map(|choice| choice.file.clone().ok());
            (*line, files.collect::<SortedSet<_>>())
        });
        Digest::of(&(self.contents, targets.collect::<Vec<_>>(), &self.links.rewritten))
    }
}

struct Resolver<'a> {
    files: &'a mut dyn Files,
    read: Vec<ReadFile>,
    known: HashMap<PathBuf, Result<u32, SourceError>>,
    names: HashSet<String>,
    identities: HashMap<PathBuf, u32>,
    total_size: usize,
}

impl Resolver<'_> {
    fn load(&mut self, found: Found) -> Result<u32, SourceError> {
        if let Some(known) = self.known.get(&found.path) {
            return known.clone();
        }
        let path = found.path.clone();
        let outcome = self.read(found).map(|file| {
            self.read.push(file);
            self.read.len() as u32 - 1
        });
        self.known.insert(path, outcome.clone());
        outcome
    }

    fn read(&mut self, mut found: Found) -> Result<ReadFile, SourceError> {
        let fail = |problem: SourceProblem| problem.at(&found.name, None);
        if self.total_size > MAX_PROGRAM_SIZE {
            return Err(fail(SourceProblem::ProgramTooLarge));
        }
        let decoded = self.files.read(&found).map_err(|error| fail(SourceProblem::Unreadable(error.to_string())))?;
        if decoded.len() > MAX_FILE_SIZE {
            return Err(fail(SourceProblem::FileTooLarge));
        }
        self.total_size += decoded.len();
        let decoded = clean::unify_line_ends(decoded);
        let text = clean::blank_comments(&found.name, &decoded)?;
        let directives = scan::directives(&text);
        if let Some(stray) = scan::unbalanced(&directives) {
            return Err(SourceProblem::Unbalanced(stray.name.clone()).at(&found.name, Some(stray.line)));
        }
        // Messages find a file by its name, so two files cannot share one.
        if !self.names.insert(found.name.clone()) {
            found.name = format!("{}/{}", self.read.len(), found.name);
        }
        let first_name = *self.identities.entry(found.identity.clone()).or_insert(self.read.len() as u32);
        let links = FileLinks {
            name: found.name.clone(),
            first_name,
            is_imported: false,
            includes: SortedMap::new(),
            rewritten: SortedMap::new(),
        };
        Ok(ReadFile { contents: Digest::of_bytes(decoded.trim_end().as_bytes()), found, text, directives, links })
    }

    /// Finds the header that `spelling` names, or says why not.
    fn find(&mut self, includer: usize, spelling: &str, is_onward: bool) -> Result<Found, String> {
        let (header, is_quoted) = header_name(spelling).ok_or("this #include does not name a file")?;
        let search = if is_onward {
            Search::Onward
        } else if is_quoted {
            Search::Beside
        } else {
            Search::Folders
        };
        let found = self.files.find(&self.read[includer].found, &header.replace('\\', "/"), search);
        found.ok_or_else(|| format!("cannot find the header {header}"))
    }

    fn follow(&mut self, includer: usize, directive: &Directive, spelling: &str) -> Result<u32, String> {
        let found = self.find(includer, spelling, directive.name == "include_next")?;
        let file = self.load(found).map_err(|error| error.to_string())?;
        self.read[file as usize].links.is_imported |= directive.name == "import";
        Ok(file)
    }

    fn link_literal_includes(&mut self, file: usize) {
        let directives = std::mem::take(&mut self.read[file].directives);
        for directive in directives.iter().filter(|directive| directive.includes() && !is_computed(&directive.rest)) {
            let choice = Choice { condition: None, file: self.follow(file, directive, &directive.rest) };
            self.read[file].links.includes.insert(directive.line, vec![choice]);
        }
        self.read[file].directives = directives;
    }

    /// Links computed includes, and answers `__has_include`.
    fn link_what_macros_decide(
        &mut self,
        settings: &Settings,
        selectors: &mut SortedSet<String>,
    ) -> Result<(), SourceError> {
        let all = || self.read.iter().flat_map(|file| &file.directives);
        let askers = Askers::new(all());
        let (mut sites, mut expressions) = (Vec::new(), SortedSet::new());
        for (file, read) in self.read.iter().enumerate() {
            for directive in &read.directives {
                let mut note = |operand: &str, _| {
                    expressions.extend(is_computed(operand).then(|| operand.to_owned()));
                    String::new()
                };
                if directive.includes() && is_computed(&directive.rest) {
                    note(&directive.rest, false);
                } else if askers.rewrite(directive, &mut note).is_none() {
                    continue;
                }
                sites.push((file, directive.clone()));
            }
        }
        let Some((first_file, first)) = sites.first() else { return Ok(()) };
        let macros = computed::Macros::new(all(), settings);
        let mut preprocess = |text: &str| self.files.preprocess(text);
        let meanings = (macros.evaluate(&expressions, selectors, &mut preprocess)).map_err(|reason| {
            SourceProblem::Computed(reason).at(&self.read[*first_file].found.name, Some(first.line))
        })?;
        for (file, directive) in &sites {
            let mut answer = |operand: &str, is_onward| {
                let mut exists = |spelling: &str| u8::from(self.find(*file, spelling, is_onward).is_ok());
                let Some(meanings) = meanings.get(operand) else { return exists(operand).to_string() };
                let cases = meanings
                    .iter()
                    .flatten()
                    .map(|meaning| format!("{} ? {} : ", meaning.condition, exists(&meaning.spelling)));
                format!("({}{UNKNOWN_HEADER})", cases.collect::<String>())
            };
            if let Some(text) = askers.rewrite(directive, &mut answer) {
                self.read[*file].links.rewritten.insert(directive.line, text);
                continue;
            }
            let expression = &directive.rest;
            let Some(meanings) = meanings.get(expression.as_str()) else { continue };
            let mut choices = Vec::new();
            for meaning in meanings.iter().flatten() {
                let file = self.follow(*file, directive, &meaning.spelling);
                choices.push(Choice { condition: Some(meaning.condition.clone()), file });
            }
            let otherwise = match meanings {
                Ok(_) => format!("{expression} does not expand to a header known when the source was embedded"),
                Err(too_many) => format!("{expression} {too_many}"),
            };
            choices.push(Choice { condition: None, file: Err(otherwise) });
            self.read[*file].links.includes.insert(directive.line, choices);
        }
        Ok(())
    }
}

fn is_computed(operand: &str) -> bool {
    !operand.starts_with(['"', '<'])
}
