//! Keeps another context's objects from a kernel: a driver crashes on those of another driver.

use cl3::sampler::{CL_SAMPLER_CONTEXT, get_sampler_info};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::CL_INVALID_CONTEXT;
use opencl3::memory::{CL_MEM_CONTEXT, get_mem_object_info};
use std::ffi::c_void;

/// A prime, as handles are aligned addresses.
const SLOTS: usize = 31;

/// The handles that have lately been found to be of one context, which spares most launches the question.
///
/// A new object at the address of one of those goes unasked.
pub(super) struct Members {
    context: usize,
    known: [usize; SLOTS],
}

impl Members {
    pub fn of(context: &Context) -> Self {
        Self { context: context.get() as usize, known: [0; SLOTS] }
    }

    /// Takes a live memory object, or null.
    #[inline]
    pub fn require_memory(&mut self, handle: *mut c_void) -> Result<(), i32> {
        self.require(handle as usize, &|| Ok(isize::from(get_mem_object_info(handle, CL_MEM_CONTEXT)?) as usize))
    }

    /// Takes a live sampler.
    pub fn require_sampler(&mut self, handle: *mut c_void) -> Result<(), i32> {
        self.require(handle as usize, &|| Ok(isize::from(get_sampler_info(handle, CL_SAMPLER_CONTEXT)?) as usize))
    }

    #[inline]
    pub fn require_queue(&mut self, queue: &CommandQueue) -> Result<(), i32> {
        self.require(queue.get() as usize, &|| Ok(queue.context().map_err(|error| error.0)? as usize))
    }

    #[inline]
    fn require(&mut self, handle: usize, context_of: &dyn Fn() -> Result<usize, i32>) -> Result<(), i32> {
        let slot = &mut self.known[handle % SLOTS];
        if *slot != handle && handle != 0 {
            if context_of()? != self.context {
                return Err(CL_INVALID_CONTEXT);
            }
            *slot = handle;
        }
        Ok(())
    }
}
