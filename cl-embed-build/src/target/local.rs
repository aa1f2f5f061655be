//! The devices of the build machine, each through its own driver.

use super::drivers::{self, Driver};
use super::worker::{Check, Compile, List, LoadBack, Properties, Task};
use super::{Compiler, Job, Output, nvidia};
use crate::read::Spec;
use crate::session::Session;
use crate::store::Kept;
use crate::{front_end, parallel};
use cl_runtime::artifact::Kind;
use cl_runtime::identity::Identity;
use cl_runtime::recipe::Recipe;
use cl_runtime::settings::Property;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

/// A healthy driver lists its devices in a second or two.
const LISTING_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone)]
struct LocalDevice {
    driver: Driver,
    identity: Identity,
    properties: Properties,
    /// The stamp of the ptxas that this device's binaries go through, if any.
    assembler: String,
}

/// Asked once in a process, however many builds it runs.
fn devices(session: &Session) -> &'static [LocalDevice] {
    static DEVICES: OnceLock<Vec<LocalDevice>> = OnceLock::new();
    DEVICES.get_or_init(|| {
        let drivers = drivers::installed(session);
        let limit = LISTING_LIMIT.min(session.time_limit());
        let mut found = Vec::new();
        for (driver, listing) in
            drivers.iter().zip(parallel::map(&drivers, |driver| List {}.delegate(session, driver, limit)))
        {
            let report =
                |reason: &String| session.fall_short(format!("the driver {} was skipped: {reason}", driver.name()));
            let (devices, libraries) = listing.inspect_err(report).unwrap_or_default();
            // An update replaces the driver's library, and so reruns the build.
            let own = libraries
                .iter()
                .map(Path::new)
                .filter(|path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(driver.name())));
            own.for_each(|library| session.watch(library));
            found.extend(devices.into_iter().map(|(identity, properties)| {
                let assembler = nvidia::assembler_stamp(session, &identity.rule());
                LocalDevice { driver: driver.clone(), identity, properties, assembler }
            }));
        }
        found
    })
}

pub(super) fn compilers(session: &Session) -> Result<Vec<Box<dyn Compiler>>, String> {
    let all = devices(session);
    if all.is_empty() {
        return Err(format!("this machine has no OpenCL device. {}", cl_runtime::devices::INSTALL));
    }
    let is_cross = std::env::var_os("TARGET") != std::env::var_os("HOST") && session.out_dir.is_some();
    let usable = all.iter().filter(|device| !(is_cross && device.identity.is_cpu()));
    Ok(usable.map(|device| Box::new(device.clone()) as _).collect())
}

/// Whether any device accepts the code, or the first one's log. Nothing if no device answers.
pub(crate) fn check(session: &Session, spec: &Spec, recipe: &Recipe) -> Option<Result<(), String>> {
    let job = Job {
        recipe: recipe.clone(),
        settings: front_end::on_reference_device(&spec.settings).ok()?,
        local_sizes: Vec::new(),
    };
    let kept = Kept::new(session, &("driver check", &spec.name), &job);
    if kept.get() == Some(()) {
        return Some(Ok(()));
    }
    let mut first_log = None;
    for device in devices(session) {
        match Check(device.identity.clone(), job.clone()).delegate(session, &device.driver, session.time_limit()) {
            Ok(None) => {
                kept.set(&());
                return Some(Ok(()));
            }
            Ok(log) => first_log = first_log.or(log),
            Err(reason) => session.fall_short(format!("{} could not check {}: {reason}", device.identity, spec.name)),
        }
    }
    first_log.map(Err)
}

impl Compiler for LocalDevice {
    fn label(&self) -> String {
        self.identity.to_string()
    }

    fn stamp(&self) -> String {
        format!("{:?} {}", self.identity.rule(), self.assembler)
    }

    fn property(&self, property: &Property) -> Option<u64> {
        self.properties.get(property.name).copied()
    }

    fn compile(&self, session: &Session, job: &Job) -> Result<Vec<Output>, String> {
        let limit = session.time_limit();
        let folder = session.scratch().map_err(|error| error.to_string())?;
        let pass = |is_second_pass| {
            Compile { device: self.identity.clone(), job: job.clone(), is_second_pass }.delegate_in(
                folder.path(),
                &self.driver,
                limit,
            )
        };
        let mut outputs = match pass(false)? {
            Some(outputs) => outputs,
            None => pass(true)?.unwrap_or_default(),
        };
        let cubin = outputs
            .iter()
            .find(|output| output.kind == Kind::Ptx)
            .and_then(|ptx| nvidia::cubin(session, ptx, &job.settings));
        if let Some(cubin) = cubin {
            match LoadBack(self.identity.clone(), job.settings.clone(), cubin.binary.clone()).delegate(
                session,
                &self.driver,
                limit,
            ) {
                Ok(()) => outputs.push(cubin),
                Err(reason) => session.fall_short(format!("{} gets PTX rather than a cubin: {reason}", self.identity)),
            }
        }
        Ok(outputs)
    }
}
