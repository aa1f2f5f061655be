//! Blurs a picture of rings, checks it against the host, and writes it to the path given or `blurred.png`.

use cl_embed::Compute;
use cl_embed::opencl3::memory::{CL_RGBA, CL_UNORM_INT8};
use cl_embed::opencl3::types::cl_image_format;

cl_embed::include_kernel!(mod filters = "blur.cl");

const WIDTH: usize = 320;
const HEIGHT: usize = 200;
const RADIUS: i32 = 2;

/// The pixel at a position, or the nearest one within the picture.
fn rings(x: i32, y: i32) -> [u8; 4] {
    let (x, y) = (x.clamp(0, WIDTH as i32 - 1), y.clamp(0, HEIGHT as i32 - 1));
    let is_light = ((x - 160).pow(2) + (y - 100).pow(2)) / 900 % 2 == 0;
    if is_light { [250, 200, y as u8, 255] } else { [20, (x / 2) as u8, 120, 255] }
}

fn blurred_on_host(x: i32, y: i32, channel: usize) -> f32 {
    let square = (-RADIUS..=RADIUS).flat_map(|down| (-RADIUS..=RADIUS).map(move |right| rings(x + right, y + down)));
    square.map(|pixel| f32::from(pixel[channel])).sum::<f32>() / (2 * RADIUS + 1).pow(2) as f32
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Compute::best()?;
    let program = filters::load(gpu.context())?;
    let positions = || (0..HEIGHT as i32).flat_map(|y| (0..WIDTH as i32).map(move |x| (x, y)));
    let pixels: Vec<_> = positions().map(|(x, y)| rings(x, y)).collect();
    let rgba = || cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
    let input = gpu.upload_image(rgba(), [WIDTH, HEIGHT], &pixels)?;
    let mut output = gpu.upload_image(rgba(), [WIDTH, HEIGHT], &pixels)?;
    // SAFETY: each work-item writes its own pixel, and the sampler clamps its reads.
    unsafe { program.blur(&input, &mut output, RADIUS).global([WIDTH, HEIGHT]).enqueue(gpu.queue())? };
    let blurred: Vec<[u8; 4]> = gpu.download_image(&output)?;

    for ((x, y), pixel) in positions().zip(&blurred) {
        let is_close = |channel: usize| (f32::from(pixel[channel]) - blurred_on_host(x, y, channel)).abs() <= 1.0;
        assert!((0..4).all(is_close), "the pixel at {x}, {y} is wrong");
    }
    let path = std::env::args_os().nth(1).unwrap_or("blurred.png".into());
    let mut encoder = png::Encoder::new(std::fs::File::create(&path)?, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(blurred.as_flattened())?;
    println!("every pixel is correct; wrote {}", path.display());
    Ok(())
}
