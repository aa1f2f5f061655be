//! Decides how much source to build, and builds it once for twin devices.

use super::blueprint::{Blueprint, SourceText};
use super::compiler::{Accepted, DeviceCompiler};
use super::request::Request;
use crate::driver::{self, Devices};
use crate::error::{Error, Result};
use crate::interop;
use crate::store::Extent;
use crate::watch::profile::{self, Activity};
use cl_embed_core::digest::Digest;
use cl_embed_core::format::KernelNote;
use cl_embed_core::sorted::SortedMap;
use cl_embed_core::source::{Outline, Recipe, Rejection};
use cl_embed_core::workers::lock;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::program::Program as RawProgram;
use std::sync::{Arc, Mutex};

/// A program of fewer words costs hardly more to build than to check.
const TINY: usize = 100;
/// Building kernels one by one may add this share of a whole build.
const OVERHEAD_SHARE: f64 = 0.15;

/// A program that has been built from source.
#[derive(Clone)]
pub(super) struct Built {
    pub raw: Arc<RawProgram>,
    pub extent: Extent,
    pub notes: Vec<KernelNote>,
    /// Whether its binary can be asked for: that is safe, and compiles nothing that was not wanted.
    pub can_be_kept: bool,
}

/// What to build.
#[derive(Clone, Copy)]
pub(super) enum Order<'a> {
    /// At least this kernel. The function tells which others need no build.
    Kernel(&'a str, &'a dyn Fn(&str) -> bool),
    /// Every kernel, each of which is wanted.
    All,
    /// One program with every kernel, of which only some may be used, and that no request for its binary has spoiled.
    Whole,
}

pub(super) struct Workshop {
    pub blueprint: Arc<Blueprint>,
    pub request: Request,
    pub context: Context,
    twins: Vec<Device>,
    progress: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    verdict: Option<Result<Arc<Accepted>>>,
    built: Vec<Built>,
    /// The words that have been compiled in vain, or more than once.
    overhead: usize,
}

impl Workshop {
    pub fn new(blueprint: Arc<Blueprint>, request: Request, context: &Context, twins: Vec<Device>) -> Result<Self> {
        // SAFETY: the handle comes from a live context.
        let context = unsafe { interop::context_from_raw(context.get()) }?;
        Ok(Self { blueprint, request, context, twins, progress: Mutex::default() })
    }

    pub fn can_compile(&self) -> bool {
        self.request.hardware.has_compiler && !matches!(self.blueprint.source, SourceText::Omitted)
    }

    /// A driver that compiles when it is asked for a binary crashes if another process shares the build.
    pub fn with_compiler<T>(&self, wants_binary: bool, work: impl FnOnce(DeviceCompiler<'_>) -> T) -> T {
        let (ids, hardware): (Vec<_>, _) = (self.twins.iter().map(Device::id).collect(), &*self.request.hardware);
        let salt = (wants_binary && hardware.habits.compiles_at_launch).then(Digest::random);
        work(DeviceCompiler {
            devices: Devices { context: &self.context, ids: &ids },
            hardware,
            settings: &self.request.provenance.settings,
            salt,
        })
    }

    fn explain(&self, rejection: Rejection) -> Error {
        let (program, device) = (self.request.provenance.program.clone(), self.request.hardware.identity.to_string());
        match rejection {
            Rejection::Source(error) => error.into(),
            Rejection::Code(log) => Error::Build { program, device, log },
            Rejection::Interface { kernels, log } => Error::InterfaceMismatch { program, device, kernels, log },
        }
    }

    /// Learns whether the device accepts the source, and gives the whole program if that took building it.
    pub fn verdict(&self, prefers_whole: bool) -> Result<(Arc<Accepted>, Option<Built>)> {
        let (mut progress, recipe) = (lock(&self.progress), self.blueprint.recipe().ok_or(Error::ForeignDevice)?);
        let accepted = self.accepted(&mut progress, &recipe, false, prefers_whole)?;
        Ok((accepted, progress.built.iter().find(|built| built.extent == Extent::Whole).cloned()))
    }

    /// With `is_known_good`, an earlier run has had the verdict.
    fn accepted(
        &self,
        progress: &mut Stock,
        recipe: &Recipe,
        is_known_good: bool,
        prefers_whole: bool,
    ) -> Result<Arc<Accepted>> {
        if progress.verdict.is_none() {
            let expansion = recipe.tree.expand(&self.request.provenance.settings)?;
            let is_accepted = is_known_good || {
                let (outline, name) =
                    (Outline::new(&expansion.text), format!("{} (check)", self.request.provenance.program));
                let is_cheap = prefers_whole && outline.kernels().count() <= 1;
                let is_tiny = outline.weight() < TINY && !self.request.hardware.habits.compiles_at_launch;
                let check = || {
                    self.with_compiler(false, |compiler| compiler.accepts(&expansion, &outline.reach(), &recipe.guards))
                };
                !(is_cheap || is_tiny || outline.has_conditional_parameters())
                    && profile::span(Activity::Compile, &name, check)
            };
            match is_accepted {
                true => progress.verdict = Some(Ok(Arc::new(Accepted { expansion, lacks: SortedMap::new() }))),
                false => drop(self.build_whole(progress, recipe, false)?),
            }
        }
        progress.verdict.clone().unwrap_or(Err(Error::ForeignDevice))
    }

    fn build_whole(&self, progress: &mut Stock, recipe: &Recipe, wants_binary: bool) -> Result<Built> {
        let build = || {
            self.with_compiler(wants_binary, |compiler| compiler.verify(recipe))
                .map_err(|rejection| self.explain(rejection))
        };
        let verified = profile::span(Activity::Compile, &self.request.provenance.program, build);
        let (accepted, raw) = verified.inspect_err(|error| _ = progress.verdict.get_or_insert(Err(error.clone())))?;
        let can_be_kept = wants_binary || !self.request.hardware.habits.compiles_at_launch;
        let built = Built { notes: accepted.notes(Some(&raw)), raw: Arc::new(raw), extent: Extent::Whole, can_be_kept };
        progress.verdict = Some(Ok(Arc::new(accepted)));
        progress.built.push(built.clone());
        Ok(built)
    }

    /// With `wants_binary`, the result will be kept if it can be.
    pub fn build(&self, order: Order<'_>, wants_binary: bool, is_known_good: bool) -> Result<Built> {
        let (mut progress, recipe) = (lock(&self.progress), self.blueprint.recipe().ok_or(Error::ForeignDevice)?);
        let is_late = self.request.hardware.habits.compiles_at_launch;
        let wants_binary = wants_binary && (!is_late || self.request.hardware.vendor.can_compile_extra());
        let serves = |built: &&Built| match order {
            Order::Kernel(name, _) => {
                built.notes.iter().any(|note| note.name == name) && (built.can_be_kept || !wants_binary)
            }
            Order::All => built.extent == Extent::Whole && (built.can_be_kept || !wants_binary),
            Order::Whole => built.extent == Extent::Whole && !(is_late && built.can_be_kept),
        };
        let Order::Kernel(kernel, is_ready) = order else {
            let known = progress.built.iter().find(serves).cloned();
            return known.map_or_else(
                || self.build_whole(&mut progress, &recipe, wants_binary && matches!(order, Order::All)),
                Ok,
            );
        };
        let accepted = self.accepted(&mut progress, &recipe, is_known_good, false)?;
        if let Some(built) = progress.built.iter().find(serves) {
            return Ok(built.clone());
        }
        let outline = Outline::new(&accepted.expansion.text);
        let is_alone =
            !outline.hides_kernels() && outline.kernels().count() == 1 || self.blueprint.signatures.len() == 1;
        let chosen = if is_alone { None } else { self.choose(&mut progress, &outline, kernel, is_ready) };
        if let Some((extent, excerpt)) = chosen {
            let name = format!(
                "{} ({})",
                self.request.provenance.program,
                if extent == Extent::Rest { "the rest" } else { kernel }
            );
            let build = || {
                self.with_compiler(wants_binary, |compiler| {
                    compiler.build(&excerpt.text, &excerpt.reach, !recipe.guards.doubtful(&outline).is_empty())
                })
            };
            // A failure may only mean that the excerpt lacks something, so the whole program decides.
            if let Ok(raw) = profile::span(Activity::Compile, &name, build)
                .inspect_err(|log| crate::env::log(format_args!("{name} cannot be built apart: {log}")))
                && driver::kernel_names(&raw).any(|found| found == kernel)
            {
                self.with_compiler(false, |compiler| compiler.require_order(&raw, &outline, &recipe.guards))
                    .map_err(|rejection| self.explain(rejection))?;
                let built = Built {
                    notes: accepted.notes(Some(&raw)),
                    raw: Arc::new(raw),
                    extent,
                    can_be_kept: wants_binary || !is_late,
                };
                progress.built.push(built.clone());
                return Ok(built);
            }
        }
        let whole = progress
            .built
            .iter()
            .find(|built| built.extent == Extent::Whole && !(is_alone && wants_binary && !built.can_be_kept));
        whole.cloned().map_or_else(|| self.build_whole(&mut progress, &recipe, wants_binary && is_alone), Ok)
    }

    /// Every kernel, for a binary that will be shipped, and so is worth a second build.
    pub fn build_for_capture(&self) -> Result<Built> {
        let (whole, (accepted, _)) = (self.build(Order::All, true, false)?, self.verdict(false)?);
        let slim = self.with_compiler(true, |compiler| compiler.slimmed(&accepted, &whole.raw));
        Ok(Built { raw: slim.map_or(whole.raw, Arc::new), ..whole })
    }

    /// The kernel alone while that pays, then all that are left, or nothing if the whole is best.
    fn choose<'a>(
        &self,
        progress: &mut Stock,
        outline: &Outline<'a>,
        kernel: &str,
        is_ready: &dyn Fn(&str) -> bool,
    ) -> Option<(Extent, cl_embed_core::source::Excerpt<'a>)> {
        let habits = self.request.hardware.habits;
        if !outline.can_split(self.request.provenance.settings.standard)
            || habits.compiles_at_launch && outline.hides_kernels()
        {
            return None;
        }
        let alone = outline.excerpt(&[kernel])?;
        let own: usize =
            outline.kernels().filter(|item| item.function == Some(kernel)).map(|item| item.mentions.len()).sum();
        let (whole, is_first) = (habits.build_overhead + outline.weight(), progress.built.is_empty());
        // The first kernel's helpers may well be its alone, or it may be the only kernel that runs.
        progress.overhead += habits.build_overhead + if is_first { 0 } else { alone.weight - own };
        if habits.compiles_at_launch || progress.overhead as f64 <= OVERHEAD_SHARE * whole as f64 {
            return Some((Extent::Kernel(kernel.into()), alone));
        }
        let is_left = |name: &&str| {
            *name == kernel
                || !is_ready(name)
                    && !progress.built.iter().flat_map(|built| &built.notes).any(|note| note.name == *name)
        };
        let left: Vec<_> = outline.kernels().filter_map(|item| item.function).filter(is_left).collect();
        // One whole program starts sooner from the cache than several pieces do.
        outline
            .excerpt(&left)
            .filter(|rest| (outline.weight() - rest.weight) as f64 > OVERHEAD_SHARE / 2.0 * whole as f64)
            .map(|rest| (Extent::Rest, rest))
    }
}
