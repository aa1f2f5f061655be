//! Runs jobs side by side, within Cargo's job limit.

use crate::session::lock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread;

fn jobserver() -> Option<&'static jobserver::Client> {
    static CLIENT: OnceLock<Option<jobserver::Client>> = OnceLock::new();
    // SAFETY: Cargo names descriptors that it has left open for us, and `true` has them checked.
    let from_cargo = || unsafe { jobserver::Client::from_env_ext(true) }.client.ok();
    let own = || jobserver::Client::new(thread::available_parallelism().ok()?.get() - 1).ok();
    CLIENT.get_or_init(|| from_cargo().or_else(own)).as_ref()
}

/// Applies `job` to each item, and keeps their order.
pub(crate) fn map<I: Sync, T: Send>(items: &[I], job: impl Fn(&I) -> T + Sync) -> Vec<T> {
    let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for (index, item) in indexes.map_while(|index| Some((index, items.get(index)?))) {
            let result = job(item);
            lock(&results).push((index, result));
        }
    };
    let (sender, tokens) = mpsc::channel();
    let helper = (items.len() > 1)
        .then(jobserver)
        .flatten()
        .and_then(|client| client.clone().into_helper_thread(move |token| drop(sender.send(token))).ok());
    thread::scope(|scope| {
        if let Some(helper) = &helper {
            (1..items.len()).for_each(|_| helper.request_token());
            scope.spawn(move || {
                for token in tokens.into_iter().flatten() {
                    scope.spawn(move || {
                        work();
                        drop(token);
                    });
                }
            });
        }
        // This thread runs on the token that Cargo holds for the process.
        work();
        drop(helper);
    });
    let mut results = std::mem::take(&mut *lock(&results));
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
