//! Buffers mapped into host memory.

use crate::{Error, Result, compute};
use bytemuck::Pod;
use opencl3::command_queue::CommandQueue;
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, cl_map_flags};
use std::ops::{Deref, DerefMut};

/// A buffer's elements, readable until this is dropped.
#[derive(Debug)]
pub struct Mapped<'a, T> {
    queue: &'a CommandQueue,
    buffer: &'a Buffer<T>,
    start: *mut T,
    length: usize,
}

impl<'a, T: Pod> Mapped<'a, T> {
    pub(crate) fn new(queue: &'a CommandQueue, buffer: &'a Buffer<T>, flags: cl_map_flags) -> Result<Self> {
        let length = compute::buffer_length(buffer)?;
        let mut start = std::ptr::null_mut();
        // SAFETY: the range lies within the buffer, and the call blocks until it is mapped.
        unsafe { queue.enqueue_map_buffer(buffer, CL_BLOCKING, flags, 0, length * size_of::<T>(), &mut start, &[]) }?;
        let mapped = Self { queue, buffer, start: start.cast(), length };
        if mapped.start.is_aligned() { Ok(mapped) } else { Err(Error::Misaligned(align_of::<T>())) }
    }
}

impl<T> Deref for Mapped<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the range is mapped, aligned and `Pod`. The borrow keeps safe writers away.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }
}

impl<T> Drop for Mapped<'_, T> {
    fn drop(&mut self) {
        // SAFETY: this buffer was mapped at this address, and no slice outlives the guard.
        let unmapped = unsafe { self.queue.enqueue_unmap_mem_object(self.buffer.get(), self.start.cast(), &[]) };
        // The buffer may go on to another queue. A failure here shows in the queue's next call.
        let _ = unmapped.and_then(|event| event.wait());
    }
}

/// A buffer's elements, writable until this is dropped.
#[derive(Debug)]
pub struct MappedMut<'a, T>(Mapped<'a, T>);

impl<'a, T: Pod> MappedMut<'a, T> {
    pub(crate) fn new(queue: &'a CommandQueue, buffer: &'a mut Buffer<T>) -> Result<Self> {
        Mapped::new(queue, buffer, CL_MAP_READ | CL_MAP_WRITE).map(Self)
    }
}

impl<T> Deref for MappedMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for MappedMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for reading, and the buffer is mapped for writing and borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.0.start, self.0.length) }
    }
}
