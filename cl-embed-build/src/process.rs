//! Runs other programs, none of which is trusted to finish.

use std::ffi::OsStr;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// The most that is read from a program, since a few macros can expand without end.
const MAX_OUTPUT: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ProcessError {
    #[error("it could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("it was stopped at the time limit of {} s (CL_EMBED_TIMEOUT)", .0.as_secs())]
    TimedOut(Duration),
    #[error("its output is past the limit of {} MiB", MAX_OUTPUT >> 20)]
    TooMuchOutput,
}

pub(crate) struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// A program that has started and waits for its input. Dropping it kills it.
pub(crate) struct Running {
    child: Child,
    input: Option<PipeWriter>,
    /// Kept open, because writing to a program that has ended would kill rustc with SIGPIPE.
    unread: PipeReader,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self, ProcessError> {
        // Logs are parsed, so they must be in English.
        command.env("LANGUAGE", "en").env("VSLANG", "1033");
        let (unread, input) = io::pipe()?;
        let child = command.stdin(unread.try_clone()?).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        Ok(Self { child, input: Some(input), unread })
    }

    pub fn finish(mut self, input: impl Into<Vec<u8>>, limit: Duration) -> Result<Finished, ProcessError> {
        let start = Instant::now();
        let (stdin, input) = (self.input.take(), input.into());
        // These threads are never joined: a grandchild may keep a pipe open.
        thread::spawn(move || stdin.map(|mut pipe| pipe.write_all(&input)));
        let streams = [drain(self.child.stdout.take()), drain(self.child.stderr.take())];
        let receive =
            |stream: &mpsc::Receiver<Vec<u8>>| match stream.recv_timeout(limit.saturating_sub(start.elapsed())) {
                Ok(bytes) if bytes.len() as u64 >= MAX_OUTPUT => Err(ProcessError::TooMuchOutput),
                received => received.map_err(|_| ProcessError::TimedOut(limit)),
            };
        let (stdout, stderr) = (receive(&streams[0])?, receive(&streams[1])?);
        while start.elapsed() < limit {
            match self.child.try_wait()? {
                Some(status) => {
                    return Ok(Finished { status, stdout, stderr: String::from_utf8_lossy(&stderr).into() });
                }
                None => thread::sleep(Duration::from_micros(100)),
            }
        }
        Err(ProcessError::TimedOut(limit))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
        self.input = None;
        let _ = io::copy(&mut self.unread, &mut io::sink());
    }
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.map(|pipe| pipe.take(MAX_OUTPUT).read_to_end(&mut bytes));
        sender.send(bytes)
    });
    receiver
}

/// Runs a program, and gives its output, or on failure its log.
pub(crate) fn output(command: &mut Command, input: impl Into<Vec<u8>>, limit: Duration) -> Result<Vec<u8>, String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let finished = Running::start(command)
        .and_then(|running| running.finish(input, limit))
        .map_err(|error| format!("{name}: {error}"))?;
    if finished.status.success() {
        return Ok(finished.stdout);
    }
    let log = format!("{}{}", String::from_utf8_lossy(&finished.stdout), finished.stderr);
    Err(if log.trim().is_empty() { format!("{name} ended with {}", finished.status) } else { log })
}

/// The folders on `PATH`. It is not watched, as it differs between an editor and a shell.
pub(crate) fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

/// Finds a program by its path, or by its name on `PATH`.
pub(crate) fn find(name: impl AsRef<OsStr>) -> Option<PathBuf> {
    let mut with_suffix = name.as_ref().to_owned();
    with_suffix.push(std::env::consts::EXE_SUFFIX);
    let folders = if Path::new(&name).components().count() > 1 { vec![PathBuf::new()] } else { search_path() };
    let mut paths = folders.into_iter().flat_map(|folder| [folder.join(&with_suffix), folder.join(name.as_ref())]);
    std::path::absolute(paths.find(|path| path.is_file())?).ok()
}

/// Changes when the program is updated, and costs no run of it.
pub(crate) fn stamp(program: &Path) -> String {
    format!("{program:?} {:?}", program.metadata().map(|file| (file.len(), file.modified().ok())).ok())
}
