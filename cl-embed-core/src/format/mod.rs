//! The one format of embedded, cached and captured binaries, and what an executable says of a program.

mod artifact;
mod codec;
mod frame;
mod header;
mod manifest;
mod signature;
mod version1;

pub use artifact::{Artifact, LFS_POINTER};
pub use frame::{ArtifactError, FRAME_SIZE, Framed, body_size};
pub use header::{
    Code, Codec, EXTENSION, Header, InterfaceDigest, KernelNote, Kind, MAX_BINARY_SIZE, Maker, Part, Provenance,
};
pub use manifest::Manifest;
pub use signature::{Access, Element, Parameter, ParameterKind};
