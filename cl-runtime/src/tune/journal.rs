//! What has been tried, in a file beside the winners', so that a search can go on where it stopped.

use super::order::Times;
use cl_embed_core::digest::Digest;
use cl_embed_core::sorted::SortedMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A candidate during which the process has ended this often is taken to crash the driver.
const MOST_STARTS: usize = 2;

pub(super) struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// `search` stands for the source, the device and the space. Gives what earlier runs of that search found.
    pub fn open(winners: &Path, search: Digest) -> io::Result<(Self, Times)> {
        let path = winners.with_extension(format!("{:08x}.progress", search.short() as u32));
        let mut file = File::options().create(true).append(true).open(&path)?;
        let (text, mut times, mut starts) =
            (std::fs::read_to_string(&path)?, Times::new(), SortedMap::<usize, usize>::new());
        // A line that was cut short has no full stop.
        for (number, outcome) in text.lines().filter_map(|line| line.strip_suffix('.')?.split_once(' ')) {
            let Ok(number) = number.parse() else { continue };
            let count = starts.get_or_insert(number, 0);
            *count += usize::from(outcome == "started");
            if outcome != "started" || *count >= MOST_STARTS {
                times.insert(number, outcome.parse().ok().map(Duration::from_nanos));
            }
        }
        writeln!(file)?;
        Ok((Self { path, file }, times))
    }

    pub fn note_start(&mut self, number: usize) -> io::Result<()> {
        self.file.write_all(format!("{number} started.\n").as_bytes())
    }

    pub fn note_end(&mut self, number: usize, time: Option<Duration>) -> io::Result<()> {
        self.file.write_all(
            format!("{number} {}.\n", time.map_or("failed".into(), |time| time.as_nanos().to_string())).as_bytes(),
        )
    }

    pub fn delete(self) {
        drop(self.file);
        let _ = std::fs::remove_file(self.path);
    }
}
