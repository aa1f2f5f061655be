//! An application built on `ocl` launches one embedded kernel on its own objects.

use cl_embed::interop;

cl_embed::include_kernel!(mod minna = "../../examples/minna/minna.cl");

/// Sets `c` to `a + b`.
pub fn add(queue: &ocl::Queue, [a, b, c]: [&ocl::Buffer<f32>; 3]) -> cl_embed::Result<()> {
    let length = a.len().min(b.len()).min(c.len());
    // SAFETY: the handles are borrowed from live objects, and each work-item touches one element.
    unsafe {
        let context = interop::context_from_raw(queue.context().as_ptr())?;
        let queue = interop::queue_from_raw(queue.as_ptr())?;
        let [a, b, c] = [a, b, c].map(|buffer| interop::buffer_from_raw::<f32>(buffer.as_ptr()));
        let program = minna::load_with(&context, &cl_embed::Options::new().without_cache())?;
        program.vecadd(&a?, &b?, &mut c?).global(length).enqueue(&queue)?;
        Ok(queue.finish()?)
    }
}

#[test]
fn no_handle_is_leaked_or_released_twice() {
    use ocl::enums::{CommandQueueInfo, ContextInfo, MemInfo};
    let platform = ocl::Platform::list().into_iter().find(|platform| platform.name().unwrap().contains("Portable"));
    let context =
        ocl::Context::builder().platform(platform.expect("PoCL is missing: run scripts/test")).build().unwrap();
    let queue = ocl::Queue::new(&context, context.devices()[0], None).unwrap();
    let buffer =
        |values: &[f32]| ocl::Buffer::builder().queue(queue.clone()).len(2).copy_host_slice(values).build().unwrap();
    let buffers = [buffer(&[1.0, 2.0]), buffer(&[10.0, 20.0]), buffer(&[0.0, 0.0])];
    let counts_after = |launches: usize| {
        (0..launches).for_each(|_| add(&queue, buffers.each_ref()).unwrap());
        let mut sums = vec![0.0; 2];
        buffers[2].read(&mut sums).enq().unwrap();
        assert_eq!(sums, [11.0, 22.0]);
        // PoCL's own threads let go of a command's objects a little after it ends.
        std::thread::sleep(std::time::Duration::from_millis(500));
        let owners = (context.info(ContextInfo::ReferenceCount), queue.info(CommandQueueInfo::ReferenceCount));
        format!("{owners:?} {:?}", buffers.each_ref().map(|buffer| buffer.mem_info(MemInfo::ReferenceCount)))
    };
    assert_eq!(counts_after(1), counts_after(10));
}
