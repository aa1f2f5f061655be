//! Gives the driver a binary from the executable or the cache.

use super::{State, Supply};
use crate::driver::{self, Devices};
use crate::error::{Error, Result};
use crate::load::piece::{Giver, Piece};
use crate::load::workshop::Built;
use crate::store::Extent;
use crate::vendor::{Need, Stored};
use crate::watch::profile::{self, Activity};
use cl_embed_core::format::{KernelNote, Kind};
use cl_embed_core::select::{Reason, Way};
use opencl3::kernel::Kernel;
use std::sync::Arc;

impl Supply {
    /// SPIR-V is worth caching, unless that compiles kernels that may never run. NVIDIA would only hand the same PTX back.
    fn keeps(&self, state: &State, stored: Stored<'_>) -> bool {
        let compiles_nothing_extra =
            || self.workshop.blueprint.signatures.len() == 1 && self.hardware().vendor.can_compile_extra();
        stored.header.kind == Kind::Spirv
            && (!self.hardware().habits.compiles_at_launch || compiles_nothing_extra())
            && state.keeper.wants_binary()
    }

    /// Gives no reason if the executable has nothing for the device.
    pub(super) fn embedded(&self, state: &mut State, need: Need<'_>, way: Way) -> Result<Piece, Option<Reason>> {
        let (selected, mut reason) = (self.selected(state), None);
        let (headers, selection) = &*selected;
        for &index in
            (if way == Way::EmbeddedIl { &selection.intermediate } else { &selection.native }).iter().flatten()
        {
            let stored = Stored { header: &headers[index], payload: self.shortlist[index].payload };
            match self.load(state, stored, need, way, Giver::Executable(index)) {
                Ok(piece) => {
                    if !self.keeps(state, stored) {
                        return Ok(piece);
                    }
                    let notes = piece.kernels.iter().map(|name| KernelNote::named(name)).collect();
                    state.keeper.keep(&Built {
                        raw: piece.raw.clone(),
                        extent: Extent::Whole,
                        notes,
                        can_be_kept: true,
                    });
                    if !self.hardware().habits.compiles_at_launch {
                        return Ok(piece);
                    }
                    let compiled = self.cached(state, need).map(|compiled| Piece { way, ..compiled });
                    return compiled
                        .or_else(|_| self.load(state, stored, need, way, Giver::Executable(index)).map_err(Some));
                }
                Err(why) => reason = Some(why),
            }
        }
        Err(reason)
    }

    pub(super) fn cached(&self, state: &mut State, need: Need<'_>) -> Result<Piece, Option<Reason>> {
        let (cache, mut reason) = (state.keeper.cache.clone()?, Reason::NotCached);
        let partial = need.kernel.map(|name| [Extent::Kernel(name.into()), Extent::Rest]);
        for extent in [Extent::Whole].into_iter().chain(partial.into_iter().flatten()) {
            let loaded = cache.read(self.provenance(), &self.hardware().rule, &extent).and_then(|entry| {
                let has_kernel = entry.header.kernels.iter().any(|note| Some(&*note.name) == need.kernel);
                if entry.header.kind == Kind::Verdict || extent != Extent::Whole && !has_kernel {
                    return Err(Reason::NotCached);
                }
                self.load(
                    state,
                    Stored { header: &entry.header, payload: &entry.payload },
                    need,
                    Way::DiskCache,
                    Giver::Cache(extent.clone()),
                )
            });
            match loaded {
                Ok(piece) => return Ok(piece),
                Err(Reason::NotCached) => {}
                Err(why) => {
                    if matches!(why, Reason::CacheDamaged | Reason::Refused(_)) {
                        cache.remove(self.provenance(), &self.hardware().rule, &extent);
                    }
                    reason = why;
                }
            }
        }
        Err(Some(reason))
    }

    /// Gives a binary to the driver.
    pub(super) fn load(
        &self,
        state: &mut State,
        stored: Stored<'_>,
        need: Need<'_>,
        way: Way,
        giver: Giver,
    ) -> Result<Piece, Reason> {
        if let Some((_, reason)) = state.refused.iter().find(|(refused, _)| *refused == giver) {
            return Err(reason.clone());
        }
        let (hardware, ids) = (self.hardware(), [self.device.id()]);
        let devices = Devices { context: self.context(), ids: &ids };
        let name = format!("{} ({})", self.provenance().program, stored.header.kind);
        let loaded = profile::span(Activity::Load, &name, || {
            hardware.vendor.admits(&hardware.identity, devices, stored)?;
            // Once a tenth of a large program is in use, loading the rest kernel by kernel would cost more than all at once.
            let (used, all) =
                (state.pieces.iter().filter(|piece| piece.giver == giver).count(), stored.header.kernels.len());
            let unpacked = hardware
                .vendor
                .unpack(stored, Need { kernel: need.kernel.filter(|_| all < 20 || 10 * used < all), ..need })?;
            if need.is_final && unpacked.escort.as_ref().is_some_and(|escort| !escort.is_final()) {
                return Err(Reason::NotSpecialised);
            }
            let own = self.workshop.with_compiler(self.keeps(state, stored), |compiler| compiler.options(""));
            let options = format!("{own} {}", unpacked.options);
            // SAFETY: the header's rule matches this device, and the bytes are either part of the
            // executable or have passed their checksum.
            let raw = unsafe { devices.load(stored.header.kind, &unpacked.binary, options.trim()) }
                .map_err(Reason::Refused)?;
            unpacked.escort.iter().try_for_each(|escort| escort.confirm()).map_err(Reason::CacheUnusable)?;
            let is_whole = unpacked.is_complete && !matches!(giver, Giver::Cache(Extent::Rest | Extent::Kernel(_)));
            let piece = Piece { escort: unpacked.escort, ..Piece::new(Arc::new(raw), is_whole, way, giver.clone()) };
            let mut promised = stored
                .header
                .kernels
                .iter()
                .filter(|note| note.lacks.is_none() && (is_whole || Some(&*note.name) == need.kernel));
            if let Some(note) = promised.find(|note| !piece.kernels.contains(&note.name)) {
                return Err(Reason::Refused(format!("it does not list `{}`", note.name)));
            }
            // Some drivers look at the code only when a kernel is made, which others will do for a whole program.
            if let Some(first) = driver::kernel_names(&piece.raw).next().filter(|_| need.kernel.is_none()) {
                Kernel::create(&piece.raw, first).map_err(|error| Reason::Refused(Error::from(error).to_string()))?;
            }
            Ok(piece)
        });
        match &loaded {
            Ok(_) => state.learn(&stored.header.kernels),
            Err(reason @ Reason::Refused(_)) => state.refused.push((giver, reason.clone())),
            Err(_) => {}
        }
        loaded
    }
}
