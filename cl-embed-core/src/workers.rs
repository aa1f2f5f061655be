//! The one pool of workers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

/// Drivers run their compilers on the calling thread, and those recurse deeply.
const STACK_SIZE: usize = 8 << 20;

/// Locks a mutex whose value a panic cannot leave half changed.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One permit for each processor beyond the first.
pub fn spare_processors() -> impl Iterator<Item = ()> + Send {
    (1..thread::available_parallelism().map_or(1, usize::from)).map(drop)
}

/// Applies `job` to each item, and keeps their order.
///
/// One worker starts at once, and another for each of `permits`, which it holds until it ends.
/// `finished` runs on the calling thread with each index and result, and is dropped after the last.
pub fn map<I: Sync, T: Send, P: Send>(
    items: &[I],
    permits: impl Iterator<Item = P> + Send,
    job: impl Fn(&I) -> T + Sync,
    mut finished: impl FnMut(usize, &T),
) -> Vec<T> {
    let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::channel());
    let work = &|sender: mpsc::Sender<_>, _permit: Option<P>| {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for (index, item) in indexes.map_while(|index| Some((index, items.get(index)?))) {
            // A panic must arrive too, or the caller would wait for permits for ever.
            let _ = sender.send((index, std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| job(item)))));
        }
    };
    let mut results = Vec::new();
    thread::scope(|scope| {
        let spawn = move |sender, permit| {
            thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, move || work(sender, permit)).is_ok()
        };
        if items.len() < 2 || !spawn(sender.clone(), None) {
            work(sender, None);
        } else {
            let more = move || permits.take(items.len() - 1).all(|permit| spawn(sender.clone(), Some(permit)));
            let _ = thread::Builder::new().spawn_scoped(scope, more);
        }
        for (index, result) in receiver.iter().take(items.len()) {
            result.iter().for_each(|result| finished(index, result));
            results.push((index, result));
        }
        drop(finished);
    });
    crate::sorted::sort_by(&mut results, |first, second| first.0.cmp(&second.0));
    results.into_iter().map(|(_, result)| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
}
