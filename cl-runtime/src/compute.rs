//! One device with its context and queue, and the transfers that need no `unsafe`.

use crate::{Error, Mapped, MappedMut, Result, devices};
use bytemuck::Pod;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::event::Event;
use opencl3::memory::{self, Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem, Image};
use opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};
use std::ptr;
use std::time::Duration;

/// A device, a context for it alone, and an in-order queue that records timings.
#[derive(Debug)]
pub struct Compute {
    queue: CommandQueue,
    context: Context,
    device: Device,
}

impl Compute {
    /// Takes the most capable device: a separate GPU before an integrated one, a CPU last.
    ///
    /// `CL_EMBED_DEVICE` narrows the choice to `gpu`, `cpu`, a device's number, or the devices
    /// whose name or platform contains its text.
    pub fn best() -> Result<Self> {
        Self::new(devices::best()?)
    }

    /// Takes this device.
    pub fn new(device: Device) -> Result<Self> {
        let context = Context::from_device(&device)?;
        Ok(Self { queue: CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?, context, device })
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

    /// Makes a buffer that holds a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        buffer_size::<T>(data.len())?;
        let (flags, host) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, data.as_ptr().cast_mut().cast());
        // SAFETY: the driver only reads `data`, and has done so when the call returns.
        Ok(unsafe { Buffer::create(&self.context, flags, data.len(), host) }?)
    }

    /// Makes a buffer of `length` zeroed elements.
    pub fn zeros<T: Pod>(&self, length: usize) -> Result<Buffer<T>> {
        // Up to here a copy is quicker than a command, for which some drivers must first compile.
        const COPIED_UP_TO: usize = 1 << 20;
        let size = buffer_size::<T>(length)?;
        if size <= COPIED_UP_TO {
            return self.upload(&vec![T::zeroed(); length]);
        }
        // SAFETY: no host memory is involved.
        let buffer = unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, length, ptr::null_mut()) }?;
        let pattern = [0u8; 16];
        let width = pattern.len().min(1 << size.trailing_zeros());
        let (queue, pattern) = (self.queue.get(), pattern.as_ptr().cast());
        // SAFETY: the pattern is copied before the call returns, and its width divides the size.
        let filled = unsafe {
            cl3::command_queue::enqueue_fill_buffer(queue, buffer.get(), pattern, width, 0, size, 0, ptr::null())
        };
        // The buffer may go on to another queue, which would not wait for this one.
        Event::new(filled.map_err(Error::from_code)?).wait()?;
        Ok(buffer)
    }

    /// Replaces a buffer's contents, once the queued work is done.
    pub fn write<T: Pod>(&self, buffer: &mut Buffer<T>, data: &[T]) -> Result<()> {
        require_same_size(size_of_val(data), buffer.size()?)?;
        // SAFETY: the write blocks, so `data` outlives it.
        unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, data, &[]) }?;
        Ok(())
    }

    /// Copies a buffer to the host, once the queued work is done.
    pub fn download<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); buffer_length(buffer)?];
        // SAFETY: the read blocks, and any bytes are a valid `T`.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut data, &[]) }?;
        Ok(data)
    }

    /// Shows a buffer as a slice, once the queued work is done. Where it can, nothing is copied.
    pub fn map<'a, T: Pod>(&'a self, buffer: &'a Buffer<T>) -> Result<Mapped<'a, T>> {
        Mapped::new(&self.queue, buffer, memory::CL_MAP_READ)
    }

    /// Like [`map`](Self::map), for writing too.
    pub fn map_mut<'a, T: Pod>(&'a self, buffer: &'a mut Buffer<T>) -> Result<MappedMut<'a, T>> {
        MappedMut::new(&self.queue, buffer)
    }

    /// Makes a 2D image that holds a copy of `pixels`, row by row.
    pub fn upload_image<T: Pod>(
        &self,
        format: cl_image_format,
        [width, height]: [usize; 2],
        pixels: &[T],
    ) -> Result<Image> {
        // SAFETY: zero is the default for each of this C struct's numbers and pointers.
        let blank: cl_image_desc = unsafe { std::mem::zeroed() };
        let shape = cl_image_desc {
            image_type: memory::CL_MEM_OBJECT_IMAGE2D,
            image_width: width,
            image_height: height,
            ..blank
        };
        // SAFETY: no host memory is involved.
        let mut image = unsafe { Image::create(&self.context, CL_MEM_READ_WRITE, &format, &shape, ptr::null_mut()) }?;
        let (region, size) = image_extent(&image)?;
        require_same_size(size_of_val(pixels), size)?;
        let host = pixels.as_ptr().cast_mut().cast();
        // SAFETY: the write blocks, and `pixels` is as large as the region.
        unsafe {
            self.queue.enqueue_write_image(&mut image, CL_BLOCKING, [0; 3].as_ptr(), region.as_ptr(), 0, 0, host, &[])
        }?;
        Ok(image)
    }

    /// Copies a 2D image to the host, once the queued work is done.
    pub fn download_image<T: Pod>(&self, image: &Image) -> Result<Vec<T>> {
        let (region, size) = image_extent(image)?;
        let mut pixels = vec![T::zeroed(); size.checked_div(size_of::<T>()).unwrap_or(0)];
        require_same_size(size_of_val(pixels.as_slice()), size)?;
        let host = pixels.as_mut_ptr().cast();
        // SAFETY: the read blocks, `pixels` is as large as the region, and any bytes are a valid `T`.
        unsafe {
            self.queue.enqueue_read_image(image, CL_BLOCKING, [0; 3].as_ptr(), region.as_ptr(), 0, 0, host, &[])
        }?;
        Ok(pixels)
    }
}

/// Waits for a command, and gives the time that the device spent on it.
///
/// Its queue must record timings, as a [`Compute`]'s does.
pub fn elapsed(event: &Event) -> Result<Duration> {
    event.wait()?;
    Ok(Duration::from_nanos(event.profiling_command_end()?.saturating_sub(event.profiling_command_start()?)))
}

fn buffer_size<T>(length: usize) -> Result<usize> {
    let element_size = size_of::<T>();
    length.checked_mul(element_size).filter(|size| *size > 0).ok_or(Error::BufferSize { length, element_size })
}

/// The number of whole elements in a buffer.
pub(crate) fn buffer_length<T>(buffer: &Buffer<T>) -> Result<usize> {
    Ok(buffer.size()?.checked_div(size_of::<T>()).unwrap_or(0))
}

fn image_extent(image: &Image) -> Result<([usize; 3], usize)> {
    if image.mem_type()? != memory::CL_MEM_OBJECT_IMAGE2D {
        return Err(Error::OpenCl(opencl3::error_codes::CL_INVALID_MEM_OBJECT));
    }
    let (width, height) = (image.width()?, image.height()?);
    Ok(([width, height, 1], width * height * image.element_size()?))
}

fn require_same_size(host: usize, device: usize) -> Result<()> {
    if host == device { Ok(()) } else { Err(Error::SizeMismatch { host, device }) }
}
