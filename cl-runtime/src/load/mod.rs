//! Gets a program onto each device of a context.

mod deposit;
pub(crate) mod parallel;
mod select;
mod share;
mod site;
mod specialise;

pub(crate) use specialise::Specialiser;

use crate::artifact::Provenance;
use crate::digest::Digest;
use crate::driver::{self, Builder};
use crate::embedded::{self, Binary};
use crate::identity::{Fact, Identity};
use crate::launch::Slot;
use crate::recipe::{Recipe, Rejection};
use crate::signature::Signature;
use crate::{Error, Options, Origin, Program, Reason, Result, Way, env};
use deposit::Deposit;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::program::Program as RawProgram;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

/// A program that is yet to be loaded.
pub(crate) struct Subject {
    pub provenance: Provenance,
    pub signatures: &'static [Signature],
    pub binaries: &'static [Binary],
    pub source: Source,
}

pub(crate) enum Source {
    Omitted,
    Embedded(embedded::Source),
    Owned(Box<Recipe>),
}

impl Subject {
    fn compile(&self, builder: Builder<'_>) -> Option<Result<RawProgram>> {
        let recipe = match &self.source {
            Source::Omitted => return None,
            Source::Embedded(source) => Cow::Owned(source.recipe()),
            Source::Owned(recipe) => Cow::Borrowed(&**recipe),
        };
        let (program, device) = (self.provenance.program.clone(), builder.identity.to_string());
        Some(builder.compile(&recipe).map_err(|rejection| match rejection {
            Rejection::Source(error) => error.into(),
            Rejection::Code(log) => Error::Build { program, device, log },
            Rejection::Interface { kernels, log } => Error::InterfaceMismatch { program, device, kernels, log },
        }))
    }
}

/// A program on every device of a context.
pub(crate) struct Loaded {
    pub subject: Arc<Subject>,
    pub devices: Vec<OnDevice>,
}

pub(crate) struct OnDevice {
    pub device: Device,
    pub origin: Origin,
    pub build: Result<Build>,
}

/// A program that is ready on one device.
pub(crate) struct Build {
    /// The interface's kernels in its order, then those that only the driver knows.
    pub slots: Vec<(Cow<'static, str>, OnceLock<Result<Slot>>)>,
    pub raw: Arc<RawProgram>,
    pub specialiser: Option<Arc<Specialiser>>,
    deposit: Option<Deposit>,
}

impl Build {
    fn new(
        subject: &Subject,
        raw: Arc<RawProgram>,
        specialiser: Option<Specialiser>,
        deposit: Option<Deposit>,
    ) -> Self {
        let declared = || subject.signatures.iter().map(|signature| signature.name);
        let undeclared = driver::kernel_names(&raw).filter(|name| declared().all(|known| known != *name));
        let names = declared().map(Cow::Borrowed).chain(undeclared.map(|name| Cow::Owned(name.into())));
        let slots = names.map(|name| (name, OnceLock::new())).collect();
        Self { slots, raw, specialiser: specialiser.map(Arc::new), deposit }
    }

    pub fn flush(&self) {
        self.deposit.iter().for_each(Deposit::finish);
    }
}

/// What decides a device's binary. Devices with equal ones are twins.
#[derive(Clone, PartialEq)]
struct Request {
    identity: Identity,
    /// With the device defines filled in.
    provenance: Provenance,
}

impl Request {
    fn new(subject: &Subject, device: Device) -> Result<Self> {
        let mut provenance = subject.provenance.clone();
        provenance.settings = provenance.settings.for_device(|property| property.read(device))?;
        Ok(Self { identity: Identity::of(device)?, provenance })
    }

    fn builder<'a>(&'a self, context: &'a Context, devices: &'a [opencl3::types::cl_device_id]) -> Builder<'a> {
        Builder { context, devices, identity: &self.identity, settings: &self.provenance.settings, salt: None }
    }
}

pub(crate) fn load(mut subject: Subject, context: &Context, options: &Options) -> Result<Program> {
    subject.provenance.settings = subject.provenance.settings.with(options)?;
    let handles: Vec<_> = context.devices().iter().map(|&device| device as usize).collect();
    let modes = (options.skip_cache, options.specialise_at_once);
    // Two programs can have one source and differ in their binaries.
    let holdings = (subject.binaries.as_ptr() as usize, matches!(subject.source, Source::Omitted));
    let key = Digest::of(&(context.get() as usize, handles, &subject.provenance, modes, holdings));
    share::once(key, || load_on_each_device(Arc::new(subject), context, options)).map(Program::new)
}

fn load_on_each_device(subject: Arc<Subject>, context: &Context, options: &Options) -> Result<Loaded> {
    let ids = context.devices();
    let requests: Vec<_> = ids.iter().map(|&id| Request::new(&subject, Device::new(id))).collect();
    let mut devices: Vec<OnDevice> = Vec::new();
    for (position, request) in requests.iter().enumerate() {
        let mut origin = Origin::default();
        let build = request.as_ref().map_err(Error::clone).and_then(|request| {
            let is_twin = |other: &usize| requests[*other].as_ref().is_ok_and(|other| other == request);
            let compiled_twin = (0..position)
                .filter(is_twin)
                .map(|twin| &devices[twin])
                .find(|twin| twin.build.is_err() || twin.origin.way == Some(Way::Source));
            if let Some(twin) = compiled_twin {
                origin = twin.origin.clone();
                let raw = twin.build.as_ref().map_err(Error::clone)?.raw.clone();
                return Ok(Build::new(&subject, raw, None, None));
            }
            let twins: Vec<_> = (position..ids.len()).filter(is_twin).map(|twin| ids[twin]).collect();
            select::fastest(&subject, request, request.builder(context, &twins), options, &mut origin)
        });
        if let Err(error) = &build
            && origin.passed_over.last().is_none_or(|(way, _)| *way != Way::Source)
        {
            origin.passed_over.push((Way::Source, Reason::Failed(error.to_string())));
        }
        let name = request.as_ref().map_or("a device", |request| request.identity.get(Fact::Device));
        env::log(format_args!("{} on {name}: {origin}", subject.provenance.program));
        devices.push(OnDevice { device: Device::new(ids[position]), origin, build });
    }
    if devices.iter().all(|device| device.build.is_err()) {
        return Err(devices.into_iter().find_map(|device| device.build.err()).unwrap_or(Error::ForeignDevice));
    }
    Ok(Loaded { subject, devices })
}
