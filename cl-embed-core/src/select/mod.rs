//! Which binaries a device may be given, and in what order. Loading and every report ask here.

mod reason;

pub use reason::{Reason, Way};

use crate::digest::Digest;
use crate::format::{Header, Kind};
use crate::identity::{Fact, Identity, Mismatch, Version};
use std::cmp::Reverse;

/// A program on a device, as far as the choice depends on them.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// The device.
    pub device: &'a Identity,
    /// The program's key with its device defines filled in, and with them left open, as a
    /// vendor's prebuilt file has them.
    pub keys: [Digest; 2],
    /// Whether there is source, and the device has a compiler.
    pub can_compile: bool,
}

/// For each way, the indexes of the headers to try, best first, or why there are none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// For [`Way::EmbeddedBinary`].
    pub native: Result<Vec<usize>, Reason>,
    /// For [`Way::EmbeddedIl`].
    pub intermediate: Result<Vec<usize>, Reason>,
}

/// Ranks the headers for a device.
pub fn select(wanted: Wanted<'_>, headers: &[Header]) -> Selection {
    let [native, intermediate] = [false, true].map(|is_il| {
        let of_way = headers.iter().enumerate().filter(|(_, header)| header.kind.is_il() == is_il);
        let (with_key, others): (Vec<_>, Vec<_>) =
            of_way.partition(|(_, header)| wanted.keys.contains(&header.provenance.key()));
        let fits = |(_, header): &&(usize, &Header)| header.rule.check(wanted.device).is_ok();
        let mut fitting: Vec<_> = with_key.iter().filter(fits).collect();
        if fitting.is_empty() {
            if others.iter().any(|other| fits(&other)) {
                return Err(Reason::OtherSettings);
            }
            let nearest = if with_key.is_empty() { &others } else { &with_key };
            let misses = nearest.iter().filter_map(|(_, header)| header.rule.check(wanted.device).err());
            return Err(misses.max_by_key(Mismatch::fact).map_or(Reason::NoneEmbedded, Reason::OtherDevice));
        }
        fitting.retain(|(_, header)| !(header.kind == Kind::Spirv && wanted.can_compile));
        // Of the architectures that serve a card, the latest knows most about it.
        let architecture = |header: &Header| Version::parse(header.rule.get(Fact::ComputeCapability));
        let rank = |header: &Header| (header.kind, header.maker, Reverse(architecture(header)));
        crate::sorted::sort_by(&mut fitting, |first, second| rank(first.1).cmp(&rank(second.1)));
        if fitting.is_empty() {
            Err(Reason::SourcePreferred)
        } else {
            Ok(fitting.iter().map(|(index, _)| *index).collect())
        }
    });
    Selection { native, intermediate }
}
