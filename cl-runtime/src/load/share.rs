//! Lets equal loads share one build, for as long as any of them is alive.

use super::Loaded;
use crate::Result;
use crate::digest::Digest;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

type Cell = Arc<Mutex<Weak<Loaded>>>;

// A live program retains its context, so the handles in its key cannot have been reused.
static CELLS: Mutex<BTreeMap<Digest, Cell>> = Mutex::new(BTreeMap::new());

/// Gives the live program with this key, waiting for a thread that is loading it, or loads it.
pub(super) fn once(key: Digest, load: impl FnOnce() -> Result<Loaded>) -> Result<Arc<Loaded>> {
    let cell = {
        let mut cells = CELLS.lock().unwrap_or_else(PoisonError::into_inner);
        cells.retain(|_, cell| {
            Arc::strong_count(cell) > 1 || cell.lock().is_ok_and(|program| program.strong_count() > 0)
        });
        cells.entry(key).or_default().clone()
    };
    let mut shared = cell.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(loaded) = shared.upgrade() {
        return Ok(loaded);
    }
    let loaded = Arc::new(load()?);
    *shared = Arc::downgrade(&loaded);
    Ok(loaded)
}
