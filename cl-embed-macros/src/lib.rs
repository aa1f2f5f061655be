//! Parses the input of `cl-embed`'s macros and hands it to `cl-embed-build`.

use cl_embed_build::Error;
use cl_embed_build::expansion::{self, Invocation};
use proc_macro::TokenStream;
use proc_macro2::{Span, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Ident, LitStr, Token, Type, Visibility};

/// `$crate "name"`, or `$crate pub mod module = "name", kernel_type = RustType, ...`.
struct Input {
    invocation: Invocation,
    name_span: Span,
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let library = input.parse::<TokenTree>()?.into();
        let mut module = None;
        if !input.peek(LitStr) {
            let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse::<Visibility>()?);
            let usage = "expected a string literal, or `mod name = \"file.cl\"`";
            input.parse::<Token![mod]>().map_err(|error| syn::Error::new(error.span(), usage))?;
            module = Some((quote!(#(#attributes)* #visibility), input.parse()?));
            input.parse::<Token![=]>()?;
        }
        let name: LitStr = input.parse()?;
        let mut replacements = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            if module.is_none() {
                return Err(input.error("only the `mod` form takes more, and build options belong in build.rs"));
            }
            let kernel_type: Ident = input.parse()?;
            input.parse::<Token![=]>()?;
            replacements.push((kernel_type, input.parse::<Type>()?.into_token_stream()));
        }
        Ok(Self {
            invocation: Invocation { library, name: name.value(), module, replacements },
            name_span: name.span(),
        })
    }
}

fn run(input: TokenStream, expand: fn(&Invocation) -> Result<proc_macro2::TokenStream, Error>) -> TokenStream {
    let expanded = syn::parse(input).and_then(|Input { invocation, name_span }| {
        expand(&invocation).map_err(|error| syn::Error::new(name_span, error))
    });
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Use `cl_embed::include_kernel!`.
#[proc_macro]
pub fn include_kernel(input: TokenStream) -> TokenStream {
    run(input, expansion::kernel)
}

/// Use `cl_embed::include_kernels!`.
#[proc_macro]
pub fn include_kernels(input: TokenStream) -> TokenStream {
    run(input, expansion::folder)
}
