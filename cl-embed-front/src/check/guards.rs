//! OpenCL C that compiles only where a device sees the interface that Rust was given.

use super::dependence::{Dependence, Written};
use crate::parse::{Declared, Interface, Kernel, Parameter, Qualified, Scalar, Space, Type, Types, VECTOR_WIDTHS};
use cl_embed_core::digest::Digest;
use cl_embed_core::settings::Settings;
use cl_embed_core::source::{AS_WRITTEN, COMPARES_TYPES, Guards, KernelGuard, width_alias};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

const HAS_DOUBLES: &str = "defined(cl_khr_fp64) || defined(__opencl_c_fp64) || defined(cl_amd_fp64)";
const HAS_HALVES: &str = "defined(cl_khr_fp16)";

/// `settings` are those that the interface was read with.
pub fn generate(interface: &Interface, settings: &Settings) -> Guards {
    let types = &interface.types;
    let mut guards = Guards { defines: Digest::of(&settings.defines), ..Guards::default() };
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
            text: kernel_guard(types, kernel, &|_| None),
            text_of_any_width: None,
            types: numbered,
        });
    }
    guards
}

/// The scalar behind a pointer whose width a define can change, and how the pointer is written.
pub fn of_any_width(
    dependence: &Dependence<'_>,
    kernel: &Kernel,
    parameter: &Parameter,
) -> Option<(&'static Scalar, Written)> {
    let (Type::Pointer(_), Type::Scalar(scalar) | Type::Vector(scalar, _)) =
        (&parameter.ty.base, &parameter.ty.payload().base)
    else {
        return None;
    };
    let is_buffer = scalar.has_vectors() && parameter.space() != Space::Local && !parameter.ty.is_pipe;
    Some((
        scalar,
        dependence.written(&kernel.name, &parameter.name).filter(|written| is_buffer && written.follows_a_define)?,
    ))
}

/// Adds the guards for loads with other defines, which may choose other widths.
pub fn allow_any_width(guards: &mut Guards, interface: &Interface, dependence: &Dependence<'_>) {
    for (guard, kernel) in guards.kernels.iter_mut().zip(&interface.kernels) {
        let widening = |parameter: &Parameter| of_any_width(dependence, kernel, parameter);
        let can_widen = kernel.parameters.iter().any(|parameter| widening(parameter).is_some());
        guard.text_of_any_width = can_widen.then(|| kernel_guard(&interface.types, kernel, &widening));
    }
}

fn holds_doubles(types: &Types, ty: &Qualified) -> bool {
    let mut held = BTreeSet::new();
    types.collect_declared(ty, &mut held);
    let members = held.into_iter().flat_map(|declared| types.fields(declared)).map(|field| &field.ty);
    members
        .chain([ty])
        .any(|ty| matches!(ty.innermost(), Type::Scalar(scalar) | Type::Vector(scalar, _) if scalar.primitive == "f64"))
}

type Widening<'a> = &'a dyn Fn(&Parameter) -> Option<(&'static Scalar, Written)>;

fn kernel_guard(types: &Types, kernel: &Kernel, widening: Widening<'_>) -> String {
    let name = &kernel.name;
    let mut declaration = String::new();
    let spelled = kernel.parameters.iter().enumerate().map(|(position, parameter)| {
        let Some((scalar, written)) = widening(parameter) else { return types.spell(&parameter.ty) };
        let alias = width_alias(name, position);
        let widths = VECTOR_WIDTHS.map(|width| Type::Vector(scalar, width)).into_iter().chain([Type::Scalar(scalar)]);
        let pointers = widths.map(|base| Type::Pointer(Box::new(Qualified { base, ..parameter.ty.payload().clone() })));
        let tests: Vec<_> =
            pointers.map(|ty| format!("__builtin_types_compatible_p({alias}, {})", types.spell(&ty.into()))).collect();
        declaration += &format!("typedef {} {alias}; {AS_WRITTEN}\n", written.declaration);
        declaration += &format!("typedef char {alias}_has_another_scalar[{} ? 1 : -1];\n", tests.join(" || "));
        alias
    });
    let spelled: Vec<_> = spelled.collect();
    declaration +=
        &format!("__kernel void {name}({});\n", if spelled.is_empty() { "void".into() } else { spelled.join(", ") });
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
    let mut claims = Claims { types, owner: spelling, all: Default::default(), nameless: BTreeMap::new() };
    claims.about_contents(declared, "", 0);
    let (size, [always, with_gnu, without_gnu]) = (types.known_layout(&ty).map_or(0, |layout| layout.size), claims.all);
    let text = format!(
        "typedef char cl_embed_layout_{number}[sizeof({spelling}) == {size}\n{always}\
         #ifdef {COMPARES_TYPES}\n{with_gnu}#else\n{without_gnu}#endif\n? 1 : -1];\n"
    );
    if holds_doubles(types, &ty) { format!("#if {HAS_DOUBLES}\n{text}#endif\n") } else { text }
}

/// The compilers that evaluate a claim.
#[derive(Clone, Copy)]
enum Judges {
    All,
    WithGnuBuiltins,
    /// To the others, it follows from a member's type.
    WithoutGnuBuiltins,
}

/// Constant expressions about one named type and the nameless ones within it.
struct Claims<'a> {
    types: &'a Types,
    owner: &'a str,
    /// Lines that start with `&&`, for each of the [`Judges`].
    all: [String; 3],
    /// The first member of each nameless type.
    nameless: BTreeMap<Declared, String>,
}

impl Claims<'_> {
    fn claim(&mut self, judges: Judges, claim: std::fmt::Arguments<'_>) {
        let _ = writeln!(self.all[judges as usize], "&& {claim}");
    }

    fn about_contents(&mut self, declared: Declared, prefix: &str, start: u64) {
        let (types, owner) = (self.types, self.owner);
        if let Declared::Enum(index) = declared {
            for (name, value) in &types.enums[index].enumerators {
                self.claim(Judges::All, format_args!("(long)({name}) == (long){:#x}UL", *value as u64));
            }
        }
        for field in types.fields(declared) {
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
            self.claim(
                Judges::WithGnuBuiltins,
                format_args!("__builtin_offsetof({owner}, {prefix}{name}) == {offset}"),
            );
            self.about_member(&field.ty, format!("{prefix}{name}"), offset);
        }
    }

    fn about_member(&mut self, ty: &Qualified, path: String, offset: u64) {
        let (types, member) = (self.types, format!("(({} *)0)->{path}", self.owner));
        let mut judges_of_size = Judges::All;
        let same_type =
            match (&ty.base, ty.base.declared().filter(|&declared| types.names(declared).spelling().is_none())) {
                (Type::Array(element, _), _) => {
                    self.about_member(element, format!("{path}[0]"), offset);
                    None
                }
                // Members that share a type can double at each level, so it is described once.
                (_, Some(nameless)) => {
                    let first = self.nameless.get(&nameless).map(|first| format!("__typeof__({first})"));
                    if first.is_none() {
                        self.nameless.insert(nameless, member.clone());
                        self.about_contents(nameless, &format!("{path}."), offset);
                    }
                    first
                }
                (Type::Pointer(_), _) => None,
                (base, _) => {
                    if matches!(base, Type::Vector(..)) || matches!(base, Type::Scalar(scalar) if scalar.has_vectors())
                    {
                        judges_of_size = Judges::WithoutGnuBuiltins;
                    }
                    Some(types.spell(&base.clone().into()))
                }
            };
        if let Some(other) = same_type {
            self.claim(
                Judges::WithGnuBuiltins,
                format_args!("__builtin_types_compatible_p(__typeof__({member}), {other})"),
            );
        }
        // A flexible array has no size to ask for.
        if let Some(layout) = types.known_layout(ty).filter(|layout| layout.size > 0) {
            self.claim(judges_of_size, format_args!("sizeof({member}) == {}", layout.size));
        }
    }
}
