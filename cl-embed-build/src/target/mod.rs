//! What kernels can be compiled for. A target is a file with a [`Compiler`], and a variant here.

mod amd;
mod drivers;
mod intel;
pub(crate) mod local;
pub(crate) mod nvidia;
mod spirv;
mod worker;

use crate::error::Error;
use crate::session::Session;
use cl_runtime::artifact::Kind;
use cl_runtime::identity::Rule;
use cl_runtime::recipe::Recipe;
use cl_runtime::settings::{Property, Settings};
use std::fmt;

/// What to compile native binaries for. A target whose tools are missing costs a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Every device on the build machine, through its own driver.
    Local,
    /// SPIR-V, which lets a program run without its source. Needs clang and llvm-spirv.
    Spirv,
    /// An Intel GPU by its name in `ocloc`, such as `tgllp`, or by its IP version.
    Intel(String),
    /// An AMD GPU by its processor, such as `gfx1030`. Needs clang, lld and ROCm's device libraries.
    Amd(String),
}

impl Target {
    /// [`Target::Intel`].
    pub fn intel(device: impl Into<String>) -> Self {
        Self::Intel(device.into())
    }

    /// [`Target::Amd`].
    pub fn amd(processor: impl Into<String>) -> Self {
        Self::Amd(processor.into())
    }

    /// Finds the target's tools, or says what is missing.
    pub(crate) fn compilers(&self, session: &Session) -> Result<Vec<Box<dyn Compiler>>, String> {
        match self {
            Self::Local => local::compilers(session),
            Self::Spirv => spirv::compilers(session),
            Self::Intel(name) | Self::Amd(name) if !is_device_name(name) => Err("that is not a device's name".into()),
            Self::Intel(device) => intel::compilers(session, device),
            Self::Amd(processor) => amd::compilers(session, processor),
        }
    }
}

fn is_device_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
}

/// Reads `local`, `spirv`, `intel:NAME` or `amd:PROCESSOR`.
impl std::str::FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match (text, text.split_once(':').filter(|(_, name)| is_device_name(name))) {
            ("local", _) => Ok(Self::Local),
            ("spirv", _) => Ok(Self::Spirv),
            (_, Some(("intel", device))) => Ok(Self::intel(device)),
            (_, Some(("amd", processor))) => Ok(Self::amd(processor)),
            _ => Err(Error::Usage(format!(
                "unknown target {text:?}: expected local, spirv, intel:NAME or amd:PROCESSOR"
            ))),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str("local"),
            Self::Spirv => f.write_str("spirv"),
            Self::Intel(device) => write!(f, "intel:{device}"),
            Self::Amd(processor) => write!(f, "amd:{processor}"),
        }
    }
}

/// One program with one set of defines.
#[derive(Clone, Debug)]
pub(crate) struct Job {
    pub recipe: Recipe,
    /// With the device defines filled in.
    pub settings: Settings,
    /// Work-group shapes that kernels will be launched with.
    pub local_sizes: Vec<[usize; 3]>,
}

cl_runtime::wire_struct!(Job { recipe, settings, local_sizes });

pub(crate) struct Output {
    pub kind: Kind,
    pub rule: Rule,
    pub binary: Vec<u8>,
}

cl_runtime::wire_struct!(Output { kind, rule, binary });

/// Makes binaries for one kind of device.
pub(crate) trait Compiler: Sync {
    /// The device, for messages.
    fn label(&self) -> String;

    /// Changes whenever the same job would give another binary.
    fn stamp(&self) -> String;

    /// The device's value of a property, if it is known.
    fn property(&self, property: &Property) -> Option<u64>;

    fn compile(&self, session: &Session, job: &Job) -> Result<Vec<Output>, String>;
}

/// Runs an offline compiler on a job, with the interface verified as a driver would verify it.
///
/// `symbol` gives the bytes by which a binary shows that it has a kernel.
fn compile_offline(
    job: &Job,
    compile: impl FnMut(&str) -> Result<Vec<u8>, String>,
    symbol: impl Fn(&str) -> String,
) -> Result<Vec<u8>, String> {
    let has_kernel = |binary: &Vec<u8>, name: &str| String::from_utf8_lossy(binary).contains(&symbol(name));
    let expansion = job.recipe.tree.expand(&job.settings).map_err(|error| error.to_string())?;
    job.recipe.guards.compile(&expansion, compile, has_kernel).map_err(|rejection| rejection.to_string())
}
