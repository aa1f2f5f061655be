//! A header with its code, as it is in a file.

use super::frame::{ArtifactError, Framed};
use super::header::{Code, Header, MAX_BINARY_SIZE, Part, Provenance};
use super::{Codec, version1};
use crate::digest::Digest;
use std::io::{self, Read};

/// How a checkout without Git LFS leaves a large file.
pub const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// A header and its compressed parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Artifact {
    /// The header.
    pub header: Header,
    /// The compressed parts, one after another.
    pub payload: Vec<u8>,
}

crate::wire_struct!(Artifact { header, payload });

impl Header {
    /// Decompresses one part of `payload`.
    pub fn unpack(&self, index: usize, payload: &[u8]) -> Result<Vec<u8>, ArtifactError> {
        let unpacked = self.parts.get(index).filter(|part| part.size <= MAX_BINARY_SIZE).and_then(|part| {
            let start = self.parts[..index]
                .iter()
                .try_fold(0, |start: usize, earlier| start.checked_add(earlier.stored_size as usize))?;
            part.codec.unpack(payload.get(start..)?.get(..part.stored_size as usize)?, part.size as usize)
        });
        unpacked.ok_or(ArtifactError::Damaged)
    }
}

impl Artifact {
    /// Compresses code. With `is_size_first`, a smaller file is worth a slower start.
    pub fn new(provenance: Provenance, code: Code, is_size_first: bool) -> Self {
        let Code { kind, maker, rule, kernels, parts } = code;
        let mut payload = Vec::new();
        let parts = parts.into_iter().map(|(label, bytes)| {
            let (codec, stored) = Codec::pack(&bytes, is_size_first);
            payload.extend_from_slice(&stored);
            Part { label, codec, size: bytes.len() as u64, stored_size: stored.len() as u64 }
        });
        let parts = parts.collect();
        Self {
            header: Header { provenance, kind, maker, rule, kernels, parts, checksum: Digest::of_bytes(&payload) },
            payload,
        }
    }

    /// The first part, which is all of the binary unless its vendor cuts it up.
    pub fn binary(&self) -> Result<Vec<u8>, ArtifactError> {
        self.header.unpack(0, &self.payload)
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.header.framed(), &self.payload[..]].concat()
    }

    /// Checks and decodes a file's bytes, in any format that a release has written.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ArtifactError> {
        if bytes.starts_with(LFS_POINTER) {
            return Err(ArtifactError::Unreadable("it is a Git LFS pointer, so run `git lfs pull`".into()));
        }
        let (header, payload) = match Header::unframe(bytes) {
            Err(ArtifactError::Version(1)) => version1::read(bytes),
            current => current,
        }?;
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
mod tests {
    use super::super::frame::VERSION;
    use super::super::header::Kind;
    use super::*;
    use crate::wire;

    fn sample(binary: &[u8]) -> Artifact {
        Artifact::new(Provenance::default(), Code::whole(Kind::Native, Default::default(), binary.into()), true)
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
        for _ in 0..crate::fuzz_rounds(5000) {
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
        for _ in 0..crate::fuzz_rounds(5000) {
            let (mut body, mut payload) = (wire::encode(&artifact.header), artifact.payload.clone());
            mutate(&mut random, &mut body);
            mutate(&mut random, &mut payload);
            let frame = wire::encode(&(Header::MAGIC, VERSION, body.len() as u32, Digest::of_bytes(&body)));
            if let Ok((header, _)) = Header::unframe(&[frame, body].concat())
                && let Ok(binary) = header.unpack(0, &payload)
            {
                assert_eq!(binary.len() as u64, header.parts[0].size);
                accepted += 1;
            }
        }
        assert!(accepted > 0, "the mutations never reached the decompressor");
    }
}
