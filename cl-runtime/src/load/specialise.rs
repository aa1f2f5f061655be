//! The second program, to which a kernel moves once PoCL's general code has run for long.

use super::site::Site;
use crate::{env, pocl};
use opencl3::program::Program as RawProgram;
use std::path::PathBuf;
use std::sync::OnceLock;

pub(crate) struct Specialiser {
    site: Site,
    /// The kernels and shapes that the quick-start binary already has their own code for.
    shapes: Vec<(String, String)>,
    marker: Option<PathBuf>,
    program: OnceLock<Option<RawProgram>>,
}

impl Specialiser {
    pub(super) fn new(site: Site, quick_start: &pocl::Binary<'_>) -> Self {
        let shapes = quick_start.shapes().map(|(kernel, shape)| (kernel.into(), shape.into())).collect();
        Self { site, shapes, marker: quick_start.unpacked_marker(), program: OnceLock::new() }
    }

    /// Whether PoCL's cache was cleared since the load. PoCL looks there at each new shape, and
    /// aborts if the code is gone.
    pub fn has_lost_its_code(&self) -> bool {
        self.marker.as_ref().is_some_and(|marker| !marker.exists())
    }

    pub fn has_shape(&self, kernel: &str, shape: &str) -> bool {
        self.shapes.iter().any(|known| known.0 == kernel && known.1 == shape)
    }

    /// The program that PoCL specialises for each shape. The first call builds it.
    pub fn program(&self) -> Option<&RawProgram> {
        let build = || {
            let program = self.site.build(None);
            let outcome = if program.is_some() { "moves to specialised code" } else { "could not be specialised" };
            env::log(format_args!("a kernel of {} {outcome}", self.site.subject.provenance.program));
            program
        };
        self.program.get_or_init(build).as_ref()
    }
}
