//! What the macros expand to.

use crate::builder::Build;
use crate::codegen::{Blob, Namespace, TypeCode};
use crate::entry::{Entry, FolderEntry, ProgramEntry};
use crate::error::{Error, Result};
use crate::pipeline;
use crate::session::{Caller, Session, cargo_variable};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::collections::BTreeMap;

/// A macro's input.
pub struct Invocation {
    /// The path of the `cl-embed` crate, whatever the user calls it.
    pub library: TokenStream,
    /// A path, or a name from build.rs.
    pub name: String,
    /// For the item form: the attributes and visibility, and the module's name.
    pub module: Option<(TokenStream, Ident)>,
    /// Kernel types, and the Rust types that replace them.
    pub replacements: Vec<(Ident, TokenStream)>,
}

/// Expands `include_kernel!`.
pub fn kernel(invocation: &Invocation) -> Result<TokenStream> {
    let session = Session::new(Caller::Macro, cargo_variable("CARGO_MANIFEST_DIR")?, None);
    let (entry, tracking) = match ProgramEntry::find(&session.root, &invocation.name)? {
        Some(entry) => (entry, TokenStream::new()),
        None => with_defaults(&session, &invocation.name)?,
    };
    let mut writer = Writer::new(invocation);
    let contents = match invocation.module {
        Some(_) => writer.module_items(&entry, &quote!(super))?,
        None => {
            let embedded = parse(&entry.statics.embedded)?;
            quote!(static __CL_EMBEDDED: __cl_embed::Embedded = #embedded; __CL_EMBEDDED)
        }
    };
    writer.finish(&[entry], quote!(#tracking #contents))
}

/// Expands `include_kernels!`.
pub fn folder(invocation: &Invocation) -> Result<TokenStream> {
    let (root, name) = (cargo_variable("CARGO_MANIFEST_DIR")?, &invocation.name);
    let unregistered = || {
        Error::Usage(format!(
            "a macro cannot notice new files, so build.rs must register this folder: `cl_embed_build::Build::new().folder({name:?}).compile()`"
        ))
    };
    let FolderEntry(files) = FolderEntry::find(&root, name)?.ok_or_else(unregistered)?;
    let entries = Error::gather(files.iter().map(|file| ProgramEntry::find(&root, file)?.ok_or_else(unregistered)))?;
    let mut writer = Writer::new(invocation);
    let mut namespace = Namespace::without(["__cl_embed", "__cl_blobs"]);
    let (mut modules, mut names) = (TokenStream::new(), Vec::new());
    for (file, entry) in files.iter().zip(&entries) {
        let stem = std::path::Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
        let items = match invocation.module {
            Some(_) => writer.module_items(entry, &quote!(super::super))?,
            None => embedded_static(entry)?,
        };
        let (name, doc) = (namespace.claim(&stem), "The program in the file of this name.");
        modules.extend(quote!(#[doc = #doc] pub mod #name { use super::{__cl_embed, __cl_blobs}; #items }));
        names.push(name);
    }
    let all = quote! {
        #modules
        /// Every program in the folder.
        pub static ALL: __cl_embed::Folder = __cl_embed::Folder { programs: &[#(&#names::EMBEDDED),*] };
    };
    match invocation.module {
        Some(_) => writer.finish(&entries, all),
        None => {
            let module = writer.wrap(&entries, &all)?;
            Ok(quote!({ #[allow(warnings)] mod __cl_folder { #module } __cl_folder::ALL }))
        }
    }
}

/// Builds a file that build.rs does not mention, with the items that make rustc watch its inputs.
fn with_defaults(session: &Session, file: &str) -> Result<(ProgramEntry, TokenStream)> {
    let mut build = Build::new();
    build.file(file);
    let program = pipeline::prepare(session, &build, &build.programs)?.remove(0);
    let entry = ProgramEntry::new(program, true, &[], None)?;
    session.report()?;
    let (paths, variables) = (entry.inputs.iter().map(|(path, _)| path), session.variables().into_iter());
    let tracking = quote! {
        #(const _: &[::core::primitive::u8] = ::core::include_bytes!(#paths);)*
        #(const _: ::core::option::Option<&::core::primitive::str> = ::core::option_env!(#variables);)*
    };
    Ok((entry, tracking))
}

fn parse(code: &str) -> Result<TokenStream> {
    code.parse().map_err(|error| Error::Usage(format!("generated code is not valid Rust: {error}")))
}

fn embedded_static(entry: &ProgramEntry) -> Result<TokenStream> {
    let embedded = parse(&entry.statics.embedded)?;
    Ok(
        quote!(#[doc = "The program's source, binaries and interface."] pub static EMBEDDED: __cl_embed::Embedded = #embedded;),
    )
}

struct Writer<'a> {
    invocation: &'a Invocation,
    /// Whether each replacement has found its type.
    is_used: Vec<bool>,
}

impl<'a> Writer<'a> {
    fn new(invocation: &'a Invocation) -> Self {
        Self { invocation, is_used: vec![false; invocation.replacements.len()] }
    }

    /// A replacement is named outside the module, where the user's path means what it says.
    fn outer_alias(&self, replacement: usize) -> Ident {
        let module =
            self.invocation.module.as_ref().map(|(_, name)| name.to_string().replace("r#", "")).unwrap_or_default();
        format_ident!("__cl_embed_{module}_{replacement}")
    }

    fn replacement_for(&self, ty: &TypeCode) -> Option<usize> {
        self.invocation.replacements.iter().position(|(name, _)| ty.names.contains(&name.to_string()))
    }

    /// `outside` is the path from these items to where the macro stands.
    fn module_items(&mut self, entry: &ProgramEntry, outside: &TokenStream) -> Result<TokenStream> {
        let types = &entry.bindings.types;
        let replaced: Vec<_> =
            types.iter().filter(|ty| self.replacement_for(ty).is_some()).map(|ty| &ty.names[0]).collect();
        let mut items = embedded_static(entry)?;
        items.extend(parse(&entry.bindings.launchers)?);
        for ty in types {
            if let Some(replacement) = self.replacement_for(ty) {
                self.is_used[replacement] = true;
                let (name, alias) = (parse(&ty.names[0])?, self.outer_alias(replacement));
                items.extend(
                    quote!(#[doc = "The Rust type that stands for the kernel's."] pub type #name = #outside::#alias;),
                );
            } else {
                // A user's type need only be `Pod`.
                if ty.can_derive && !ty.holds.iter().any(|held| replaced.contains(&held)) {
                    items.extend(quote!(#[derive(Debug, PartialEq)]));
                }
                items.extend(parse(&ty.definition)?);
            }
            items.extend(parse(&ty.claims)?);
        }
        Ok(items)
    }

    /// Puts the library's name and the blobs, each once, in scope for `contents`.
    fn wrap(&self, entries: &[ProgramEntry], contents: &TokenStream) -> Result<TokenStream> {
        let blobs: BTreeMap<_, _> =
            entries.iter().flat_map(|entry| &entry.statics.blobs).map(|(name, bytes): &Blob| (name, bytes)).collect();
        let blobs = parse(
            &blobs.iter().map(|(name, bytes)| format!("pub static {name}: &[u8] = {bytes};")).collect::<String>(),
        )?;
        let library = &self.invocation.library;
        Ok(quote! {
            use #library::__private::library as __cl_embed;
            #[allow(non_upper_case_globals)]
            mod __cl_blobs { #blobs }
            #contents
        })
    }

    fn finish(&self, entries: &[ProgramEntry], contents: TokenStream) -> Result<TokenStream> {
        let Invocation { name, module, replacements, .. } = self.invocation;
        if let Some(((unused, _), _)) = replacements.iter().zip(&self.is_used).find(|(_, is_used)| !**is_used) {
            let known: Vec<_> =
                entries.iter().flat_map(|entry| &entry.bindings.types).map(|ty| ty.names[0].as_str()).collect();
            return Err(Error::Usage(format!(
                "no kernel in {name} takes a `{unused}`. These types can be replaced: {}",
                known.join(", ")
            )));
        }
        let contents = self.wrap(entries, &contents)?;
        let Some((head, module)) = module else { return Ok(quote!({ #contents })) };
        let aliases = (0..replacements.len()).map(|replacement| self.outer_alias(replacement));
        let types = replacements.iter().map(|(_, ty)| ty);
        Ok(quote! {
            #(#[allow(non_camel_case_types)] type #aliases = #types;)*
            #[allow(non_camel_case_types, non_snake_case, non_upper_case_globals, dead_code, unused_imports, rustdoc::all)]
            #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
            #head mod #module {
                #![doc = "Bindings for OpenCL kernels."]
                #contents
            }
        })
    }
}
