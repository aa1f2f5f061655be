//! Keeps another context's objects from a kernel: a driver crashes on those of another driver.

use cl3::sampler::{CL_SAMPLER_CONTEXT, get_sampler_info};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::CL_INVALID_CONTEXT;
use opencl3::memory::{CL_MEM_CONTEXT, get_mem_object_info};
use std::ffi::c_void;

/// More than the objects that most launches take.
const SLOTS: usize = 32;

/// The handles that have lately been found to be of one context, which spares most launches the question.
///
/// A new object at the address of one of those goes unasked.
pub(super) struct Members {
    context: usize,
    known: [usize; SLOTS],
    /// The slot that the next one takes. Slots chosen by address would let two arguments evict each other at every launch.
    next: usize,
}

impl Members {
    pub fn of(context: &Context) -> Self {
        Self { context: context.get() as usize, known: [0; SLOTS], next: 0 }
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
        if handle != 0 && self.known.iter().all(|known| *known != handle) {
            if context_of()? != self.context {
                return Err(CL_INVALID_CONTEXT);
            }
            (self.known[self.next], self.next) = (handle, (self.next + 1) % SLOTS);
        }
        Ok(())
    }
}

#[test]
fn the_objects_of_a_repeated_launch_are_asked_about_once_wherever_they_lie() {
    let (mut members, questions) = (Members { context: 7, known: [0; SLOTS], next: 0 }, std::cell::Cell::new(0));
    let ask = || {
        questions.set(questions.get() + 1);
        Ok(7)
    };
    for round in 0..3 * SLOTS {
        members.require((round % SLOTS + 1) * 31 * 4096, &ask).unwrap();
    }
    assert_eq!((questions.get(), members.require(8, &|| Ok(9))), (SLOTS, Err(CL_INVALID_CONTEXT)));
}
