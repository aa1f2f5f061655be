//! The second program, to which a kernel moves once PoCL's general code has run for long.

use super::site::Site;
use crate::{env, pocl};
use opencl3::program::Program as RawProgram;
use std::sync::OnceLock;

pub(crate) struct Specialiser {
    site: Site,
    /// The kernels and shapes that the quick-start binary already has their own code for.
    shapes: Vec<(String, String)>,
    program: OnceLock<Option<RawProgram>>,
}

impl Specialiser {
    pub(super) fn new(site: Site, quick_start: &pocl::Binary<'_>) -> Self {
        let shapes = quick_start.shapes().map(|(kernel, shape)| (kernel.into(), shape.into())).collect();
        Self { site, shapes, program: OnceLock::new() }
    }

    pub fn has_shape(&self, kernel: &str, shape: &str) -> bool {
        self.shapes.iter().any(|known| known.0 == kernel && known.1 == shape)
    }

    /// The program that PoCL specialises for each shape. The first call builds it.
    pub fn program(&self) -> Option<&RawProgram> {
        let build = || {
            let program = self.site.build(None);
            let outcome = if program.is_some() { "moves to specialised code" } else { "could not be specialised" };
            env::log(format_args!("a long-running kernel of {} {outcome}", self.site.subject.provenance.program));
            program
        };
        self.program.get_or_init(build).as_ref()
    }
}
