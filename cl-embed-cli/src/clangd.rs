//! `clangd`.

use crate::report::{Failure, Report};
use cl_embed_build::editor;
use cl_embed_core::files::{Readers, Scratch, write_atomically};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const DATABASE: &str = "compile_commands.json";

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments);
    command
}

pub fn run() -> Result<Report, Failure> {
    let listed =
        cargo(&["metadata", "--no-deps", "--format-version", "1"]).output().map_err(Failure::io("cargo".as_ref()))?;
    let workspace: Value = serde_json::from_slice(&listed.stdout)
        .map_err(|_| Failure::Cargo(String::from_utf8_lossy(&listed.stderr).trim().into()))?;
    let path_of = |value: &Value| PathBuf::from(value.as_str().unwrap_or_default());
    let folder = Scratch::new(&std::env::temp_dir()).map_err(Failure::io(&std::env::temp_dir()))?;
    // Only the build scripts matter, and the macros then fail for want of what those would have made.
    let mut check = cargo(&["check", "--workspace", "--keep-going"]);
    let checked = check.env(editor::VARIABLE, folder.path()).output().map_err(Failure::io("cargo".as_ref()))?;
    let log = String::from_utf8_lossy(&checked.stderr);
    if log.contains("failed to run custom build command") || log.contains("(build script) due to") {
        return Err(Failure::Cargo(log.trim().into()));
    }
    let mut entries = editor::read(folder.path())?;
    for package in workspace["packages"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|package| path_of(&package["manifest_path"]).with_file_name(""))
    {
        entries.extend(
            kernel_files(&package)
                .iter()
                .map(|file| editor::default_entries(&package, file))
                .collect::<Result<Vec<_>, _>>()?
                .concat(),
        );
    }
    let mut files = HashSet::new();
    entries.retain(|entry| files.insert(PathBuf::from(&entry.file)));

    let path = path_of(&workspace["workspace_root"]).join(DATABASE);
    let old = std::fs::read(&path)
        .or_else(|error| if error.kind() == std::io::ErrorKind::NotFound { Ok("[]".into()) } else { Err(error) });
    let mut database: Vec<Value> =
        old.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(Failure::io(&path))?;
    database.retain(|other| !files.contains(&path_of(&other["directory"]).join(path_of(&other["file"]))));
    database.extend(
        entries
            .iter()
            .map(|entry| json!({ "directory": entry.directory, "file": entry.file, "arguments": entry.arguments })),
    );
    // CMake's users often have a link here.
    write_atomically(
        &path.canonicalize().unwrap_or_else(|_| path.clone()),
        format!("{:#}\n", Value::from(database)).as_bytes(),
        Readers::Anyone,
    )
    .map_err(Failure::io(&path))?;
    Ok(Report {
        text: format!("{}: {} kernel files and headers\n", path.display(), entries.len()),
        json: json!({ "path": path, "files": entries.len() }),
    })
}

/// The `.cl` files of a package, apart from those of other packages and of Cargo's output.
fn kernel_files(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir())
            && ["Cargo.toml", "CACHEDIR.TAG"].iter().all(|sign| !path.join(sign).exists())
        {
            found.extend(kernel_files(&path));
        } else if path.extension().is_some_and(|ending| ending == "cl") {
            found.push(path);
        }
    }
    found.sort();
    found
}
