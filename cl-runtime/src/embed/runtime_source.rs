//! Source that a program assembles while it runs.

use super::share;
use crate::error::Result;
use crate::launch::Program;
use crate::load::Blueprint;
use cl_embed_core::settings::{Options, Property, Settings};
use cl_embed_core::source::{self, Files, Found, Search};
use include_dir::Dir;
use opencl3::context::Context;

/// Source made at run time, which gets the same cache and errors as embedded source.
///
/// It has no embedded interface, so a launch can check only the number of its arguments.
///
/// ```
/// # let gpu = cl_embed::Compute::best()?;
/// let text = format!("kernel void fill(global int *out) {{ *out = {}; }}", 6 * 7);
/// let (program, mut out) = (cl_embed::RuntimeSource::new("fill.cl", text).load(gpu.context())?, gpu.zeros::<i32>(1)?);
/// unsafe { program.kernel("fill")?.arg(&mut out).global(1).enqueue(gpu.queue())? };
/// assert_eq!(gpu.download(&out)?, [42]);
/// # Ok::<(), cl_embed::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct RuntimeSource<'a> {
    name: String,
    text: String,
    headers: Vec<&'a Dir<'a>>,
    settings: Settings,
}

impl<'a> RuntimeSource<'a> {
    /// `name` stands for the text in messages.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), headers: Vec::new(), settings: Settings::default() }
    }

    /// Adds a folder, embedded with `include_dir!`, for `#include` to look in.
    ///
    /// Have build.rs print `cargo::rerun-if-changed` for it, so that Cargo sees a file that is added.
    pub fn headers(mut self, folder: &'a Dir<'a>) -> Self {
        self.headers.push(folder);
        self
    }

    /// Hands a numeric device property, such as `CL_DEVICE_LOCAL_MEM_SIZE`, to the source as a macro.
    pub fn device_define(mut self, property: impl Into<String>) -> Self {
        self.settings.device_defines.insert(property.into());
        self
    }

    /// Loads the program on every device of `context`. Each kernel comes from the disk cache, or is built, at its first use.
    pub fn load(&self, context: &Context) -> Result<Program> {
        self.load_with(context, &Options::new())
    }

    /// Like [`load`](Self::load), with defines and options.
    pub fn load_with(&self, context: &Context, options: &Options) -> Result<Program> {
        self.settings.device_defines.iter().try_for_each(|name| Property::named(name).map(drop))?;
        share::load(
            Blueprint::of_text(&self.name, &mut InMemory(self), self.settings.with(options)?)?,
            context,
            options,
        )
    }
}

/// The text itself has the empty path, and headers have their paths in the first folder with one.
struct InMemory<'a>(&'a RuntimeSource<'a>);

impl InMemory<'_> {
    fn header(&self, path: &std::path::Path) -> Option<&[u8]> {
        self.0.headers.iter().find_map(|folder| Some(folder.get_file(folder.path().join(path))?.contents()))
    }
}

impl Files for InMemory<'_> {
    fn find(&mut self, includer: &Found, header: &str, search: Search) -> Option<Found> {
        let beside = source::normalise(&format!("{}/../{header}", includer.name));
        let places = if search == Search::Beside {
            [beside, source::normalise(header)]
        } else {
            [source::normalise(header), beside]
        };
        let name = places.into_iter().find(|name| {
            self.header(name.as_ref()).is_some() && (search != Search::Onward || *name != includer.name)
        })?;
        Some(Found { path: name.clone().into(), identity: name.clone().into(), name })
    }

    fn read(&mut self, file: &Found) -> std::io::Result<String> {
        Ok(self.header(&file.path).map_or(self.0.text.as_str().into(), String::from_utf8_lossy).into())
    }
}
