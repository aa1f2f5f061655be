//! What the macros expand to, as text. The library is in scope as `__cl_embed`.

use super::entry::{Entry, FolderEntry, ProgramEntry};
use crate::analysis::{Analysis, Depth};
use crate::codegen::{self, Namespace, Replacement};
use crate::error::{Error, Result};
use crate::host::session::{Caller, Session, cargo_variable};
use crate::read::Spec;
use std::collections::BTreeMap;
use std::fmt::Write;

/// A macro's input.
pub struct Invocation {
    /// A path, or a name from build.rs. Several are variants of one file.
    pub names: Vec<String>,
    /// Whether it makes a module, and not an expression.
    pub is_module: bool,
    /// Their paths start where the macro stands.
    pub replacements: Vec<Replacement>,
}

/// The contents of the module or the block that `include_kernel!` makes.
pub fn kernel(invocation: &Invocation) -> Result<String> {
    let (session, mut tracking) = (Session::new(Caller::Macro, cargo_variable("CARGO_MANIFEST_DIR")?), String::new());
    let find = |name: &String| {
        ProgramEntry::find(&session, name)?.map_or_else(|| with_defaults(&session, name, &mut tracking), Ok)
    };
    let entries = Error::gather(invocation.names.iter().map(find))?;
    let contents = match &entries[..] {
        [entry] if invocation.is_module => module_items(invocation, entry, "super"),
        [entry] => format!("static __CL_EMBEDDED: __cl_embed::Embedded = {}; __CL_EMBEDDED", entry.statics.embedded),
        _ => {
            let (modules, names) = submodules(invocation, &invocation.names, &entries);
            let variants: Vec<_> =
                names.into_iter().zip(entries.iter().map(|entry| &entry.bindings.kernels[..])).collect();
            modules + &codegen::shared_trait(&variants)
        }
    };
    finish(invocation, &entries, tracking + &contents)
}

/// The contents of the module that `include_kernels!` makes, whose `ALL` is the expression form's value.
pub fn folder(invocation: &Invocation) -> Result<String> {
    let (session, name) = (Session::new(Caller::Macro, cargo_variable("CARGO_MANIFEST_DIR")?), &invocation.names[0]);
    let unregistered = || {
        Error::Usage(format!(
            "a macro cannot notice new files, so build.rs must register this folder: `cl_embed_build::Build::new().folder({name:?}).compile()`"
        ))
    };
    let FolderEntry(files) = FolderEntry::find(&session, name)?.ok_or_else(unregistered)?;
    let entries = Error::gather(files.iter().map(|file| ProgramEntry::find(&session, file)?.ok_or_else(unregistered)))?;
    let (modules, names) = submodules(invocation, &files, &entries);
    let programs: String = names.iter().map(|name| format!("&{name}::EMBEDDED,")).collect();
    let all = format!(
        "#[doc = \"Every program in the folder.\"] pub static ALL: __cl_embed::Folder = __cl_embed::Folder {{ programs: &[{programs}] }};"
    );
    finish(invocation, &entries, modules + &all)
}

/// Builds a file that build.rs does not mention, and adds the items that make rustc watch its inputs.
fn with_defaults(session: &Session, file: &str, tracking: &mut String) -> Result<ProgramEntry> {
    let spec = Spec {
        name: session.portable_name(file),
        files: vec![file.into()],
        include_folders: Vec::new(),
        settings: Default::default(),
    };
    let program = Analysis::analyse(session, spec, Depth::Bodies)?;
    if program.awaits_check {
        session.note_skipped("kernel bodies were not checked. Install clang (`apt install clang`), or register them in a build.rs, where an OpenCL driver can check them");
    }
    let binaries = super::added_targets::compile(session, &program);
    let binaries: Vec<_> = binaries.iter().map(|(header, payload)| (header, &payload[..])).collect();
    let entry = ProgramEntry::new(session, program, true, Default::default(), &binaries)?;
    session.report()?;
    let paths = entry.inputs.iter().map(|(path, _)| session.root.join(path).to_string_lossy().into_owned());
    tracking.extend(paths.map(|path| format!("const _: &[::core::primitive::u8] = ::core::include_bytes!({path:?});")));
    tracking.extend(session.variables().iter().map(|name| {
        format!("const _: ::core::option::Option<&::core::primitive::str> = ::core::option_env!({name:?});")
    }));
    Ok(entry)
}

/// A module for each program, and their names.
fn submodules(invocation: &Invocation, files: &[String], entries: &[ProgramEntry]) -> (String, Vec<String>) {
    let (mut namespace, mut modules) = (Namespace::without(["__cl_embed", "__cl_blobs", "Variant"]), String::new());
    let names = files.iter().zip(entries).map(|(file, entry)| {
        let path = std::path::Path::new(file);
        let is_file = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cl"));
        let name = namespace
            .claim(&if is_file { path.file_stem() } else { path.file_name() }.unwrap_or_default().to_string_lossy());
        let items =
            if invocation.is_module { module_items(invocation, entry, "super::super") } else { embedded_static(entry) };
        let _ = write!(
            modules,
            "#[doc = \"The program of this name.\"] pub mod {name} {{ use super::{{__cl_embed, __cl_blobs}}; {items} }}"
        );
        name
    });
    let names = names.collect();
    (modules, names)
}

fn embedded_static(entry: &ProgramEntry) -> String {
    format!(
        "#[doc = \"The program's source, binaries and interface.\"] pub static EMBEDDED: __cl_embed::Embedded = {};",
        entry.statics.embedded
    )
}

/// `outside` is the path from these items to where the macro stands.
fn module_items(invocation: &Invocation, entry: &ProgramEntry, outside: &str) -> String {
    let from_here = |replacement: &Replacement| Replacement {
        path: format!("{outside}::{}", replacement.path),
        ..replacement.clone()
    };
    let (replacements, bindings): (Vec<_>, _) =
        (invocation.replacements.iter().map(from_here).collect(), &entry.bindings);
    embedded_static(entry)
        + &codegen::launchers(&bindings.kernels)
        + &codegen::type_items(&bindings.types, &replacements)
        + &bindings.items
}

/// Puts the blobs, each once, in scope for `contents`.
fn finish(invocation: &Invocation, entries: &[ProgramEntry], contents: String) -> Result<String> {
    let types = || entries.iter().flat_map(|entry| &entry.bindings.types);
    if let Some(unused) =
        invocation.replacements.iter().find(|replacement| !types().any(|ty| ty.is_replaced_by(replacement)))
    {
        let (name, known) =
            (invocation.names.join(", "), types().map(|ty| ty.names[0].as_str()).collect::<Vec<_>>().join(", "));
        return Err(Error::Usage(format!(
            "no kernel in {name} takes a `{}`. These types can be replaced: {known}",
            unused.name
        )));
    }
    let blobs: BTreeMap<_, _> = entries.iter().flat_map(|entry| &entry.statics.blobs).collect();
    let blobs: String = blobs.iter().map(|(name, bytes)| format!("pub static {name}: &[u8] = {bytes};")).collect();
    Ok(format!("mod __cl_blobs {{ {blobs} }} {contents}"))
}
