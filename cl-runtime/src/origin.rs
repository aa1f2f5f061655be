//! Which way a program came to a device, and why.

use crate::artifact::Header;
use crate::digest::Digest;
use crate::identity::{Identity, Mismatch};
use std::fmt;

/// A way to get a program onto a device, fastest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Way {
    /// Native code from the executable.
    EmbeddedBinary,
    /// What an earlier run on this machine built.
    DiskCache,
    /// PTX or SPIR-V from the executable.
    EmbeddedIl,
    /// An online build.
    Source,
}

/// Why a [`Way`] was passed over.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The executable holds nothing of that kind.
    #[error("none is embedded")]
    NoneEmbedded,
    /// What it holds was built with other defines or options.
    #[error("built with other defines or options")]
    OtherSettings,
    /// What it holds was built for other devices or drivers. This is the nearest miss.
    #[error("built for {0}")]
    OtherDevice(Mismatch),
    /// The driver refused it, with this log.
    #[error("refused by the driver: {0}")]
    Refused(String),
    /// SPIR-V is hardly faster than source, and lacks the device's own macros.
    #[error("source is preferred to SPIR-V")]
    SourcePreferred,
    /// [`Options::specialise_at_once`](crate::Options::specialise_at_once) rules it out.
    #[error("it would not be specialised")]
    NotSpecialised,
    /// `CL_EMBED_CAPTURE` is set, and a capture is made from a fresh build.
    #[error("a capture is being made")]
    Capturing,
    /// The cache is switched off.
    #[error("switched off")]
    CacheOff,
    /// The cache has no such entry.
    #[error("no entry")]
    NotCached,
    /// The entry failed its checks, and will be replaced.
    #[error("the entry is damaged")]
    CacheDamaged,
    /// The cache cannot be used, for this reason.
    #[error("unusable: {0}")]
    CacheUnusable(String),
    /// The device cannot build source.
    #[error("the device has no compiler")]
    NoCompiler,
    /// The load failed on this device, with this message.
    #[error("{0}")]
    Failed(String),
}

impl Reason {
    /// Why none of these binaries has one of `keys` and fits the device.
    #[doc(hidden)]
    pub fn for_miss(headers: impl Iterator<Item = Header>, keys: [Digest; 2], device: &Identity) -> Self {
        let (with_key, others): (Vec<_>, Vec<_>) = headers.partition(|header| keys.contains(&header.provenance.key()));
        let verdicts = |headers: &[Header]| headers.iter().map(|header| header.rule.check(device)).collect::<Vec<_>>();
        if verdicts(&others).iter().any(Result::is_ok) {
            return Self::OtherSettings;
        }
        let misses =
            verdicts(if with_key.is_empty() { &others } else { &with_key }).into_iter().filter_map(Result::err);
        misses.max_by_key(Mismatch::fact).map_or(Self::NoneEmbedded, Self::OtherDevice)
    }
}

/// How a program was loaded on one device.
///
/// It displays as `embedded binary`, `disk cache`, `embedded IL` or `source`, followed by the
/// reasons against the faster ways.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub(crate) way: Option<Way>,
    pub(crate) passed_over: Vec<(Way, Reason)>,
}

impl Origin {
    /// The way taken, or `None` where the program is not available on the device.
    pub fn way(&self) -> Option<Way> {
        self.way
    }

    /// The ways that were considered first, each with the reason against it.
    pub fn passed_over(&self) -> &[(Way, Reason)] {
        &self.passed_over
    }

    pub(crate) fn reasons(&self) -> String {
        let reasons = self.passed_over.iter().map(|(way, reason)| {
            let subject = match way {
                Way::EmbeddedBinary => "binary",
                Way::DiskCache => "cache",
                Way::EmbeddedIl => "IL",
                Way::Source => "source",
            };
            format!("{subject}: {reason}")
        });
        reasons.collect::<Vec<_>>().join("; ")
    }
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::EmbeddedBinary => "embedded binary",
            Self::DiskCache => "disk cache",
            Self::EmbeddedIl => "embedded IL",
            Self::Source => "source",
        })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.way {
            Some(way) => write!(f, "{way}")?,
            None => f.write_str("unavailable")?,
        }
        if self.passed_over.is_empty() { Ok(()) } else { write!(f, " ({})", self.reasons()) }
    }
}
