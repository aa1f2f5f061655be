//! Sums a vector through local memory, sized once by a macro and once by an argument.

use cl_embed::{Compute, Local};

cl_embed::include_kernel!(mod reduce = "reduce.cl");

const GROUP: usize = 32;

fn main() -> cl_embed::Result<()> {
    let gpu = Compute::best()?;
    let program = reduce::load(gpu.context())?;
    let host: Vec<u32> = (0..20_011).map(|i| i * 7 % 1000).collect();
    let (values, count) = (gpu.upload(&host)?, host.len() as u32);

    let mut facts = gpu.zeros::<u32>(2)?;
    // SAFETY: one work-item writes two elements.
    unsafe { program.describe(&mut facts).global(1).enqueue(gpu.queue())? };
    let facts = gpu.download(&facts)?;
    let (local_memory, length) = (facts[0], facts[1]);
    assert_eq!(u64::from(local_memory), gpu.device().local_mem_size()?);

    let work_items = count.div_ceil(length) as usize * GROUP;
    let (mut by_macro, mut by_argument) = (gpu.zeros::<u32>(1)?, gpu.zeros::<u32>(1)?);
    let tile = Local::new(length as usize);
    // SAFETY: the kernels read below `count`, stay within `length`, and add to the total atomically.
    unsafe {
        program.sum_by_macro(&values, count, &mut by_macro).global(work_items).local(GROUP).enqueue(gpu.queue())?;
        let arguments = reduce::args::sum_by_argument { values: &values, count, total: &mut by_argument, tile, length };
        arguments.on(&program).global(work_items).local(GROUP).enqueue(gpu.queue())?;
    }

    let expected: u32 = host.iter().sum();
    assert_eq!([gpu.download(&by_macro)?[0], gpu.download(&by_argument)?[0]], [expected; 2]);
    println!("the kernel saw {local_memory} bytes of local memory, and staged {length} values at a time");
    println!("both sums are correct: {expected}");
    Ok(())
}
