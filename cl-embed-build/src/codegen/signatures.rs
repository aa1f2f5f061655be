//! The static description of each kernel's parameters.

use super::rust_types::{library_type, primitive};
use crate::interface::{ImageAccess, Interface, Parameter, Qualified, Space, Type, Types};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

impl Parameter {
    /// Whether the kernel may write through it.
    pub(super) fn is_written(&self) -> bool {
        match &self.ty.base {
            Type::Pointer(target) => !target.is_const && target.space != Some(Space::Constant),
            _ => matches!(self.ty.access, Some(ImageAccess::WriteOnly | ImageAccess::ReadWrite)),
        }
    }
}

pub(super) fn generate(interface: &Interface) -> TokenStream {
    let types = &interface.types;
    let kernels = interface.kernels.iter().map(|kernel| {
        let parameters = kernel.parameters.iter().map(|parameter| {
            let (name, declaration, kind) = (&parameter.name, types.spell(&parameter.ty), kind(types, parameter));
            quote!(Parameter { name: #name, declaration: #declaration, kind: ParameterKind::#kind })
        });
        let name = &kernel.name;
        quote!(Signature { name: #name, parameters: &[#(#parameters),*] })
    });
    quote!({
        use __cl_embed::__private::signature::*;
        &[#(#kernels),*]
    })
}

fn kind(types: &Types, parameter: &Parameter) -> TokenStream {
    let access = if parameter.is_written() { quote!(Access::Write) } else { quote!(Access::Read) };
    let element = element(types, parameter.ty.payload());
    match parameter.ty.base {
        _ if parameter.ty.is_pipe => quote!(Pipe),
        Type::Pointer(_) if parameter.space() == Space::Local => quote!(Local(Element::#element)),
        Type::Pointer(_) => quote!(Pointer(Element::#element, #access)),
        Type::Image(_, shape) => quote!(Image(#shape, #access)),
        Type::Sampler => quote!(Sampler),
        Type::Queue => quote!(Queue),
        _ => quote!(Value(Element::#element)),
    }
}

fn element(types: &Types, ty: &Qualified) -> TokenStream {
    let Some(layout) = types.known_layout(ty) else { return quote!(Any) };
    let size = Literal::u64_unsuffixed(layout.size);
    let builtin = |rust_type| quote!(Builtin(::core::any::TypeId::of::<#rust_type>, #size));
    let scalar = |rust_type| quote!(Scalar(::core::any::TypeId::of::<#rust_type>));
    match (&ty.base, library_type(&ty.base)) {
        (_, Some(library)) => builtin(library),
        (Type::Scalar(number), _) => scalar(primitive(number)),
        (Type::Pointer(_), _) => scalar(quote!(::core::primitive::u64)),
        (Type::Enum(index), _) => builtin(types.enums[*index].scalar.as_deref().map(primitive).unwrap_or_default()),
        _ => quote!(Aggregate(#size)),
    }
}
