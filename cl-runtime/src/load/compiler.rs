//! Has a device compile source, with its bindings verified.

use super::lacking;
use crate::driver::{self, Devices};
use crate::vendor::Hardware;
use cl_embed_core::digest::Digest;
use cl_embed_core::format::{Code, KernelNote, Maker};
use cl_embed_core::identity::Fact;
use cl_embed_core::settings::Settings;
use cl_embed_core::sorted::SortedMap;
use cl_embed_core::source::{Expansion, Guards, Outline, Reach, Recipe, Rejection};
use opencl3::kernel::Kernel;
use opencl3::program::Program as RawProgram;

/// With nothing visible outside the text, a compiler checks every function and makes code for none.
const HIDE_FUNCTIONS: [&str; 2] = [
    "#if defined __clang__ && __clang_major__ >= 9\n#define CL_EMBED_HIDES\n#pragma clang attribute push(__attribute__((internal_linkage)), apply_to = function)\n#endif\n",
    "\n#ifdef CL_EMBED_HIDES\n#pragma clang attribute pop\n#endif\n",
];

/// Alike devices, with the settings to build for them.
#[derive(Clone, Copy)]
pub struct DeviceCompiler<'a> {
    /// The devices.
    pub devices: Devices<'a>,
    /// What each of them is.
    pub hardware: &'a Hardware,
    /// Settings with the device defines filled in.
    pub settings: &'a Settings,
    /// Gives the build a place of its own in the driver's cache.
    pub salt: Option<Digest>,
}

/// A text that a device accepts.
pub struct Accepted {
    /// The program, less the kernels that the device cannot have.
    pub expansion: Expansion,
    /// Those kernels, each with the feature that it needs.
    pub lacks: SortedMap<String, String>,
}

impl Accepted {
    /// What an artifact says about the kernels of `program`, which was built from this text.
    pub fn notes(&self, program: Option<&RawProgram>) -> Vec<KernelNote> {
        let lacking = self
            .lacks
            .iter()
            .map(|(name, feature)| KernelNote { lacks: Some(feature.clone()), ..KernelNote::named(name) });
        program.into_iter().flat_map(driver::kernel_names).map(KernelNote::named).chain(lacking).collect()
    }
}

impl DeviceCompiler<'_> {
    pub(super) fn options(&self, text: &str) -> String {
        self.hardware.options(self.settings, text)
            + &self.salt.map(|salt| format!(" -DCL_EMBED_{salt}")).unwrap_or_default()
    }

    /// Tries the vendor's short header, if it has one, and then the full one.
    fn attempt<T>(
        &self,
        text: &str,
        reach: &Reach<'_>,
        extra: &str,
        call: impl Fn(&str, &str) -> Result<T, String>,
    ) -> Result<T, String> {
        let options = self.options(text) + extra;
        let short = self.hardware.vendor.short_header(&self.hardware.identity, self.devices, reach);
        let quick = short.and_then(|(header, option)| call(&(header + text), &format!("{options} {option}")).ok());
        quick.map_or_else(|| call(text, &options), Ok)
    }

    fn can_report_names(&self) -> bool {
        let version = self.hardware.identity.get(Fact::DeviceVersion);
        !["OpenCL 1.0", "OpenCL 1.1"].iter().any(|old| version.starts_with(old))
    }

    /// Fails if `program`, which was built from the outline's text, may have a kernel's parameters in another order.
    pub(super) fn require_order(
        &self,
        program: &RawProgram,
        outline: &Outline<'_>,
        guards: &Guards,
    ) -> Result<(), Rejection> {
        // Asking takes a kernel object, for which rusticl compiles the kernel.
        guards.require_order(outline, &mut |guard| {
            let Ok(kernel) = Kernel::create(program, &guard.name) else { return Ok(Vec::new()) };
            let name_of = |index| kernel.get_arg_name(index).ok();
            let reported = self.can_report_names().then(|| (0..guard.parameters.len() as u32).map(name_of).collect());
            match reported.flatten() {
                None if outline.can_reorder(guard, &|name| self.settings.defines.contains_key(name)) => {
                    Err("a conditional or a define can change their order, which this driver cannot confirm: write the list out once".into())
                }
                names => Ok(names.unwrap_or_default()),
            }
        })
    }

    /// Builds a text as it is. With `wants_names`, the program reports its parameters' names if the driver can do that.
    pub(super) fn build(&self, text: &str, reach: &Reach<'_>, wants_names: bool) -> Result<RawProgram, String> {
        let build = |extra| self.attempt(text, reach, extra, |text, options| self.devices.build(text, options));
        // Asking can fail a good program: NVIDIA's driver then rejects a kernel that has no parameters.
        let with_names = (wants_names && self.can_report_names()).then(|| build(" -cl-kernel-arg-info").ok());
        with_names.flatten().map_or_else(|| build(""), Ok)
    }

    /// Whether the compiler's front end accepts the text and its guards. If not, only [`verify`](Self::verify) can say why.
    pub(super) fn accepts(&self, expansion: &Expansion, reach: &Reach<'_>, guards: &Guards) -> bool {
        // Hiding functions raises warnings, and silencing those would hide the user's too.
        let ([open, close], quiet) =
            if self.settings.options.contains("-Werror") { ([""; 2], "") } else { (HIDE_FUNCTIONS, " -w") };
        let text = [open, &expansion.text, &guards.text(expansion, &|_| true), close].concat();
        self.attempt(&text, reach, quiet, |text, options| {
            self.devices.compiles(text, options).then_some(()).ok_or_else(String::new)
        })
        .is_ok()
    }

    /// Builds the whole program, less any kernels that need what the device lacks.
    pub fn verify(&self, recipe: &Recipe) -> Result<(Accepted, RawProgram), Rejection> {
        let mut accepted = Accepted { expansion: recipe.tree.expand(self.settings)?, lacks: SortedMap::new() };
        let (mut guards, mut first_rejection) = (recipe.guards.clone(), None);
        loop {
            let outline = Outline::new(&accepted.expansion.text);
            let (reach, has_kernel) = (outline.reach(), |program: &RawProgram, name: &str| {
                driver::kernel_names(program).any(|kernel| kernel == name)
            });
            let wants_names = !guards.doubtful(&outline).is_empty();
            let log =
                match guards.compile(&accepted.expansion, |text| self.build(text, &reach, wants_names), has_kernel) {
                    Ok(program) if first_rejection.is_none() || driver::kernel_names(&program).next().is_some() => {
                        self.require_order(&program, &outline, &guards)?;
                        return Ok((accepted, program));
                    }
                    Ok(_) => String::new(),
                    Err(Rejection::Code(log)) => log,
                    Err(other) => return Err(other),
                };
            let Some(reduced) = lacking::reduce(&outline, &log, self.hardware) else {
                return Err(Rejection::Code(match first_rejection {
                    Some(first) if !log.is_empty() => {
                        format!("{first}\nAnd without the code that needs what the device lacks:\n{log}")
                    }
                    first => first.unwrap_or(log),
                }));
            };
            first_rejection.get_or_insert(log);
            accepted.lacks.extend(reduced.kernels);
            accepted.expansion.text = reduced.text;
            guards.kernels.retain(|guard| !accepted.lacks.contains_key(&guard.name));
        }
    }

    /// A program with the kernels of `whole`, which [`verify`](Self::verify) gave, whose binary loads much sooner.
    ///
    /// Drivers keep every function that is not `static`, and take time over each at every load.
    pub fn slimmed(&self, accepted: &Accepted, whole: &RawProgram) -> Option<RawProgram> {
        let (outline, kernels) = (Outline::new(&accepted.expansion.text), Vec::from_iter(driver::kernel_names(whole)));
        let live = outline.without_dead_code(&kernels).filter(|_| outline.can_split(self.settings.standard))?;
        let slim = self.build(&live.text, &live.reach, false).ok()?;
        (driver::kernel_names(&slim).count() == kernels.len()).then_some(slim)
    }

    /// A binary that this driver made, as an artifact holds it.
    pub fn code(&self, binary: Vec<u8>, kernels: Vec<KernelNote>) -> Code {
        let (kind, parts) = self.hardware.vendor.pack(&self.hardware.identity, self.settings, binary);
        Code { kind, maker: Maker::Driver, rule: self.hardware.rule.clone(), kernels, parts }
    }
}
