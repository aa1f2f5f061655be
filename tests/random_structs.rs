//! Seeded random structs, a kernel that reports their layouts, and Rust that reports its own.

use fastrand::Rng;
use std::fmt::Write;

const SCALARS: [&str; 9] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float"];

fn member_type(random: &mut Rng, earlier: usize) -> String {
    let scalar = SCALARS[random.usize(..SCALARS.len())];
    match random.u8(..10) {
        0..=1 if earlier > 0 => format!("s{}", random.usize(..earlier.min(12))),
        2..=4 => format!("{scalar}{}", [2, 3, 4, 8, 16][random.usize(..5)]),
        5 => ["aligned_short", "small_enum", "plain_enum"][random.usize(..3)].into(),
        _ => scalar.into(),
    }
}

fn attributes(random: &mut Rng, one_in: u8) -> String {
    let packed = if random.u8(..one_in) == 0 { " __attribute__((packed))" } else { "" };
    let aligned = (random.u8(..one_in) == 0).then(|| format!(" __attribute__((aligned({})))", 1 << random.u8(..7)));
    format!("{packed}{}", aligned.unwrap_or_default())
}

/// Gives OpenCL C, and a Rust array of each fact's name and value.
pub fn generate(seed: u64, count: usize) -> (String, String) {
    let random = &mut Rng::with_seed(seed);
    let mut source = String::from(
        "typedef short aligned_short __attribute__((aligned(8)));\n\
         typedef enum __attribute__((packed)) { SMALL = 300 } small_enum;\n\
         typedef enum { PLAIN = 1 << 3 } plain_enum;\n",
    );
    let mut facts = Vec::new();
    for n in 0..count {
        let (is_union, packing) = (random.u8(..8) == 0, (random.u8(..8) == 0).then(|| 1 << random.u8(..4)));
        facts.push((format!("sizeof(s{n})"), format!("size_of::<s{n}>()")));
        facts.push((format!("__alignof__(s{n})"), format!("align_of::<s{n}>()")));
        let mut members = String::new();
        for m in 0..random.usize(1..7) {
            let ty = member_type(random, n);
            let dimensions = if ty == "aligned_short" { 0 } else { random.u8(..8).saturating_sub(5) };
            let array: String = (0..dimensions).map(|_| format!("[{} + 1]", random.u8(..3))).collect();
            write!(members, " {ty} m{m}{array}{};", attributes(random, 12)).unwrap();
            if !is_union {
                let offset = format!("(__global char *)&((__global s{n} *)out)->m{m} - (__global char *)out");
                facts.push((offset, format!("std::mem::offset_of!(s{n}, m{m})")));
            }
        }
        let keyword = if is_union { "union" } else { "struct" };
        let declaration = format!("typedef {keyword} {{{members} }}{} s{n};\n", attributes(random, 5));
        source += &packing.map_or(declaration.clone(), |bytes| {
            format!("#pragma pack(push, {bytes})\n{declaration}#pragma pack(pop)\n")
        });
        writeln!(source, "__kernel void take{n}(__global s{n} *p) {{}}").unwrap();
    }
    let reports: String = facts.iter().enumerate().map(|(i, (fact, _))| format!("out[{i}] = {fact};\n")).collect();
    let rust: String = facts.iter().map(|(_, fact)| format!("({fact:?}, {fact}),\n")).collect();
    (format!("{source}__kernel void report(__global ulong *out) {{\n{reports}}}\n"), format!("[{rust}]"))
}
