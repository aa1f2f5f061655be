//! One launch, as it is put together.

use super::argument::Argument;
use super::binder::{Arguments, Binder, Checked, Demands};
use super::instance::{Instance, failure};
use super::loaded::KernelRef;
use super::range::{Counting, Size, Sizes};
use crate::driver::Submission;
use crate::error::{Error, LaunchError, Result};
use opencl3::command_queue::CommandQueue;
use opencl3::event::Event;
use opencl3::types::cl_event;
use smallvec::SmallVec;

/// A kernel with its arguments, waiting for its sizes and a queue.
#[derive(Debug)]
#[must_use = "a launch does nothing until it is enqueued"]
pub struct Launch<'a, A> {
    pub(super) kernel: KernelRef<'a>,
    pub(super) arguments: A,
    pub(super) sizes: Sizes,
    /// Handles of events that are borrowed for `'a`.
    pub(super) after: SmallVec<[cl_event; 4]>,
}

impl<'a, A> Launch<'a, A> {
    #[inline]
    pub(super) fn new(kernel: KernelRef<'a>, arguments: A) -> Self {
        Self { kernel, arguments, sizes: Sizes::default(), after: SmallVec::new() }
    }
}

impl<'a, A: Arguments> Launch<'a, A> {
    /// Adds the next argument of a kernel that was looked up by name.
    #[inline]
    pub fn arg<B: Argument>(self, argument: B) -> Launch<'a, Checked<'a, A, B>> {
        self.and(None, argument)
    }

    /// Adds an argument by its name in the kernel.
    #[inline]
    pub fn named<B: Argument>(self, name: &'a str, argument: B) -> Launch<'a, Checked<'a, A, B>> {
        self.and(Some(name), argument)
    }

    #[inline]
    fn and<B>(self, name: Option<&'a str>, argument: B) -> Launch<'a, Checked<'a, A, B>> {
        let Self { kernel, arguments: earlier, sizes, after } = self;
        Launch { kernel, arguments: Checked { earlier, name, argument }, sizes, after }
    }

    /// Sets the number of work-items. With none, the launch does nothing.
    #[inline]
    pub fn global(mut self, size: impl Into<Size>) -> Self {
        self.sizes.global = Some((size.into(), Counting::Items));
        self
    }

    /// Sets the number of work-items to `size`, rounded up to whole work-groups. The kernel must ignore the extra ones.
    ///
    /// ```
    /// # cl_embed::include_kernel!(mod minna = "../cl-embed/minna.cl");
    /// # let gpu = cl_embed::Compute::best()?;
    /// # let (program, device) = (minna::load(gpu.context())?, gpu.device().id());
    /// # let (a, b, mut c) = (gpu.upload(&[1f32; 128])?, gpu.upload(&[2f32; 128])?, gpu.zeros::<f32>(128)?);
    /// unsafe { program.vecadd(&a, &b, &mut c).cover(100).local(64).enqueue(gpu.queue())? };
    /// assert_eq!(gpu.download(&c)?[127], 3.0);
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    #[inline]
    pub fn cover(mut self, size: impl Into<Size>) -> Self {
        self.sizes.global = Some((size.into(), Counting::ItemsAtLeast));
        self
    }

    /// Sets the number of work-groups: `.groups(16).local(64)` launches 1024 work-items.
    #[inline]
    pub fn groups(mut self, count: impl Into<Size>) -> Self {
        self.sizes.global = Some((count.into(), Counting::Groups));
        self
    }

    /// Sets the work-group's size. The default is the kernel's required size, or the driver's choice.
    #[inline]
    pub fn local(mut self, size: impl Into<Size>) -> Self {
        self.sizes.local = Some(size.into());
        self
    }

    /// Sets the first work-item's global id.
    #[inline]
    pub fn offset(mut self, offset: impl Into<Size>) -> Self {
        self.sizes.offset = Some(offset.into());
        self
    }

    /// Makes the kernel wait for these events.
    ///
    /// ```
    /// # cl_embed::include_kernel!(mod minna = "../cl-embed/minna.cl");
    /// # let gpu = cl_embed::Compute::best()?;
    /// # let (program, device) = (minna::load(gpu.context())?, gpu.device().id());
    /// # let (a, b, mut c) = (gpu.upload(&[1f32; 128])?, gpu.upload(&[2f32; 128])?, gpu.zeros::<f32>(128)?);
    /// let mut d = gpu.zeros::<f32>(128)?;
    /// let first = unsafe { program.vecadd(&a, &b, &mut c).global(128).enqueue_with_event(gpu.queue())? };
    /// unsafe { program.vecadd(&c, &c, &mut d).global(128).after([&first]).enqueue(gpu.queue())? };
    /// assert_eq!(gpu.download(&d)?, [6.0; 128]);
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    #[inline]
    pub fn after(mut self, events: impl IntoIterator<Item = &'a Event>) -> Self {
        self.after.extend(events.into_iter().map(Event::get));
        self
    }

    /// Queues the kernel, and returns without waiting for it. Its first launch readies it, which may take a compile.
    ///
    /// # Safety
    /// - The kernel must stay within its buffers and be free of data races, also with other
    ///   commands and with any mapping of a buffer that it writes.
    /// - The queue and the arguments must be of the program's context. Nearly all that are not give an error.
    /// - Shared virtual memory and host memory that it uses must outlive it.
    /// - Where the kernel has no embedded interface, as with [`RuntimeSource`](crate::embed::RuntimeSource),
    ///   the arguments must have its types.
    #[inline]
    pub unsafe fn enqueue(&self, queue: &CommandQueue) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.submit(queue, false) }.map(drop)
    }

    /// Queues the kernel, and gives the event of its end.
    ///
    /// # Safety
    /// As for [`enqueue`](Self::enqueue).
    pub unsafe fn enqueue_with_event(&self, queue: &CommandQueue) -> Result<Event> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.submit(queue, true) }.and_then(require_event)
    }

    #[inline]
    unsafe fn submit(&self, queue: &CommandQueue, wants_event: bool) -> Result<Option<Event>> {
        let parameters = self.kernel.parameters();
        let bind = |instance: &mut Instance| {
            Binder::run(&self.arguments, parameters, instance.limits.argument_count, instance)
        };
        // SAFETY: the caller's promise is the same.
        unsafe { submit(self.kernel, &self.sizes, (queue, &self.after), wants_event, &bind) }
    }
}

/// All of a launch that does not depend on its arguments' types, so that users compile it for none of them.
unsafe fn submit(
    kernel: KernelRef<'_>,
    sizes: &Sizes,
    (queue, after): (&CommandQueue, &[cl_event]),
    wants_event: bool,
    bind: &dyn Fn(&mut Instance) -> Result<Demands, LaunchError>,
) -> Result<Option<Event>> {
    let (supply, mut instance) = kernel.instance(kernel.loaded.index_for(queue)?)?;
    let range = sizes.check(&instance.limits).map_err(|problem| failure(&kernel.state.name, problem))?;
    let mut set_arguments = |instance: &mut Instance, _| kernel.meet(bind(instance), supply);
    // SAFETY: the caller's promise is the same.
    unsafe { instance.enqueue(supply, Submission { queue, range: &range, after }, wants_event, &mut set_arguments) }
}

pub(super) fn require_event(event: Option<Event>) -> Result<Event> {
    event.ok_or(Error::OpenCl(opencl3::error_codes::CL_INVALID_EVENT))
}
