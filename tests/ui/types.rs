use cl_embed::opencl3::memory::Buffer;

cl_embed::include_kernel!(mod k = "ui/launch.cl");

fn launch(program: &k::Program, floats: &mut Buffer<f32>, more: &Buffer<f32>, ints: &mut Buffer<i32>) {
    let _ = program.scale(&*ints, &mut *floats, 1.0);
    let _ = program.scale(more, more, 1.0);
    let _ = program.scale(more, &mut *floats, 1);
}

fn main() {}
