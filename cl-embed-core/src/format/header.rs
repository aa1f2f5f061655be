//! Everything about an artifact except its code. A change here is a new version of the format.

use super::frame::Framed;
use crate::digest::Digest;
use crate::identity::Rule;
use crate::settings::Settings;
use crate::sorted::SortedMap;
use crate::source::SourceKey;
use crate::{wire_enum, wire_struct};

/// The extension of artifact files.
pub const EXTENSION: &str = "clembed";
/// The most bytes in a binary.
pub const MAX_BINARY_SIZE: u64 = 1 << 30;

wire_enum! {
    /// What sort of code an artifact holds. Earlier kinds are tried first.
    pub enum Kind {
        /// A vendor's file, embedded as it came.
        Prebuilt = 0 => "prebuilt",
        /// Whatever starts fastest on its devices.
        Native = 1 => "native",
        /// A binary that its driver compiles further at each first launch.
        Bitcode = 2 => "native with bitcode",
        /// NVIDIA's PTX.
        Ptx = 3 => "PTX",
        /// SPIR-V.
        Spirv = 4 => "SPIR-V",
        /// No code, only the word that a device accepted something. Only the cache holds these.
        Verdict = 5 => "verdict",
    }
}

impl Kind {
    /// Whether the driver has yet to compile it.
    pub fn is_il(self) -> bool {
        matches!(self, Self::Ptx | Self::Spirv)
    }
}

wire_enum! {
    /// What compiled the source. A driver's own work is tried first.
    pub enum Maker {
        /// The driver of a device that the rule describes.
        Driver = 0 => "driver",
        /// A compiler that had no device.
        Offline = 1 => "offline",
    }
}

wire_enum! {
    /// How a part is stored.
    pub enum Codec {
        /// One LZ4 block.
        Lz4 = 0 => "LZ4",
        /// A raw DEFLATE stream.
        Deflate = 1 => "DEFLATE",
    }
}

/// Each kernel's name, and a hash of its arguments' names and layouts.
pub type InterfaceDigest = Vec<(String, u64)>;

/// What a binary was made from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    /// The program's name, for messages only.
    pub program: String,
    /// The source with all its headers.
    pub source: SourceKey,
    /// A hash of the settings that it was embedded with.
    pub base: Digest,
    /// The settings that it was compiled with, device and load-time defines included.
    pub settings: Settings,
    /// The interface that the compiler verified.
    pub interface: InterfaceDigest,
}

wire_struct!(Provenance { program, source, base, settings, interface });

impl Provenance {
    /// The key that a load looks for.
    pub fn key(&self) -> Digest {
        self.source.with(&self.settings)
    }

    /// A kernel that only one of the two has, or that has other arguments in the other.
    pub fn differing_kernel<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        let only_in =
            |one: &'a Self, other: &Self| one.interface.iter().find(|kernel| !other.interface.contains(kernel));
        (self.interface != other.interface)
            .then(|| only_in(self, other).or(only_in(other, self)))?
            .map(|(name, _)| name.as_str())
    }
}

/// What is known about one kernel of an artifact.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelNote {
    /// Its name.
    pub name: String,
    /// What the compiler reported, such as `registers`, `spills` and `local memory`.
    pub resources: SortedMap<String, u64>,
    /// The feature that it needs and the device lacks, so that it has no code here.
    pub lacks: Option<String>,
}

wire_struct!(KernelNote { name, resources, lacks });

impl KernelNote {
    /// A note of a work-item's registers and bytes of spills, and of the bytes of local memory that it declares.
    pub fn with_resources(name: &str, amounts: [u64; 3]) -> Self {
        let resources = ["registers", "spills", "local memory"].map(String::from).into_iter().zip(amounts);
        Self { resources: resources.collect(), ..Self::named(name) }
    }

    /// A note with only a name.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// A piece of an artifact's code that can be unpacked alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// What it is to its vendor. A binary in one piece has an empty label.
    pub label: String,
    /// How it is compressed.
    pub codec: Codec,
    /// Its size.
    pub size: u64,
    /// Its size once compressed.
    pub stored_size: u64,
}

wire_struct!(Part { label, codec, size, stored_size });

/// A compiler's output, before it is compressed. The fields are those of a [`Header`].
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the header has them")]
pub struct Code {
    pub kind: Kind,
    pub maker: Maker,
    pub rule: Rule,
    pub kernels: Vec<KernelNote>,
    /// Each part's label and bytes.
    pub parts: Vec<(String, Vec<u8>)>,
}

wire_struct!(Code { kind, maker, rule, kernels, parts });

impl Code {
    /// A driver's binary in one piece, with nothing known about its kernels.
    pub fn whole(kind: Kind, rule: Rule, binary: Vec<u8>) -> Self {
        Self { kind, maker: Maker::Driver, rule, kernels: Vec::new(), parts: vec![(String::new(), binary)] }
    }
}

/// Everything about an artifact except its code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// What it was made from.
    pub provenance: Provenance,
    /// What sort of code it is.
    pub kind: Kind,
    /// What compiled it.
    pub maker: Maker,
    /// Which devices take it.
    pub rule: Rule,
    /// Its kernels, or none where they are not known.
    pub kernels: Vec<KernelNote>,
    /// The pieces of its code.
    pub parts: Vec<Part>,
    /// A hash of the compressed parts.
    pub checksum: Digest,
}

wire_struct!(Header { provenance, kind, maker, rule, kernels, parts, checksum });

impl Framed for Header {
    // The line end shows up a checkout that converted the file as text.
    const MAGIC: [u8; 8] = *b"CLEMBA\0\n";
}

impl Header {
    /// The size of its code.
    pub fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.size).sum()
    }

    /// That size once compressed.
    pub fn stored_size(&self) -> u64 {
        self.parts.iter().map(|part| part.stored_size).sum()
    }
}

impl std::fmt::Display for Header {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} for {}", self.kind, self.rule)
    }
}
