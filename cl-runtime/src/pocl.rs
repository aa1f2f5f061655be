//! PoCL's binary container.
//!
//! PoCL compiles each kernel again at its first launch, for that work-group shape, unless the
//! binary has no bitcode: then it runs the general code that every binary holds. A *quick-start*
//! binary is one with the bitcode taken out.

use crate::digest::Digest;
use crate::settings::{Settings, Standard};
use crate::{env, wire};
use std::ops::Range;
use std::path::PathBuf;

const MAGIC: &[u8] = b"poclbin\0";
/// The formats of PoCL 3.1, and of PoCL 5.0 and 7.1.
const KNOWN_VERSIONS: [u32; 2] = [9, 11];
const HAS_PROGRAM_SCOPE_SIZE: u64 = 2;
/// The name of the program's folder in PoCL's own cache.
const BUILD_HASH: Range<usize> = 36..76;
const BITCODE: &str = "/program.bc";
/// Stands in for the bitcode, because PoCL expects one file there and no empty one.
const PLACEHOLDER: File<'static> = File { path: "/quick-start", contents: b"1" };
const GENERAL_SHAPE: &str = "0-0-0";
/// From this width on, PoCL does not treat a grid as small.
const SMALL_GRID_LIMIT: usize = u16::MAX as usize;

/// What PoCL calls the code for one kind of launch.
pub fn shape_name(local: [usize; 3], has_offset: bool, widest_dimension: usize) -> String {
    let [x, y, z] = local;
    let offset = if has_offset { "" } else { "-goffs0" };
    let grid = if widest_dimension < SMALL_GRID_LIMIT { "-smallgrid" } else { "" };
    format!("{x}-{y}-{z}{offset}{grid}")
}

struct File<'a> {
    path: &'a str,
    contents: &'a [u8],
}

impl File<'_> {
    /// Reads `/kernel/shape/kernel.so`.
    fn kernel_and_shape(&self) -> Option<(&str, &str)> {
        let (kernel, rest) = self.path.strip_prefix('/')?.split_once('/')?;
        let (shape, name) = rest.split_once('/')?;
        matches!(name.rsplit_once('.')?.1, "so" | "dll").then_some((kernel, shape))
    }

    fn encode(&self) -> Vec<u8> {
        wire::encode(&(self.path, self.contents))
    }
}

struct KernelRecord<'a> {
    metadata: &'a [u8],
    files: Vec<File<'a>>,
}

/// A parsed binary of a format that we know.
pub struct Binary<'a> {
    header: &'a [u8],
    /// Whether the program has variables that outlive a launch, where the format says.
    is_stateful: Option<bool>,
    root_file: File<'a>,
    kernels: Vec<KernelRecord<'a>>,
}

impl<'a> Binary<'a> {
    /// Gives nothing unless every byte is accounted for.
    pub fn parse(binary: &'a [u8]) -> Option<Self> {
        let mut rest = binary.strip_prefix(MAGIC)?;
        let (_device, version, kernel_count, flags, root_count, _hash) =
            read::<(u64, u32, u32, u64, u32, [u8; 41])>(&mut rest)?;
        if !KNOWN_VERSIONS.contains(&version) || root_count != 1 {
            return None;
        }
        let is_stateful = if flags & HAS_PROGRAM_SCOPE_SIZE == 0 { None } else { Some(read::<u64>(&mut rest)? > 0) };
        let header = &binary[..binary.len() - rest.len()];
        let root_size = read::<u64>(&mut rest)?;
        let [root_file] = parse_files(take(&mut rest, root_size)?)?.try_into().ok()?;
        let kernels = (0..kernel_count).map(|_| {
            let (record_size, files_size) = read::<(u64, u64)>(&mut rest)?;
            let metadata = take(&mut rest, record_size.checked_sub(files_size)?.checked_sub(16)?)?;
            Some(KernelRecord { metadata, files: parse_files(take(&mut rest, files_size)?)? })
        });
        let kernels = kernels.collect::<Option<_>>()?;
        rest.is_empty().then_some(Self { header, is_stateful, root_file, kernels })
    }

    /// Whether the bitcode is gone.
    pub fn is_quick_start(&self) -> bool {
        self.root_file.path == PLACEHOLDER.path
    }

    /// A file that exists for as long as PoCL's cache holds this binary's unpacked code.
    pub(crate) fn unpacked_marker(&self) -> Option<PathBuf> {
        let in_user_cache = || {
            let home = || Some(PathBuf::from(env::variable("HOME")?).join(".cache"));
            Some(env::variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(home)?.join("pocl/kcache"))
        };
        let cache = env::variable("POCL_CACHE_DIR").map(PathBuf::from).or_else(in_user_cache)?;
        let marker = cache.join(str::from_utf8(&self.header[BUILD_HASH]).ok()?).join(&PLACEHOLDER.path[1..]);
        marker.exists().then_some(marker)
    }

    /// Each kernel and shape that has code of its own.
    pub fn shapes(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.kernels.iter().flat_map(|kernel| &kernel.files).filter_map(File::kernel_and_shape);
        all.filter(|(_, shape)| *shape != GENERAL_SHAPE)
    }

    /// The binary without its bitcode, and with the shapes that `keep` accepts for each kernel.
    ///
    /// A program with variables of its own gets none, because a long-running kernel moves to a
    /// second program, which would have other variables.
    pub fn quick_start(&self, settings: &Settings, keep: impl Fn(&str, &str) -> bool) -> Option<Vec<u8>> {
        if self.root_file.path != BITCODE || self.is_stateful.unwrap_or(settings.standard == Standard::Cl2_0) {
            return None;
        }
        let placeholder = PLACEHOLDER.encode();
        let mut out = [self.header, &(placeholder.len() as u64).to_le_bytes(), &placeholder].concat();
        for kernel in &self.kernels {
            let is_wanted = |(name, shape)| shape == GENERAL_SHAPE || keep(name, shape);
            let mut kept: Vec<_> =
                kernel.files.iter().filter(|file| file.kernel_and_shape().is_some_and(is_wanted)).collect();
            // Without general code, PoCL would abort at a launch of another shape.
            kept.iter().find(|file| file.kernel_and_shape().is_some_and(|(_, shape)| shape == GENERAL_SHAPE))?;
            kept.sort_by_key(|file| file.path);
            let files = kept.iter().map(|file| file.encode()).collect::<Vec<_>>().concat();
            let sizes = ((16 + kernel.metadata.len() + files.len()) as u64, files.len() as u64);
            out.extend_from_slice(&[&wire::encode(&sizes), kernel.metadata, &files].concat());
        }
        out[BUILD_HASH].fill(b'Q');
        let contents = Digest::of_bytes(&out);
        rename(&mut out, contents);
        Some(out)
    }
}

/// With its cache off, PoCL deletes a program's folder on release, even if another is using it.
pub(crate) fn unshare_if_cache_is_off(binary: &mut [u8]) {
    let is_off = env::variable("POCL_KERNEL_CACHE").is_some_and(|value| value != "1");
    if is_off && Binary::parse(binary).is_some_and(|parsed| parsed.is_quick_start()) {
        rename(binary, Digest::random());
    }
}

/// Gives the binary another folder in PoCL's cache. In its old one PoCL would find the bitcode,
/// and would hand the general code to source builds of the same program.
fn rename(binary: &mut [u8], Digest(digest): Digest) {
    for (position, letter) in binary[BUILD_HASH].iter_mut().skip(3).take(32).enumerate() {
        *letter = b'A' + (digest >> (4 * position) & 15) as u8;
    }
    binary[BUILD_HASH.start + 2] = b'/';
}

fn read<T: wire::BorshDeserialize>(bytes: &mut &[u8]) -> Option<T> {
    T::deserialize(bytes).ok()
}

fn take<'a>(bytes: &mut &'a [u8], length: u64) -> Option<&'a [u8]> {
    bytes.split_off(..usize::try_from(length).ok()?)
}

fn parse_files(mut bytes: &[u8]) -> Option<Vec<File<'_>>> {
    let mut files = Vec::new();
    while !bytes.is_empty() {
        let mut field = || read::<u32>(&mut bytes).and_then(|length| take(&mut bytes, length.into()));
        files.push(File { path: str::from_utf8(field()?).ok()?, contents: field()? });
    }
    Some(files)
}
