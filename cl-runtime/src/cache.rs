//! The per-user disk cache. Nothing waits for a lock: entries are written atomically and checksummed.

use crate::artifact::{self, Artifact, Provenance};
use crate::digest::Digest;
use crate::files::{self, Readers};
use crate::identity::Rule;
use crate::{Reason, env};
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const DEFAULT_CAPACITY_MIB: u64 = 1024;
/// A partial file this old has lost its writer.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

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

/// The right to fill one entry. The system takes it back when its process ends.
pub(crate) struct Claim {
    /// A value that no one else is using.
    pub salt: Digest,
    path: PathBuf,
    _locked: File,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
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

    fn path(&self, provenance: &Provenance, rule: &Rule) -> PathBuf {
        let key = Digest::of(&(provenance.key(), &provenance.interface, rule));
        self.folder.join(format!("{key}.{}", artifact::EXTENSION))
    }

    /// Whether there is an entry. Unlike a read, this does not count as a use.
    pub fn holds(&self, provenance: &Provenance, rule: &Rule) -> bool {
        self.path(provenance, rule).is_file()
    }

    /// The entry for this program and device, if it is there, whole and ours.
    pub fn read(&self, provenance: &Provenance, rule: &Rule) -> Result<Artifact, Reason> {
        let missing_or = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => Reason::NotCached,
            _ => unusable(format_args!("{}: {error}", self.folder.display())),
        };
        fs::metadata(&self.folder).and_then(|folder| require_private(&folder)).map_err(missing_or)?;
        let file = open_entry(&self.path(provenance, rule)).map_err(missing_or)?;
        // Checked on the open file, so that swapping a parent folder gains nothing.
        file.metadata().and_then(|entry| require_private(&entry)).map_err(missing_or)?;
        let _ = file.set_modified(SystemTime::now());
        let is_the_one = |Artifact { header, .. }: &Artifact| {
            header.provenance.key() == provenance.key()
                && header.provenance.interface == provenance.interface
                && header.rule == *rule
        };
        Artifact::read(file).ok().filter(is_the_one).ok_or(Reason::CacheDamaged)
    }

    /// Makes the folder, and checks that it is private.
    pub(crate) fn prepare(&self) -> io::Result<()> {
        files::create_private_folder(&self.folder)?;
        require_private(&fs::metadata(&self.folder)?)
    }

    /// Claims an entry of a prepared cache, unless someone else is filling it.
    pub(crate) fn claim(&self, provenance: &Provenance, rule: &Rule) -> io::Result<Claim> {
        let path = self.path(provenance, rule).with_extension(files::PARTIAL_EXTENSION);
        let file = File::create(&path)?;
        let salt = match file.try_lock() {
            // Always the same, so that filling the entry again finds the driver's cache warm.
            Ok(()) => Digest::of_bytes(path.as_os_str().as_encoded_bytes()),
            Err(fs::TryLockError::WouldBlock) => return Err(io::Error::other("another process is filling the entry")),
            Err(fs::TryLockError::Error(_)) => Digest::random(),
        };
        Ok(Claim { salt, path, _locked: file })
    }

    /// Stores an entry in a prepared cache, then evicts down to the capacity.
    pub(crate) fn write(&self, artifact: &Artifact) -> io::Result<()> {
        let bytes = artifact.to_bytes();
        if bytes.len() as u64 > self.capacity {
            return Err(io::Error::other("the binary is larger than the whole cache"));
        }
        let path = self.path(&artifact.header.provenance, &artifact.header.rule);
        files::write_atomically(&path, &bytes, Readers::Owner)?;
        let mut total = 0;
        for file in self.files()? {
            total += if file.is_partial { 0 } else { file.size };
            let is_abandoned = file.last_used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
            if if file.is_partial { is_abandoned } else { total > self.capacity } {
                // Another process may have been quicker.
                let _ = fs::remove_file(file.path);
            }
        }
        Ok(())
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
            let is_entry =
                extension == artifact::EXTENSION && stem.len() == 32 && u128::from_str_radix(stem, 16).is_ok();
            let last_used = metadata.modified().ok()?;
            (is_partial || is_entry).then_some(CacheFile { path, size: metadata.len(), last_used, is_partial })
        });
        let mut files: Vec<_> = ours.collect();
        files.sort_by_key(|file| std::cmp::Reverse(file.last_used));
        Ok(files)
    }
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

/// Entries are native code, so whoever can write them can run code as this user.
#[cfg(unix)]
fn require_private(metadata: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: `geteuid` has no preconditions and cannot fail.
    let user = unsafe { libc::geteuid() };
    if metadata.uid() != user || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write there"));
    }
    Ok(())
}

/// The default folder is in the user's profile, which Windows keeps private.
#[cfg(not(unix))]
fn require_private(_: &Metadata) -> io::Result<()> {
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::artifact::tests::sample;

    #[test]
    fn eviction_takes_the_least_recently_used_and_only_ours() {
        let folder = tempfile::tempdir().unwrap();
        let [a, b, c] = [b"a", b"b", b"c"].map(|binary| sample(binary));
        let cache = Cache { folder: folder.path().join("cache"), capacity: 2 * a.to_bytes().len() as u64 };
        let read = |artifact: &Artifact| cache.read(&artifact.header.provenance, &artifact.header.rule);
        cache.prepare().unwrap();
        let names = ["notes.txt", "capture.clembed", "old.clembed-partial"];
        let [notes, capture, abandoned] = names.map(|name| cache.folder.join(name));
        for path in [&notes, &capture, &abandoned] {
            File::create(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        for (age, artifact) in [(20, &a), (10, &b)] {
            cache.write(artifact).unwrap();
            let file = open_entry(&cache.path(&artifact.header.provenance, &artifact.header.rule));
            file.unwrap().set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        assert_eq!(read(&a), Ok(a.clone()));
        cache.write(&c).unwrap();
        assert_eq!([read(&a), read(&b), read(&c)], [Ok(a.clone()), Err(Reason::NotCached), Ok(c.clone())]);
        assert_eq!([notes.exists(), capture.exists(), abandoned.exists()], [true, true, false]);
    }
}
