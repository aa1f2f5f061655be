//! What kernels can be compiled for. A target is a file with a [`Compiler`], and a variant here.

mod metadata;

mod brand;
mod compiler;

mod amd;
mod drivers;
mod intel;
pub(crate) mod local;
pub(crate) mod nvidia;
mod spirv;
mod worker;

pub(crate) mod coverage;

pub(crate) use compiler::{Compiler, Job};

use brand::{Brand, FoundTools};
use cl_embed_front::embed::added_targets;
use cl_embed_front::error::Error;
use cl_embed_front::host::session::Session;
use std::fmt;

const ALL: &str = "all";

/// What to compile native binaries for. A target whose tools are missing costs a warning.
///
/// None but [`Local`](Self::Local) needs a device. `cl-embed targets` shows which of them this
/// machine has the tools for, and `cl-embed targets --install` gets them.
///
/// ```no_run
/// use cl_embed_build::{Build, Target};
///
/// Build::new().file("minna.cl").target(Target::nvidia("all")).target(Target::amd("gfx1100")).compile();
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Every device on the build machine, through its own driver.
    Local,
    /// SPIR-V, which lets a program run without its source. Needs clang and llvm-spirv.
    Spirv,
    /// An NVIDIA architecture such as `sm_86`, or `all`. Needs clang 22, ptxas and libdevice.
    Nvidia(String),
    /// An AMD processor such as `gfx1030`, or `all`. Needs clang, lld and ROCm's device libraries.
    Amd(String),
    /// An Intel GPU by its name in `ocloc`, such as `tgllp`, or by its IP version, or `all`.
    Intel(String),
    /// `all` of NVIDIA's, AMD's and Intel's GPUs, as far as the installed tools reach.
    Gpus,
}

impl Target {
    /// [`Target::Nvidia`].
    pub fn nvidia(architecture: impl Into<String>) -> Self {
        Self::Nvidia(architecture.into())
    }

    /// [`Target::Amd`].
    pub fn amd(processor: impl Into<String>) -> Self {
        Self::Amd(processor.into())
    }

    /// [`Target::Intel`].
    pub fn intel(device: impl Into<String>) -> Self {
        Self::Intel(device.into())
    }

    /// The targets that `CL_EMBED_TARGETS` adds to every build.
    pub(crate) fn from_env(session: &Session) -> Result<Vec<Self>, Error> {
        let parse = |name: &String| name.parse().map_err(|error| Error::Usage(format!("CL_EMBED_TARGETS: {error}")));
        added_targets::names(session).iter().map(parse).collect()
    }

    /// Itself, or one target for each brand.
    pub(crate) fn members(&self) -> Vec<Self> {
        if *self == Self::Gpus { vec![Self::nvidia(ALL), Self::amd(ALL), Self::intel(ALL)] } else { vec![self.clone()] }
    }

    fn brand(&self) -> Option<(&'static dyn Brand, &str)> {
        match self {
            Self::Nvidia(name) => Some((&nvidia::Nvidia, name)),
            Self::Amd(name) => Some((&amd::Amd, name)),
            Self::Intel(name) => Some((&intel::Intel, name)),
            Self::Local | Self::Spirv | Self::Gpus => None,
        }
    }

    /// Finds the tools for one of the [`members`](Self::members).
    pub(crate) fn search(&self, session: &Session) -> (Vec<Box<dyn Compiler>>, Shortfalls) {
        let whole = |found: FoundTools| vec![(self.to_string(), found)];
        let found = match self.brand() {
            None if *self == Self::Local => whole(local::compilers(session)),
            None => whole(spirv::compilers(session)),
            Some((_, name)) if !is_device_name(name) => whole(Err("that is not a device's name".into())),
            Some((brand, name)) => {
                let names = if name == ALL { brand.all() } else { vec![name] };
                match brand.compilers(session, &names) {
                    Ok(found) => names.iter().map(|name| format!("{}:{name}", brand.word())).zip(found).collect(),
                    Err(reason) => whole(Err(reason)),
                }
            }
        };
        let (mut compilers, mut missing) = (Vec::new(), Shortfalls::default());
        for (name, found) in found {
            found.map_or_else(|reason| missing.add(name, &reason), |found| compilers.extend(found));
        }
        (compilers, missing)
    }

    /// Finds the target's tools, and reports what is missing.
    pub(crate) fn compilers(&self, session: &Session) -> Vec<Box<dyn Compiler>> {
        let search = |member: Self| {
            let (compilers, missing) = member.search(session);
            for (names, reason) in missing.lines() {
                // `all` promises only what the tools reach.
                match compilers.is_empty() {
                    true => session.note_skipped(format!("the target {member} was skipped: {reason}")),
                    false => session.warn(&format!("the target {member} leaves out {names}: {reason}")),
                }
            }
            compilers
        };
        self.members().into_iter().flat_map(search).collect()
    }
}

/// What could not be done, with the targets that have one cause together.
#[derive(Default)]
pub(crate) struct Shortfalls(Vec<(Vec<String>, String)>);

impl Shortfalls {
    pub fn add(&mut self, target: String, reason: &str) {
        match self.0.iter_mut().find(|(_, known)| known == reason.trim()) {
            Some((targets, _)) if targets.contains(&target) => {}
            Some((targets, _)) => targets.push(target),
            None => self.0.push((vec![target], reason.trim().into())),
        }
    }

    /// Each list of targets, and its cause.
    pub fn lines(self) -> impl Iterator<Item = (String, String)> {
        self.0.into_iter().map(|(targets, reason)| (list(&targets), reason))
    }
}

/// Targets' names, without repeating a brand.
pub(crate) fn list(targets: &[String]) -> String {
    let mut last = None;
    let names = targets.iter().map(|target| match target.split_once(':') {
        Some((brand, name)) if last.replace(brand) == Some(brand) => name,
        _ => target,
    });
    names.collect::<Vec<_>>().join(", ")
}

fn is_device_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
}

/// Reads `local`, `spirv`, `gpus`, or `nvidia:`, `amd:` or `intel:` with a name or `all`.
impl std::str::FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match (text, text.split_once(':').filter(|(_, name)| is_device_name(name))) {
            ("local", _) => Ok(Self::Local),
            ("spirv", _) => Ok(Self::Spirv),
            ("gpus", _) => Ok(Self::Gpus),
            (_, Some(("nvidia", architecture))) => Ok(Self::nvidia(architecture)),
            (_, Some(("amd", processor))) => Ok(Self::amd(processor)),
            (_, Some(("intel", device))) => Ok(Self::intel(device)),
            _ => Err(Error::Usage(format!(
                "unknown target {text:?}: expected local, spirv, gpus, or one such as nvidia:sm_86, amd:gfx1030, intel:tgllp or amd:all"
            ))),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.brand(), self) {
            (Some((brand, name)), _) => write!(f, "{}:{name}", brand.word()),
            (None, Self::Local) => f.write_str("local"),
            (None, Self::Spirv) => f.write_str("spirv"),
            (None, _) => f.write_str("gpus"),
        }
    }
}
