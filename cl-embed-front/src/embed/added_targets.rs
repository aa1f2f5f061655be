//! Binaries for a file that no build.rs registers, when the application asks for them.
//!
//! A macro that linked the compilers' drivers would slow every build, so it runs the `cl-embed` command.

use crate::analysis::Analysis;
use crate::host::memo::Memo;
use crate::host::process::{self, Running};
use crate::host::session::Session;
use cl_embed_core::digest::Digest;
use cl_embed_core::format::{Artifact, Header};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

type Binaries = Vec<(Header, Vec<u8>)>;

/// The command limits each compiler's time itself.
const NO_LIMIT: Duration = Duration::from_secs(86_400);

/// The targets that `CL_EMBED_TARGETS` adds to every build.
pub fn names(session: &Session) -> Vec<String> {
    let list = session.variable("CL_EMBED_TARGETS").unwrap_or_default();
    list.to_string_lossy().split([',', ' ']).filter(|name| !name.is_empty()).map(String::from).collect()
}

/// Gives the binaries, and the command's warnings.
fn run(
    session: &Session,
    command: &Path,
    program: &Analysis,
    targets: &[String],
) -> Result<(Binaries, String), Box<dyn std::error::Error>> {
    let (folder, mut command) = (session.scratch()?, Command::new(command));
    command.current_dir(folder.path()).args(["compile", "--unchecked", "-o", "."]);
    command.args(program.spec.files.iter().map(|file| session.root.join(file)));
    command.args(targets.iter().map(|target| format!("--target={target}")));
    let finished = Running::start(&mut command)?.finish([], NO_LIMIT)?;
    let log: Vec<_> = finished.stderr.lines().filter(|line| !line.starts_with("cl-embed: ")).collect();
    let log = log.join("\n").replace("warning: cl-embed: ", "");
    if !finished.status.success() {
        return Err(log.into());
    }
    let mut binaries = Binaries::new();
    for file in folder.path().read_dir()? {
        let Artifact { mut header, payload } = Artifact::from_bytes(&std::fs::read(file?.path())?)?;
        header.provenance.program.clone_from(&program.provenance.program);
        if header.provenance.key() != program.provenance.key()
            || header.provenance.interface != program.provenance.interface
        {
            return Err("the `cl-embed` command read another program from its file".into());
        }
        binaries.push((header, payload));
    }
    binaries.sort_by_key(|(header, _)| (header.kind, Digest::of(&header.rule).0));
    Ok((binaries, log))
}

/// What `CL_EMBED_TARGETS` asks for. What cannot be compiled is reported and left out.
pub(super) fn compile(session: &Session, program: &Analysis) -> Binaries {
    let targets = names(session);
    if targets.is_empty() || session.switch("CL_EMBED_PRECOMPILE") == Some(false) {
        return Binaries::new();
    }
    let name = &program.spec.name;
    let made = process::find("cl-embed")
        .ok_or("it has no build.rs, and so needs the `cl-embed` command on PATH".into())
        .and_then(|command| {
            let memo = Memo::new(
                session,
                &("added targets", name),
                &(&program.provenance, &targets, process::stamp(&command)),
            );
            let (binaries, log) = memo
                .get()
                .map_or_else(|| run(session, &command, program, &targets), |kept| Ok((kept, String::new())))?;
            // After a warning, a tool may yet be installed.
            if log.is_empty() {
                memo.set(&binaries)
            } else {
                session.warn(&log)
            }
            Ok(binaries)
        });
    made.unwrap_or_else(|error: Box<dyn std::error::Error>| {
        session.note_skipped(format!("{name} was not compiled for CL_EMBED_TARGETS: {error}"));
        Binaries::new()
    })
}
