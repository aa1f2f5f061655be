cl_embed::include_kernel!(k = "ui/launch.cl");
cl_embed::include_kernel!(mod k = "ui/launch.cl", particle_t = u32);
cl_embed::include_kernels!(mod all = "ui/");

fn main() {}
