//! Follows includes, whichever branch they are in, and builds a [`Tree`].

use super::directive::{self, Directive, header_name};
use super::{Choice, FileLinks, Links, SourceError, SourceProblem, Tree, clean, computed};
use super::{MAX_FILE_SIZE, MAX_PROGRAM_SIZE};
use crate::digest::Digest;
use crate::settings::Settings;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

/// A file that exists.
#[derive(Clone, Debug)]
pub struct Found {
    /// Equal for two spellings of one file.
    pub path: PathBuf,
    /// The name in messages and in the executable, so never an absolute path.
    pub name: String,
}

/// Where source comes from.
pub trait Files {
    /// Looks up a header that `includer` names in quotes or in angle brackets.
    fn find(&mut self, includer: &Found, header: &str, quoted: bool) -> Option<Found>;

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
    /// Covers the files' contents and links, but not their names, line ends or encodings.
    pub digest: Digest,
}

/// Reads `roots` and every header that some device could reach from them.
pub fn resolve(files: &mut dyn Files, roots: &[Found], settings: &Settings) -> Result<Resolved, SourceError> {
    let mut resolver = Resolver { files, loaded: Vec::new(), known: HashMap::new(), total_size: 0 };
    let roots = roots.iter().map(|root| resolver.load(root.clone())).collect::<Result<Vec<_>, _>>()?;
    let mut selectors = BTreeSet::new();
    let mut linked = 0;
    // A computed include can bring new headers, and those new definitions of its macros.
    while linked < resolver.loaded.len() {
        while linked < resolver.loaded.len() {
            resolver.link_literal_includes(linked);
            linked += 1;
            if resolver.total_size > MAX_PROGRAM_SIZE {
                return Err(SourceProblem::ProgramTooLarge.at(&resolver.loaded[0].found.name, None));
            }
        }
        resolver.link_computed_includes(settings, &mut selectors)?;
    }
    let digest = Digest::of(&(&roots, resolver.loaded.iter().map(Loaded::digest).collect::<Vec<_>>()));
    let links = Links { files: Vec::new(), roots, selectors, reentries: 1 };
    let mut resolved = Resolved { tree: Tree { links, texts: Vec::new() }, files: Vec::new(), digest };
    for file in resolver.loaded {
        resolved.tree.links.files.push(file.links);
        resolved.tree.texts.push(file.text.into());
        resolved.files.push(file.found);
    }
    Ok(resolved)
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

struct Loaded {
    found: Found,
    contents: Digest,
    text: String,
    directives: Vec<Directive>,
    links: FileLinks,
}

impl Loaded {
    fn digest(&self) -> Digest {
        let targets = self.links.includes.iter().map(|(line, choices)| {
            let files = choices.iter().filter_map(|choice| choice.file.clone().ok());
            (*line, files.collect::<BTreeSet<_>>())
        });
        Digest::of(&(self.contents, targets.collect::<Vec<_>>(), &self.links.conditions))
    }
}

struct Resolver<'a> {
    files: &'a mut dyn Files,
    loaded: Vec<Loaded>,
    known: HashMap<PathBuf, Result<u32, SourceError>>,
    total_size: usize,
}

impl Resolver<'_> {
    fn load(&mut self, found: Found) -> Result<u32, SourceError> {
        if let Some(known) = self.known.get(&found.path) {
            return known.clone();
        }
        let path = found.path.clone();
        let outcome = self.read(found).map(|file| {
            self.loaded.push(file);
            self.loaded.len() as u32 - 1
        });
        self.known.insert(path, outcome.clone());
        outcome
    }

    fn read(&mut self, mut found: Found) -> Result<Loaded, SourceError> {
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
        let directives = directive::scan(&text);
        if let Some(stray) = directive::unbalanced(&directives) {
            return Err(SourceProblem::Unbalanced(stray.name.clone()).at(&found.name, Some(stray.line)));
        }
        // Messages find a file by its name, so two files cannot share one.
        if self.loaded.iter().any(|other| other.found.name == found.name) {
            found.name = format!("{}/{}", self.loaded.len(), found.name);
        }
        let links = FileLinks { name: found.name.clone(), includes: BTreeMap::new(), conditions: BTreeMap::new() };
        Ok(Loaded { contents: Digest::of_bytes(decoded.trim_end().as_bytes()), found, text, directives, links })
    }

    fn find(&mut self, includer: usize, header: &str, quoted: bool) -> Option<Found> {
        self.files.find(&self.loaded[includer].found, &header.replace('\\', "/"), quoted)
    }

    /// Loads the header that `spelling` names, or says why not.
    fn follow(&mut self, includer: usize, spelling: &str) -> Result<u32, String> {
        let (header, quoted) = header_name(spelling).ok_or("this #include does not name a file")?;
        let found = self.find(includer, header, quoted).ok_or_else(|| format!("cannot find the header {header}"))?;
        self.load(found).map_err(|error| error.to_string())
    }

    fn link_literal_includes(&mut self, file: usize) {
        let directives = std::mem::take(&mut self.loaded[file].directives);
        for directive in &directives {
            if directive.name == "include" && !is_computed(directive) {
                let choice = Choice { condition: None, file: self.follow(file, &directive.rest) };
                self.loaded[file].links.includes.insert(directive.line, vec![choice]);
            } else if matches!(directive.name.as_str(), "if" | "elif") && directive.rest.contains("__has_include") {
                let condition = self.answer_has_include(file, &directive.rest);
                self.loaded[file].links.conditions.insert(directive.line, condition);
            }
        }
        self.loaded[file].directives = directives;
    }

    /// A driver has no files to look at, so it would always answer no.
    fn answer_has_include(&mut self, file: usize, condition: &str) -> String {
        let mut pieces = condition.split("__has_include");
        let mut answered = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let call = piece.trim_start().strip_prefix('(').and_then(|rest| rest.split_once(')'));
            answered += &match call.and_then(|(operand, rest)| Some((header_name(operand.trim())?, rest))) {
                Some(((header, quoted), rest)) => {
                    format!("{}{rest}", u8::from(self.find(file, header, quoted).is_some()))
                }
                None => format!("__has_include{piece}"),
            };
        }
        answered
    }

    fn link_computed_includes(
        &mut self,
        settings: &Settings,
        selectors: &mut BTreeSet<String>,
    ) -> Result<(), SourceError> {
        let mut sites = Vec::new();
        for (file, loaded) in self.loaded.iter().enumerate() {
            let computed = loaded.directives.iter().filter(|directive| is_computed(directive));
            sites.extend(computed.map(|directive| (file, directive.line, directive.rest.clone())));
        }
        let Some(&(first_file, first_line, _)) = sites.first() else { return Ok(()) };
        let macros = computed::Macros::new(self.loaded.iter().flat_map(|file| &file.directives), settings);
        let expressions = sites.iter().map(|(_, _, expression)| expression.as_str());
        let meanings = macros.evaluate(expressions, selectors, self.files).map_err(|reason| {
            SourceProblem::Computed(reason).at(&self.loaded[first_file].found.name, Some(first_line))
        })?;
        for (file, line, expression) in &sites {
            let mut choices = Vec::new();
            let otherwise = match &meanings[expression.as_str()] {
                Ok(meanings) => {
                    for meaning in meanings {
                        let file = self.follow(*file, &meaning.spelling);
                        choices.push(Choice { condition: Some(meaning.condition.clone()), file });
                    }
                    format!("{expression} does not expand to a header known when the source was embedded")
                }
                Err(too_many) => format!("{expression} {too_many}"),
            };
            choices.push(Choice { condition: None, file: Err(otherwise) });
            self.loaded[*file].links.includes.insert(*line, choices);
        }
        Ok(())
    }
}

fn is_computed(directive: &Directive) -> bool {
    directive.name == "include" && !directive.rest.starts_with(['"', '<'])
}
