//! Reads a program's files from disk.

use crate::diagnostic::{Diagnostic, Location};
use crate::error::{Error, Result};
use crate::preprocess;
use crate::session::Session;
use cl_runtime::digest::Digest;
use cl_runtime::settings::Settings;
use cl_runtime::source::{self, Files, Found, SourceError, Tree};
use std::io::Read;
use std::path::{Path, PathBuf};

/// One program, as build.rs, the macro or the command describes it.
#[derive(Clone, Debug)]
pub(crate) struct Spec {
    /// What the macro selects it by.
    pub name: String,
    pub files: Vec<String>,
    pub include_folders: Vec<String>,
    pub settings: Settings,
}

cl_runtime::wire_struct!(Spec { name, files, include_folders, settings });

/// A path as it may appear in an executable: nothing in it is particular to this machine.
pub(crate) fn portable_name(root: &Path, path: &str) -> String {
    let path = Path::new(path);
    let relative =
        if path.has_root() { path.strip_prefix(root).ok().or(path.file_name().map(Path::new)) } else { None };
    source::normalise(&relative.unwrap_or(path).to_string_lossy())
}

/// A program's files, read and linked.
pub(crate) struct Sources {
    pub tree: Tree,
    pub digest: Digest,
    /// Each file's real path, and a hash of its bytes.
    pub inputs: Vec<(PathBuf, Digest)>,
    root: PathBuf,
}

impl Sources {
    pub fn read(session: &Session, spec: &Spec) -> Result<Self> {
        let in_root = |path: &str| session.root.join(path);
        let mut disk = Disk { session, folders: Vec::new(), hashes: Vec::new() };
        for folder in &spec.include_folders {
            disk.folders.push((in_root(folder), portable_name(&session.root, folder)));
        }
        let mut roots = Vec::new();
        for file in &spec.files {
            let found = disk.probe(&in_root(file), portable_name(&session.root, file));
            let found = found.ok_or_else(|| Error::NotFound { path: file.into(), root: session.root.clone() })?;
            // C hosts habitually pass the kernel's folder, or run from the project's.
            disk.folders.push(beside(&found));
            roots.push(found);
        }
        disk.folders.push((session.root.clone(), String::new()));
        let resolved = source::resolve(&mut disk, &roots, &spec.settings).map_err(|error| disk.explain(error))?;
        let hash_of =
            |file: &Found| Some((file.path.clone(), disk.hashes.iter().find(|(read, _)| read.path == file.path)?.1));
        let inputs = resolved.files.iter().filter_map(hash_of).collect();
        Ok(Self {
            tree: resolved.tree,
            digest: resolved.digest,
            inputs,
            root: session.root.canonicalize().unwrap_or_default(),
        })
    }

    pub fn names(&self) -> Vec<String> {
        self.tree.names().map(String::from).collect()
    }

    /// A file's text, comments included.
    pub fn text(&self, file: usize) -> Option<String> {
        read_text(&self.inputs.get(file)?.0)
    }

    /// The path by which someone at the package root finds a file.
    pub fn shown_path(&self, file: usize) -> String {
        let (path, name) = (&self.inputs[file].0, self.tree.names().nth(file).unwrap_or_default());
        if self.root.join(name).canonicalize().is_ok_and(|named| named == *path) {
            name.into()
        } else {
            path.display().to_string()
        }
    }
}

impl From<SourceError> for Error {
    fn from(error: SourceError) -> Self {
        Self::Kernel(vec![Diagnostic::plain(error.to_string())])
    }
}

fn read_text(path: &Path) -> Option<String> {
    Some(source::unify_line_ends(decode(&std::fs::read(path).ok()?)))
}

/// Reads UTF-8, or UTF-16 if a BOM says so.
fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into()
}

/// A file's folder, and that folder's name.
fn beside(file: &Found) -> (PathBuf, String) {
    (file.path.parent().unwrap_or(&file.path).into(), source::normalise(&format!("{}/..", file.name)))
}

struct Disk<'a> {
    session: &'a Session,
    /// Where to look, each with the name that its files go under.
    folders: Vec<(PathBuf, String)>,
    hashes: Vec<(Found, Digest)>,
}

impl Disk<'_> {
    fn explain(&self, error: SourceError) -> Error {
        let located = self.hashes.iter().find(|(file, _)| file.name == error.file).zip(error.line).and_then(
            |((file, _), line)| {
                let snippet = read_text(&file.path)?.lines().nth(line as usize - 1)?.into();
                Some(Location { file: file.name.clone(), line: line as usize, column: 1, snippet })
            },
        );
        match located {
            Some(_) => Error::Kernel(vec![Diagnostic { message: error.problem.to_string(), location: located }]),
            None => error.into(),
        }
    }

    /// A path that is missing is watched too, as a header that appears there would be taken.
    fn probe(&self, path: &Path, name: String) -> Option<Found> {
        if !path.is_dir() {
            self.session.watch(path);
        }
        Some(Found { path: path.canonicalize().ok().filter(|path| path.is_file())?, name })
    }
}

impl Files for Disk<'_> {
    fn find(&mut self, includer: &Found, header: &str, quoted: bool) -> Option<Found> {
        if Path::new(header).has_root() {
            return self.probe(Path::new(header), portable_name(&self.session.root, header));
        }
        let own = beside(includer);
        let mut folders = quoted.then_some(&own).into_iter().chain(&self.folders).chain([&own]);
        folders
            .find_map(|(folder, name)| self.probe(&folder.join(header), source::normalise(&format!("{name}/{header}"))))
    }

    fn read(&mut self, file: &Found) -> std::io::Result<String> {
        let mut bytes = Vec::new();
        std::fs::File::open(&file.path)?.take(source::MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
        // Decoding could bring a file that was cut here back under the limit.
        if bytes.len() > source::MAX_FILE_SIZE {
            return Err(std::io::Error::other(format!("it {}", source::SourceProblem::FileTooLarge)));
        }
        self.hashes.push((file.clone(), Digest::of_bytes(&bytes)));
        Ok(decode(&bytes))
    }

    fn preprocess(&mut self, text: &str) -> Result<String, String> {
        // Some combinations of definitions are nonsense, so errors are expected.
        preprocess::run(self.session, text.into()).map(|output| output.text).map_err(|error| error.to_string())
    }
}
