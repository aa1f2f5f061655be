//! Runs a kernel whose source is not in the executable.

cl_embed::include_kernel!(mod collatz = "collatz.cl");

const COUNT: usize = 10_000;

fn steps_on_host(start: u64) -> u32 {
    let next = |&n: &u64| (n != 1).then(|| if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    std::iter::successors(Some(start), next).count() as u32 - 1
}

fn main() -> cl_embed::Result<()> {
    let gpu = cl_embed::Compute::best()?;
    let program = collatz::load(gpu.context())?;
    let mut steps = gpu.zeros::<u32>(COUNT)?;
    // SAFETY: each work-item writes its own element.
    unsafe { program.collatz(&mut steps).global(COUNT).enqueue(gpu.queue())? };
    assert_eq!(gpu.download(&steps)?, (1..=COUNT as u64).map(steps_on_host).collect::<Vec<_>>());
    println!("origin: {}", program.origin(gpu.device().id()));
    println!("all {COUNT} counts are correct");
    Ok(())
}
