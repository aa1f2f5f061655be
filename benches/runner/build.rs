//! Compiles the measured programs for this machine, and imports what other machines captured.

use cl_embed_build::{Build, Target};

/// What hashcat's host passes for a mask attack on MD5, less anything particular to one vendor.
const HASHCAT_DEFINES: &str = "KERNEL_STATIC=1 INCLUDE_PATH=. XM2S(x)=#x M2S(x)=XM2S(x) VENDOR_ID=2147483648 \
    VECT_SIZE=1 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 ATTACK_KERN=3";
const PACKAGES: &str = "../../target/assets/packages/usr/share";

fn main() {
    let captures = "../../target/bench/captured";
    std::fs::create_dir_all(captures).unwrap();
    let mut base = Build::new();
    base.target(Target::Local).import(captures);
    base.clone().program("minna", ["../../examples/minna/minna.cl"]).file("kernels/fft.cl").compile();
    base.clone().program("features", ["../../tests/kernels/features.cl", "kernels/addresses.cl"]).compile();
    if std::env::var_os("CARGO_FEATURE_TREES").is_some() {
        base.clone().folder(format!("{PACKAGES}/darktable/kernels")).compile();
        let defines = HASHCAT_DEFINES.split_whitespace().filter_map(|define| define.split_once('='));
        base.variant("hashcat", format!("{PACKAGES}/hashcat/OpenCL/m00000_a3-pure.cl"), defines).compile();
    }
}
