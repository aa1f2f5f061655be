//! Finding devices, and choosing the best.

use crate::{Error, Result, env};
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::platform::get_platforms;
use std::sync::{Mutex, PoisonError};

/// What to do on a machine with no device. Debian's drivers do not depend on a loader, so one is named too.
pub const INSTALL: &str = "Install your GPU vendor's OpenCL driver, or PoCL to run on the CPU, and a loader \
    (Debian, Ubuntu: `apt install pocl-opencl-icd ocl-icd-libopencl1`; Fedora: `dnf install pocl ocl-icd`)";

/// A platform and the devices that it offers.
#[derive(Debug)]
pub struct PlatformDevices {
    /// The platform's name.
    pub name: String,
    /// Its available devices.
    pub devices: Vec<Device>,
}

/// Every platform. One that fails to answer has no devices.
pub fn platforms() -> Result<Vec<PlatformDevices>> {
    // PoCL reports no devices to a thread that asks while another is still setting it up.
    static FIRST_CONTACT: Mutex<()> = Mutex::new(());
    let _alone = FIRST_CONTACT.lock().unwrap_or_else(PoisonError::into_inner);
    let platforms = get_platforms()?.into_iter().map(|platform| {
        let devices = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default().into_iter().map(Device::new);
        let devices = devices.filter(|device| device.available().unwrap_or(false)).collect();
        PlatformDevices { name: platform.name().unwrap_or_default(), devices }
    });
    let platforms: Vec<_> = platforms.collect();
    if platforms.is_empty() { Err(Error::NoPlatform) } else { Ok(platforms) }
}

/// Every device, numbered as `CL_EMBED_DEVICE` numbers them, with its platform's name. Never empty.
pub fn all() -> Result<Vec<(String, Device)>> {
    let platforms = platforms()?;
    let devices =
        platforms.iter().flat_map(|platform| platform.devices.iter().map(|&device| (platform.name.clone(), device)));
    let devices: Vec<_> = devices.collect();
    if devices.is_empty() {
        return Err(Error::NoDevice { platforms: platforms.into_iter().map(|platform| platform.name).collect() });
    }
    Ok(devices)
}

/// The most capable device among those that `CL_EMBED_DEVICE` allows.
pub(crate) fn best() -> Result<Device> {
    let wanted = env::variable("CL_EMBED_DEVICE").unwrap_or_default().to_string_lossy().into_owned();
    let labelled = all()?.into_iter().map(|(platform, device)| {
        let alias = if platform == crate::identity::POCL { " (PoCL)" } else { "" };
        (format!("{platform}{alias}: {}", device.name().unwrap_or_default()), device)
    });
    let devices: Vec<_> = labelled.collect();
    let allowed = devices.iter().enumerate().filter(|(number, (label, _))| match wanted.to_lowercase().as_str() {
        "gpu" => is(devices[*number].1, CL_DEVICE_TYPE_GPU),
        "cpu" => is(devices[*number].1, CL_DEVICE_TYPE_CPU),
        // A larger number than any device's is part of a name, as in "4090".
        text => match text.parse::<usize>() {
            Ok(chosen) if chosen < devices.len().max(10) => chosen == *number,
            _ => label.to_lowercase().contains(text),
        },
    });
    let best = allowed.min_by_key(|(_, (label, device))| std::cmp::Reverse(rank(label, *device)));
    let (_, (label, device)) = best.ok_or_else(|| Error::NoSuchDevice {
        wanted: wanted.clone(),
        devices: devices.iter().enumerate().map(|(number, (label, _))| format!("{number} = {label}")).collect(),
    })?;
    env::log(format_args!("chose {label}, of {} devices", devices.len()));
    Ok(*device)
}

fn is(device: Device, kind: u64) -> bool {
    device.dev_type().is_ok_and(|kinds| kinds & kind != 0)
}

/// Separate GPUs, then integrated ones, then accelerators, then CPUs, then emulators.
fn rank(label: &str, device: Device) -> (u8, u64) {
    let class = if ["llvmpipe", "Oclgrind", "Emulation"].iter().any(|name| label.contains(name)) {
        0
    } else if is(device, CL_DEVICE_TYPE_GPU) {
        if device.host_unified_memory().unwrap_or(false) { 3 } else { 4 }
    } else if is(device, CL_DEVICE_TYPE_CPU) {
        1
    } else {
        2
    };
    let [units, clock] =
        [device.max_compute_units(), device.max_clock_frequency()].map(|n| u64::from(n.unwrap_or(1).max(1)));
    (class, units * clock)
}
