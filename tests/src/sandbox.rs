//! Processes that see chosen drivers and empty caches.

use crate::run::{Run, asset, root};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

const MARKER: &str = "CL_EMBED_TEST_DRIVER";

/// A real driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// The distribution's PoCL.
    Pocl,
    /// Mesa's rusticl on llvmpipe, which has no doubles.
    Rusticl,
    /// The Oclgrind simulator.
    Oclgrind,
    /// PoCL 7, from conda-forge.
    Pocl7,
    /// Intel's CPU runtime, from conda-forge.
    IntelCpu,
}

impl Driver {
    /// What its `.icd` file holds.
    pub fn library(self) -> String {
        let icd = match self {
            Self::Pocl => "/etc/OpenCL/vendors/pocl.icd".into(),
            Self::Rusticl => "/etc/OpenCL/vendors/rusticl.icd".into(),
            Self::Oclgrind => return "/usr/lib/oclgrind/liboclgrind-rt-icd.so".into(),
            Self::Pocl7 => asset("pocl7/etc/OpenCL/vendors/pocl.icd"),
            Self::IntelCpu => asset("intel/etc/OpenCL/vendors/intel-ocl-cpu.icd"),
        };
        std::fs::read_to_string(&icd).unwrap_or_else(|_| panic!("the driver {self:?} is missing: run scripts/test"))
    }
}

/// A temporary folder that holds a list of drivers and every cache.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    /// One that sees these drivers alone.
    pub fn new(drivers: &[Driver]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(sandbox.path("vendors")).unwrap();
        drivers.iter().for_each(|driver| drop(sandbox.write(format!("vendors/{driver:?}.icd"), driver.library())));
        sandbox
    }

    /// A path within it.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file within it.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// Writes a shell script within it.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.write(name, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    /// Points a command at its drivers and caches.
    pub fn enclose<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        for name in [
            "CL_EMBED_CACHE_DIR",
            "CL_EMBED_DEVICE",
            "CL_EMBED_CAPTURE",
            "CL_EMBED_STRICT",
            "OCL_ICD_FILENAMES",
            "POCL_CACHE_DIR",
        ] {
            command.env_remove(name);
        }
        command
            .env("OCL_ICD_VENDORS", self.path("vendors"))
            .env("RUSTICL_ENABLE", "llvmpipe")
            .env("XDG_CACHE_HOME", self.path("caches"))
    }

    /// A command that runs in it.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        self.enclose(&mut command).current_dir(self.0.path());
        command
    }

    /// Runs `cl-embed` with arguments that hold no spaces.
    pub fn cli(&self, arguments: &str) -> Command {
        let mut command = self.command(crate::cli());
        command.args(arguments.split(' '));
        command
    }

    /// Compiles one of the C files in `shim`.
    pub fn library(&self, name: &str) -> PathBuf {
        let (source, library) = (root().join(format!("tests/shim/{name}.c")), self.path(format!("lib{name}.so")));
        if !library.exists() {
            let flags = ["-shared", "-fPIC", "-Wl,-Bsymbolic,--no-as-needed", "-l:libOpenCL.so.1", "-o"];
            Command::new("cc").arg(source).args(flags).arg(&library).succeeds();
        }
        library
    }

    /// The variables that put the recording shim in front of the loader.
    pub fn shim(&self) -> [(&'static str, PathBuf); 2] {
        [("OPENCL_DYLIB_PATH", self.library("shim")), ("SHIM_TRACE", self.path("trace"))]
    }

    /// The calls that the shim has recorded since this was last asked.
    pub fn trace(&self) -> Vec<String> {
        take_lines(&self.path("trace"))
    }

    /// The files in one of its folders, sorted.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let mut files: Vec<_> =
            self.path(folder).read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
    }
}

fn take_lines(path: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    std::fs::write(path, "").unwrap();
    text.lines().map(String::from).collect()
}

/// Within [`on_drivers`], the calls recorded since this was last asked.
pub fn trace() -> Vec<String> {
    take_lines(std::env::var_os("SHIM_TRACE").unwrap().as_ref())
}

/// Runs the calling test's `body` once on each driver, each time in a new process with these
/// variables. The variable `SHIM` asks for the recording shim.
pub fn on_drivers(drivers: &[Driver], variables: &[(&str, &str)], body: impl FnOnce(Driver) -> cl_embed::Result<()>) {
    if let Ok(position) = std::env::var(MARKER) {
        return body(drivers[position.parse::<usize>().unwrap()]).unwrap();
    }
    for (position, driver) in drivers.iter().enumerate() {
        let sandbox = Sandbox::new(&[*driver]);
        let mut command = sandbox.command(std::env::current_exe().unwrap());
        command.args([std::thread::current().name().unwrap(), "--exact", "--include-ignored", "--nocapture"]);
        if variables.iter().any(|(name, _)| *name == "SHIM") {
            command.envs(sandbox.shim());
        }
        command.envs(variables.iter().copied()).env(MARKER, position.to_string()).succeeds().says("1 passed");
    }
}
