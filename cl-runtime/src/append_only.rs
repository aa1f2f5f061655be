//! A map that lends out its values while other threads add to it.

use cl_embed_core::sorted::SortedMap;
use cl_embed_core::workers::lock;
use std::sync::{Arc, Mutex};

pub(crate) struct AppendOnly<V>(Mutex<SortedMap<String, Arc<V>>>);

impl<V> Default for AppendOnly<V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<V> AppendOnly<V> {
    pub fn get(&self, key: &str) -> Option<&V> {
        // SAFETY: no value is removed or replaced, so each lives as long as `self`, and none moves.
        lock(&self.0).get(key).map(|value| unsafe { &*Arc::as_ptr(value) })
    }

    /// The value under `key`, which is `value` unless there was one.
    pub fn insert(&self, key: &str, value: V) -> &V {
        // SAFETY: as in `get`.
        unsafe { &*Arc::as_ptr(lock(&self.0).get_or_insert(key.into(), Arc::new(value))) }
    }
}
