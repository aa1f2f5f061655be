//! A kernel file's constants and typedefs, as Rust items.

use super::arguments::KernelCode;
use super::rust_types::{RustTypes, library_type};
use crate::check::dependence::{ANYTHING, Dependence, varies_by_device};
use crate::parse::{Constant, Interface, Type};
use crate::reference::is_devices_name;
use cl_embed_core::format::ParameterKind;
use std::collections::HashSet;
use std::fmt::Write;

const C_TYPES: [(&str, &str); 10] = [
    ("i8", "char"),
    ("u8", "uchar"),
    ("i16", "short"),
    ("u16", "ushort"),
    ("i32", "int"),
    ("u32", "uint"),
    ("i64", "long"),
    ("u64", "ulong"),
    ("f32", "float"),
    ("f64", "double"),
];

pub(super) fn generate<'a>(
    interface: &'a Interface,
    types: &RustTypes<'_>,
    kernels: &[KernelCode],
    dependence: &Dependence<'a>,
) -> String {
    let (mut out, mut namespace, mut seen) = (String::new(), types.namespace.clone(), HashSet::new());
    // A guard holds the type of a parameter to what Rust was given, unless a define chooses its width or the kernel is left out.
    let is_fixed = |code: &&super::arguments::ParameterCode| {
        code.parameter.kind != ParameterKind::PointerOfAnyWidth || code.component.is_none()
    };
    let guarded: HashSet<_> = kernels
        .iter()
        .filter(|kernel| !dependence.is_conditional(&kernel.name))
        .flat_map(|kernel| &kernel.parameters)
        .filter(is_fixed)
        .filter_map(|code| code.type_name.as_deref())
        .collect();
    for (name, ty) in interface
        .typedefs
        .iter()
        .filter(|(_, ty)| ty.base.declared().is_none() && !matches!(ty.innermost(), Type::Pointer(_)))
    {
        let is_generated = ty.innermost().declared().is_none_or(|declared| types.declared.contains_key(&declared));
        let is_known = library_type(ty.innermost()).is_none()
            || types.builtins.contains_key(&types.types.spell(&ty.innermost().clone().into()));
        let rust_type = if !is_generated {
            None
        } else if is_known {
            types.of(ty, "self")
        } else {
            library_type(&ty.base)
        };
        if let Some(rust_type) = rust_type.filter(|_| {
            (guarded.contains(name.as_str()) || dependence.inputs([name.as_str()]).is_empty()) && seen.insert(name)
        }) {
            let _ = write!(
                out,
                "#[doc = \"A typedef of the kernel's.\"] pub type {} = {rust_type};",
                namespace.claim(name)
            );
        }
    }
    // Of two with one name, the later is a macro, which hides the other.
    let constants: Vec<_> = interface.constants.iter().rev().filter(|constant| seen.insert(&constant.name)).collect();
    for constant in constants.into_iter().rev() {
        let Constant { name, primitive, .. } = constant;
        let Some((_, c_type)) = C_TYPES.iter().find(|(rust, _)| rust == primitive) else { continue };
        let (item, value, inputs) =
            (namespace.claim(name), literal(constant), Vec::from_iter(dependence.inputs([name.as_str()])));
        let _ = if inputs.is_empty() {
            write!(
                out,
                "#[doc = \"A constant of the kernel's.\"] pub const {item}: ::core::primitive::{primitive} = {value};"
            )
        } else {
            let embedded =
                if inputs.iter().any(|input| *input == ANYTHING || is_devices_name(input) || varies_by_device(input)) {
                    "None".into()
                } else {
                    format!("Some({value})")
                };
            write!(
                out,
                "#[doc = \"A constant that a define or the device can change: ask for it with `get`.\"]
                pub const {item}: __cl_embed::Varying<::core::primitive::{primitive}> =
                    __cl_embed::Varying::new({name:?}, {c_type:?}, (::core::option::Option::{embedded}, {}), &{inputs:?}, {});",
                inputs.iter().all(|input| dependence.is_users(input)),
                dependence.is_plain_define(name)
            )
        };
    }
    out
}

fn literal(Constant { value, primitive, .. }: &Constant) -> String {
    match value.real {
        None => value.value.to_string(),
        Some(real) if *primitive == "f32" && (real as f32).is_finite() => format!("{:?}", real as f32),
        Some(real) if *primitive == "f64" && real.is_finite() => format!("{real:?}"),
        Some(real) => format!("::core::primitive::f64::from_bits({}) as _", real.to_bits()),
    }
}
