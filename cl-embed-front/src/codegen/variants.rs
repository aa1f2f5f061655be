//! The trait that the variants of one file share, so that host code is written once for all of them.

use super::arguments::{KernelCode, MODULE, ParameterCode};
use super::launchers::CONTEXT;
use super::names::Namespace;
use cl_embed_core::format::ParameterKind;
use std::fmt::Write;

const LAUNCH: &str = "__cl_embed::Launch<'a, impl __cl_embed::Arguments + 'a>";

/// Each variant has its module's name and its kernels. The trait has those that all of them have, in one shape.
pub fn shared_trait(variants: &[(String, &[KernelCode])]) -> String {
    let shape = |kernel: &KernelCode| {
        let kind = |kind| match kind {
            ParameterKind::PointerOfAnyWidth => ParameterKind::Pointer,
            ParameterKind::PackedValue => ParameterKind::Value,
            other => other,
        };
        Vec::from_iter(kernel.parameters.iter().map(|code| {
            (code.rust_name.clone(), kind(code.parameter.kind), code.parameter.access, code.element.is_some())
        }))
    };
    let (mut declared, mut bodies) = (String::new(), vec![String::new(); variants.len()]);
    let mut types = AssociatedTypes::default();
    for kernel in variants
        .first()
        .map_or(&[][..], |(_, kernels)| kernels)
        .iter()
        .filter(|kernel| !["load", "load_with"].contains(&&*kernel.method))
    {
        let versions = variants.iter().map(|(_, kernels)| {
            kernels.iter().find(|other| other.name == kernel.name && shape(other) == shape(kernel))
        });
        let Some(versions) = versions.collect::<Option<Vec<_>>>() else { continue };
        let inputs = kernel.parameters.iter().enumerate().map(|(position, code)| {
            let codes: Vec<_> = versions
                .iter()
                .zip(variants)
                .map(|(version, (module, _))| (module.as_str(), &version.parameters[position]))
                .collect();
            format!("{}: {},", code.rust_name, code.accepting(types.element(kernel, &codes).as_deref()).as_input())
        });
        let head = format!("fn {}<'a>(&'a self, {}) -> {LAUNCH}", kernel.method, inputs.collect::<String>());
        let _ = write!(declared, "{} {head};", kernel.doc());
        for (body, version) in bodies.iter_mut().zip(versions) {
            let values = version.parameters.iter().map(|code| {
                if code.component.is_some() {
                    format!("__cl_embed::__private::OfComponents({}),", code.rust_name)
                } else {
                    format!("{},", code.rust_name)
                }
            });
            let _ =
                write!(body, "#[inline] {head} {{ Self::{}(self, {}) }}", version.method, values.collect::<String>());
        }
    }
    let load_with = format!("fn load_with({CONTEXT}, __options: &__cl_embed::Options) -> __cl_embed::Result<Self>");
    let associated: String = types
        .all
        .iter()
        .map(|(name, _)| {
            format!("#[doc = \"A type in which the variants differ.\"] type {name}: __cl_embed::bytemuck::Pod;")
        })
        .collect();
    let mut out = format!(
        "/// What every variant's `Program` has.
        pub trait Variant: ::core::ops::Deref<Target = __cl_embed::Program> + ::core::clone::Clone {{
            {associated}
            /// Loads the variant on every device of a context.
            fn load({CONTEXT}) -> __cl_embed::Result<Self> {{ <Self as Variant>::load_with(__context, &__cl_embed::Options::new()) }}
            /// Like `load`, with more defines and options.
            {load_with};
            {declared}
        }}"
    );
    for (index, ((module, _), body)) in variants.iter().zip(bodies).enumerate() {
        let own: String = types.all.iter().map(|(name, each)| format!("type {name} = {};", each[index])).collect();
        let _ = write!(
            out,
            "impl Variant for self::{module}::Program {{ {own} {load_with} {{ self::{module}::load_with(__context, __options) }} {body} }}"
        );
    }
    out
}

#[derive(Default)]
struct AssociatedTypes {
    namespace: Namespace,
    /// Each with what it is in each variant.
    all: Vec<(String, Vec<String>)>,
}

impl AssociatedTypes {
    /// The type of one parameter's value or elements, given each variant's module and version of it.
    fn element(&mut self, kernel: &KernelCode, codes: &[(&str, &ParameterCode)]) -> Option<String> {
        let each = codes.iter().map(|(module, code)| {
            Some(code.component.as_ref().or(code.element.as_ref())?.replace(MODULE, &format!("self::{module}")))
        });
        let each: Vec<_> = each.collect::<Option<_>>()?;
        if each.iter().all(|ty| *ty == each[0]) {
            return Some(each[0].clone());
        }
        let index = self.all.iter().position(|(_, known)| *known == each).unwrap_or_else(|| {
            let name = codes[0]
                .1
                .type_name
                .clone()
                .unwrap_or_else(|| format!("{}_{}", kernel.name, codes[0].1.parameter.name));
            self.all.push((self.namespace.claim(&name), each));
            self.all.len() - 1
        });
        Some(format!("<Self as Variant>::{}", self.all[index].0))
    }
}
