//! The child process in which a driver runs, as drivers bring their own LLVM, crash and hang.
//!
//! The child is this same executable. A constructor takes it over before `main`, so nothing that
//! the user's build.rs does is repeated.

use super::compiler::Job;
use super::drivers::Driver;
use cl_embed_core::files::{Readers, write_atomically};
use cl_embed_core::format::{Artifact, Code, Provenance};
use cl_embed_core::identity::{Identity, Rule};
use cl_embed_core::settings::{Property, Settings};
use cl_embed_core::source::Rejection;
use cl_embed_core::wire::{self, BorshDeserialize, BorshSerialize, borsh};
use cl_embed_front::host::process::{Finished, Running};
use cl_embed_front::host::session::Session;
use cl_runtime::driver::{self, Devices};
use cl_runtime::load::DeviceCompiler;
use cl_runtime::opencl3::context::Context;
use cl_runtime::opencl3::kernel::Kernel;
use cl_runtime::vendor::{self, Hardware, Need, Stored};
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
            // Empty caches keep earlier runs out of the binary.
            command.envs(vendor::empty_caches());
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

cl_embed_core::wire_struct!(List {});

pub(super) type Properties = BTreeMap<String, u64>;

impl Task for List {
    const NAME: &str = "list";
    type Reply = (Vec<(Identity, Rule, Properties)>, BTreeSet<String>);

    fn perform(self) -> Result<Self::Reply, String> {
        let found = driver::all_devices().unwrap_or_default().into_iter().map(|device| (device, Hardware::of(device)));
        let described = found.filter(|(_, hardware)| hardware.has_compiler).map(|(device, hardware)| {
            let values = Property::ALL
                .iter()
                .filter_map(|property| Some((property.name.into(), driver::property(&device, property).ok()?)));
            (hardware.identity.clone(), hardware.rule.clone(), values.collect())
        });
        let described = described.collect();
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
        Ok((described, maps.lines().filter_map(|line| Some(line[line.find('/')?..].into())).collect()))
    }
}

fn with_compiler<T>(
    identity: &Identity,
    settings: &Settings,
    work: impl FnOnce(DeviceCompiler<'_>) -> Result<T, String>,
) -> Result<T, String> {
    let mut all = driver::all_devices().map_err(|error| error.to_string())?.into_iter();
    let device = all.find(|device| Hardware::of(*device).identity == *identity).ok_or("the device has gone")?;
    let context = Context::from_device(&device).map_err(String::from)?;
    work(DeviceCompiler {
        devices: Devices { context: &context, ids: &[device.id()] },
        hardware: &Hardware::of(device),
        settings,
        salt: None,
    })
}

/// Gives the log if the device rejects the user's code, and whether it speaks of something that the device lacks.
pub(super) struct Check(pub Identity, pub Job);
cl_embed_core::wire_struct!(Check { 0, 1 });

impl Task for Check {
    const NAME: &str = "check";
    type Reply = (Option<String>, bool);

    fn perform(self) -> Result<Self::Reply, String> {
        with_compiler(&self.0, &self.1.settings, |compiler| match compiler.verify(&self.1.recipe) {
            Ok(_) | Err(Rejection::Interface { .. }) => Ok((None, false)),
            Err(rejection) => {
                let log = rejection.to_string();
                let lacks_a_feature = log.lines().any(|line| compiler.hardware.feature_missed_in(line).is_some());
                Ok((Some(log), lacks_a_feature))
            }
        })
    }
}

/// Gives code that the device has loaded back, or nothing if its driver needs another pass.
pub(super) struct Compile {
    pub device: Identity,
    pub job: Job,
    /// Counted from 0.
    pub pass: usize,
}
cl_embed_core::wire_struct!(Compile { device, job, pass });

impl Task for Compile {
    const NAME: &str = "compile";
    type Reply = Option<Code>;

    fn perform(self) -> Result<Self::Reply, String> {
        let Self { device, job, pass } = self;
        with_compiler(&device, &job.settings, |compiler| {
            let (accepted, program) = compiler.verify(&job.recipe).map_err(|rejection| rejection.to_string())?;
            let program = compiler.slimmed(&accepted, &program).unwrap_or(program);
            let sizes_of = |name: &str| {
                let required = Kernel::create(&program, name)
                    .ok()
                    .and_then(|kernel| driver::required_size(&kernel, compiler.devices.ids[0]));
                required.map_or(job.local_sizes.clone(), |size| vec![size])
            };
            let names = driver::kernel_names(&program).filter(|_| compiler.hardware.habits.compiles_at_launch);
            let (sizes, vendor) = (names.map(|name| (name.into(), sizes_of(name))).collect(), compiler.hardware.vendor);
            let passes = vendor.passes_for(&sizes);
            // SAFETY: this process is ours, and the driver's threads are idle until a launch.
            passes.get(pass).into_iter().for_each(|(name, value)| unsafe { std::env::set_var(name, value) });
            let binary = driver::binary(&program).map_err(|error| error.to_string())?;
            if pass + 1 < passes.len() {
                return Ok(None);
            }
            let code =
                compiler.code(vendor.anonymise(vendor.keep_only(binary, &sizes)), accepted.notes(Some(&program)));
            load_back(compiler, code.clone()).map(|()| Some(code))
        })
    }
}

/// Fails unless the device loads code that another tool made for it.
pub(super) struct LoadBack(pub Identity, pub Settings, pub Code);
cl_embed_core::wire_struct!(LoadBack { 0, 1, 2 });

impl Task for LoadBack {
    const NAME: &str = "load back";
    type Reply = ();

    fn perform(self) -> Result<(), String> {
        with_compiler(&self.0, &self.1, |compiler| load_back(compiler, self.2))
    }
}

fn load_back(compiler: DeviceCompiler<'_>, code: Code) -> Result<(), String> {
    let refused = |log: String| format!("the driver refused its own binary: {log}");
    let Artifact { header, payload } = &Artifact::new(Provenance::default(), code, false);
    let unpacked = compiler
        .hardware
        .vendor
        .unpack(Stored { header, payload }, Need { kernel: None, is_final: false })
        .map_err(|reason| reason.to_string())?;
    // SAFETY: the binary was just made for this device, and a crash would cost only this process.
    let program = unsafe {
        compiler.devices.load(header.kind, &unpacked.binary, &compiler.hardware.options(compiler.settings, ""))
    }
    .map_err(refused)?;
    driver::kernel_names(&program)
        .try_for_each(|name| Kernel::create(&program, name).map(drop).map_err(|error| refused(error.into())))
}
