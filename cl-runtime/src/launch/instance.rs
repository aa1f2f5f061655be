//! A `cl_kernel`, and the calls that set its arguments and queue it.

use super::argument::Raw;
use super::binder::Sink;
use super::meter::{Advice, Meter};
use super::range::Range;
use super::{Described, LaunchError};
use crate::load::{Build, Specialiser};
use crate::{Error, Result};
use cl3::error_codes::{CL_INVALID_KERNEL_NAME, CL_SUCCESS, DLOPEN_FUNCTION_NOT_AVAILABLE};
use opencl3::command_queue::CommandQueue;
use opencl3::device::Device;
use opencl3::event::Event;
use opencl3::kernel::Kernel as RawKernel;
use opencl3::types::cl_event;
use std::ptr;
use std::sync::{Arc, Mutex};

/// What the driver reports for one kernel on one device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(super) argument_count: usize,
    pub(super) work_group_size: usize,
    pub(super) required_size: Option<[usize; 3]>,
    own_local_memory: u64,
    device_local_memory: u64,
}

impl Limits {
    /// Some drivers crash rather than refuse a launch that needs too much.
    #[inline]
    pub(super) fn check_local_memory(&self, for_arguments: u64) -> Result<(), LaunchError> {
        let (needed, limit) = (self.own_local_memory.saturating_add(for_arguments), self.device_local_memory);
        if needed > limit { Err(LaunchError::LocalMemoryTooLarge { needed, limit }) } else { Ok(()) }
    }
}

/// The kernel object that threads take turns with.
pub(crate) struct Slot {
    pub(super) limits: Limits,
    pub(super) instance: Mutex<Instance>,
}

impl Slot {
    pub(super) fn new(build: &Build, device: Device, name: &str) -> Result<Self> {
        let instance = Instance::new(build, device, name)?;
        let kernel = &instance.kernel;
        let limits = Limits {
            argument_count: kernel.num_args()? as usize,
            work_group_size: kernel.get_work_group_size(device.id())?,
            required_size: crate::driver::required_size(kernel, device.id()),
            own_local_memory: kernel.get_local_mem_size(device.id())?,
            device_local_memory: device.local_mem_size()?,
        };
        Ok(Self { limits, instance: Mutex::new(instance) })
    }
}

pub(super) struct Instance {
    kernel: RawKernel,
    /// Present while the kernel runs PoCL's general code.
    general: Option<General>,
}

struct General {
    specialiser: Arc<Specialiser>,
    meter: Meter,
    last_range: Option<Range>,
}

impl General {
    fn new(specialiser: Arc<Specialiser>) -> Self {
        Self { specialiser, meter: Meter::default(), last_range: None }
    }

    #[inline]
    fn advise(&mut self, kernel: &str, range: &Range) -> Advice {
        if self.last_range.replace(*range) != Some(*range) && self.specialiser.has_lost_its_code() {
            return Advice::Specialise;
        }
        match self.meter.advise() {
            Advice::Specialise
                if range.pocl_shape().is_some_and(|shape| self.specialiser.has_shape(kernel, &shape)) =>
            {
                Advice::Nothing
            }
            advice => advice,
        }
    }
}

impl Instance {
    pub fn new(build: &Build, device: Device, name: &str) -> Result<Self> {
        match RawKernel::create(&build.raw, name) {
            Ok(kernel) => Ok(Self { kernel, general: build.specialiser.clone().map(General::new) }),
            Err(error) if error.0 == CL_INVALID_KERNEL_NAME => {
                Err(Error::KernelAbsent { kernel: name.into(), device: device.name()? })
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Queues the kernel. `prepare` sets the arguments, and is told if the kernel object is new.
    ///
    /// # Safety
    /// As for [`Launch::enqueue`](super::Launch::enqueue).
    #[inline]
    pub unsafe fn enqueue(
        &mut self,
        name: &str,
        submission: Submission<'_>,
        prepare: impl FnOnce(&mut Self, bool) -> Result<(), LaunchError>,
    ) -> Result<Option<Event>, LaunchError> {
        let advice = self.general.as_mut().map_or(Advice::Nothing, |general| general.advise(name, submission.range));
        let is_new = matches!(advice, Advice::Specialise) && self.specialise(name);
        let is_timed = matches!(advice, Advice::TimeIt);
        let mut event = ptr::null_mut();
        let event_out = if submission.wants_event || is_timed { &raw mut event } else { ptr::null_mut() };
        let outcome = prepare(self, is_new).and_then(|()| {
            // SAFETY: the arguments are set, and the caller vouches for what the kernel does.
            match unsafe { submission.submit(&self.kernel, event_out) } {
                CL_SUCCESS => Ok(()),
                code => Err(submission.range.explain(code)),
            }
        });
        if let Some(General { meter, .. }) = self.general.as_ref().filter(|_| is_timed) {
            meter.watch(event);
        }
        outcome.map(|()| (!event.is_null()).then(|| Event::new(event)))
    }

    #[cold]
    fn specialise(&mut self, name: &str) -> bool {
        let specialised =
            self.general.take().and_then(|general| RawKernel::create(general.specialiser.program()?, name).ok());
        specialised.map(|kernel| self.kernel = kernel).is_some()
    }

    /// # Safety
    /// Any handle in `raw` must be live.
    #[inline]
    pub unsafe fn set(&mut self, index: usize, raw: &Raw<impl AsRef<[u8]>>) -> Result<(), i32> {
        let (size, value) = match raw {
            Raw::Bytes(bytes) => (bytes.as_ref().len(), bytes.as_ref().as_ptr().cast()),
            Raw::Local(size) => (*size, ptr::null()),
            Raw::Buffer(handle)
            | Raw::Image(handle)
            | Raw::Pipe(handle)
            | Raw::Sampler(handle)
            | Raw::Queue(handle) => (size_of_val(handle), ptr::from_ref(handle).cast()),
            Raw::Svm(address) => {
                // SAFETY: the driver only stores the address.
                return unsafe { cl3::kernel::set_kernel_arg_svm_pointer(self.kernel.get(), index as u32, *address) };
            }
        };
        // SAFETY: `value` is null or points to `size` bytes, and no other thread has this kernel.
        unsafe { cl3::kernel::set_kernel_arg(self.kernel.get(), index as u32, size, value) }
    }
}

impl Sink for Instance {
    #[inline]
    fn accept(&mut self, index: usize, argument: &Described<'_>) -> Result<(), i32> {
        // SAFETY: the argument borrows the objects whose handles it has.
        unsafe { self.set(index, &argument.raw) }
    }
}

/// Where and how a kernel is queued.
#[derive(Clone, Copy)]
pub(super) struct Submission<'a> {
    pub queue: &'a CommandQueue,
    pub range: &'a Range,
    pub after: &'a [cl_event],
    pub wants_event: bool,
}

impl Submission<'_> {
    /// Goes past `cl3`'s wrapper, which always asks for an event.
    ///
    /// # Safety
    /// As for [`Launch::enqueue`](super::Launch::enqueue). `event` is null or writable.
    #[inline]
    unsafe fn submit(&self, kernel: &RawKernel, event: *mut cl_event) -> i32 {
        let Ok(api) = cl3::load_library() else { return DLOPEN_FUNCTION_NOT_AVAILABLE };
        let Self { queue, range, after, .. } = *self;
        let (count, after) = (after.len() as u32, if after.is_empty() { ptr::null() } else { after.as_ptr() });
        let pointer = |sizes: &Option<[usize; 3]>| sizes.as_ref().map_or(ptr::null(), |sizes| sizes.as_ptr());
        // Drivers before OpenCL 2.1 refuse an empty range, and later ones treat it as a marker.
        let code = if range.global.contains(&0) {
            api.clEnqueueMarkerWithWaitList(queue.get(), count, after, event)
        } else {
            let (offset, global, local) = (pointer(&range.offset), range.global.as_ptr(), pointer(&range.local));
            api.clEnqueueNDRangeKernel(
                queue.get(),
                kernel.get(),
                range.dimensions as u32,
                offset,
                global,
                local,
                count,
                after,
                event,
            )
        };
        code.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE)
    }
}
