//! A method for each kernel, and a struct that gives its arguments by name.

use super::rust_types::RustTypes;
use super::{Namespace, comments};
use crate::interface::{Declared, Interface, Kernel, Parameter, Space, Type};
use crate::read::Sources;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::collections::BTreeMap;

/// What Rust would take for a pattern, were a parameter named so.
const PATTERNS: [&str; 5] = ["None", "Some", "Ok", "Err", "EMBEDDED"];

pub(super) fn generate(interface: &Interface, types: &RustTypes<'_>, sources: &Sources) -> TokenStream {
    let enums = types.declared.iter().filter(|(declared, _)| matches!(declared, Declared::Enum(_)));
    let reserved =
        Namespace::without(PATTERNS.map(String::from).into_iter().chain(enums.map(|(_, names)| names[0].to_string())));
    let files: std::collections::BTreeSet<_> = interface.kernels.iter().map(|kernel| kernel.start.file).collect();
    let texts: Vec<_> = files.into_iter().filter_map(|file| Some((file, sources.text(file)?))).collect();
    let lines: BTreeMap<_, Vec<_>> = texts.iter().map(|(file, text)| (*file, text.lines().collect())).collect();
    let mut kernel_names = Namespace::without(["__cl_embed"]);
    let (mut methods, mut by_name) = (TokenStream::new(), TokenStream::new());
    for (index, kernel) in interface.kernels.iter().enumerate() {
        let mut namespace = reserved.clone();
        let parameters = kernel.parameters.iter().map(|parameter| namespace.claim(&parameter.name)).collect();
        let launcher = Launcher { types, kernel, name: kernel_names.claim(&kernel.name), parameters };
        let comment = lines.get(&kernel.start.file).map(|lines| comments::above(lines, kernel.start.line));
        methods.extend(launcher.method(index, &comment.unwrap_or_default()));
        by_name.extend(launcher.named_arguments());
    }
    quote! {
        /// The loaded program, with a method for each kernel. It dereferences to the untyped program.
        #[derive(Clone, Debug)]
        pub struct Program { program: __cl_embed::Program }

        impl Program { #methods }

        impl ::core::ops::Deref for Program {
            type Target = __cl_embed::Program;
            fn deref(&self) -> &Self::Target { &self.program }
        }

        /// Readies the program on every device of a context, each by the fastest way open to it.
        pub fn load(__context: &__cl_embed::opencl3::context::Context) -> __cl_embed::Result<Program> {
            load_with(__context, &__cl_embed::Options::new())
        }

        /// Like [`load`], with more defines and options.
        pub fn load_with(__context: &__cl_embed::opencl3::context::Context, __options: &__cl_embed::Options) -> __cl_embed::Result<Program> {
            ::core::result::Result::Ok(Program { program: EMBEDDED.load_with(__context, __options)? })
        }

        /// Each kernel's arguments as a struct, to give them by name.
        pub mod args {
            use super::__cl_embed;
            #by_name
        }
    }
}

/// What Rust code gives for a parameter.
enum Accepts {
    /// Anything with this trait.
    Trait(TokenStream),
    /// This type, which may borrow for `'a`.
    Handle(TokenStream),
    /// This `Pod`.
    Value(TokenStream),
}

struct Launcher<'a> {
    types: &'a RustTypes<'a>,
    kernel: &'a Kernel,
    name: Ident,
    parameters: Vec<Ident>,
}

impl Launcher<'_> {
    fn accepts(&self, parameter: &Parameter, module: &TokenStream) -> Accepts {
        let memory = quote!(__cl_embed::opencl3::memory);
        let element = self.types.of(parameter.ty.payload(), module);
        match (&parameter.ty.base, element, parameter.is_written()) {
            _ if parameter.ty.is_pipe => Accepts::Handle(quote!(&'a #memory::Pipe)),
            (Type::Pointer(_), element, _) if parameter.space() == Space::Local => {
                let element = element.unwrap_or_else(|| quote!(::core::primitive::u8));
                Accepts::Handle(quote!(__cl_embed::Local<#element>))
            }
            (Type::Pointer(_), Some(element), true) => Accepts::Trait(quote!(__cl_embed::Out<#element>)),
            (Type::Pointer(_), Some(element), false) => Accepts::Trait(quote!(__cl_embed::In<#element>)),
            (Type::Pointer(_), None, true) => Accepts::Trait(quote!(__cl_embed::AnyOut)),
            (Type::Pointer(_), None, false) => Accepts::Trait(quote!(__cl_embed::AnyIn)),
            (Type::Image(..), _, true) => Accepts::Handle(quote!(&'a mut #memory::Image)),
            (Type::Image(..), _, false) => Accepts::Handle(quote!(&'a #memory::Image)),
            (Type::Sampler, ..) => Accepts::Handle(quote!(&'a #memory::Sampler)),
            (_, Some(value), _) => Accepts::Value(value),
            _ => Accepts::Handle(quote!(&'a __cl_embed::opencl3::command_queue::CommandQueue)),
        }
    }

    fn declared(&self, parameter: &Parameter) -> String {
        let spelled = self.types.types.spell(&parameter.ty);
        format!("{spelled}{}{}", if spelled.ends_with('*') { "" } else { " " }, parameter.name)
    }

    fn method(&self, index: usize, comment: &str) -> TokenStream {
        let (mut inputs, mut arguments) = (Vec::new(), Vec::new());
        for (parameter, name) in self.kernel.parameters.iter().zip(&self.parameters) {
            let (ty, argument) = match self.accepts(parameter, &quote!(self)) {
                Accepts::Trait(bound) => (quote!(impl #bound + 'a), quote!(#name)),
                Accepts::Handle(ty) => (ty, quote!(#name)),
                Accepts::Value(ty) => (ty, quote!(__cl_embed::Value(#name))),
            };
            inputs.push(quote!(#name: #ty));
            arguments.push(quote!(__cl_embed::__private::Typed(#argument)));
        }
        let declared: Vec<_> = self.kernel.parameters.iter().map(|parameter| self.declared(parameter)).collect();
        let doc = format!("{comment}\n\n`kernel void {}({})`", self.kernel.name, declared.join(", "));
        let (name, arguments) = (&self.name, balanced_pairs(&arguments));
        quote! {
            #[doc = #doc]
            #[inline]
            pub fn #name<'a>(&'a self, #(#inputs),*) -> __cl_embed::Launch<'a, impl __cl_embed::Arguments + 'a> {
                self.program.declared_kernel(#index).with_arguments(#arguments)
            }
        }
    }

    fn named_arguments(&self) -> TokenStream {
        let (mut generics, mut bounds, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        let mut lifetime = None;
        for (position, (parameter, name)) in self.kernel.parameters.iter().zip(&self.parameters).enumerate() {
            let ty = match self.accepts(parameter, &quote!(super)) {
                Accepts::Trait(bound) => {
                    let generic = format_ident!("__A{position}");
                    bounds.push(quote!(#generic: #bound + 'a));
                    generics.push(generic.clone());
                    quote!(#generic)
                }
                Accepts::Handle(ty) if !matches!(parameter.ty.base, Type::Pointer(_)) || parameter.ty.is_pipe => {
                    lifetime = Some(quote!('a,));
                    ty
                }
                Accepts::Handle(ty) | Accepts::Value(ty) => ty,
            };
            let doc = format!("`{}`", self.declared(parameter));
            fields.push(quote!(#[doc = #doc] pub #name: #ty));
        }
        let (name, parameters) = (&self.name, &self.parameters);
        let doc = format!("The arguments of `{}`.", self.kernel.name);
        quote! {
            #[doc = #doc]
            pub struct #name<#lifetime #(#generics),*> { #(#fields),* }

            impl<'a, #(#bounds),*> #name<#lifetime #(#generics),*> {
                /// Starts a launch with these arguments.
                #[inline]
                pub fn on(self, program: &'a super::Program) -> __cl_embed::Launch<'a, impl __cl_embed::Arguments + 'a> {
                    super::Program::#name(program, #(self.#parameters),*)
                }
            }
        }
    }
}

fn balanced_pairs(items: &[TokenStream]) -> TokenStream {
    match items {
        [] => quote!(()),
        [only] => only.clone(),
        _ => {
            let (left, right) = items.split_at(items.len() / 2);
            let (left, right) = (balanced_pairs(left), balanced_pairs(right));
            quote!((#left, #right))
        }
    }
}
