//! Making and copying images.

use super::buffers::require_same_size;
use super::station::Compute;
use crate::error::{Error, Result};
use crate::launch::Size;
use bytemuck::Pod;
use opencl3::error_codes::{CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_IMAGE_SIZE};
use opencl3::memory::{self, CL_MEM_READ_WRITE, Image};
use opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};

/// By their number of dimensions.
const KINDS: [u32; 3] = [memory::CL_MEM_OBJECT_IMAGE1D, memory::CL_MEM_OBJECT_IMAGE2D, memory::CL_MEM_OBJECT_IMAGE3D];
const ORIGIN: [usize; 3] = [0; 3];

impl Compute {
    /// Makes an image in one to three dimensions that holds a copy of `pixels`, row by row.
    ///
    /// ```
    /// # let gpu = cl_embed::Compute::best()?;
    /// use cl_embed::opencl3::{memory::{CL_RGBA, CL_UNORM_INT8}, types::cl_image_format};
    ///
    /// let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
    /// let image = gpu.upload_image(format, [2, 1], &[[255u8, 0, 0, 255]; 2])?;
    /// assert_eq!(gpu.download_image::<[u8; 4]>(&image)?[1], [255, 0, 0, 255]);
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    pub fn upload_image<T: Pod>(&self, format: cl_image_format, size: impl Into<Size>, pixels: &[T]) -> Result<Image> {
        let mut image = self.new_image(format, size.into())?;
        self.write_image(&mut image, pixels).map(|()| image)
    }

    /// Makes an image in one to three dimensions whose bytes are zero.
    pub fn zeros_image(&self, format: cl_image_format, size: impl Into<Size>) -> Result<Image> {
        let mut image = self.new_image(format, size.into())?;
        let zeros = vec![0u8; self.extent(&image)?.1];
        self.write_image(&mut image, &zeros).map(|()| image)
    }

    /// Some drivers abort on a format or a size that they do not know.
    fn new_image(&self, format: cl_image_format, size: Size) -> Result<Image> {
        let (image_type, [image_width, image_height, image_depth], device) =
            (KINDS[size.extents().len() - 1], size.into(), self.device());
        let is_it = |known: &cl_image_format| {
            (known.image_channel_order, known.image_channel_data_type)
                == (format.image_channel_order, format.image_channel_data_type)
        };
        if !self.context().get_supported_image_formats(CL_MEM_READ_WRITE, image_type)?.iter().any(is_it) {
            return Err(Error::OpenCl(CL_IMAGE_FORMAT_NOT_SUPPORTED));
        }
        let limits = match size.extents() {
            [_, _, _] => [device.image3d_max_width()?, device.image3d_max_height()?, device.image3d_max_depth()?],
            _ => [device.image2d_max_width()?, device.image2d_max_height()?, 1],
        };
        if size.extents().iter().zip(limits).any(|(extent, limit)| !(1..=limit).contains(extent)) {
            return Err(Error::OpenCl(CL_INVALID_IMAGE_SIZE));
        }
        self.ledger.tidy();
        // SAFETY: zero is the default for each of this C struct's numbers and pointers, and no host memory is involved.
        unsafe {
            let shape = cl_image_desc { image_type, image_width, image_height, image_depth, ..std::mem::zeroed() };
            Ok(Image::create(self.context(), CL_MEM_READ_WRITE, &format, &shape, std::ptr::null_mut())?)
        }
    }

    /// Replaces an image's pixels, once the queued work is done.
    pub fn write_image<T: Pod>(&self, image: &mut Image, pixels: &[T]) -> Result<()> {
        let ((region, size), host) = (self.extent(image)?, pixels.as_ptr().cast_mut().cast());
        require_same_size(size_of_val(pixels), size)?;
        // SAFETY: the write blocks, and `pixels` is as large as the region.
        let written = self.start("write image", |queue| unsafe {
            queue.enqueue_write_image(image, CL_BLOCKING, ORIGIN.as_ptr(), region.as_ptr(), 0, 0, host, &[])
        });
        self.wait(&written?, false)
    }

    /// Copies an image to the host, once the queued work is done.
    pub fn download_image<T: Pod>(&self, image: &Image) -> Result<Vec<T>> {
        let (region, size) = self.extent(image)?;
        let mut pixels = vec![T::zeroed(); size.checked_div(size_of::<T>()).unwrap_or(0)];
        require_same_size(size_of_val(pixels.as_slice()), size)?;
        let host = pixels.as_mut_ptr().cast();
        // SAFETY: the read blocks, `pixels` is as large as the region, and any bytes are a valid `T`.
        let read = self.start("read image", |queue| unsafe {
            queue.enqueue_read_image(image, CL_BLOCKING, ORIGIN.as_ptr(), region.as_ptr(), 0, 0, host, &[])
        });
        self.wait(&read?, true).map(|()| pixels)
    }

    /// An image's size in pixels, and in bytes.
    fn extent(&self, image: &Image) -> Result<([usize; 3], usize)> {
        self.require_own(image, &KINDS)?;
        let region = [image.width()?, image.height()?, image.depth()?].map(|extent| extent.max(1));
        Ok((region, region.iter().product::<usize>() * image.element_size()?))
    }
}
