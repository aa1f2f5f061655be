//! Making, filling and copying buffers.

use super::station::Compute;
use crate::error::{Error, Result};
use crate::watch::profile::{self, Activity};
use bytemuck::Pod;
use opencl3::command_queue::CommandQueue;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_OBJECT_BUFFER, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_mem};
use std::ops::{Bound, RangeBounds};
use std::ptr;

/// A copy that is under way. It owns the host's memory, and dropping it waits.
#[derive(Debug)]
#[must_use = "dropping a transfer waits for it"]
pub struct Transfer<'a, T> {
    compute: &'a Compute,
    /// An empty copy has none.
    event: Option<Event>,
    data: Vec<T>,
    is_read: bool,
}

impl<T> Transfer<'_, T> {
    /// Waits for the copy, and gives the data that was read, or gives back the data that was written.
    pub fn wait(mut self) -> Result<Vec<T>> {
        let outcome = self.event.take().map_or(Ok(()), |event| self.compute.wait(&event, self.is_read));
        outcome.map(|()| std::mem::take(&mut self.data))
    }
}

impl<T> Drop for Transfer<'_, T> {
    fn drop(&mut self) {
        // The driver may still be using memory that it has not said it is done with.
        if self.event.as_ref().is_some_and(|event| self.compute.ledger.in_turn(|| event.wait()).is_err()) {
            std::mem::forget(std::mem::take(&mut self.data));
        }
    }
}

impl Compute {
    /// Makes a buffer that holds a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        buffer_size::<T>(data.len())?;
        self.ledger.tidy();
        let (flags, host) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, data.as_ptr().cast_mut().cast());
        // SAFETY: the driver only reads `data`, and has done so when the call returns.
        let create = || unsafe { Buffer::create(self.context(), flags, data.len(), host) };
        Ok(profile::span(Activity::Copy, &"upload", || self.ledger.in_turn(create))?)
    }

    /// Makes a buffer of `length` zeroed elements.
    pub fn zeros<T: Pod>(&self, length: usize) -> Result<Buffer<T>> {
        // Up to here a copy is quicker than a command, for which some drivers must first compile.
        const COPIED_UP_TO: usize = 1 << 20;
        if buffer_size::<T>(length)? <= COPIED_UP_TO {
            return self.upload(&vec![T::zeroed(); length]);
        }
        self.ledger.tidy();
        // SAFETY: no host memory is involved.
        let mut buffer = unsafe { Buffer::create(self.context(), CL_MEM_READ_WRITE, length, ptr::null_mut()) }?;
        self.fill(&mut buffer, .., T::zeroed())?;
        // The buffer may go on to another queue, which would not wait for this one.
        self.ledger.in_turn(|| self.queue().finish())?;
        self.ledger.tidy();
        Ok(buffer)
    }

    /// Replaces a buffer's contents, once the queued work is done.
    pub fn write<T: Pod>(&self, buffer: &mut Buffer<T>, data: &[T]) -> Result<()> {
        require_same_size(size_of_val(data), buffer.size()?)?;
        self.span(buffer, ..)?;
        // SAFETY: the write blocks, so `data` outlives it.
        self.wait(
            &self.start("write", |queue| unsafe { queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, data, &[]) })?,
            false,
        )
    }

    /// Copies a buffer to the host, once the queued work is done.
    pub fn download<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        self.read(buffer, .., CL_BLOCKING)?.wait()
    }

    /// Starts to copy a range of elements to the host, after the queued work, and returns at once.
    ///
    /// ```
    /// # let gpu = cl_embed::Compute::best()?;
    /// let mut buffer = gpu.upload(&[1, 2, 3, 4])?;
    /// let writing = gpu.write_range(&mut buffer, 2, vec![30, 40])?;
    /// let reading = gpu.read_range(&buffer, 1..3)?;
    /// assert_eq!(reading.wait()?, [2, 30]);
    /// writing.wait()?;
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    pub fn read_range<T: Pod>(&self, buffer: &Buffer<T>, range: impl RangeBounds<usize>) -> Result<Transfer<'_, T>> {
        self.read(buffer, range, CL_NON_BLOCKING)
    }

    fn read<T: Pod>(&self, buffer: &Buffer<T>, range: impl RangeBounds<usize>, blocks: u32) -> Result<Transfer<'_, T>> {
        let (offset, count) = self.span(buffer, range)?;
        let mut data = vec![T::zeroed(); count];
        let event = (count > 0).then(|| {
            // SAFETY: the transfer keeps the memory until the read has ended, and any bytes are a valid `T`.
            self.start("read", |queue| unsafe { queue.enqueue_read_buffer(buffer, blocks, offset, &mut data, &[]) })
        });
        Ok(self.under_way(event.transpose()?, data, true))
    }

    /// Starts to copy `data` into a buffer from element `start` on, after the queued work, and returns at once.
    pub fn write_range<T: Pod>(&self, buffer: &mut Buffer<T>, start: usize, data: Vec<T>) -> Result<Transfer<'_, T>> {
        let (offset, count) = self.span(buffer, start..start.saturating_add(data.len()))?;
        let event = (count > 0).then(|| {
            // SAFETY: the transfer keeps the memory until the write has ended.
            self.start("write", |queue| unsafe {
                queue.enqueue_write_buffer(buffer, CL_NON_BLOCKING, offset, &data, &[])
            })
        });
        Ok(self.under_way(event.transpose()?, data, false))
    }

    fn under_way<T>(&self, event: Option<Event>, data: Vec<T>, is_read: bool) -> Transfer<'_, T> {
        // A failure shows when the transfer is waited for.
        let _ = self.ledger.in_turn(|| self.queue().flush());
        Transfer { compute: self, event, data, is_read }
    }

    /// Queues a copy of a range of `from` into `to`, from element `start` on.
    ///
    /// ```
    /// # let gpu = cl_embed::Compute::best()?;
    /// let (from, mut to) = (gpu.upload(&[1, 2, 3])?, gpu.zeros::<i32>(4)?);
    /// gpu.fill(&mut to, ..2, 9)?;
    /// gpu.copy(&from, 1.., &mut to, 2)?;
    /// assert_eq!(gpu.download(&to)?, [9, 9, 2, 3]);
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    pub fn copy<T: Pod>(
        &self,
        from: &Buffer<T>,
        range: impl RangeBounds<usize>,
        to: &mut Buffer<T>,
        start: usize,
    ) -> Result<()> {
        let (source, count) = self.span(from, range)?;
        let (target, _) = self.span(to, start..start.saturating_add(count))?;
        // SAFETY: both ranges lie within their buffers.
        self.start_unless_empty("copy", count, |queue| unsafe {
            queue.enqueue_copy_buffer(from, to, source, target, count * size_of::<T>(), &[])
        })
    }

    /// Queues setting a range of elements to `value`.
    pub fn fill<T: Pod>(&self, buffer: &mut Buffer<T>, range: impl RangeBounds<usize>, value: T) -> Result<()> {
        let ((offset, count), bytes) = (self.span(buffer, range)?, bytemuck::bytes_of(&value));
        // A pattern is a power of two, of at most 128 bytes, and a wider one is quicker.
        let widest = 1 << (offset | (count * bytes.len()) | 128).trailing_zeros();
        let pattern: Vec<_> = bytes.iter().copied().cycle().take(widest).collect();
        if count > 0 && (0..bytes.len() + widest).any(|at| bytes[at % bytes.len()] != pattern[at % widest]) {
            const SEED_SIZE: usize = 64 << 10;
            let seed = self.upload(&vec![value; count.min(SEED_SIZE.div_ceil(bytes.len()))])?;
            return self.repeat((seed.get(), seed.size()?), buffer.get(), offset, count * bytes.len());
        }
        // SAFETY: the pattern is copied before the call returns, and its width divides the range.
        self.start_unless_empty("fill", count, |queue| unsafe {
            let filled = cl3::command_queue::enqueue_fill_buffer(
                queue.get(),
                buffer.get(),
                pattern.as_ptr().cast(),
                widest,
                offset,
                count * bytes.len(),
                0,
                ptr::null(),
            );
            Ok(Event::new(filled?))
        })
    }

    /// Queues filling `size` bytes of `target` from `offset` on, with a seed buffer and then with what is filled so far.
    fn repeat(&self, (seed, seed_size): (cl_mem, usize), target: cl_mem, offset: usize, size: usize) -> Result<()> {
        let mut filled = 0;
        while filled < size {
            let (source, start, length) =
                if filled == 0 { (seed, 0, seed_size) } else { (target, offset, filled.min(size - filled)) };
            // SAFETY: both ranges lie within their buffers, and do not overlap.
            self.start("fill", |queue| unsafe {
                let copied = cl3::command_queue::enqueue_copy_buffer(
                    queue.get(),
                    source,
                    target,
                    start,
                    offset + filled,
                    length,
                    0,
                    ptr::null(),
                );
                Ok(Event::new(copied?))
            })?;
            filled += length;
        }
        Ok(())
    }

    fn start_unless_empty(
        &self,
        name: &str,
        count: usize,
        enqueue: impl FnOnce(&CommandQueue) -> opencl3::Result<Event>,
    ) -> Result<()> {
        if count == 0 { Ok(()) } else { self.start(name, enqueue).map(drop) }
    }

    /// The offset in bytes and the number of elements of a range that lies within one of our buffers.
    pub(super) fn span<T>(&self, buffer: &Buffer<T>, range: impl RangeBounds<usize>) -> Result<(usize, usize)> {
        self.require_own(buffer, &[CL_MEM_OBJECT_BUFFER])?;
        let length = buffer.size()?.checked_div(size_of::<T>()).unwrap_or(0);
        let [start, end] =
            [(range.start_bound(), 0, 0), (range.end_bound(), 1, length)].map(|(bound, is_end, open)| match bound {
                Bound::Included(at) => at.saturating_add(is_end),
                Bound::Excluded(at) => at.saturating_add(1 - is_end),
                Bound::Unbounded => open,
            });
        let count = end.saturating_sub(start);
        if start <= end && end <= length {
            Ok((start * size_of::<T>(), count))
        } else {
            Err(Error::OutOfRange { start, count, length })
        }
    }
}

fn buffer_size<T>(length: usize) -> Result<usize> {
    let element_size = size_of::<T>();
    length.checked_mul(element_size).filter(|size| *size > 0).ok_or(Error::BufferSize { length, element_size })
}

pub(super) fn require_same_size(host: usize, device: usize) -> Result<()> {
    if host == device { Ok(()) } else { Err(Error::SizeMismatch { host, device }) }
}
