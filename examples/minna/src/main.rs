//! Adds two vectors from an embedded binary, then times an online build of the same kernel.

use cl_embed::{Compute, Options, RuntimeSource};
use std::time::{Duration, Instant, SystemTime};

cl_embed::include_kernel!(mod minna = "minna.cl");

const LENGTH: usize = 4096;

fn timed<T>(step: impl FnOnce() -> cl_embed::Result<T>) -> cl_embed::Result<(T, Duration)> {
    let start = Instant::now();
    Ok((step()?, start.elapsed()))
}

fn main() -> cl_embed::Result<()> {
    let (gpu, start_up) = timed(Compute::best)?;
    let xs: Vec<f32> = (0..LENGTH).map(|i| i as f32).collect();
    let ys: Vec<f32> = xs.iter().map(|x| x * 0.5).collect();
    let expected: Vec<f32> = xs.iter().zip(&ys).map(|(x, y)| x + y).collect();

    let (program, load) = timed(|| minna::load(gpu.context()))?;
    let ((a, b, mut c), upload) = timed(|| Ok((gpu.upload(&xs)?, gpu.upload(&ys)?, gpu.zeros::<f32>(LENGTH)?)))?;
    let (on_device, launch) = timed(|| {
        // SAFETY: the kernel touches one element of each buffer per work-item.
        let event = unsafe { program.vecadd(&a, &b, &mut c).global(LENGTH).enqueue_with_event(gpu.queue())? };
        cl_embed::elapsed(&event)
    })?;
    let (sums, map) = timed(|| gpu.map(&c))?;
    assert_eq!(*sums, expected);
    drop(sums);

    // A line that no earlier run had keeps the driver's own cache from answering.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
    let text = format!("{}__constant long unique = {now};", include_str!("../minna.cl"));
    let (online, build) =
        timed(|| RuntimeSource::new("minna.cl", text).load_with(gpu.context(), &Options::new().without_cache()))?;
    let ((), online_launch) = timed(|| {
        // SAFETY: it is the same kernel with the same arguments.
        unsafe { online.kernel("vecadd")?.arg(&a).arg(&b).arg(&mut c).global(LENGTH).enqueue(gpu.queue())? };
        Ok(gpu.queue().finish()?)
    })?;

    let ms = |time: Duration| format!("{:>9.2} ms", time.as_secs_f64() * 1e3);
    println!("device: {}", gpu.device().name()?);
    println!("origin: {}", program.origin(gpu.device().id()));
    println!("{:<16}{:>12}{:>16}", "", "this program", "online build");
    println!("{:<16}{}", "driver start-up", ms(start_up));
    println!("{:<16}{}    {}", "load", ms(load), ms(build));
    println!("{:<16}{}", "upload", ms(upload));
    println!("{:<16}{}    {}", "first launch", ms(launch), ms(online_launch));
    println!("{:<16}{}", "  on the device", ms(on_device));
    println!("{:<16}{}", "map", ms(map));
    println!("all {LENGTH} sums are correct");
    Ok(())
}
