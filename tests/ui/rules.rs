cl_embed::include_kernel!(mod k = "ui/rules.cl");

fn main() {}
