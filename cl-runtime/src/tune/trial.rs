//! One candidate's turn.

use super::space::Candidate;
use crate::compute::elapsed;
use crate::error::{Error, Result};
use opencl3::event::Event;
use std::time::{Duration, Instant};

/// After each number of launches, how many times slower than the best a candidate can be and still go on.
const LEEWAY: [f64; 4] = [1.6, 1.25, 1.15, 1.1];
/// A first launch shorter than this says more about cold caches than about the kernel.
const TELLING: Duration = Duration::from_millis(2);

/// A driver that reports less than this has no clock, as rusticl 22 has none.
const IMPLAUSIBLE: Duration = Duration::from_nanos(10);

/// A candidate that is being tried. It dereferences to the [`Candidate`].
#[derive(Debug)]
pub struct Trial<'a> {
    pub(super) candidate: Candidate<'a>,
    /// The time to beat, unless every launch is to be made.
    pub(super) best: Option<Duration>,
    pub(super) time: Option<Duration>,
}

impl Trial<'_> {
    /// Times a launch by the device's clock, or else the host's. It is made up to five times, and once if it is clearly slow.
    ///
    /// The times of several calls add up, for work that takes more than one kernel.
    pub fn time(&mut self, mut launch: impl FnMut() -> Result<Event>) -> Result<()> {
        let mut measure = || {
            let (start, on_device) = (Instant::now(), elapsed(&launch()?)?);
            Ok::<_, Error>(if on_device < IMPLAUSIBLE { (start.elapsed(), false) } else { (on_device, true) })
        };
        // The host's clock also counts the compile at a first launch.
        let (earlier, (mut least, is_devices)) = (self.time.unwrap_or_default(), measure()?);
        for (count, leeway) in LEEWAY.into_iter().enumerate() {
            if self.best.is_some_and(|best| earlier + least > best.mul_f64(leeway))
                && (count > 0 || is_devices && least > TELLING)
            {
                break;
            }
            least = least.min(measure()?.0);
        }
        self.time = Some(earlier + least);
        Ok(())
    }
}

impl<'a> std::ops::Deref for Trial<'a> {
    type Target = Candidate<'a>;

    fn deref(&self) -> &Self::Target {
        &self.candidate
    }
}
