//! What the macros put into an executable.

use crate::artifact::{Framed, Header, Provenance};
use crate::digest::Digest;
use crate::identity::{Fact, Identity};
use crate::load::{self, Subject};
use crate::recipe::Recipe;
use crate::signature::Signature;
use crate::source::Tree;
use crate::{Error, Options, Program, Result};
use opencl3::context::Context;
use std::borrow::Cow;

const GENERATED: &str = "cl-embed-build of the same version generated this";

/// A program's source, binaries and interface, as `include_kernel!` embeds them.
#[derive(Clone, Copy)]
pub struct Embedded {
    #[doc(hidden)]
    pub parts: Parts,
}

/// The fields of an [`Embedded`], which only generated code fills in.
#[derive(Clone, Copy)]
pub struct Parts {
    /// The program's name.
    pub name: &'static str,
    /// A framed [`Manifest`].
    pub manifest: &'static [u8],
    /// The kernels.
    pub signatures: &'static [Signature],
    /// The source, unless it was omitted.
    pub source: Option<Source>,
    /// The binaries, in the order to try them.
    pub binaries: &'static [Binary],
    /// Reads the source from disk instead.
    pub reload: Option<Reload>,
}

/// Reads a program's files again, giving what [`Parts::manifest`] and [`Parts::source`] would hold.
pub type Reload = fn() -> Result<(Provenance, Recipe), String>;

/// What a load must know before it looks for a binary.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// The program, with the settings that it was embedded with.
    pub provenance: Provenance,
    /// Whether the source is embedded.
    pub has_source: bool,
}

crate::wire_struct!(Manifest { provenance, has_source });

impl Framed for Manifest {
    const MAGIC: [u8; 8] = *b"CLEMBP\0\n";
}

/// A [`Recipe`], kept so that only an online build touches it.
#[derive(Clone, Copy)]
pub struct Source {
    /// The encoded links and guards.
    pub outline: &'static [u8],
    /// Each file's text.
    pub texts: &'static [&'static [u8]],
}

impl Source {
    /// Decodes it.
    pub fn recipe(&self) -> Recipe {
        let (links, guards) = borsh::from_slice(self.outline).expect(GENERATED);
        let texts = self.texts.iter().map(|text| Cow::Borrowed(str::from_utf8(text).expect(GENERATED)));
        Recipe { tree: Tree { links, texts: texts.collect() }, guards }
    }
}

/// An embedded artifact, with enough beside it to pass it over unread.
pub struct Binary {
    /// The short form of [`Provenance::key`].
    pub key: u64,
    /// [`Rule::fingerprint`](crate::identity::Rule::fingerprint).
    pub fingerprint: (u32, u64),
    /// [`Rule::clue`](crate::identity::Rule::clue), with the fact as its number.
    pub clue: (u8, &'static str),
    /// The framed header.
    pub header: &'static [u8],
    /// The compressed binary, which equal binaries share.
    pub payload: &'static [u8],
}

impl Binary {
    pub(crate) fn header(&self) -> Header {
        Header::unframe(self.header).expect(GENERATED).0
    }
}

/// The binaries with one of `keys` that fit the device, in the order to try them.
pub fn candidates(binaries: &'static [Binary], keys: [Digest; 2], device: &Identity) -> Vec<(Header, &'static [u8])> {
    let short_keys = keys.map(Digest::short);
    let mut known: Vec<(u32, u64)> = Vec::new();
    let mut found = Vec::new();
    for binary in binaries.iter().filter(|binary| short_keys.contains(&binary.key)) {
        let facts = binary.fingerprint.0;
        if known.iter().all(|(other, _)| *other != facts) {
            known.push((facts, device.fingerprint(facts)));
        }
        let (fact, part) = binary.clue;
        if known.contains(&binary.fingerprint) && device.get(Fact::ALL[usize::from(fact)]).contains(part) {
            let header = binary.header();
            if header.fits(keys, device) {
                found.push((header, binary.payload));
            }
        }
    }
    found
}

impl Header {
    /// Whether it was made for this device and one of these keys: the program's with its device
    /// defines filled in, or with them left open, as a vendor's prebuilt file has them.
    pub fn fits(&self, keys: [Digest; 2], device: &Identity) -> bool {
        keys.contains(&self.provenance.key()) && self.rule.check(device).is_ok()
    }
}

impl Embedded {
    /// The file's path, or the name that build.rs gave the program.
    pub fn name(&self) -> &'static str {
        self.parts.name
    }

    /// Readies the program on every device of `context`, each by the fastest way open to it.
    ///
    /// # Errors
    /// Only if it fails on every device. [`Program::try_raw`] gives one device's failure.
    pub fn load(&self, context: &Context) -> Result<Program> {
        self.load_with(context, &Options::new())
    }

    /// Like [`load`](Self::load), with more defines and options.
    pub fn load_with(&self, context: &Context, options: &Options) -> Result<Program> {
        let Parts { name, manifest, signatures, source, binaries, reload } = self.parts;
        let mut provenance = Manifest::unframe(manifest).expect(GENERATED).0.provenance;
        let mut source = source.map_or(load::Source::Omitted, load::Source::Embedded);
        if let Some(reload) = reload {
            let fail = |reason| Error::Reload { program: name.into(), reason };
            let (edited, recipe) = reload().map_err(fail)?;
            if let Some(kernel) = edited.differing_kernel(&provenance) {
                return Err(fail(format!(
                    "the interface of `{kernel}` has changed, so the executable must be rebuilt"
                )));
            }
            (provenance, source) = (edited, load::Source::Owned(Box::new(recipe)));
        }
        load::load(Subject { provenance, signatures, binaries, source }, context, options)
    }
}

impl std::fmt::Debug for Embedded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Embedded").field("name", &self.name()).field("binaries", &self.parts.binaries.len()).finish()
    }
}

/// The programs of a folder, as `include_kernels!` embeds them.
#[derive(Clone, Copy, Debug)]
pub struct Folder {
    #[doc(hidden)]
    pub programs: &'static [&'static Embedded],
}

impl Folder {
    /// The program made from the file of this name, such as `"blur.cl"`.
    pub fn get(&self, file_name: &str) -> Option<&'static Embedded> {
        self.programs.iter().copied().find(|program| program.name().rsplit('/').next() == Some(file_name))
    }

    /// Every program, in the order of their names.
    pub fn programs(&self) -> &'static [&'static Embedded] {
        self.programs
    }
}
