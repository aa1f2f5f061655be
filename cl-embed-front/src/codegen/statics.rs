//! The `Embedded` value, and the byte strings that it points to.

use super::arguments::KernelCode;
use crate::error::Result;
use crate::read::Spec;
use cl_embed_core::digest::Digest;
use cl_embed_core::format::{Framed, Header, Manifest};
use cl_embed_core::source::Recipe;
use cl_embed_core::wire;
use std::collections::BTreeMap;
use std::path::Path;

/// Where build.rs leaves its files, within `OUT_DIR`.
pub const BLOB_FOLDER: &str = "cl-embed";
/// How a blob's name starts.
pub const BLOB_PREFIX: &str = "B";

#[derive(Clone, Debug)]
pub struct Statics {
    /// An expression of type `Embedded`, which finds its blobs in a module `__cl_blobs`.
    pub embedded: String,
    /// Expressions of type `&'static [u8]`, under names made from their contents.
    pub blobs: BTreeMap<String, String>,
}
cl_embed_core::wire_struct!(Statics { embedded, blobs });

impl Statics {
    /// With `out_dir`, blobs are written to files, as rustc reads those far faster than literals.
    pub fn new(
        spec: &Spec,
        manifest: &Manifest,
        kernels: &[KernelCode],
        recipe: &Recipe,
        binaries: &[(&Header, &[u8])],
        out_dir: Option<&Path>,
    ) -> Result<Self> {
        let mut blobs = Blobs { out_dir, expressions: BTreeMap::new() };
        let source = if manifest.has_source {
            let outline = blobs.add(&wire::encode(&(&recipe.tree.links, &recipe.guards)))?;
            let texts = recipe.tree.texts.iter().map(|text| blobs.add(text.as_bytes())).collect::<Result<Vec<_>>>()?;
            format!("Some(PackedSource {{ outline: {outline}, texts: &[{}] }})", texts.join(","))
        } else {
            "None".into()
        };
        let binaries = binaries.iter().map(|(header, payload)| {
            let (key, fingerprint, (fact, part)) = (header.provenance.key().short(), header.rule.fingerprint(), header.rule.clue());
            let (header, payload) = (blobs.add(&header.framed())?, blobs.add_hashed(payload, header.checksum)?);
            Ok(format!("PackedBinary {{ key: {key}, fingerprint: {fingerprint:?}, clue: ({}, {part:?}), header: {header}, payload: {payload} }},", fact as u8))
        });
        let binaries = binaries.collect::<Result<String>>()?;
        let signatures = kernels.iter().map(|kernel| {
            let parameters: Vec<_> = kernel.parameters.iter().map(|code| &code.parameter).collect();
            format!("Signature({:?}, {}),", kernel.name, literal(&wire::encode(&parameters)))
        });
        let (name, manifest, spec) =
            (&manifest.provenance.program, blobs.add(&manifest.framed())?, literal(&wire::encode(spec)));
        let embedded = format!(
            "{{
                use __cl_embed::__private::{{PackedBinary, PackedSource, Parts, Signature}};
                static PARTS: Parts = Parts {{
                    name: {name:?}, manifest: {manifest}, source: ::core::option::Option::{source}, binaries: &[{binaries}],
                    signatures: &[{}], reload: __cl_embed::__reload!({spec}),
                }};
                unsafe {{ __cl_embed::Embedded::from_parts(PARTS) }}
            }}",
            signatures.collect::<String>()
        );
        Ok(Self { embedded, blobs: blobs.expressions })
    }
}

fn literal(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        // Escaping a large text would take longer than all else that the macro does.
        Ok(text)
            if text.len() > 1024
                && text.is_ascii()
                && !text.contains('\r')
                && !text.contains('\0')
                && !text.contains("\"###") =>
        {
            format!("br###\"{text}\"###")
        }
        _ => format!("b\"{}\"", bytes.escape_ascii()),
    }
}

struct Blobs<'a> {
    out_dir: Option<&'a Path>,
    expressions: BTreeMap<String, String>,
}

impl Blobs<'_> {
    fn add(&mut self, bytes: &[u8]) -> Result<String> {
        self.add_hashed(bytes, Digest::of_bytes(bytes))
    }

    fn add_hashed(&mut self, bytes: &[u8], digest: Digest) -> Result<String> {
        let name = format!("{BLOB_PREFIX}{digest}");
        let expression = match self.out_dir {
            None => literal(bytes),
            Some(out_dir) => {
                crate::host::memo::write_if_changed(&out_dir.join(BLOB_FOLDER).join(&name), bytes)?;
                format!("::core::include_bytes!(::core::concat!(::core::env!(\"OUT_DIR\"), \"/{BLOB_FOLDER}/{name}\"))")
            }
        };
        self.expressions.insert(name.clone(), expression);
        Ok(format!("__cl_blobs::{name}"))
    }
}
