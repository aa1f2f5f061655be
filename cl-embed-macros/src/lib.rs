//! Parses the input of `cl-embed`'s macros and hands it to `cl-embed-front`.

mod input;
mod test;

use cl_embed_front::embed::expansion::{self, Invocation};
use input::Input;
use proc_macro::TokenStream;
use quote::quote;

/// `as_expression` makes the expression form's block from the contents.
fn run(
    input: TokenStream,
    expand: fn(&Invocation) -> cl_embed_front::error::Result<String>,
    as_expression: fn(proc_macro2::TokenStream) -> proc_macro2::TokenStream,
) -> TokenStream {
    let expanded = syn::parse(input).and_then(|Input { library, module, aliases, invocation, span }| {
        let text = expand(&invocation).map_err(|error| syn::Error::new(span, error))?;
        // The compiler's own lexer is optimised, where `proc_macro2`'s is not.
        let contents = text
            .parse::<TokenStream>()
            .map_err(|error| syn::Error::new(span, format!("generated code is not valid Rust: {error}")))?;
        let contents = proc_macro2::TokenStream::from(contents);
        let contents = quote!(use #library::__private::library as __cl_embed; #contents);
        let Some((head, name)) = module else { return Ok(as_expression(contents)) };
        Ok(quote! {
            #aliases
            // Rustc spares another crate's macro its lints, and an `allow` would clash with a user's `forbid`.
            #[allow(rustdoc::all, clippy::all, clippy::pedantic, clippy::nursery, clippy::undocumented_unsafe_blocks)]
            #head mod #name {
                #![doc = "Bindings for OpenCL kernels."]
                #contents
            }
        })
    });
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Use `cl_embed::include_kernel!`.
#[proc_macro]
pub fn include_kernel(input: TokenStream) -> TokenStream {
    run(input, expansion::kernel, |contents| quote!({ #contents }))
}

/// Use `cl_embed::include_kernels!`.
#[proc_macro]
pub fn include_kernels(input: TokenStream) -> TokenStream {
    run(input, expansion::folder, |contents| quote!({ mod __cl_folder { #contents } __cl_folder::ALL }))
}

/// It needs the crate to be called `cl_embed`.
#[proc_macro_attribute]
pub fn test(arguments: TokenStream, function: TokenStream) -> TokenStream {
    test::expand(arguments.into(), function.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
