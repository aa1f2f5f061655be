//! Has source checked or built, and keeps the result.

use super::{State, Supply, WAYS};
use crate::driver;
use crate::error::Result;
use crate::load::piece::{Giver, Piece};
use crate::load::workshop::{Built, Order};
use crate::store::Extent;
use crate::vendor::{Need, Stored};
use cl_embed_core::format::{KernelNote, Kind};
use cl_embed_core::select::{Reason, Way};
use cl_embed_core::workers::lock;
use std::sync::Arc;

impl Supply {
    pub(super) fn admit(&self, state: &mut State, is_throwaway: bool) -> Result<()> {
        if state.keeper.is_capturing() && self.workshop.can_compile() {
            state.passed_over.extend(WAYS[..3].iter().map(|way| (*way, Reason::Capturing)));
            return self.adopt(state, self.workshop.build_for_capture()?, true).map(drop);
        }
        let selected = self.selected(state);
        if selected.1.native.is_ok() || selected.1.intermediate.is_ok() {
            return Ok(());
        }
        match state.keeper.whole_header() {
            Ok(header) if header.kind != Kind::Verdict || self.workshop.can_compile() => {
                state.cached = Some(header.kind);
                state.learn(&header.kernels);
                return Ok(());
            }
            other => drop(state.passed_over.insert(Way::DiskCache, other.err().unwrap_or(Reason::NotCached))),
        }
        if !self.workshop.can_compile() {
            return Err(self.nothing_fits(state));
        }
        let (accepted, whole) = self.workshop.verdict(is_throwaway)?;
        state.learn(&accepted.notes(None));
        match whole.filter(|whole| whole.can_be_kept) {
            Some(whole) => drop(self.adopt(state, whole, true)?),
            None if self.workshop.blueprint.signatures.is_empty() => {
                let outline = cl_embed_core::source::Outline::new(&accepted.expansion.text);
                let written = outline.kernels().filter_map(|item| item.function).map(KernelNote::named);
                state.keeper.keep_verdict(written.chain(accepted.notes(None)).collect());
            }
            None => state.keeper.keep_verdict(accepted.notes(None)),
        }
        Ok(())
    }

    pub(super) fn build(&self, state: &mut State, need: Need<'_>) -> Result<Arc<Piece>> {
        let is_known_good = state.cached.is_some() && state.lacks.is_empty();
        let is_ready = |name: &str| state.keeper.holds_kernel(name);
        let order = need.kernel.map_or(Order::Whole, |name| Order::Kernel(name, &is_ready));
        // Final code is compiled at the launch, so a binary would be a second compile.
        let wants_binary = !(need.is_final && self.hardware().habits.compiles_at_launch) && state.keeper.wants_binary();
        let built = self.workshop.build(order, wants_binary, is_known_good)?;
        if state.cached.is_none() && self.selected(state).1.native.is_ok() && built.extent != Extent::Whole {
            state.keeper.keep_verdict(built.notes.iter().filter(|note| note.lacks.is_some()).cloned().collect());
        }
        let piece = self.adopt(state, built, need.is_final || need.kernel.is_none())?;
        self.require_features(state, need).map(|()| piece)
    }

    /// Keeps what was built. Where that has compiled it, launches use the binary rather than compile again.
    pub(super) fn adopt(&self, state: &mut State, built: Built, is_final: bool) -> Result<Arc<Piece>> {
        state.learn(&built.notes);
        let (entry, is_whole) = (state.keeper.keep(&built), built.extent == Extent::Whole);
        let is_asked = built.can_be_kept && self.hardware().habits.compiles_at_launch;
        let is_spoiled = is_asked && is_whole && entry.as_ref().is_none_or(|entry| entry.header.kind != Kind::Native);
        let reloaded = entry.filter(|_| is_spoiled || is_asked && !is_final).and_then(|entry| {
            let kernel = built.notes.first().map(|note| &*note.name).filter(|_| built.notes.len() == 1);
            let (stored, giver) =
                (Stored { header: &entry.header, payload: &entry.payload }, Giver::Cache(built.extent.clone()));
            self.load(state, stored, Need { kernel, is_final }, Way::Source, giver).ok()
        });
        let piece = match reloaded {
            Some(piece) => piece,
            None => {
                let raw = if is_spoiled { self.workshop.build(Order::Whole, false, false)?.raw } else { built.raw };
                Piece::new(raw, is_whole, Way::Source, Giver::Compiler)
            }
        };
        Ok(self.record(state, piece))
    }

    /// Builds in one go, if that is quicker, what the first uses of all kernels would build one by one.
    pub fn expect_all(&self) -> Result<()> {
        let mut state = lock(&self.state);
        let is_unused = state.pieces.is_empty()
            && self.obtain(&mut state, Need { kernel: None, is_final: self.wants_final_code }, &WAYS[..3]).is_err();
        if is_unused && self.workshop.can_compile() && !self.wants_final_code {
            let built = self.workshop.build(Order::All, state.keeper.wants_binary(), false)?;
            self.adopt(&mut state, built, false)?;
        }
        Ok(())
    }

    /// The driver's binary of the whole program.
    pub fn binary(&self) -> Result<Vec<u8>> {
        let whole = self.whole()?;
        if !self.hardware().habits.compiles_at_launch {
            return driver::binary(&whole.raw);
        }
        let (mut state, need) = (lock(&self.state), Need { kernel: None, is_final: true });
        let spare = match whole.giver {
            Giver::Executable(_) => self.embedded(&mut state, need, whole.way).ok(),
            Giver::Cache(_) => self.cached(&mut state, need).ok(),
            Giver::Compiler => None,
        };
        match spare {
            Some(spare) => driver::binary(&spare.raw),
            None => driver::binary(&self.workshop.build(Order::All, true, false)?.raw),
        }
    }

    /// Caches a whole program that has been built from source, or that nothing has been built of.
    pub fn flush(&self) {
        let _ = self.expect_all();
        let mut state = lock(&self.state);
        state.keeper.update_capture();
        let is_built = state.pieces.iter().any(|piece| piece.is_whole && piece.giver == Giver::Compiler);
        if is_built
            && !state.keeper.whole_header().is_ok_and(|header| header.kind != Kind::Verdict)
            && state.keeper.wants_binary()
            && let Ok(built) = self.workshop.build(Order::All, true, false)
        {
            state.keeper.keep(&built);
        }
    }
}
