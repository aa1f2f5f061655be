//! Runs the host's C preprocessor, with none of the host's own macros or headers.

use super::process::{ProcessError, Running};
use super::session::Session;
use crate::error::{Error, Result};
use cl_embed_core::scan;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

const HOST: &str = env!("CL_EMBED_BUILD_HOST");
/// A few macros can expand without end. These are what any text gets, and a long one gets more.
const MAX_GROWTH: u64 = 8 << 20;
const MAX_MEMORY: u64 = 1 << 30;
const MAX_TIME: Duration = Duration::from_secs(20);

pub struct Output {
    pub text: String,
    /// The log, if there were errors.
    pub errors: Option<String>,
}

pub fn run(session: &Session, text: String) -> Result<Output> {
    let fail = |reason: String| Error::Tool {
        tool: "the C preprocessor".into(),
        reason: format!("{reason}\ncl-embed reads kernels with the host's C compiler: install one, or name it in CC"),
    };
    let compiler = host_compiler(session).map_err(fail)?;
    // Not the compiler's own arguments: CFLAGS could define macros.
    let whole = compiler.to_command();
    let mut command = Command::new(whole.get_program());
    // Such as the `cc` of `zig cc`.
    command.args(whole.get_args().take_while(|word| !word.as_encoded_bytes().starts_with(b"-")));
    let size = text.len() as u64;
    command.envs(compiler.get_envs());
    let mut _folder = None;
    let input = if compiler.is_like_msvc() {
        let folder = _folder.insert(session.scratch().map_err(|error| fail(error.to_string()))?);
        let file = folder.path().join("program.c");
        std::fs::write(&file, text).map_err(Error::io(&file))?;
        command.current_dir(folder.path()).args([
            "/nologo",
            "/E",
            "/u",
            "/X",
            "/w",
            "/utf-8",
            "/Zc:preprocessor",
            "program.c",
        ]);
        if compiler.is_like_clang_cl() {
            // It takes /u and ignores it.
            command.args(["-Xclang", "-undef"]);
        }
        String::new()
    } else {
        command.args(["-E", "-x", "c", "-std=gnu99", "-undef", "-nostdinc", "-w", "-"]);
        text
    };
    let (max_output, max_time) = (MAX_GROWTH + 8 * size, MAX_TIME + Duration::from_micros(10 * size));
    let running = Running::start(&mut command).map(|running| running.within(max_output, MAX_MEMORY + 64 * size));
    let endless = || Error::Usage(format!("the macros expand past the limit of {} MiB", max_output >> 20));
    let finished = match running.and_then(|running| running.finish(input, max_time.min(session.time_limit()))) {
        Err(ProcessError::TooMuchOutput(_)) => return Err(endless()),
        Err(ProcessError::TimedOut(limit)) if limit == max_time => return Err(endless()),
        Ok(finished) if !finished.status.success() && finished.stderr.contains("memory") => return Err(endless()),
        finished => finished.map_err(|error| fail(format!("{}: {error}", compiler.path().display())))?,
    };
    // A probe for a macro's value can be nonsense, which is no mistake of the user's.
    let is_users =
        |line: &&str| line.contains("error") && !line.contains("cl_embed_value_of_") && !line.ends_with("generated.");
    let has_failed = !finished.status.success()
        && (finished.stdout.is_empty() || finished.stderr.lines().any(|line| is_users(&line)));
    Ok(Output {
        text: spell_out(&String::from_utf8_lossy(&finished.stdout)),
        errors: has_failed.then_some(finished.stderr),
    })
}

/// Takes what follows `pack` in a pragma.
pub fn packing_may_use_macros(arguments: &str) -> bool {
    scan::identifiers(arguments).any(|word| !matches!(word, "push" | "pop"))
}

/// The text, such that the macros in a `#pragma pack` are expanded, as clang does and GCC does not.
pub fn with_packing_expanded(text: &str) -> String {
    let (mut out, mut copied) = (String::new(), 0);
    let directives = if text.contains("pack") { scan::directives(text) } else { Vec::new() };
    for directive in directives.iter().filter(|directive| directive.name == "pragma") {
        let Some(arguments) = directive.rest.strip_prefix("pack").filter(|rest| rest.trim_start().starts_with('('))
        else {
            continue;
        };
        if packing_may_use_macros(arguments) {
            let line_ends = "\n".repeat((directive.next_line - directive.line) as usize);
            out.extend([&text[copied..directive.span.start], "CL_EMBED_PACK", arguments, &line_ends]);
            copied = directive.span.end;
        }
    }
    out + &text[copied..]
}

/// GCC writes a name's accented letters as `\U000000e9`.
fn spell_out(text: &str) -> String {
    let mut pieces = text.split("\\U");
    let head = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(head, |text, piece| {
        let letter = piece.get(..8).and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
        text + &letter.map_or_else(|| format!("\\U{piece}"), |letter| format!("{letter}{}", &piece[8..]))
    })
}

fn host_compiler(session: &Session) -> Result<&'static cc::Tool, String> {
    static COMPILER: OnceLock<Result<cc::Tool, String>> = OnceLock::new();
    for name in ["CC", "HOST_CC"] {
        session.variable(name);
    }
    let find = || {
        // With nowhere to write its test file, `cc` spares a run and goes by the compiler's name. Only on Windows can that mislead.
        let folder =
            if cfg!(windows) { session.out_dir.clone().unwrap_or_else(std::env::temp_dir) } else { "/dev/null".into() };
        let mut build = cc::Build::new();
        build.host(HOST).target(HOST).opt_level(0).debug(false).out_dir(folder);
        build.cargo_metadata(false).cargo_warnings(false).emit_rerun_if_env_changed(false);
        build.try_get_compiler().map_err(|error| error.to_string())
    };
    COMPILER.get_or_init(find).as_ref().map_err(String::clone)
}
