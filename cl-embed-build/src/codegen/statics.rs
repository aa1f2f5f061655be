//! The `Embedded` value, and the byte strings that it points to.

use crate::error::{Error, Result};
use crate::read::Spec;
use cl_runtime::artifact::{Artifact, Framed, Provenance};
use cl_runtime::digest::Digest;
use cl_runtime::embedded::Manifest;
use cl_runtime::recipe::Recipe;
use cl_runtime::wire;
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use std::collections::BTreeMap;
use std::path::Path;

/// An expression of type `&'static [u8]`, under a name made from its contents.
pub(crate) type Blob = (String, String);

#[derive(Clone, Debug)]
pub(crate) struct Statics {
    /// An expression of type `Embedded`, which finds its blobs in a module `__cl_blobs`.
    pub embedded: String,
    pub blobs: Vec<Blob>,
}

cl_runtime::wire_struct!(Statics { embedded, blobs });

impl Statics {
    /// With a `folder`, blobs are written to it, as rustc reads a file far faster than a literal.
    pub fn new(
        spec: &Spec,
        provenance: &Provenance,
        signatures: &str,
        recipe: Option<&Recipe>,
        artifacts: &[Artifact],
        folder: Option<&Path>,
    ) -> Result<Self> {
        let mut blobs = Blobs { folder, expressions: BTreeMap::new() };
        let manifest =
            blobs.add(&Manifest { provenance: provenance.clone(), has_source: recipe.is_some() }.framed())?;
        let source = match recipe {
            None => quote!(None),
            Some(Recipe { tree, guards }) => {
                let outline = blobs.add(&wire::encode(&(&tree.links, guards)))?;
                let texts = tree.texts.iter().map(|text| blobs.add(text.as_bytes())).collect::<Result<Vec<_>>>()?;
                quote!(Some(__cl_embed::__private::Source { outline: #outline, texts: &[#(#texts),*] }))
            }
        };
        let binaries = artifacts.iter().map(|Artifact { header, payload }| {
            let (key, (facts, values)) = (header.provenance.key().short(), header.rule.fingerprint());
            let (fact, part) = (header.rule.clue().0 as u8, header.rule.clue().1);
            let (header, payload) = (blobs.add(&header.framed())?, blobs.add_hashed(payload, header.checksum)?);
            Ok(quote!(__cl_embed::__private::Binary { key: #key, fingerprint: (#facts, #values), clue: (#fact, #part), header: #header, payload: #payload }))
        });
        let binaries = binaries.collect::<Result<Vec<_>>>()?;
        let (name, spec) = (&provenance.program, Literal::byte_string(&wire::encode(spec)));
        let fields = quote! {
            name: #name,
            manifest: #manifest,
            source: ::core::option::Option::#source,
            binaries: &[#(#binaries),*],
            reload: __cl_embed::__reload!(#spec),
        };
        let embedded = format!(
            "__cl_embed::Embedded {{ parts: __cl_embed::__private::Parts {{ {fields} signatures: {signatures} }} }}"
        );
        Ok(Self { embedded, blobs: blobs.expressions.into_iter().collect() })
    }
}

struct Blobs<'a> {
    folder: Option<&'a Path>,
    expressions: BTreeMap<String, String>,
}

impl Blobs<'_> {
    fn add(&mut self, bytes: &[u8]) -> Result<TokenStream> {
        self.add_hashed(bytes, Digest::of_bytes(bytes))
    }

    fn add_hashed(&mut self, bytes: &[u8], digest: Digest) -> Result<TokenStream> {
        let name = format_ident!("B{digest}");
        let expression = match self.folder {
            None => Literal::byte_string(bytes).to_string(),
            Some(folder) => {
                let path = folder.join(name.to_string());
                crate::store::write_if_changed(&path, bytes)?;
                let path = path
                    .to_str()
                    .ok_or_else(|| Error::Usage(format!("{} is not UTF-8, which rustc needs", path.display())))?;
                quote!(::core::include_bytes!(#path)).to_string()
            }
        };
        self.expressions.insert(name.to_string(), expression);
        Ok(quote!(__cl_blobs::#name))
    }
}
