//! [`Compute`] itself.

use super::devices;
use crate::error::{Error, Result};
use crate::watch::profile::{self, Activity};
use crate::watch::{Ledger, sanitizer};
use crate::{driver, env};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::event::Event;
use opencl3::memory::ClMem;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A device, a context for it alone, and an in-order queue that records timings.
///
/// Once a launch on its queue has failed, each read or map is an error that names the kernel, until one has
/// returned that error and another kernel is launched.
#[derive(Debug)]
pub struct Compute {
    pub(super) ledger: Arc<Ledger>,
    queue: CommandQueue,
    context: Context,
    device: Device,
}

impl Compute {
    /// Takes the most capable device: a separate GPU before an integrated one, a CPU last.
    ///
    /// `CL_EMBED_DEVICE` narrows the choice to `gpu`, `cpu`, a device's number, or the devices
    /// whose name or platform contains its text. `CL_EMBED_SANITIZE` takes the sanitizer instead.
    pub fn best() -> Result<Self> {
        let allowed = devices::allowed()?;
        if env::is_logging() {
            env::log(format_args!("chose {}, of {} devices", devices::label(allowed[0].1), allowed.len()));
        }
        Self::on(allowed[0].1)
    }

    /// One for each device that [`best`](Self::best) chooses among, the most capable first.
    ///
    /// A device that cannot be opened is left out, unless all are so.
    ///
    /// ```
    /// for gpu in cl_embed::Compute::all()? {
    ///     println!("{}", gpu.device().name()?);
    /// }
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    pub fn all() -> Result<Vec<Self>> {
        let (opened, failed): (Vec<_>, Vec<_>) =
            devices::allowed()?.into_iter().map(|(_, device)| Self::on(device)).partition(Result::is_ok);
        if opened.is_empty() { failed } else { opened }.into_iter().collect()
    }

    /// Takes this device.
    pub fn new(device: Device) -> Result<Self> {
        let is_live = is_simulator(device) || driver::is_device(device.id());
        if is_live { Self::on(device) } else { Err(Error::OpenCl(opencl3::error_codes::CL_INVALID_DEVICE)) }
    }

    fn on(device: Device) -> Result<Self> {
        let (context, log) = match is_simulator(device) {
            true => sanitizer::Log::with_context().map(|(context, log)| (context, Some(log)))?,
            false => (Context::from_device(&device)?, None),
        };
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;
        Ok(Self {
            ledger: Ledger::open(&queue, log, &crate::vendor::Hardware::of(device).habits),
            queue,
            context,
            device,
        })
    }

    /// The device.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The context.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The queue.
    pub fn queue(&self) -> &CommandQueue {
        &self.queue
    }

    /// Waits for the queued work, and fails if any of it has.
    pub fn finish(&self) -> Result<()> {
        self.ledger.settle(self.ledger.in_turn(|| self.queue.finish()).map_err(Error::from))
    }

    /// Not every driver checks that an object is of the queue's context, or of the right kind.
    pub(super) fn require_own(&self, object: &impl ClMem, kinds: &[u32]) -> Result<()> {
        match (object.context()? == self.context.get(), kinds.contains(&object.mem_type()?)) {
            (false, _) => Err(Error::OpenCl(opencl3::error_codes::CL_INVALID_CONTEXT)),
            (_, false) => Err(Error::OpenCl(opencl3::error_codes::CL_INVALID_MEM_OBJECT)),
            _ => Ok(()),
        }
    }

    /// Queues a copy, which the profile shows under `name`.
    pub(super) fn start(
        &self,
        name: &str,
        enqueue: impl FnOnce(&CommandQueue) -> opencl3::Result<Event>,
    ) -> Result<Event> {
        let queued = profile::is_on().then(Instant::now);
        let event =
            self.ledger.in_turn(|| enqueue(&self.queue)).or_else(|error| self.ledger.settle(Err(error.into())))?;
        queued.into_iter().for_each(|queued| profile::command(Activity::Copy, name, &event, queued));
        self.ledger.record_copy(name, &event);
        Ok(event)
    }

    /// Waits for a copy. One that brings data to the host also fails if earlier work has.
    pub(super) fn wait(&self, event: &Event, is_read: bool) -> Result<()> {
        let outcome =
            self.ledger.in_turn(|| event.wait()).and_then(|()| event.command_execution_status()).map_err(Error::from);
        let outcome = outcome.and_then(|status| if status.0 < 0 { Err(Error::OpenCl(status.0)) } else { Ok(()) });
        if is_read || outcome.is_err() {
            return self.ledger.settle(outcome);
        }
        self.ledger.tidy();
        outcome
    }
}

fn is_simulator(device: Device) -> bool {
    sanitizer::is_on() && sanitizer::device().is_ok_and(|simulator| simulator.id() == device.id())
}

impl Drop for Compute {
    fn drop(&mut self) {
        match self.ledger.close(&self.queue) {
            Err(error) if std::thread::panicking() => env::print(format_args!("{error}")),
            Err(error) => panic!("{error}"),
            Ok(()) => {}
        }
    }
}

/// Waits for a command, and gives the time that the device spent on it.
///
/// Its queue must record timings, as a [`Compute`]'s does.
pub fn elapsed(event: &Event) -> Result<Duration> {
    event.wait()?;
    Ok(Duration::from_nanos(event.profiling_command_end()?.saturating_sub(event.profiling_command_start()?)))
}
