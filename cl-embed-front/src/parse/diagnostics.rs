//! What OpenCL C allows a kernel to take and return.

use super::parser::{Parsed, Parser};
use super::{Declared, Kernel, Parameter, Place, Qualified, Space, Type, Types, builtins};
use crate::reference::DIALECTS;
use cl_embed_core::settings::Standard;
use cl_embed_core::source::Outline;
use std::collections::BTreeSet;

impl Parser<'_> {
    pub fn check_kernel(&mut self, kernel: &Kernel, returns: &Qualified, place: &Place) {
        let name = &kernel.name;
        if !matches!(returns.base, Type::Void) {
            self.problems.push(
                place.problem(format!(
                    "kernel `{name}` must return void, not `{}`",
                    self.interface.types.spell(returns)
                )),
            );
        }
        if builtins::is_function(name) {
            let message = format!(
                "kernel `{name}` has the name of a built-in function, and drivers cannot find such a kernel: rename it"
            );
            self.problems.push(place.problem(message));
        }
        if matches!(self.functions.get(name.as_str()), Some(None)) {
            self.problems.push(place.problem(format!("kernel `{name}` is defined twice")));
        }
        for parameter in &kernel.parameters {
            if let Some(complaint) = self.complaint(&parameter.ty) {
                self.problems.push(
                    parameter.place.problem(format!("argument `{}` of kernel `{name}` {complaint}", parameter.name)),
                );
            }
        }
    }

    /// Reports each function that a kernel reaches, and that is declared and never defined.
    pub fn require_definitions(&mut self, text: &str) {
        let is_drivers = |name: &str| {
            name.starts_with('_') || builtins::is_function(name) || DIALECTS.iter().any(|dialect| dialect.owns(name))
        };
        let mut undefined: Vec<_> = self
            .functions
            .iter()
            .filter_map(|(name, place)| Some((*name, place.as_ref()?)))
            .filter(|(name, _)| !is_drivers(name))
            .collect();
        if undefined.is_empty() {
            return;
        }
        let outline = Outline::new(text);
        let reach = outline.reach_of(self.interface.kernels.iter().map(|kernel| kernel.name.as_str()).collect());
        let is_defined = |name: &str| {
            outline.items.iter().any(|item| item.body.is_some() && item.head.iter().any(|token| token.text == name))
        };
        let is_called = |name: &str| {
            text.match_indices(name).filter(|(at, _)| text[at + name.len()..].trim_start().starts_with('(')).count() > 1
        };
        undefined.retain(|(name, _)| reach.words.contains(name) && !is_defined(name) && is_called(name));
        undefined.sort_by_key(|(name, _)| *name);
        self.problems.extend(
            undefined
                .iter()
                .map(|(name, place)| place.problem(format!("a kernel calls `{name}`, which is never defined"))),
        );
    }

    fn complaint(&self, ty: &Qualified) -> Option<String> {
        match &ty.base {
            _ if ty.is_pipe => None,
            Type::Pointer(target)
                if matches!(target.innermost(), Type::Pointer(_)) && self.standard < Standard::Cl2_0 =>
            {
                Some("is a pointer to a pointer, which needs OpenCL C 2.0".into())
            }
            Type::Pointer(target) => {
                let is_shared = matches!(target.space, Some(Space::Global | Space::Constant | Space::Local));
                (!is_shared).then(|| "must point to `global`, `constant` or `local` memory".into())
            }
            Type::Image(..) | Type::Sampler | Type::Queue => None,
            _ if ty.space.is_some_and(|space| space != Space::Private) => {
                Some("is not a pointer, so it cannot have an address space".into())
            }
            _ => self
                .forbidden(ty.innermost())
                .map(|what| format!("cannot be {what}"))
                .or_else(|| self.forbidden_member(ty)),
        }
    }

    /// Names the type, if a host cannot pass it by value.
    fn forbidden(&self, ty: &Type) -> Option<String> {
        match ty {
            Type::Scalar(scalar) if scalar.is_device_sized() => {
                Some(format!("`{}`, whose size depends on the device", scalar.name))
            }
            Type::Scalar(scalar) | Type::Vector(scalar, _) if scalar.is_half() && !self.lexer.half_enabled => {
                Some("`half` without `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`".into())
            }
            Type::DeviceOnly(name) => Some(format!("`{name}`, which exists only on the device")),
            Type::Pointer(_) if self.standard < Standard::Cl2_0 => Some("a pointer, which needs OpenCL C 2.0".into()),
            _ => None,
        }
    }

    fn forbidden_member(&self, ty: &Qualified) -> Option<String> {
        let mut held = BTreeSet::new();
        self.interface.types.collect_declared(ty, &mut held);
        held.into_iter().flat_map(|declared| self.interface.types.fields(declared)).find_map(|field| {
            let what = self.forbidden(field.ty.innermost())?;
            Some(format!(
                "cannot be passed by value: its member `{}` is {what}",
                field.name.as_deref().unwrap_or_default()
            ))
        })
    }
}

impl Types {
    /// Requires that Rust can be given, and the device can be asked about, a parameter's type.
    pub(super) fn check_payload(&self, parameter: &Parameter) -> Parsed<()> {
        let payload = parameter.ty.payload();
        let is_pointer = matches!(parameter.ty.base, Type::Pointer(_));
        let is_nameless = |declared: Declared| self.names(declared).spelling().is_none();
        match payload.innermost() {
            Type::Unknown(problem) => Err((**problem).clone()),
            named if named.declared().is_some_and(is_nameless) => Err(parameter
                .place
                .problem(format!("the type of `{}` needs a tag or a typedef of its own", parameter.name))),
            // A struct whose layout is unknown is as good as `void` behind a pointer.
            Type::Void | Type::Record(_) | Type::Enum(_) if is_pointer => Ok(()),
            Type::Image(..) | Type::Sampler | Type::Queue | Type::DeviceOnly(_) if !is_pointer => Ok(()),
            _ => self.layout(payload, &parameter.place).map(drop).map_err(|problem| match problem.is_syntax {
                true => problem,
                false => parameter
                    .place
                    .problem(format!("argument `{}` cannot be passed: {}", parameter.name, problem.message)),
            }),
        }
    }
}
