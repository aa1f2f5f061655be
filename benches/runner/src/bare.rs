//! The driver's own calls, with nothing around them.

use cl_embed::opencl3::command_queue::CommandQueue;
use cl_embed::opencl3::kernel::Kernel;
use std::ptr::{from_ref, null, null_mut};

/// Queues a kernel with no event.
pub fn enqueue(queue: &CommandQueue, kernel: &Kernel, global: usize, local: Option<usize>) {
    let (api, local) = (cl3::load_library().as_ref().unwrap(), local.as_ref().map_or(null(), from_ref));
    assert_eq!(
        api.clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, null(), &global, local, 0, null(), null_mut()),
        Some(0)
    );
}
