//! What every target provides.

use super::metadata::parameter_names;
use cl_embed_core::format::{Code, Kind, Maker};
use cl_embed_core::identity::{Identity, Rule};
use cl_embed_core::settings::{Property, Settings};
use cl_embed_core::source::{Outline, Recipe, Rejection};
use cl_embed_front::host::session::Session;

/// One program with one set of defines.
#[derive(Clone, Debug)]
pub(crate) struct Job {
    pub recipe: Recipe,
    /// With the device defines filled in.
    pub settings: Settings,
    /// Work-group shapes that kernels will be launched with.
    pub local_sizes: Vec<[usize; 3]>,
}

cl_embed_core::wire_struct!(Job { recipe, settings, local_sizes });

/// A binary in one piece, from a compiler that had no device.
pub(super) fn offline(kind: Kind, rule: Rule, binary: Vec<u8>) -> Code {
    Code { maker: Maker::Offline, ..Code::whole(kind, rule, binary) }
}

/// Makes binaries for one kind of device.
pub(crate) trait Compiler: Sync {
    /// The device, for messages.
    fn label(&self) -> String;

    /// Changes whenever the same job would give another binary.
    fn stamp(&self) -> String;

    /// What is known of the devices that it compiles for, which decides their winners.
    fn devices(&self) -> Vec<Identity>;

    /// The device's value of a property, if it is known.
    fn property(&self, property: &Property) -> Option<u64>;

    fn compile(&self, session: &Session, job: &Job) -> Result<Vec<Code>, String>;
}

/// What an offline compiler is asked for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Output {
    Code,
    /// LLVM's IR as text, made with `-cl-kernel-arg-info`.
    ParameterNames,
}

/// What makes clang give [`Output::ParameterNames`].
pub(super) const ASK_FOR_NAMES: [&str; 5] =
    ["-S", "-emit-llvm", "-cl-kernel-arg-info", "-Xclang", "-disable-llvm-passes"];

/// Runs an offline compiler on a job, with the interface verified as a driver would verify it.
///
/// `symbol` gives the bytes by which a binary shows that it has a kernel.
pub(super) fn compile_offline(
    job: &Job,
    mut run: impl FnMut(&str, Output) -> Result<Vec<u8>, String>,
    symbol: impl Fn(&str) -> String,
) -> Result<Vec<u8>, String> {
    let has_kernel = |binary: &Vec<u8>, name: &str| String::from_utf8_lossy(binary).contains(&symbol(name));
    let (guards, mut names) = (&job.recipe.guards, None);
    let expansion = job.recipe.tree.expand(&job.settings).map_err(|error| error.to_string())?;
    let mut verified = || {
        let binary = guards.compile(&expansion, |text| run(text, Output::Code), has_kernel)?;
        guards.require_order(&Outline::new(&expansion.text), &mut |guard| {
            let names = names.get_or_insert_with(|| {
                run(&expansion.text, Output::ParameterNames).map(|ir| parameter_names(&String::from_utf8_lossy(&ir)))
            });
            let names = names.as_ref().map_err(String::clone)?;
            match names.get(&guard.name) {
                None if names.is_empty() && has_kernel(&binary, &guard.name) => {
                    Err("the compiler did not report their names".into())
                }
                found => Ok(found.cloned().unwrap_or_default()),
            }
        })?;
        Ok(binary)
    };
    verified().map_err(|rejection: Rejection| rejection.to_string())
}
