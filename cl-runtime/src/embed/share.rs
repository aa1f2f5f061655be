//! Lets equal loads share one build, for as long as any of them is alive.

use crate::error::Result;
use crate::launch::{Loaded, Program};
use crate::load::{Blueprint, SourceText};
use cl_embed_core::digest::Digest;
use cl_embed_core::settings::Options;
use cl_embed_core::sorted::SortedMap;
use cl_embed_core::workers::lock;
use opencl3::context::Context;
use std::sync::{Arc, Mutex, Weak};

type Cell = Arc<Mutex<Weak<Loaded>>>;

// A live program retains its context, so the handles in its key cannot have been reused.
static CELLS: Mutex<SortedMap<Digest, Cell>> = Mutex::new(SortedMap::new());

/// Gives an equal live program, waiting for a thread that is loading it, or loads it.
pub(super) fn load(blueprint: Blueprint, context: &Context, options: &Options) -> Result<Program> {
    let handles: Vec<_> = context.devices().iter().map(|&device| device as usize).collect();
    // Two programs can have one source and differ in their binaries. A define that repeats a default still outdoes a winner.
    let holdings =
        (blueprint.binaries.as_ptr() as usize, matches!(blueprint.source, SourceText::Omitted), &blueprint.winners);
    let added = (!blueprint.winners.0.is_empty()).then(|| format!("{options:?}"));
    let settings =
        (blueprint.provenance.settings.with(options)?, added, options.skip_cache, options.specialise_at_once);
    let key = Digest::of(&(context.get() as usize, handles, &blueprint.provenance, settings, holdings));
    let cell = {
        let mut cells = lock(&CELLS);
        if cells.len().is_power_of_two() {
            cells.retain(|_, cell| Arc::strong_count(cell) > 1 || lock(cell).strong_count() > 0);
        }
        cells.get_or_insert(key, Cell::default()).clone()
    };
    let mut shared = lock(&cell);
    let loaded = shared.upgrade().map_or_else(|| Loaded::new(blueprint, context, options).map(Arc::new), Ok)?;
    *shared = Arc::downgrade(&loaded);
    Ok(Program { loaded })
}
