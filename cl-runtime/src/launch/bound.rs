//! A launch whose arguments are set once.

use super::argument::Raw;
use super::binder::Sink;
use super::builder::require_event;
use super::instance::{Instance, Submission};
use super::kernel::failure;
use super::range::Range;
use super::{Arguments, Binder, Described, Launch, LaunchError};
use crate::{Program, Result, interop};
use cl3::{command_queue, memory, sampler};
use opencl3::command_queue::CommandQueue;
use opencl3::event::Event;
use opencl3::types::cl_event;
use smallvec::SmallVec;

/// A launch that can be repeated at the cost of one driver call, from [`Launch::bind`].
pub struct Bound {
    name: String,
    instance: Instance,
    arguments: Retained,
    range: Range,
    queue: CommandQueue,
    after: Vec<Event>,
    /// Puts off PoCL's cache entry or capture until this has been launched.
    _program: Program,
}

// SAFETY: OpenCL objects may be used from any thread, and `&mut self` guards the kernel object.
unsafe impl Send for Bound {}

impl Bound {
    pub(super) fn new(launch: &Launch<'_, impl Arguments>, queue: &CommandQueue) -> Result<Self> {
        let kernel = launch.kernel;
        let on_device = kernel.program.on_queue(queue)?;
        let limits = kernel.slot(on_device)?.limits;
        let mut instance = Instance::new(on_device.build()?, on_device.device, kernel.name())?;
        let mut arguments = Retained(Vec::new());
        let range = launch.sizes.check(&limits).and_then(|range| {
            limits.check_local_memory(Binder::run(
                &launch.arguments,
                kernel.signature(),
                limits.argument_count,
                &mut arguments,
            )?)?;
            arguments.set_on(&mut instance).map(|()| range)
        });
        // SAFETY: the launch borrows these events.
        let after = launch.after.iter().map(|&event| unsafe { interop::event_from_raw(event) });
        Ok(Self {
            name: kernel.name().into(),
            instance,
            arguments,
            range: range.map_err(|problem| failure(kernel.name(), problem))?,
            // SAFETY: the queue is borrowed.
            queue: unsafe { interop::queue_from_raw(queue.get()) }?,
            after: after.collect::<Result<_>>()?,
            _program: kernel.program.clone(),
        })
    }

    /// Queues the kernel again.
    ///
    /// # Safety
    /// As for [`Launch::enqueue`].
    #[inline]
    pub unsafe fn enqueue(&mut self) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.submit([], false) }.map(drop)
    }

    /// Queues the kernel again, to run after `events`, and gives the event of its end.
    ///
    /// # Safety
    /// As for [`Launch::enqueue`].
    pub unsafe fn enqueue_after<'e>(&mut self, events: impl IntoIterator<Item = &'e Event>) -> Result<Event> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.submit(events, true) }.and_then(require_event)
    }

    #[inline]
    unsafe fn submit<'e>(
        &mut self,
        events: impl IntoIterator<Item = &'e Event>,
        wants_event: bool,
    ) -> Result<Option<Event>> {
        let after: SmallVec<[cl_event; 4]> =
            self.after.iter().map(Event::get).chain(events.into_iter().map(Event::get)).collect();
        let submission = Submission { queue: &self.queue, range: &self.range, after: &after, wants_event };
        let prepare = |instance: &mut Instance, is_new| if is_new { self.arguments.set_on(instance) } else { Ok(()) };
        // SAFETY: the caller's promise is the same.
        unsafe { self.instance.enqueue(&self.name, submission, prepare) }
            .map_err(|problem| failure(&self.name, problem))
    }
}

impl std::fmt::Debug for Bound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bound").field("kernel", &self.name).field("range", &self.range).finish()
    }
}

/// Arguments that hold a reference to each of their objects, as a `cl_kernel` does not.
struct Retained(Vec<(usize, Raw<Vec<u8>>)>);

impl Retained {
    fn set_on(&self, instance: &mut Instance) -> Result<(), LaunchError> {
        self.0.iter().try_for_each(|&(index, ref raw)| {
            // SAFETY: each handle is retained.
            unsafe { instance.set(index, raw) }.map_err(|code| LaunchError::ArgumentRefused { index, code })
        })
    }
}

impl Sink for Retained {
    fn accept(&mut self, index: usize, argument: &Described<'_>) -> Result<(), i32> {
        // SAFETY: the argument borrows the objects whose handles it has.
        let raw = unsafe {
            match argument.raw {
                Raw::Bytes(bytes) => Raw::Bytes(bytes.into()),
                Raw::Svm(address) => Raw::Svm(address),
                Raw::Local(size) => Raw::Local(size),
                Raw::Buffer(null) if null.is_null() => Raw::Buffer(null),
                Raw::Buffer(handle) | Raw::Image(handle) | Raw::Pipe(handle) => {
                    memory::retain_mem_object(handle).map(|()| Raw::Buffer(handle))?
                }
                Raw::Sampler(handle) => sampler::retain_sampler(handle).map(|()| Raw::Sampler(handle))?,
                Raw::Queue(handle) => command_queue::retain_command_queue(handle).map(|()| Raw::Queue(handle))?,
            }
        };
        self.0.push((index, raw));
        Ok(())
    }
}

impl Drop for Retained {
    fn drop(&mut self) {
        for (_, raw) in &self.0 {
            // SAFETY: `accept` retained each of these once.
            let _ = unsafe {
                match *raw {
                    Raw::Buffer(handle) if !handle.is_null() => memory::release_mem_object(handle),
                    Raw::Sampler(handle) => sampler::release_sampler(handle),
                    Raw::Queue(handle) => command_queue::release_command_queue(handle),
                    _ => Ok(()),
                }
            };
        }
    }
}
