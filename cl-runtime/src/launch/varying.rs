//! Constants of a kernel's that a device or a load can change.

use super::program::Program;
use crate::error::Result;
use crate::load::SourceText;
use bytemuck::Pod;
use opencl3::types::cl_device_id;
use std::str::FromStr;

/// A numeric macro or constant whose value depends on a define or on the device, so that Rust has no `const` for it.
#[derive(Clone, Copy, Debug)]
pub struct Varying<T> {
    name: &'static str,
    /// Its type in OpenCL C.
    ty: &'static str,
    /// Its value with the defines of build.rs, if only defines can change it.
    embedded: Option<T>,
    /// Whether only a define can give each of `inputs`. Otherwise the device is asked, where there is source.
    is_certain: bool,
    /// The defines that can.
    inputs: &'static [&'static str],
    /// Whether it is exactly what a define of its name gives.
    is_plain_define: bool,
}

impl<T: Pod + FromStr> Varying<T> {
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        ty: &'static str,
        (embedded, is_certain): (Option<T>, bool),
        inputs: &'static [&'static str],
        is_plain_define: bool,
    ) -> Self {
        Self { name, ty, embedded, is_certain, inputs, is_plain_define }
    }

    /// The value that the kernels of `program` have on `device`.
    ///
    /// Where the defines do not tell, the device works it out, which takes one small compile that is then cached.
    pub fn get(&self, program: &Program, device: cl_device_id) -> Result<T> {
        let supply = program.loaded.supply(device)?;
        let (then, now) = (&program.loaded.blueprint.provenance.settings, &supply.provenance().settings);
        let is_unchanged = self.inputs.iter().all(|input| then.defines.get(*input) == now.defines.get(*input))
            && (self.is_certain || matches!(program.loaded.blueprint.source, SourceText::Omitted));
        // To C, a leading zero means octal.
        let is_decimal =
            |text: &&str| text.bytes().all(|byte| byte.is_ascii_digit()) && (*text == "0" || !text.starts_with('0'));
        let given = program
            .define(device, self.name)
            .filter(|_| self.is_plain_define)
            .filter(is_decimal)
            .and_then(|text| text.parse().ok());
        match given.or(self.embedded.filter(|_| is_unchanged)) {
            Some(value) => Ok(value),
            None => {
                let bytes = program.loaded.evaluate(supply, None, (self.ty, self.name))?;
                let is_exact = program.loaded.evaluate(
                    supply,
                    None,
                    ("uchar", &format!("({})({1}) == ({1})", self.ty, self.name)),
                )?[0]
                    != 0;
                let unknown = || crate::error::Error::UnknownValue {
                    name: self.name.into(),
                    reason: format!("it is no longer a `{}`", self.ty),
                };
                bytes.get(..size_of::<T>()).filter(|_| is_exact).map(bytemuck::pod_read_unaligned).ok_or_else(unknown)
            }
        }
    }
}
