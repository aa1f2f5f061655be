//! A launch whose arguments are set once.

use super::argument::{Argument, Described, Raw};
use super::binder::{Arguments, Binder, Sink};
use super::builder::{Launch, require_event};
use super::instance::{Instance, failure};
use super::loaded::{KernelRef, Loaded};
use super::range::{Counting, Size, Sizes};
use crate::driver::{Range, Submission};
use crate::error::{LaunchError, Result};
use crate::interop;
use cl3::{command_queue, memory, sampler};
use opencl3::command_queue::CommandQueue;
use opencl3::event::Event;
use opencl3::types::cl_event;
use smallvec::SmallVec;
use std::sync::Arc;

/// A launch that can be repeated at the cost of one driver call, from [`Launch::bind`].
pub struct Bound {
    instance: Instance,
    arguments: Retained,
    sizes: Sizes,
    range: Range,
    queue: CommandQueue,
    after: Vec<Event>,
    name: String,
    loaded: Arc<Loaded>,
    device: usize,
}

// SAFETY: OpenCL objects may be used from any thread, and `&mut self` guards the kernel object.
unsafe impl Send for Bound {}

impl<A: Arguments> Launch<'_, A> {
    /// Checks the arguments once, for a launch that is repeated on `queue`.
    ///
    /// The result keeps the buffers alive without borrowing them, so they can be read in between.
    ///
    /// ```
    /// # cl_embed::include_kernel!(mod minna = "../cl-embed/minna.cl");
    /// # let gpu = cl_embed::Compute::best()?;
    /// # let (program, device) = (minna::load(gpu.context())?, gpu.device().id());
    /// # let (a, b, mut c) = (gpu.upload(&[1f32; 128])?, gpu.upload(&[2f32; 128])?, gpu.zeros::<f32>(128)?);
    /// let mut bound = program.vecadd(&a, &b, &mut c).global(128).bind(gpu.queue())?;
    /// unsafe { bound.enqueue()? };
    /// unsafe { bound.set("a", &b)?.resize(64)?.enqueue()? };
    /// assert_eq!(gpu.download(&c)?[63..65], [4.0, 3.0]);
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    pub fn bind(&self, queue: &CommandQueue) -> Result<Bound> {
        let (kernel, mut arguments) = (self.kernel, Retained::default());
        let (name, device) = (kernel.state.name.to_string(), kernel.loaded.index_for(queue)?);
        let supply = kernel.loaded.devices[device].supply()?;
        let instance = kernel.new_instance(supply)?;
        let range = self.sizes.check(&instance.limits).map_err(|problem| failure(&name, problem))?;
        let local_memory = kernel.meet(
            Binder::run(&self.arguments, kernel.parameters(), instance.limits.argument_count, &mut arguments),
            supply,
        )?;
        if !supply.hardware().habits.checks_local_memory {
            instance.limits.check_local_memory(local_memory).map_err(|problem| failure(&name, problem))?;
        }
        // SAFETY: the launch borrows these events.
        let after = self.after.iter().map(|&event| unsafe { interop::event_from_raw(event) }).collect::<Result<_>>()?;
        // SAFETY: the queue is borrowed.
        let queue = unsafe { interop::queue_from_raw(queue.get()) }?;
        Ok(Bound {
            instance,
            arguments,
            sizes: self.sizes,
            range,
            queue,
            after,
            name,
            loaded: kernel.loaded.clone(),
            device,
        })
    }
}

impl Bound {
    /// Replaces the argument of this name. For source made at run time, give its position, as in `"2"`.
    pub fn set(&mut self, name: &str, argument: impl Argument) -> Result<&mut Self> {
        let (kernel, mut new) =
            (KernelRef { loaded: &self.loaded, state: self.loaded.listed(&self.name) }, Retained::default());
        let index =
            kernel.parameters().iter().position(|expected| expected.parameter.name == name).or(name.parse().ok());
        let demands = index.ok_or_else(|| LaunchError::UnknownArgument { name: name.into() }).and_then(|index| {
            Binder::run_one(
                index,
                argument.describe(),
                kernel.parameters(),
                self.instance.limits.argument_count,
                &mut new,
            )
        });
        kernel.meet(demands, self.loaded.devices[self.device].supply()?)?;
        // The old argument is released with `new`.
        self.arguments
            .all
            .iter_mut()
            .filter(|old| Some(old.index) == index)
            .zip(&mut new.all)
            .for_each(|(old, new)| std::mem::swap(old, new));
        self.arguments.local_memory = None;
        Ok(self)
    }

    /// Replaces the size that was given to `global`, `cover` or `groups`, and keeps its meaning.
    pub fn resize(&mut self, size: impl Into<Size>) -> Result<&mut Self> {
        let unit = self.sizes.global.map_or(Counting::Items, |(_, unit)| unit);
        self.change(Sizes { global: Some((size.into(), unit)), ..self.sizes })
    }

    /// Replaces the work-group's size.
    pub fn local(&mut self, size: impl Into<Size>) -> Result<&mut Self> {
        self.change(Sizes { local: Some(size.into()), ..self.sizes })
    }

    /// Replaces the first work-item's global id.
    pub fn offset(&mut self, offset: impl Into<Size>) -> Result<&mut Self> {
        self.change(Sizes { offset: Some(offset.into()), ..self.sizes })
    }

    fn change(&mut self, sizes: Sizes) -> Result<&mut Self> {
        (self.range, self.sizes) =
            (sizes.check(&self.instance.limits).map_err(|problem| failure(&self.name, problem))?, sizes);
        Ok(self)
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
        let submission = Submission { queue: &self.queue, range: &self.range, after: &after };
        let mut set_arguments = |instance: &mut Instance, is_new: bool| match self.arguments.local_memory {
            Some(local_memory) if !is_new => Ok(local_memory),
            // SAFETY: the caller vouches for the arguments' types.
            _ => unsafe { self.arguments.set_on(instance, is_new) }.map_err(|problem| failure(&self.name, problem)),
        };
        // SAFETY: the caller's promise is the same.
        unsafe {
            self.instance.enqueue(
                self.loaded.devices[self.device].supply()?,
                submission,
                wants_event,
                &mut set_arguments,
            )
        }
    }
}

impl std::fmt::Debug for Bound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bound").field("kernel", &self.name).field("range", &self.range).finish()
    }
}

/// Arguments that hold a reference to each of their objects, as a `cl_kernel` does not.
///
/// They reach the driver only at a launch: it may take a number for a handle, and follow it.
#[derive(Default)]
struct Retained {
    all: Vec<Held>,
    /// What they ask for, once all of them are set.
    local_memory: Option<u64>,
}

struct Held {
    index: usize,
    raw: Raw<SmallVec<[u8; 16]>>,
    is_set: bool,
}

impl Retained {
    unsafe fn set_on(&mut self, instance: &mut Instance, is_new: bool) -> Result<u64, LaunchError> {
        for Held { index, raw, is_set } in self.all.iter_mut().filter(|held| is_new || !held.is_set) {
            // SAFETY: each handle is retained.
            unsafe { instance.set(*index, raw) }
                .map_err(|code| LaunchError::ArgumentRefused { index: *index, code })?;
            *is_set = true;
        }
        let sizes = self.all.iter().map(|held| if let Raw::Local(size) = held.raw { size as u64 } else { 0 });
        Ok(*self.local_memory.insert(sizes.fold(0, u64::saturating_add)))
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
        self.all.push(Held { index, raw, is_set: false });
        Ok(())
    }
}

impl Drop for Retained {
    fn drop(&mut self) {
        for Held { raw, .. } in &self.all {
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
