static K: cl_embed::Embedded = cl_embed::include_kernel!("ui/launch.cl");

fn change(embedded: &mut cl_embed::Embedded) {
    embedded.parts.binaries = &[];
}

fn make() -> cl_embed::Embedded {
    cl_embed::Embedded::from_parts(K.parts())
}

fn main() {
    change(&mut make());
}
