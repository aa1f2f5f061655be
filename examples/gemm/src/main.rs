//! Tunes a matrix product's tile size, then runs its double-precision variant.

use cl_embed::{Compute, Options};

cl_embed::include_kernel!(mod sgemm = "sgemm");
cl_embed::include_kernel!(mod dgemm = "dgemm");

const SIZE: usize = 128;

/// Small whole numbers, so that every product is exact in either precision.
fn matrix<T: From<i16>>(seed: usize) -> Vec<T> {
    (0..SIZE * SIZE).map(|i| (((i * seed) % 13) as i16 - 6).into()).collect()
}

fn product_on_host<T: From<i16>>() -> Vec<T> {
    let (a, b) = (matrix::<i16>(3), matrix::<i16>(5));
    let element = |i: usize| (0..SIZE).map(|k| a[i / SIZE * SIZE + k] * b[k * SIZE + i % SIZE]).sum::<i16>();
    (0..SIZE * SIZE).map(|i| element(i).into()).collect()
}

fn main() -> cl_embed::Result<()> {
    let gpu = Compute::best()?;
    let (a, b) = (gpu.upload(&matrix::<f32>(3))?, gpu.upload(&matrix::<f32>(5))?);
    let mut timings = Vec::new();
    for tile in [4, 8, 16] {
        let program = sgemm::load_with(gpu.context(), &Options::new().define("TILE", tile))?;
        let mut c = gpu.zeros::<f32>(SIZE * SIZE)?;
        let mut launch = program.gemm(&a, &b, &mut c, SIZE as u32).global([SIZE, SIZE]).bind(gpu.queue())?;
        // SAFETY: each work-item writes one element, and the tile divides the size.
        let runs = (0..5).map(|_| cl_embed::elapsed(&unsafe { launch.enqueue_after([])? }));
        let best = runs.collect::<cl_embed::Result<Vec<_>>>()?.into_iter().min().unwrap_or_default();
        assert_eq!(gpu.download(&c)?, product_on_host::<f32>());
        println!("tile {tile:>2}: {best:>10.1?}, from {}", program.origin(gpu.device().id()));
        timings.push((best, tile));
    }
    let (_, tile) = timings.into_iter().min().unwrap_or_default();
    println!("tile {tile} is fastest, and every float product is correct");

    if gpu.device().extensions()?.contains("cl_khr_fp64") {
        let program = dgemm::load_with(gpu.context(), &Options::new().define("TILE", tile))?;
        let (a, b, mut c) = (gpu.upload(&matrix::<f64>(3))?, gpu.upload(&matrix::<f64>(5))?, gpu.zeros(SIZE * SIZE)?);
        // SAFETY: as above.
        unsafe { program.gemm(&a, &b, &mut c, SIZE as u32).global([SIZE, SIZE]).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&c)?, product_on_host::<f64>());
        println!("the double product is correct");
    }
    Ok(())
}
