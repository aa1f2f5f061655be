//! Choosing among the devices.

use crate::driver;
use crate::env;
use crate::error::{Error, Result};
use crate::vendor::{Hardware, Standing};
use crate::watch::sanitizer;
use cl_embed_core::identity::Fact;
use cl_embed_core::sorted::sort_by;
use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use std::cell::LazyCell;

pub(super) const VARIABLE: &str = "CL_EMBED_DEVICE";

pub(super) fn label(device: Device) -> String {
    let hardware = Hardware::of(device);
    let alias = hardware.vendor.alias().map(|alias| format!(" ({alias})")).unwrap_or_default();
    format!("{}{alias}: {}", hardware.identity.get(Fact::Platform), hardware.name())
}

/// The devices that `CL_EMBED_DEVICE` allows, each with its number, the most capable first. Never empty.
pub(super) fn allowed() -> Result<Vec<(usize, Device)>> {
    if sanitizer::is_on() {
        return Ok(vec![(0, sanitizer::device()?)]);
    }
    let (wanted, all) =
        (env::variable(VARIABLE).unwrap_or_default().to_string_lossy().into_owned(), driver::all_devices()?);
    let is_allowed = |&(number, device): &(usize, Device)| match wanted.to_lowercase().as_str() {
        "" => true,
        "gpu" => is(device, CL_DEVICE_TYPE_GPU),
        "cpu" => is(device, CL_DEVICE_TYPE_CPU),
        // A larger number than any device's is part of a name, as in "4090".
        text => match text.parse::<usize>() {
            Ok(chosen) if chosen < all.len().max(10) => chosen == number,
            _ => label(device).to_lowercase().contains(text),
        },
    };
    let mut allowed: Vec<_> = all.iter().copied().enumerate().filter(is_allowed).collect();
    // A rank takes several questions to the driver.
    let ranks: Vec<_> = all.iter().map(|&device| LazyCell::new(move || rank(device))).collect();
    sort_by(&mut allowed, |first, second| ranks[second.0].cmp(&ranks[first.0]));
    let numbered = || all.iter().enumerate().map(|(number, device)| format!("{number} = {}", label(*device))).collect();
    if allowed.is_empty() { Err(Error::NoSuchDevice { wanted, devices: numbered() }) } else { Ok(allowed) }
}

fn is(device: Device, kind: u64) -> bool {
    device.dev_type().is_ok_and(|kinds| kinds & kind != 0)
}

/// Separate GPUs, then integrated ones, accelerators, CPUs and emulators. Within each, a vendor's own driver first.
fn rank(device: Device) -> (u8, Standing, u64) {
    let standing = Hardware::of(device).habits.standing;
    let class = match standing {
        Standing::Emulator => 0,
        _ if is(device, CL_DEVICE_TYPE_GPU) => {
            if device.host_unified_memory().unwrap_or(false) {
                3
            } else {
                4
            }
        }
        _ if is(device, CL_DEVICE_TYPE_CPU) => 1,
        _ => 2,
    };
    let [units, clock] =
        [device.max_compute_units(), device.max_clock_frequency()].map(|n| u64::from(n.unwrap_or(1).max(1)));
    // A CPU is no driver's own.
    (class, if class == 1 { Standing::Own } else { standing }, units * clock)
}
