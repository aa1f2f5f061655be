cl_embed::include_kernel!(mod short_vector = "ui/launch.cl", float3 = [f32; 3]);
cl_embed::include_kernel!(mod misplaced = "ui/launch.cl", body_t = Body);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Body {
    mass: f32,
    position: [f32; 4],
    unused: [f32; 3],
}

unsafe impl cl_embed::bytemuck::Zeroable for Body {}
unsafe impl cl_embed::bytemuck::Pod for Body {}

fn main() {}
