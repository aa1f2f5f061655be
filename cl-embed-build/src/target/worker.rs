//! The child process in which a driver runs, as drivers bring their own LLVM, crash and hang.
//!
//! The child is this same executable. A constructor takes it over before `main`, so nothing that
//! the user's build.rs does is repeated.

use super::drivers::Driver;
use super::{Job, Output};
use crate::process::{Finished, Running};
use crate::session::Session;
use cl_runtime::artifact::Kind;
use cl_runtime::driver::{self, Builder};
use cl_runtime::files::{Readers, write_atomically};
use cl_runtime::identity::Identity;
use cl_runtime::opencl3::context::Context;
use cl_runtime::opencl3::kernel::Kernel;
use cl_runtime::recipe::Rejection;
use cl_runtime::settings::{Property, Settings};
use cl_runtime::wire::{self, BorshDeserialize, BorshSerialize, borsh};
use cl_runtime::{devices, pocl};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const TASK_VARIABLE: &str = "CL_EMBED_WORKER_TASK";
const REQUEST_FILE: &str = "request";
/// Not the standard output, to which drivers print.
const REPLY_FILE: &str = "reply";

/// Something to do with a driver.
pub(super) trait Task: BorshSerialize + BorshDeserialize {
    const NAME: &str;
    type Reply: BorshSerialize + BorshDeserialize;

    /// Runs in the child.
    fn perform(self) -> Result<Self::Reply, String>;

    /// Runs in the parent.
    fn delegate(&self, session: &Session, driver: &Driver, limit: Duration) -> Result<Self::Reply, String> {
        self.delegate_in(session.scratch().map_err(|error| error.to_string())?.path(), driver, limit)
    }

    /// The same, with the driver's cache in `folder`.
    fn delegate_in(&self, folder: &Path, driver: &Driver, limit: Duration) -> Result<Self::Reply, String> {
        let attempt = || -> Result<_, Box<dyn std::error::Error>> {
            std::fs::write(folder.join(REQUEST_FILE), wire::encode(self))?;
            let mut command = Command::new(std::env::current_exe()?);
            command.env(TASK_VARIABLE, Self::NAME).current_dir(folder);
            // Empty caches keep earlier runs out of the binary, and PoCL records its cache's path.
            command.env("POCL_CACHE_DIR", "./pocl").env("POCL_KERNEL_CACHE", "1");
            command.env("CUDA_CACHE_DISABLE", "1").env("MESA_SHADER_CACHE_DISABLE", "true");
            driver.isolate(&mut command, folder)?;
            let finished = Running::start(&mut command)?.finish([], limit);
            // A driver that goes wrong only while it shuts down has still done its job.
            if let Ok(reply) = std::fs::read(folder.join(REPLY_FILE)) {
                std::fs::remove_file(folder.join(REPLY_FILE))?;
                return Ok(borsh::from_slice(&reply)?);
            }
            let Finished { status, stderr, .. } = finished?;
            Err(format!("it crashed ({status}) {}", stderr.trim().lines().last().unwrap_or_default()).into())
        };
        attempt().unwrap_or_else(|error| Err(error.to_string()))
    }
}

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn take_over_if_worker() {
        let Some(task) = std::env::var_os(TASK_VARIABLE) else { return };
        let served = match task.to_str() {
            Some(List::NAME) => serve::<List>(),
            Some(Check::NAME) => serve::<Check>(),
            Some(Compile::NAME) => serve::<Compile>(),
            _ => serve::<LoadBack>(),
        };
        std::process::exit(i32::from(served.is_err()));
    }
}

fn serve<T: Task>() -> std::io::Result<()> {
    let task: T = borsh::from_slice(&std::fs::read(REQUEST_FILE)?)?;
    write_atomically(Path::new(REPLY_FILE), &wire::encode(&task.perform()), Readers::Owner)
}

/// Gives each device with its numeric properties, and the libraries that are loaded by then.
pub(super) struct List {}

cl_runtime::wire_struct!(List {});

pub(super) type Properties = BTreeMap<String, u64>;

impl Task for List {
    const NAME: &str = "list";
    type Reply = (Vec<(Identity, Properties)>, BTreeSet<String>);

    fn perform(self) -> Result<Self::Reply, String> {
        let found = devices::all()
            .unwrap_or_default()
            .into_iter()
            .filter(|(_, device)| device.compiler_available().unwrap_or(false));
        let described = found.map(|(_, device)| {
            let values =
                Property::ALL.iter().filter_map(|property| Some((property.name.into(), property.read(device).ok()?)));
            Ok((Identity::of(device).map_err(|error| error.to_string())?, values.collect()))
        });
        let described = described.collect::<Result<_, String>>()?;
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
        Ok((described, maps.lines().filter_map(|line| Some(line[line.find('/')?..].into())).collect()))
    }
}

fn with_builder<T>(
    identity: &Identity,
    settings: &Settings,
    work: impl FnOnce(Builder<'_>) -> Result<T, String>,
) -> Result<T, String> {
    let mut all = devices::all().map_err(|error| error.to_string())?.into_iter();
    let (_, device) = all
        .find(|(_, device)| Identity::of(*device).is_ok_and(|found| found == *identity))
        .ok_or("the device has gone")?;
    let context = Context::from_device(&device).map_err(String::from)?;
    work(Builder { context: &context, devices: &[device.id()], identity, settings, salt: None })
}

/// Gives the log if the device rejects the user's code.
pub(super) struct Check(pub Identity, pub Job);

cl_runtime::wire_struct!(Check { 0, 1 });

impl Task for Check {
    const NAME: &str = "check";
    type Reply = Option<String>;

    fn perform(self) -> Result<Self::Reply, String> {
        with_builder(&self.0, &self.1.settings, |builder| match builder.compile(&self.1.recipe) {
            Ok(_) | Err(Rejection::Interface { .. }) => Ok(None),
            Err(rejection) => Ok(Some(rejection.to_string())),
        })
    }
}

/// Gives binaries that the device has loaded back, or nothing if it needs a second pass.
///
/// PoCL has code for small and for large grids, but makes only one of them in a process. The
/// first pass leaves the one in its cache, where the second finds it.
pub(super) struct Compile {
    pub device: Identity,
    pub job: Job,
    pub is_second_pass: bool,
}

cl_runtime::wire_struct!(Compile { device, job, is_second_pass });

impl Task for Compile {
    const NAME: &str = "compile";
    type Reply = Option<Vec<Output>>;

    fn perform(self) -> Result<Self::Reply, String> {
        let Self { device, job, is_second_pass } = self;
        with_builder(&device, &job.settings, |builder| {
            let program = builder.compile(&job.recipe).map_err(|rejection| rejection.to_string())?;
            let sizes_of = |name: &str| {
                let kernel = Kernel::create(&program, name).ok();
                let required = kernel.and_then(|kernel| driver::required_size(&kernel, builder.devices[0]));
                required.map_or(job.local_sizes.clone(), |size| vec![size])
            };
            let sizes: BTreeMap<_, _> = driver::kernel_names(&program)
                .filter(|_| device.is_pocl())
                .map(|name| (name, sizes_of(name)))
                .collect();
            let shapes = |size: &[usize; 3]| [0, usize::MAX].map(|width| pocl::shape_name(*size, false, width));
            let wanted: BTreeSet<_> =
                sizes.values().flatten().map(|size| shapes(size)[usize::from(is_second_pass)].clone()).collect();
            let needs_second_pass = !wanted.is_empty() && !is_second_pass;
            // SAFETY: this process is ours, and the driver's threads are idle until a launch.
            unsafe { std::env::set_var("POCL_BINARY_SPECIALIZE_WG", Vec::from_iter(wanted).join(",")) };
            let whole = driver::binary(&program).map_err(|error| error.to_string())?;
            if needs_second_pass {
                return Ok(None);
            }
            let keep = |kernel: &str, shape: &str| {
                sizes.get(kernel).into_iter().flatten().flat_map(shapes).any(|own| own == shape)
            };
            let mut forms = vec![driver::quickest_form(&device, &job.settings, whole.clone(), keep)];
            if forms[0].1 != whole {
                forms.push((Kind::Bitcode, whole));
            }
            let accepted = forms.into_iter().map(|(kind, binary)| {
                load_back(builder, kind, &binary).map(|()| Output { kind, rule: device.rule(), binary })
            });
            accepted.collect::<Result<_, _>>().map(Some)
        })
    }
}

/// Fails unless the device loads a native binary that another tool made for it.
pub(super) struct LoadBack(pub Identity, pub Settings, pub Vec<u8>);

cl_runtime::wire_struct!(LoadBack { 0, 1, 2 });

impl Task for LoadBack {
    const NAME: &str = "load back";
    type Reply = ();

    fn perform(self) -> Result<(), String> {
        with_builder(&self.0, &self.1, |builder| load_back(builder, Kind::Native, &self.2))
    }
}

fn load_back(builder: Builder<'_>, kind: Kind, binary: &[u8]) -> Result<(), String> {
    let refused = |log: String| format!("the driver refused its own binary: {log}");
    // SAFETY: the binary was just made for this device, and a crash would cost only this process.
    let program = unsafe { builder.load(kind, binary) }.map_err(refused)?;
    driver::kernel_names(&program)
        .try_for_each(|name| Kernel::create(&program, name).map(drop).map_err(|error| refused(error.into())))
}
