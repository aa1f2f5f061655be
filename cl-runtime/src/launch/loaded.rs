//! A program on every device of a context, and the state of each of its kernels.

use super::argument::Expected;
use super::binder::Demands;
use super::instance::{Instance, failure};
use super::probe;
use crate::append_only::AppendOnly;
use crate::driver;
use crate::error::{Error, LaunchError, Result};
use crate::load::{self, Blueprint, OnDevice, Signature, Supply};
use cl_embed_core::format::ParameterKind;
use cl_embed_core::settings::Options;
use cl_embed_core::sorted::sort_by;
use cl_embed_core::source::width_alias;
use cl_embed_core::workers::lock;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::types::cl_device_id;
use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

pub(crate) struct Loaded {
    pub(super) blueprint: Arc<Blueprint>,
    pub(super) devices: Vec<OnDevice>,
    /// The interface's kernels, in its order.
    pub(super) declared: Vec<KernelState>,
    /// Their indexes, under names that mostly differ in length and so compare quickly.
    indexes: OnceLock<Vec<((usize, &'static str), usize)>>,
    /// Those that only the driver knows.
    undeclared: AppendOnly<KernelState>,
    /// What the devices have said of expressions.
    answers: AppendOnly<[u8; 8]>,
}

pub(super) struct KernelState {
    pub name: Cow<'static, str>,
    signature: Option<&'static Signature>,
    in_use: OnceLock<Box<InUse>>,
}

struct InUse {
    parameters: Vec<Expected>,
    /// For each device, the kernel object that threads take turns with.
    instances: Vec<OnceLock<Result<Mutex<Instance>>>>,
    is_prepared: AtomicBool,
}

/// One kernel of a program.
#[derive(Clone, Copy)]
pub(super) struct KernelRef<'a> {
    pub loaded: &'a Arc<Loaded>,
    pub state: &'a KernelState,
}

impl Loaded {
    pub fn new(blueprint: Blueprint, context: &Context, options: &Options) -> Result<Self> {
        let declared = blueprint.signatures.iter().map(|signature| KernelState {
            name: signature.0.into(),
            signature: Some(signature),
            in_use: OnceLock::new(),
        });
        let (declared, blueprint) = (declared.collect(), Arc::new(blueprint));
        let devices = load::on_each_device(&blueprint, context, options)?;
        Ok(Self {
            blueprint,
            devices,
            declared,
            indexes: OnceLock::new(),
            undeclared: AppendOnly::default(),
            answers: AppendOnly::default(),
        })
    }

    pub(super) fn supplies(&self) -> impl Iterator<Item = (usize, &Supply)> {
        self.devices.iter().enumerate().filter_map(|(index, on_device)| Some((index, on_device.supply.as_ref().ok()?)))
    }

    /// A kernel that is in the interface, or has been found before.
    pub(super) fn known(&self, name: &str) -> Option<&KernelState> {
        let indexes = self.indexes.get_or_init(|| {
            let keys = self.blueprint.signatures.iter().map(|Signature(name, _)| (name.len(), *name));
            let mut indexes: Vec<_> = keys.zip(0..).collect();
            sort_by(&mut indexes, Ord::cmp);
            indexes
        });
        let found = indexes.binary_search_by(|(key, _)| key.cmp(&(name.len(), name)));
        found.ok().map(|position| &self.declared[indexes[position].1]).or_else(|| self.undeclared.get(name))
    }

    /// A kernel that a driver has listed.
    pub(super) fn listed(&self, name: &str) -> &KernelState {
        self.known(name).unwrap_or_else(|| {
            self.undeclared
                .insert(name, KernelState { name: name.to_owned().into(), signature: None, in_use: OnceLock::new() })
        })
    }

    /// The index of a live device, or of the one that it was partitioned from.
    fn index_of_live(&self, device: cl_device_id) -> Result<usize> {
        let find = |id| self.devices.iter().position(|on_device| on_device.device.id() == id);
        find(device).or_else(|| driver::lineage(device).find_map(find)).ok_or(Error::ForeignDevice)
    }

    /// The same for a handle that may be anything.
    pub(super) fn index_of(&self, device: cl_device_id) -> Result<usize> {
        let is_live = self.devices.iter().any(|on_device| on_device.device.id() == device) || driver::is_device(device);
        if is_live { self.index_of_live(device) } else { Err(Error::ForeignDevice) }
    }

    pub(super) fn supply(&self, device: cl_device_id) -> Result<&Supply> {
        self.devices[self.index_of(device)?].supply()
    }

    #[inline]
    pub(super) fn index_for(&self, queue: &CommandQueue) -> Result<usize> {
        // A queue of another context is refused at the launch.
        if self.devices.len() == 1 { Ok(0) } else { self.index_of_live(queue.device()?) }
    }

    /// The bytes of an expression of some type, as it is after the program's text and `kernel`'s guard.
    pub(super) fn evaluate(
        &self,
        supply: &Supply,
        kernel: Option<&str>,
        (ty, expression): (&str, &str),
    ) -> Result<[u8; 8]> {
        let key = format!("{:?} {ty} {expression}", supply.device.id());
        if let Some(answer) = self.answers.get(&key) {
            return Ok(*answer);
        }
        let unknown = || Error::UnknownValue {
            name: expression.into(),
            reason: "it takes a compile, and the source is omitted".into(),
        };
        let recipe = self.blueprint.recipe().ok_or_else(unknown)?;
        let expansion = recipe.tree.expand(&supply.provenance().settings)?;
        let text = expansion.text.clone() + &recipe.guards.text(&expansion, &|name| Some(name) == kernel);
        Ok(*self.answers.insert(&key, probe::evaluate(supply, &text, (ty, expression), None)?))
    }
}

impl<'a> KernelRef<'a> {
    #[inline]
    fn in_use(self) -> &'a InUse {
        self.state.in_use.get_or_init(|| {
            let parameters =
                self.state.signature.into_iter().flat_map(Signature::parameters).map(Expected::new).collect();
            Box::new(InUse {
                parameters,
                instances: self.loaded.devices.iter().map(|_| OnceLock::new()).collect(),
                is_prepared: AtomicBool::new(false),
            })
        })
    }

    /// None where there is no interface.
    #[inline]
    pub fn parameters(self) -> &'a [Expected] {
        &self.in_use().parameters
    }

    /// A kernel object of the caller's own.
    pub fn new_instance(self, supply: &Supply) -> Result<Instance> {
        let packed = self.parameters().iter().find(|expected| expected.parameter.kind == ParameterKind::PackedValue);
        if let Some(Expected { parameter, .. }) = packed.filter(|_| supply.hardware().habits.may_misread_packed_values)
        {
            let (text, value) = ("typedef struct __attribute__((packed)) { char a; int b; } packed;", [9, 1, 2, 3, 4]);
            if probe::evaluate(supply, text, ("int", "value.b"), Some(("packed value", &value)))?[..4] != value[1..] {
                return Err(failure(&self.state.name, LaunchError::PackedByValue { name: parameter.name.clone() }));
            }
        }
        let mut instance =
            Instance::new(supply, &self.state.name, self.state.signature.map(|_| self.parameters().len()))?;
        instance.is_pinned |= self.in_use().is_prepared.load(Ordering::Relaxed);
        Ok(instance)
    }

    /// The shared kernel object. Every launch sets every argument, so a panic leaves nothing behind that matters.
    #[inline]
    pub fn instance(self, device: usize) -> Result<(&'a Supply, MutexGuard<'a, Instance>)> {
        let supply = self.loaded.devices[device].supply()?;
        let instance = self.in_use().instances[device].get_or_init(|| self.new_instance(supply).map(Mutex::new));
        Ok((supply, lock(instance.as_ref().map_err(Error::clone)?)))
    }

    /// Readies the kernel so that no launch compiles.
    pub fn prepare(self, device: usize) -> Result<()> {
        self.in_use().is_prepared.store(true, Ordering::Relaxed);
        self.instance(device).map(|(_, mut instance)| instance.is_pinned = true)
    }

    /// Checks what only this load's widths decide, and gives the local memory asked for.
    #[inline]
    pub fn meet(self, demands: Result<Demands, LaunchError>, supply: &Supply) -> Result<u64> {
        let demands = demands.map_err(|problem| failure(&self.state.name, problem))?;
        demands
            .doubtful_addresses
            .iter()
            .try_for_each(|&(index, address)| self.require_alignment(supply, index, address))?;
        Ok(demands.local_memory)
    }

    #[cold]
    fn require_alignment(self, supply: &Supply, index: usize, address: usize) -> Result<()> {
        let (name, parameter) = (&*self.state.name, &self.parameters()[index].parameter);
        let (embedded, now) = (&self.loaded.blueprint.provenance.settings, &supply.provenance().settings);
        let alignment = match parameter.element.size.filter(|_| embedded.defines == now.defines) {
            Some(size) => size,
            None => u64::from_ne_bytes(self.loaded.evaluate(
                supply,
                Some(name),
                ("ulong", &format!("sizeof(*({})0)", width_alias(name, index))),
            )?),
        } as usize;
        if address.is_multiple_of(alignment) {
            Ok(())
        } else {
            Err(failure(name, LaunchError::Misaligned { name: parameter.name.clone(), alignment }))
        }
    }
}

impl std::fmt::Debug for KernelRef<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.state.name.fmt(f)
    }
}
