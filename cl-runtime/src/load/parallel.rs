//! Loads many programs at once.

use crate::{Embedded, Program, Result};
use opencl3::context::Context;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

/// How far [`load_all`] has come.
#[derive(Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The program that has just finished.
    pub name: &'static str,
    /// How it ended.
    pub result: &'a Result<Program>,
    /// How many have finished.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

/// Loads programs in parallel, and gives their results in the order of `programs`.
///
/// `progress` runs on the calling thread. While the results are alive, a module's own `load`
/// shares them at no cost.
pub fn load_all(
    context: &Context,
    programs: &[&Embedded],
    mut progress: impl FnMut(Progress<'_>),
) -> Vec<Result<Program>> {
    // Drivers run their compilers on the calling thread, and those recurse deeply.
    const STACK_SIZE: usize = 8 << 20;
    let next = AtomicUsize::new(0);
    let (sender, receiver) = mpsc::channel();
    let work = |sender: mpsc::Sender<_>| {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for (index, program) in indexes.map_while(|index| Some((index, programs.get(index)?))) {
            let _ = sender.send((index, program.load(context)));
        }
    };
    let mut results = Vec::new();
    thread::scope(|scope| {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(programs.len());
        let spawn = |sender| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, move || work(sender));
        if (0..threads).filter(|_| spawn(sender.clone()).is_ok()).count() == 0 {
            work(sender.clone());
        }
        drop(sender);
        for (index, result) in receiver {
            progress(Progress {
                name: programs[index].name(),
                result: &result,
                done: results.len() + 1,
                total: programs.len(),
            });
            results.push((index, result));
        }
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
