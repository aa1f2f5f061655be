//! The one format of embedded, cached and captured binaries.
//!
//! An artifact is a framed [`Header`], then the compressed binary. A frame is an 8-byte
//! magic, a `u32` version, a `u32` length, a 16-byte checksum, and that many bytes of Borsh.

use crate::codec::Codec;
use crate::digest::Digest;
use crate::identity::{Fact, Rule};
use crate::settings::Settings;
use crate::wire::{self, BorshDeserialize, BorshSerialize, wire_enum};
use std::io::{self, Read};

/// The extension of artifact files.
pub const EXTENSION: &str = "clembed";
/// The most bytes in a binary.
pub const MAX_BINARY_SIZE: u64 = 1 << 30;
const VERSION: u32 = 1;
/// The bytes of a frame that precede its body.
const FRAME_SIZE: usize = 32;

/// Why bytes are not a usable artifact.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArtifactError {
    /// The magic is missing.
    #[error("it is not a cl-embed artifact")]
    NotAnArtifact,
    /// A later release wrote it.
    #[error("it has format version {0}, and this cl-embed reads version {VERSION}")]
    Version(u32),
    /// A length or a checksum is wrong.
    #[error("it is damaged")]
    Damaged,
    /// The file could not be read, for this reason.
    #[error("it cannot be read: {0}")]
    Unreadable(String),
}

/// A record that can be found by its magic, in a file or in an executable.
pub trait Framed: BorshSerialize + BorshDeserialize {
    /// Its first bytes.
    const MAGIC: [u8; 8];

    /// Encodes it with its frame.
    fn framed(&self) -> Vec<u8> {
        let body = wire::encode(self);
        let frame = wire::encode(&(Self::MAGIC, VERSION, body.len() as u32, Digest::of_bytes(&body)));
        [frame, body].concat()
    }

    /// Decodes it from the start of `bytes`, and gives what follows.
    fn unframe(bytes: &[u8]) -> Result<(Self, &[u8]), ArtifactError> {
        if !bytes.starts_with(&Self::MAGIC) {
            return Err(ArtifactError::NotAnArtifact);
        }
        let (frame, rest) = bytes.split_at_checked(FRAME_SIZE).ok_or(ArtifactError::Damaged)?;
        let (version, length, checksum): (u32, u32, Digest) =
            borsh::from_slice(&frame[Self::MAGIC.len()..]).map_err(|_| ArtifactError::Damaged)?;
        if version != VERSION {
            return Err(ArtifactError::Version(version));
        }
        let split = rest.split_at_checked(length as usize);
        let (body, rest) =
            split.filter(|(body, _)| Digest::of_bytes(body) == checksum).ok_or(ArtifactError::Damaged)?;
        Ok((borsh::from_slice(body).map_err(|_| ArtifactError::Damaged)?, rest))
    }
}

wire_enum! {
    /// What sort of code an artifact holds. Earlier kinds are tried first.
    pub enum Kind {
        /// A vendor's file, embedded as it came.
        Prebuilt = 0 => "prebuilt",
        /// Whatever starts fastest on its devices.
        Native = 1 => "native",
        /// A PoCL binary that still has its bitcode, and so can be specialised with no source.
        Bitcode = 2 => "native with bitcode",
        /// NVIDIA's PTX.
        Ptx = 3 => "PTX",
        /// SPIR-V.
        Spirv = 4 => "SPIR-V",
    }
}

impl Kind {
    /// Whether the driver has yet to compile it.
    pub fn is_il(self) -> bool {
        matches!(self, Self::Ptx | Self::Spirv)
    }
}

/// Each kernel's name, and a hash of its arguments' names and layouts.
pub type InterfaceDigest = Vec<(String, u64)>;

/// What a binary was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provenance {
    /// The program's name, for messages only.
    pub program: String,
    /// The source with all its headers.
    pub source: Digest,
    /// The key of the source with the settings that it was embedded with.
    pub base: Digest,
    /// The settings that it was compiled with, device and load-time defines included.
    pub settings: Settings,
    /// The interface that the compiler verified.
    pub interface: InterfaceDigest,
}

crate::wire_struct!(Provenance { program, source, base, settings, interface });

impl Provenance {
    /// The key that a load looks for.
    pub fn key(&self) -> Digest {
        self.settings.key(self.source)
    }

    /// A kernel that only one of the two has, or that has other arguments in the other.
    pub fn differing_kernel<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        let in_both = |kernel: &&(String, u64)| self.interface.contains(kernel) && other.interface.contains(kernel);
        self.interface.iter().chain(&other.interface).find(|kernel| !in_both(kernel)).map(|(name, _)| name.as_str())
    }
}

/// Everything about an artifact except its code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// What it was made from.
    pub provenance: Provenance,
    /// What sort of code it is.
    pub kind: Kind,
    /// Which devices take it.
    pub rule: Rule,
    /// How the binary is compressed.
    pub codec: Codec,
    /// The binary's size.
    pub size: u64,
    /// Its size once compressed.
    pub stored_size: u64,
    /// A hash of the compressed bytes.
    pub checksum: Digest,
}

crate::wire_struct!(Header { provenance, kind, rule, codec, size, stored_size, checksum });

impl Framed for Header {
    // The line end shows up a checkout that converted the file as text.
    const MAGIC: [u8; 8] = *b"CLEMBA\0\n";
}

impl Header {
    /// Decompresses the binary.
    pub fn unpack(&self, payload: &[u8]) -> Result<Vec<u8>, ArtifactError> {
        let binary = (self.size <= MAX_BINARY_SIZE).then(|| self.codec.unpack(payload, self.size as usize));
        binary.flatten().ok_or(ArtifactError::Damaged)
    }
}

impl std::fmt::Display for Header {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} for {}", self.kind, self.rule)
    }
}

/// A header and its compressed binary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Artifact {
    /// The header.
    pub header: Header,
    /// The compressed binary.
    pub payload: Vec<u8>,
}

crate::wire_struct!(Artifact { header, payload });

impl Artifact {
    /// Compresses a binary.
    pub fn new(provenance: Provenance, kind: Kind, rule: Rule, binary: &[u8]) -> Self {
        let (codec, payload) = Codec::pack(binary, kind.is_il() || !rule.get(Fact::CpuFeatures).is_empty());
        let (size, stored_size) = (binary.len() as u64, payload.len() as u64);
        Self {
            header: Header { provenance, kind, rule, codec, size, stored_size, checksum: Digest::of_bytes(&payload) },
            payload,
        }
    }

    /// The bytes that a driver takes.
    pub fn binary(&self) -> Result<Vec<u8>, ArtifactError> {
        self.header.unpack(&self.payload)
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.header.framed(), &self.payload[..]].concat()
    }

    /// Checks and decodes a file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ArtifactError> {
        let (header, payload) = Header::unframe(bytes)?;
        if Digest::of_bytes(payload) != header.checksum {
            return Err(ArtifactError::Damaged);
        }
        Ok(Self { header, payload: payload.into() })
    }

    /// Reads an open file, unless it is too large to be an artifact.
    pub fn read(mut file: std::fs::File) -> Result<Self, ArtifactError> {
        let unreadable = |error: io::Error| ArtifactError::Unreadable(error.to_string());
        let metadata = file.metadata().map_err(unreadable)?;
        if !metadata.is_file() || metadata.len() > MAX_BINARY_SIZE {
            return Err(ArtifactError::NotAnArtifact);
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(unreadable)?;
        Self::from_bytes(&bytes)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn sample(binary: &[u8]) -> Artifact {
        let provenance = Provenance {
            program: "sample.cl".into(),
            source: Digest::of_bytes(binary),
            base: Digest(2),
            settings: Settings::default().with(&crate::Options::new().define("N", 3)).unwrap(),
            interface: vec![("kernel".into(), 4)],
        };
        Artifact::new(provenance, Kind::Native, Rule::default().equals(Fact::Device, "x"), binary)
    }

    fn mutate(random: &mut fastrand::Rng, bytes: &mut Vec<u8>) {
        let at = random.usize(..bytes.len());
        match random.u8(..4) {
            0 => bytes.truncate(at),
            1 => bytes[at] ^= 1 << random.u8(..8),
            2 => bytes.insert(at, random.u8(..)),
            _ => drop(bytes.remove(at)),
        }
    }

    #[test]
    fn any_damage_is_noticed() {
        let binary = b"machine code ".repeat(40);
        let bytes = sample(&binary).to_bytes();
        assert_eq!(Artifact::from_bytes(&bytes).unwrap().binary().unwrap(), binary);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..crate::source::fuzz_rounds(5000) {
            let mut damaged = bytes.clone();
            mutate(&mut random, &mut damaged);
            assert!(Artifact::from_bytes(&damaged).is_err());
        }
    }

    #[test]
    fn nonsense_under_a_valid_checksum_is_survived() {
        let artifact = sample(&b"machine code ".repeat(40));
        let mut random = fastrand::Rng::with_seed(2);
        let mut accepted = 0;
        for _ in 0..crate::source::fuzz_rounds(5000) {
            let (mut body, mut payload) = (wire::encode(&artifact.header), artifact.payload.clone());
            mutate(&mut random, &mut body);
            mutate(&mut random, &mut payload);
            let frame = wire::encode(&(Header::MAGIC, VERSION, body.len() as u32, Digest::of_bytes(&body)));
            if let Ok((header, _)) = Header::unframe(&[frame, body].concat())
                && let Ok(binary) = header.unpack(&payload)
            {
                assert_eq!(binary.len() as u64, header.size);
                accepted += 1;
            }
        }
        assert!(accepted > 0, "the mutations never reached the decompressor");
    }
}
