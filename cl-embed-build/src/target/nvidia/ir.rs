//! Mends clang's unoptimised LLVM IR, and reads from it what the PTX must declare.
//!
//! The IR is edited as text, since clang is the only LLVM tool that we ask for.

use super::ptx::{Handle, PtxKernel};
use crate::target::metadata::{Metadata, number_after};
use std::collections::BTreeSet;
use std::fmt::Write;

/// Clang puts a kernel's code in a function of this prefix, which the kernel calls.
const BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// Instructions of our built-ins that involve no other work-item. clang assumes that any inline
/// assembly does, and then will not unroll the loops around it.
const PRIVATE_INSTRUCTIONS: [&str; 15] =
    ["cvt", "mov", "sin", "cos", "ex2", "lg2", "sqrt", "rsqrt", "rcp", "div", "tex", "txq", "suq", "sust", "atom"];

/// Added to the number of a group of attributes, it names a copy that is not `convergent`.
const INDEPENDENT: u32 = 1_000_000;

/// A module that is ready to be optimised.
pub(super) struct Module {
    pub text: String,
    pub kernels: Vec<PtxKernel>,
}

/// The name of the first function or variable in a line.
fn symbol(line: &str) -> &str {
    let rest = line.split_once('@').unwrap_or_default().1;
    rest.split(['(', ' ']).next().unwrap_or_default()
}

/// Where a node of metadata is attached to a kernel or to its body.
fn is_kernel_code(line: &str) -> bool {
    line.starts_with("define ") && line.contains("!kernel_arg_addr_space")
}

fn read_kernel(definition: &str, metadata: &Metadata<'_>) -> PtxKernel {
    let node = |name| metadata.attached(definition, name);
    let strings = |name| node(name).unwrap_or_default().split("!\"").skip(1);
    let types = strings("kernel_arg_base_type").zip(strings("kernel_arg_access_qual"));
    let handles = types.map(|(ty, access)| match access.split('"').next() {
        Some("read_only") => Some(Handle::Texture),
        Some("write_only" | "read_write") => Some(Handle::Surface),
        _ => ty.starts_with("sampler_t\"").then_some(Handle::Sampler),
    });
    let group_size = node("reqd_work_group_size").map(|sizes| sizes.replace("i32 ", ""));
    PtxKernel { name: symbol(definition).into(), handles: handles.collect(), group_size }
}

/// Hides a function or a constant from other modules, so that it is dropped once it is unused.
fn internal(line: &str, after: &str) -> String {
    const DROPPED: [&str; 7] =
        ["dso_local", "available_externally", "linkonce_odr", "weak", "hidden", "protected", "internal"];
    let (head, mut rest) = line.split_once(after).unwrap_or((line, ""));
    while let Some((_, tail)) = rest.split_once(' ').filter(|(word, _)| DROPPED.contains(word)) {
        rest = tail;
    }
    format!("{head}{after}internal {rest}")
}

/// The attributes of a call to a lone instruction that involves no other work-item.
fn private_assembly(line: &str) -> Option<u32> {
    let (head, template) = line.split_once('"').filter(|(head, _)| head.contains(" asm "))?;
    let template = template.split('"').next()?;
    let is_private = PRIVATE_INSTRUCTIONS.contains(&template.split('.').next()?) && template.matches(';').count() == 1;
    number_after(line, ") #").filter(|_| is_private && head.contains("call "))?.parse().ok()
}

pub(super) fn prepare(ir: &str, flushes_denormals: bool) -> Module {
    let metadata = Metadata::of(ir);
    let (bodies, entries): (Vec<_>, Vec<_>) =
        ir.lines().filter(|line| is_kernel_code(line)).partition(|line| symbol(line).starts_with(BODY_PREFIX));
    let kernels: Vec<_> = entries.iter().map(|definition| read_kernel(definition, &metadata)).collect();
    let names: BTreeSet<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    let inlined: BTreeSet<_> = bodies.iter().filter_map(|body| number_after(body, " #")).collect();
    let groups = ir.lines().filter_map(|line| line.strip_prefix("attributes #")?.split_once(' '));
    let not_inlined: BTreeSet<_> =
        groups.filter(|(_, list)| list.contains("noinline")).map(|(group, _)| group).collect();

    let mut text = String::with_capacity(ir.len());
    for line in ir.lines() {
        let line = if let Some(group) = private_assembly(line) {
            line.replace(&format!(") #{group}"), &format!(") #{}", group + INDEPENDENT))
        } else if line.starts_with("define ") && !names.contains(symbol(line)) {
            // Like the driver, we inline before anything else, so that arrays end up in registers.
            let group = number_after(line, " #").filter(|group| !not_inlined.contains(group));
            internal(
                &group.map_or(line.into(), |group| {
                    line.replace(&format!(" #{group}"), &format!(" alwaysinline #{group}"))
                }),
                "define ",
            )
        } else if line.starts_with('@') && line.contains(" = dso_local ") && line.contains(" constant ") {
            internal(line, " = ")
        } else if let Some((group, list)) = line.strip_prefix("attributes #").and_then(|rest| rest.split_once(' ')) {
            let copy = group.parse::<u32>().unwrap_or_default() + INDEPENDENT;
            let _ = writeln!(text, "attributes #{copy} {}", list.replace("convergent", "willreturn"));
            if inlined.contains(group) { line.replace("noinline", "alwaysinline") } else { line.into() }
        } else {
            line.into()
        };
        text += &line;
        text.push('\n');
    }
    // libdevice asks this of the module, and clang sets it only for CUDA.
    let _ = writeln!(text, "!llvm.module.flags = !{{!{INDEPENDENT}}}");
    let _ = writeln!(text, "!{INDEPENDENT} = !{{i32 4, !\"nvvm-reflect-ftz\", i32 {}}}", u8::from(flushes_denormals));
    Module { text, kernels }
}
