use cl_embed::opencl3::memory::Buffer;

cl_embed::include_kernel!(mod k = "ui/launch.cl");

fn launch(program: &k::Program, input: &Buffer<f32>, output: &mut Buffer<f32>) {
    let _ = program.scale(input, &mut *output);
    let _ = k::args::scale { input, output };
}

fn main() {}
