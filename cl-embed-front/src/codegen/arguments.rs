//! What Rust gives for each of a kernel's parameters, and what a launch checks it against.

use super::comments;
use super::names::Namespace;
use super::rust_types::{RustTypes, library_name, library_type};
use crate::check::dependence::Dependence;
use crate::check::guards::of_any_width;
use crate::parse::{self, Declared, ImageAccess, Interface, Kernel, Qualified, Space, Type, Types};
use crate::read::Sources;
use cl_embed_core::format::{Access, Element, Parameter, ParameterKind};
use std::collections::BTreeSet;

/// What Rust would take for a pattern, were a parameter named so.
const PATTERNS: [&str; 5] = ["None", "Some", "Ok", "Err", "EMBEDDED"];
/// Stands in a type for the path to the program's module.
pub(super) const MODULE: &str = "__cl_module";

#[derive(Clone, Debug)]
pub struct KernelCode {
    pub name: String,
    pub(super) method: String,
    pub(super) comment: String,
    pub parameters: Vec<ParameterCode>,
}
cl_embed_core::wire_struct!(KernelCode { name, method, comment, parameters });

#[derive(Clone, Debug)]
pub struct ParameterCode {
    pub parameter: Parameter,
    /// The name of its address space.
    pub space: String,
    pub(super) rust_name: String,
    /// The Rust type of the value or of the elements, unless any will do.
    pub(super) element: Option<String>,
    /// For vectors whose width a define chooses, the Rust type of their components.
    pub(super) component: Option<String>,
    /// The typedef or macro by which the source gives that type.
    pub(super) type_name: Option<String>,
}
cl_embed_core::wire_struct!(ParameterCode { parameter, space, rust_name, element, component, type_name });

pub(super) fn generate(
    interface: &Interface,
    types: &RustTypes<'_>,
    sources: &Sources,
    dependence: &Dependence<'_>,
) -> Vec<KernelCode> {
    let enums = types.declared.iter().filter(|(declared, _)| matches!(declared, Declared::Enum(_)));
    let reserved = Namespace::without(PATTERNS.into_iter().chain(enums.map(|(_, names)| names[0].as_str())));
    let mut methods = Namespace::without(["__cl_embed"]);
    let kernels = interface.kernels.iter().map(|kernel| {
        let mut namespace = reserved.clone();
        KernelCode {
            name: kernel.name.clone(),
            method: methods.claim(&kernel.name),
            comment: sources
                .lines(kernel.start.file)
                .map(|lines| comments::above(lines, kernel.start.line))
                .unwrap_or_default(),
            parameters: kernel
                .parameters
                .iter()
                .map(|parameter| describe(types, dependence, kernel, parameter, &mut namespace))
                .collect(),
        }
    });
    kernels.collect()
}

fn describe(
    types: &RustTypes<'_>,
    dependence: &Dependence<'_>,
    kernel: &Kernel,
    parameter: &parse::Parameter,
    namespace: &mut Namespace,
) -> ParameterCode {
    let (ty, payload) = (&parameter.ty, parameter.ty.payload());
    let any_width = of_any_width(dependence, kernel, parameter).map(|(scalar, _)| scalar);
    let kind = match ty.base {
        _ if ty.is_pipe => ParameterKind::Pipe,
        Type::Pointer(_) if parameter.space() == Space::Local => ParameterKind::Local,
        Type::Pointer(_) if any_width.is_some() => ParameterKind::PointerOfAnyWidth,
        Type::Pointer(_) => ParameterKind::Pointer,
        Type::Image(..) => ParameterKind::Image,
        Type::Sampler => ParameterKind::Sampler,
        Type::Queue => ParameterKind::Queue,
        _ if is_packed(types.types, ty) => ParameterKind::PackedValue,
        _ => ParameterKind::Value,
    };
    let is_written = match &ty.base {
        Type::Pointer(target) => !target.is_const && target.space != Some(Space::Constant),
        _ => matches!(ty.access, Some(ImageAccess::WriteOnly | ImageAccess::ReadWrite)),
    };
    let (name, declaration, access) =
        (parameter.name.clone(), types.types.spell(ty), if is_written { Access::Write } else { Access::Read });
    let scalar = any_width.filter(|_| matches!(payload.base, Type::Vector(..))).map(Type::Scalar);
    ParameterCode {
        parameter: Parameter { name, declaration, kind, access, element: element(types.types, payload) },
        space: parameter.space().name().into(),
        rust_name: namespace.claim(&parameter.name),
        element: types.of(payload, MODULE),
        component: scalar.and_then(|scalar| library_type(&scalar).or(types.of(&scalar.into(), MODULE))),
        type_name: dependence.written(&kernel.name, &parameter.name).and_then(|written| written.type_name),
    }
}

fn is_packed(types: &Types, ty: &Qualified) -> bool {
    let mut held = BTreeSet::new();
    types.collect_declared(ty, &mut held);
    let mut fields = held.into_iter().flat_map(|declared| types.fields(declared));
    fields
        .any(|field| types.known_layout(&field.ty).is_some_and(|layout| !field.offset.is_multiple_of(layout.alignment)))
}

fn element(types: &Types, ty: &Qualified) -> Element {
    let (rust_name, is_replaceable) = match (&ty.base, library_name(&ty.base)) {
        (_, Some(name)) => (name, true),
        (Type::Scalar(number), _) => (number.primitive.into(), false),
        (Type::Pointer(_), _) => ("u64".into(), false),
        (Type::Enum(index), _) => {
            (types.enums[*index].scalar.as_ref().map_or("", |scalar| scalar.primitive).into(), true)
        }
        _ => (String::new(), true),
    };
    let image_shape = if let Type::Image(_, shape) = ty.base { shape } else { 0 };
    Element { rust_name, is_replaceable, size: types.known_layout(ty).map(|layout| layout.size), image_shape }
}
