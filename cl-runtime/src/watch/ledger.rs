//! Remembers the commands on a queue, because a read can succeed after one of them has failed.

use super::sanitizer::Log;
use crate::error::{Error, Result};
use crate::vendor::Habits;
use cl_embed_core::workers::lock;
use opencl3::command_queue::CommandQueue;
use opencl3::event::{CL_COMPLETE, Event};
use opencl3::types::cl_event;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

/// Each ledger, by its queue's handle, which its owner keeps alive.
static LEDGERS: Mutex<Vec<(usize, Weak<Ledger>)>> = Mutex::new(Vec::new());
/// Changes whenever a ledger comes or goes.
static GENERATION: AtomicUsize = AtomicUsize::new(1);
/// How many free events go by between looks at the earlier ones.
const BATCH: usize = 64;
/// Past this many, the oldest get one last look. A failure spreads to the commands that are queued behind it.
const MOST_PENDING: usize = 1 << 14;

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    entries: Mutex<Entries>,
    /// Whether the failure has been returned, so that a new launch starts afresh.
    is_reported: AtomicBool,
    /// Whether a launch since the last read waits for events, which the host may have yet to set.
    may_be_blocked: AtomicBool,
    /// The address of [`Entries::latest`], which spares a repeated launch the lock.
    latest_address: AtomicUsize,
    sanitizer: Option<Arc<Log>>,
    is_single_threaded: bool,
}

#[derive(Debug, Default)]
struct Entries {
    pending: VecDeque<Pending>,
    /// The last command, with an event or without.
    latest: Option<Arc<str>>,
    failure: Option<Error>,
    /// Such events are many. Others are looked at sooner, as they keep their commands' buffers alive.
    has_free_events: bool,
}

#[derive(Debug)]
struct Pending {
    event: Event,
    command: Arc<str>,
    /// Whether it is the command's own event, and not one that it waits for.
    is_on_queue: bool,
}

impl Entries {
    /// Forgets the commands that have ended, and keeps the first failure. One can fail while earlier ones run.
    fn review(&mut self, is_thorough: bool) {
        let mut ended = self.pending.len().saturating_sub(MOST_PENDING);
        for (position, Pending { event, command, is_on_queue }) in self.pending.iter().enumerate() {
            let code = event.command_execution_status().map_or(CL_COMPLETE, |status| status.0);
            if code < CL_COMPLETE {
                self.failure.get_or_insert_with(|| Error::CommandFailed { command: command.to_string(), code });
            }
            // The queue is in order, and rusticl marks only the last of a batch as complete.
            if code == CL_COMPLETE && *is_on_queue || code <= CL_COMPLETE && position == ended {
                ended = ended.max(position + 1);
            } else if !is_thorough && position >= ended {
                break;
            }
        }
        self.pending.drain(..ended);
    }

    fn add(&mut self, event: Event, command: &Arc<str>, is_on_queue: bool) {
        if !self.has_free_events || (self.pending.len() + 1).is_multiple_of(BATCH) {
            self.review(false);
        }
        self.pending.push_back(Pending { event, command: command.clone(), is_on_queue });
    }
}

impl Ledger {
    /// Starts one. It must be [closed](Self::close) before the queue is released.
    pub fn open(queue: &CommandQueue, sanitizer: Option<Arc<Log>>, habits: &Habits) -> Arc<Self> {
        let entries = Mutex::new(Entries { has_free_events: habits.has_free_events, ..Entries::default() });
        let ledger =
            Arc::new(Self { entries, sanitizer, is_single_threaded: habits.is_single_threaded, ..Self::default() });
        lock(&LEDGERS).push((queue.get() as usize, Arc::downgrade(&ledger)));
        GENERATION.fetch_add(1, Ordering::Release);
        ledger
    }

    /// Makes a call on the queue or its context, while no other thread makes one on any, if the driver needs that.
    #[inline]
    pub fn in_turn<T>(&self, call: impl FnOnce() -> T) -> T {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = self.is_single_threaded.then(|| lock(&TURN));
        call()
    }

    /// Gives the sanitizer's findings that no call has returned.
    pub fn close(&self, queue: &CommandQueue) -> Result<()> {
        lock(&LEDGERS).retain(|(handle, _)| *handle != queue.get() as usize);
        GENERATION.fetch_add(1, Ordering::Release);
        // A driver crashes if the process ends while it is compiling for a launch.
        let is_running = !std::mem::take(&mut lock(&self.entries).pending).is_empty()
            && !self.may_be_blocked.load(Ordering::Relaxed);
        if is_running || self.sanitizer.is_some() {
            let _ = self.in_turn(|| queue.finish());
        }
        self.sanitizer.as_ref().map_or(Ok(()), |log| log.check())
    }

    /// Notes a command that has been queued. The sanitizer runs it now, so that its findings come from its own call.
    #[inline]
    pub fn record(
        &self,
        queue: &CommandQueue,
        command: &Arc<str>,
        event: Option<Event>,
        after: &[cl_event],
    ) -> Result<()> {
        let address = command.as_ptr() as usize;
        let is_repeat =
            self.latest_address.load(Ordering::Relaxed) == address && !self.is_reported.load(Ordering::Relaxed);
        if is_repeat && event.is_none() && after.is_empty() && self.sanitizer.is_none() {
            return Ok(());
        }
        let mut entries = lock(&self.entries);
        if self.is_reported.load(Ordering::Relaxed) {
            self.is_reported.store(false, Ordering::Relaxed);
            entries.failure = None;
        }
        if self.latest_address.load(Ordering::Relaxed) != address {
            self.latest_address.store(address, Ordering::Relaxed);
            entries.latest = Some(command.clone());
        }
        // Intel's runtime skips a launch that waits for a failed event, and reports it as complete.
        // SAFETY: the launch borrows these events.
        let awaited = after.iter().filter_map(|&event| unsafe { crate::interop::event_from_raw(event) }.ok());
        awaited.for_each(|event| entries.add(event, command, false));
        event.into_iter().for_each(|event| entries.add(event, command, true));
        drop(entries);
        if !after.is_empty() {
            self.may_be_blocked.store(true, Ordering::Relaxed);
        }
        if self.sanitizer.is_none() || self.may_be_blocked.load(Ordering::Relaxed) {
            return Ok(());
        }
        self.settle(self.in_turn(|| queue.finish()).map_err(Error::from))
    }

    /// Lets go of the commands that have ended, and so of the dropped buffers that their events keep alive.
    pub fn tidy(&self) {
        let mut entries = lock(&self.entries);
        let is_short = entries.pending.len() <= BATCH;
        entries.review(is_short);
    }

    /// Notes a copy, whose end shows that all before it have ended.
    pub fn record_copy(&self, name: &str, event: &Event) {
        // SAFETY: the event is borrowed.
        if let Ok(event) = unsafe { crate::interop::event_from_raw(event.get()) } {
            lock(&self.entries).add(event, &format!("a {name}").into(), true);
        }
    }

    /// Takes the outcome of a call that has waited for the queue, and puts any earlier failure in its place.
    pub fn settle<T>(&self, outcome: Result<T>) -> Result<T> {
        use opencl3::error_codes::{
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_INVALID_COMMAND_QUEUE, CL_OUT_OF_RESOURCES,
        };
        let mut entries = lock(&self.entries);
        self.may_be_blocked.store(false, Ordering::Relaxed);
        entries.review(true);
        entries.failure = entries.failure.take().or(self.sanitizer.as_ref().and_then(|log| log.check().err()));
        if let Some(failure) = &entries.failure {
            self.is_reported.store(true, Ordering::Relaxed);
            return Err(failure.clone());
        }
        // A GPU reports a kernel's fault through whichever call comes next.
        match (outcome, &entries.latest) {
            (
                Err(Error::OpenCl(
                    code @ (CL_OUT_OF_RESOURCES
                    | CL_INVALID_COMMAND_QUEUE
                    | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                    | ..=-9999),
                )),
                Some(latest),
            ) => Err(Error::CommandFailed { command: format!("{latest}, or a command before it,"), code }),
            (outcome, _) => outcome,
        }
    }
}

/// The ledger of the queue that was used last, which spares each launch a search.
#[derive(Default)]
pub(crate) struct LedgerCache {
    key: (usize, usize),
    ledger: Option<Arc<Ledger>>,
}

impl LedgerCache {
    #[inline]
    pub fn of(&mut self, queue: &CommandQueue) -> Option<&Ledger> {
        let key = (queue.get() as usize, GENERATION.load(Ordering::Acquire));
        if key != self.key {
            let ledger =
                lock(&LEDGERS).iter().find(|(handle, _)| *handle == key.0).and_then(|(_, ledger)| ledger.upgrade());
            *self = Self { key, ledger };
        }
        self.ledger.as_deref()
    }
}
