//! OpenCL C that compiles only where a device sees the interface that Rust was given.

use crate::interface::{Declared, Interface, Kernel, Qualified, Type, Types};
use cl_runtime::recipe::{Guards, KernelGuard};
use std::collections::{BTreeMap, BTreeSet};

const HAS_DOUBLES: &str = "defined(cl_khr_fp64) || defined(__opencl_c_fp64) || defined(cl_amd_fp64)";
const HAS_HALVES: &str = "defined(cl_khr_fp16)";
const COMPARES_TYPES: &str = "defined(__clang__) || defined(__GNUC__) || defined(__has_builtin)";

pub(crate) fn generate(interface: &Interface) -> Guards {
    let types = &interface.types;
    let mut guards = Guards::default();
    let mut numbers = BTreeMap::new();
    for kernel in &interface.kernels {
        let mut reached = BTreeSet::new();
        kernel.parameters.iter().for_each(|parameter| types.collect_declared(parameter.ty.payload(), &mut reached));
        let numbered = reached.iter().filter_map(|&declared| {
            let spelling = types.names(declared).spelling()?;
            Some(*numbers.entry(declared).or_insert_with(|| {
                guards.types.push(type_guard(types, declared, &spelling, guards.types.len()));
                guards.types.len() as u32 - 1
            }))
        });
        let numbered = numbered.collect();
        guards.kernels.push(KernelGuard {
            name: kernel.name.clone(),
            parameters: kernel.parameters.iter().map(|parameter| parameter.name.clone()).collect(),
            text: kernel_guard(types, kernel),
            types: numbered,
        });
    }
    guards
}

fn holds_doubles(types: &Types, ty: &Qualified) -> bool {
    let mut held = BTreeSet::new();
    types.collect_declared(ty, &mut held);
    let members = held.into_iter().flat_map(|declared| types.fields(declared)).map(|field| &field.ty);
    members
        .chain([ty])
        .any(|ty| matches!(ty.innermost(), Type::Scalar(scalar) | Type::Vector(scalar, _) if scalar.primitive == "f64"))
}

fn kernel_guard(types: &Types, kernel: &Kernel) -> String {
    let name = &kernel.name;
    let spelled: Vec<_> = kernel.parameters.iter().map(|parameter| types.spell(&parameter.ty)).collect();
    let declaration =
        format!("__kernel void {name}({});\n", if spelled.is_empty() { "void".into() } else { spelled.join(", ") });
    let is_half =
        |ty: &Qualified| matches!(ty.base, Type::Scalar(scalar) | Type::Vector(scalar, _) if scalar.is_half());
    let needs = [
        (HAS_DOUBLES, kernel.parameters.iter().any(|parameter| holds_doubles(types, parameter.ty.payload()))),
        (HAS_HALVES, kernel.parameters.iter().any(|parameter| is_half(&parameter.ty))),
    ];
    // A device that lacks one of the types must lack the kernel: the typedef would clash with it.
    let wrap =
        |text, (condition, _): &(&str, bool)| format!("#if {condition}\n{text}#else\ntypedef int {name};\n#endif\n");
    needs.iter().filter(|(_, is_needed)| *is_needed).fold(declaration, wrap)
}

fn type_guard(types: &Types, declared: Declared, spelling: &str, number: usize) -> String {
    let ty = Type::from(declared).into();
    let mut claims = Claims { types, owner: spelling, layout: Vec::new(), member_types: Vec::new() };
    claims.layout.push(format!("sizeof({spelling}) == {}", types.known_layout(&ty).map_or(0, |layout| layout.size)));
    claims.about_contents(declared, "", 0);
    let assert = |claims: &[String], kind: &str| match claims {
        [] => String::new(),
        _ => format!("typedef char cl_embed_{kind}_{number}[{} ? 1 : -1];\n", claims.join("\n    && ")),
    };
    let text = format!(
        "{}#if {COMPARES_TYPES}\n{}#endif\n",
        assert(&claims.layout, "layout"),
        assert(&claims.member_types, "member")
    );
    if holds_doubles(types, &ty) { format!("#if {HAS_DOUBLES}\n{text}#endif\n") } else { text }
}

/// Constant expressions about one named type and the nameless ones within it.
struct Claims<'a> {
    types: &'a Types,
    owner: &'a str,
    /// Those that any compiler can evaluate.
    layout: Vec<String>,
    /// Those that need GNU built-ins.
    member_types: Vec<String>,
}

impl Claims<'_> {
    fn about_contents(&mut self, declared: Declared, prefix: &str, start: u64) {
        if let Declared::Enum(index) = declared {
            let enumerators = self.types.enums[index].enumerators.iter();
            self.layout
                .extend(enumerators.map(|(name, value)| format!("(long)({name}) == (long){:#x}UL", *value as u64)));
        }
        for field in self.types.fields(declared) {
            let offset = start + field.offset;
            let Some(name) = &field.name else {
                field
                    .ty
                    .base
                    .declared()
                    .into_iter()
                    .for_each(|anonymous| self.about_contents(anonymous, prefix, offset));
                continue;
            };
            self.member_types.push(format!("__builtin_offsetof({}, {prefix}{name}) == {offset}", self.owner));
            self.about_member(&field.ty, format!("{prefix}{name}"), offset);
        }
    }

    fn about_member(&mut self, ty: &Qualified, path: String, offset: u64) {
        let member = format!("(({} *)0)->{path}", self.owner);
        // A flexible array has no size to ask for.
        if let Some(layout) = self.types.known_layout(ty).filter(|layout| layout.size > 0) {
            self.layout.push(format!("sizeof({member}) == {}", layout.size));
        }
        match (&ty.base, ty.base.declared().filter(|&declared| self.types.names(declared).spelling().is_none())) {
            (Type::Array(element, _), _) => self.about_member(element, format!("{path}[0]"), offset),
            (_, Some(nameless)) => self.about_contents(nameless, &format!("{path}."), offset),
            (Type::Pointer(_), _) => {}
            (base, _) => {
                let bare = self.types.spell(&base.clone().into());
                self.member_types.push(format!("__builtin_types_compatible_p(__typeof__({member}), {bare})"));
            }
        }
    }
}
