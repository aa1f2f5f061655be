//! The input of `include_kernel!` and `include_kernels!`.

use cl_embed_front::codegen::Replacement;
use cl_embed_front::embed::expansion::Invocation;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, LitStr, Token, Type, Visibility};

const USAGE: &str = "expected a string literal, or `mod name = \"file.cl\"`";

/// `$crate "name"`, or `$crate pub mod module = "name", kernel_type = RustType, ...`.
pub struct Input {
    pub library: TokenTree,
    /// For the item form: the attributes and visibility, and the module's name.
    pub module: Option<(TokenStream, Ident)>,
    /// Names for the replacements outside the module, where the user's paths mean what they say.
    pub aliases: TokenStream,
    pub invocation: Invocation,
    pub span: Span,
}

/// A string literal, or `concat!` and `env!` of those, as for a file in `OUT_DIR`.
struct Name(String);

impl Parse for Name {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        if input.peek(LitStr) {
            return Ok(Self(input.parse::<LitStr>()?.value()));
        }
        let call: syn::Macro =
            input.parse().map_err(|error| syn::Error::new(error.span(), "expected a string literal"))?;
        let text: String = call
            .parse_body_with(Punctuated::<Self, Token![,]>::parse_terminated)?
            .into_iter()
            .map(|name| name.0)
            .collect();
        match call.path.segments.last().map(|segment| segment.ident.to_string()).as_deref() {
            Some("concat") => Ok(Self(text)),
            Some("env") => {
                std::env::var(&text).map(Self).map_err(|_| syn::Error::new_spanned(call, format!("{text} is not set")))
            }
            _ => Err(syn::Error::new_spanned(call, "only `concat!` and `env!` can make a path here")),
        }
    }
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (library, mut module, mut conditions) = (input.parse()?, None, TokenStream::new());
        if !input.peek(LitStr) && !input.peek2(Token![!]) {
            let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse::<Visibility>()?);
            input.parse::<Token![mod]>().map_err(|error| syn::Error::new(error.span(), USAGE))?;
            conditions
                .extend(attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).map(|cfg| quote!(#cfg)));
            module = Some((quote!(#(#attributes)* #visibility), input.parse::<Ident>()?));
            input.parse::<Token![=]>()?;
        }
        let span = input.span();
        let names = if module.is_some() && input.peek(syn::token::Bracket) {
            let list;
            syn::bracketed!(list in input);
            let names: Vec<_> = list.parse_terminated(Name::parse, Token![,])?.into_iter().map(|name| name.0).collect();
            Some(names)
                .filter(|names| names.len() > 1)
                .ok_or_else(|| syn::Error::new(span, "a list needs at least two variants"))?
        } else {
            vec![input.parse::<Name>()?.0]
        };
        let (mut aliases, mut replacements) = (TokenStream::new(), Vec::new());
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let (_, module) = module
                .as_ref()
                .ok_or_else(|| input.error("only the `mod` form takes more, and build options belong in build.rs"))?;
            let attributes = input.call(Attribute::parse_outer)?;
            if let Some(unknown) = attributes.iter().find(|attribute| !attribute.path().is_ident("opaque")) {
                return Err(syn::Error::new_spanned(unknown, "expected `#[opaque]`"));
            }
            let (name, _, ty): (Ident, Token![=], Type) = (input.parse()?, input.parse()?, input.parse()?);
            let alias = format_ident!("__cl_embed_{}_{}", module, replacements.len(), span = Span::call_site());
            aliases.extend(quote!(#conditions type #alias = #ty;));
            replacements.push(Replacement {
                name: name.to_string(),
                path: alias.to_string(),
                is_opaque: !attributes.is_empty(),
            });
        }
        Ok(Self {
            library,
            invocation: Invocation { names, is_module: module.is_some(), replacements },
            module,
            aliases,
            span,
        })
    }
}
