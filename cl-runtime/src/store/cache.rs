//! The per-user disk cache. Nothing waits for a lock: entries are written atomically and checksummed.

use super::private;
use crate::env;
use cl_embed_core::digest::Digest;
use cl_embed_core::files::{self, Readers};
use cl_embed_core::format::{Artifact, EXTENSION, FRAME_SIZE, Framed, Header, Provenance, body_size};
use cl_embed_core::identity::Rule;
use cl_embed_core::select::Reason;
use cl_embed_core::sorted::{SortedMap, sort_by};
use cl_embed_core::workers::lock;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

const DEFAULT_CAPACITY_MIB: u64 = 1024;
/// A partial file this old has lost its writer.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// An entry that was used this recently is not marked as used again.
const RECENT: Duration = Duration::from_secs(5);

/// A cache folder, which need not exist yet.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    capacity: u64,
}

/// One of our files in the cache.
#[derive(Debug)]
pub struct CacheFile {
    /// Where it is.
    pub path: PathBuf,
    /// Its size.
    pub size: u64,
    /// When it was last loaded or written.
    pub last_used: SystemTime,
    /// Whether it is still being written, or was abandoned so.
    pub is_partial: bool,
}

/// How much of a program an entry holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    /// All of it, or else only the device's verdict on it.
    Whole,
    /// The kernels that were built in one go, after others had been built alone.
    Rest,
    /// One kernel, and any that were built along with it.
    Kernel(String),
}

impl Cache {
    /// The cache that `CL_EMBED_CACHE_DIR` and `CL_EMBED_CACHE_MIB` describe.
    pub fn from_env() -> Result<Self, Reason> {
        let folder = match env::variable("CL_EMBED_CACHE_DIR") {
            Some(value) if value == "off" => return Err(Reason::CacheOff),
            Some(value) => PathBuf::from(value),
            None => dirs::cache_dir().ok_or_else(|| unusable("this user has no cache folder"))?.join("cl-embed"),
        };
        let mebibytes = match env::variable("CL_EMBED_CACHE_MIB") {
            None => DEFAULT_CAPACITY_MIB,
            Some(value) => (value.to_str().and_then(|text| text.parse().ok()))
                .ok_or_else(|| unusable("CL_EMBED_CACHE_MIB is not a whole number"))?,
        };
        // The entry may be written after the process has changed its directory.
        let folder = std::path::absolute(folder).map_err(unusable)?;
        Ok(Self { folder, capacity: mebibytes.saturating_mul(1 << 20) })
    }

    /// The folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn path(&self, provenance: &Provenance, rule: &Rule, extent: &Extent) -> PathBuf {
        let part = match extent {
            Extent::Whole => "",
            Extent::Rest => "*",
            Extent::Kernel(name) => name,
        };
        self.folder.join(format!("{}.{EXTENSION}", Digest::of(&(provenance.key(), &provenance.interface, rule, part))))
    }

    /// Whether there is an entry. Unlike a read, this does not count as a use.
    pub fn holds(&self, provenance: &Provenance, rule: &Rule, extent: &Extent) -> bool {
        self.path(provenance, rule, extent).is_file()
    }

    fn open(&self, provenance: &Provenance, rule: &Rule, extent: &Extent) -> Result<File, Reason> {
        let missing_or = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => Reason::NotCached,
            _ => unusable(format_args!("{}: {error}", self.folder.display())),
        };
        private::check_folder(&self.folder).map_err(missing_or)?;
        let file = open_entry(&self.path(provenance, rule, extent)).map_err(missing_or)?;
        // Checked on the open file, so that swapping a parent folder gains nothing.
        let metadata = private::check_file(&file).and_then(|()| file.metadata()).map_err(missing_or)?;
        if !metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age < RECENT)) {
            let _ = file.set_modified(SystemTime::now());
        }
        Ok(file)
    }

    /// An entry's header, with its code left unread.
    pub fn header(&self, provenance: &Provenance, rule: &Rule, extent: &Extent) -> Result<Header, Reason> {
        let (mut file, mut bytes) = (self.open(provenance, rule, extent)?, vec![0; FRAME_SIZE]);
        let mut read = || {
            file.read_exact(&mut bytes).ok()?;
            let size = body_size(&bytes).ok()?;
            bytes.reserve(size.min(1 << 20));
            (&mut file).take(size as u64).read_to_end(&mut bytes).ok()?;
            Some(Header::unframe(&bytes).ok()?.0)
        };
        read().filter(|header| is_for(header, provenance, rule)).ok_or(Reason::CacheDamaged)
    }

    /// The entry for this program and device, if it is there, whole and ours.
    pub fn read(&self, provenance: &Provenance, rule: &Rule, extent: &Extent) -> Result<Artifact, Reason> {
        let entry = Artifact::read(self.open(provenance, rule, extent)?).ok();
        entry.filter(|entry| is_for(&entry.header, provenance, rule)).ok_or(Reason::CacheDamaged)
    }

    /// Deletes an entry.
    pub fn remove(&self, provenance: &Provenance, rule: &Rule, extent: &Extent) {
        let _ = fs::remove_file(self.path(provenance, rule, extent));
    }

    /// Makes the folder, and checks that it is private.
    pub fn prepare(&self) -> io::Result<()> {
        files::create_private_folder(&self.folder)?;
        private::check_folder(&self.folder)
    }

    /// Stores an entry, then evicts down to the capacity.
    pub fn write(&self, artifact: &Artifact, extent: &Extent) -> io::Result<()> {
        /// What each folder is thought to hold, which spares listing it at every write.
        static SIZES: Mutex<SortedMap<PathBuf, u64>> = Mutex::new(SortedMap::new());
        let bytes = artifact.to_bytes();
        if bytes.len() as u64 > self.capacity {
            return Err(io::Error::other("the binary is larger than the whole cache"));
        }
        self.prepare()?;
        super::room::write(
            &self.path(&artifact.header.provenance, &artifact.header.rule, extent),
            &bytes,
            Readers::Owner,
        )?;
        let mut sizes = lock(&SIZES);
        let size = sizes.get_or_insert(self.folder.clone(), u64::MAX);
        *size = size.saturating_add(bytes.len() as u64);
        if *size > self.capacity {
            *size = self.evict()?;
        }
        Ok(())
    }

    /// Gives the size of what is left.
    fn evict(&self) -> io::Result<u64> {
        let (mut total, mut kept) = (0, 0);
        for file in self.files()? {
            total += if file.is_partial { 0 } else { file.size };
            let is_abandoned = file.last_used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
            if if file.is_partial { is_abandoned } else { total > self.capacity } {
                // Another process may have been quicker.
                let _ = fs::remove_file(file.path);
            } else {
                kept += file.size;
            }
        }
        Ok(kept)
    }

    /// Our files, most recently used first. Nothing else in the folder is ever touched.
    pub fn files(&self) -> io::Result<Vec<CacheFile>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let ours = entries.flatten().filter_map(|entry| {
            let (path, metadata) = (entry.path(), entry.metadata().ok().filter(Metadata::is_file)?);
            let (stem, extension) = (path.file_stem()?.to_str()?, path.extension()?);
            let is_partial = extension == files::PARTIAL_EXTENSION;
            let is_entry = extension == EXTENSION && stem.len() == 32 && u128::from_str_radix(stem, 16).is_ok();
            let last_used = metadata.modified().ok()?;
            (is_partial || is_entry).then_some(CacheFile { path, size: metadata.len(), last_used, is_partial })
        });
        let mut files: Vec<_> = ours.collect();
        sort_by(&mut files, |first, second| second.last_used.cmp(&first.last_used));
        Ok(files)
    }
}

fn is_for(header: &Header, provenance: &Provenance, rule: &Rule) -> bool {
    header.provenance.key() == provenance.key()
        && header.provenance.interface == provenance.interface
        && header.rule == *rule
}

fn unusable(why: impl ToString) -> Reason {
    Reason::CacheUnusable(why.to_string())
}

#[cfg(unix)]
fn open_entry(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    // Opening a pipe would block for ever.
    File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW).open(path)
}

#[cfg(not(unix))]
fn open_entry(path: &Path) -> io::Result<File> {
    // Setting the time of last use needs write access here.
    File::options().read(true).write(true).open(path).or_else(|_| File::open(path))
}

#[cfg(test)]
mod tests {
    use super::*;
    use cl_embed_core::format::{Code, Kind};
    use cl_embed_core::identity::Fact;

    fn sample(device: &str) -> Artifact {
        Artifact::new(
            Provenance::default(),
            Code::whole(Kind::Native, Rule::default().equals(Fact::Device, device), vec![1]),
            false,
        )
    }

    #[test]
    fn eviction_takes_the_least_recently_used_and_only_ours() {
        let folder = tempfile::tempdir().unwrap();
        let [a, b, c] = ["a", "b", "c"].map(sample);
        let cache = Cache { folder: folder.path().join("cache"), capacity: 2 * a.to_bytes().len() as u64 };
        let read = |artifact: &Artifact| cache.read(&artifact.header.provenance, &artifact.header.rule, &Extent::Whole);
        cache.prepare().unwrap();
        let names = ["notes.txt", "capture.clembed", "old.clembed-partial"];
        let [notes, capture, abandoned] = names.map(|name| cache.folder.join(name));
        for path in [&notes, &capture, &abandoned] {
            File::create(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        for (age, artifact) in [(20, &a), (10, &b)] {
            cache.write(artifact, &Extent::Whole).unwrap();
            let file = open_entry(&cache.path(&artifact.header.provenance, &artifact.header.rule, &Extent::Whole));
            file.unwrap().set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        assert_eq!(read(&a), Ok(a.clone()));
        cache.write(&c, &Extent::Whole).unwrap();
        assert_eq!([read(&a), read(&b), read(&c)], [Ok(a.clone()), Err(Reason::NotCached), Ok(c.clone())]);
        assert_eq!([notes.exists(), capture.exists(), abandoned.exists()], [true, true, false]);
    }
}
