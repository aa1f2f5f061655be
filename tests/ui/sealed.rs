struct Mine;

impl cl_embed::Argument for Mine {}

fn main() {}
