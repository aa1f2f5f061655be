//! The installed platforms and devices.

use crate::error::{Error, Result};
use cl_embed_core::workers::lock;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::platform::get_platforms;
use opencl3::types::cl_device_id;
use std::sync::{Mutex, Once};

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
    static LOADER: Once = Once::new();
    let _alone = lock(&FIRST_CONTACT);
    LOADER.call_once(super::loader::find);
    let platforms = get_platforms()?.into_iter().map(|platform| {
        let devices = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default().into_iter().map(Device::new);
        let devices = devices.filter(|device| device.available().unwrap_or(false)).collect();
        PlatformDevices { name: platform.name().unwrap_or_default(), devices }
    });
    let platforms: Vec<_> = platforms.collect();
    if platforms.is_empty() { Err(Error::NoPlatform) } else { Ok(platforms) }
}

/// Every device, numbered as `CL_EMBED_DEVICE` numbers them. Never empty.
pub fn all_devices() -> Result<Vec<Device>> {
    let platforms = platforms()?;
    let devices: Vec<_> = platforms.iter().flat_map(|platform| platform.devices.clone()).collect();
    if devices.is_empty() {
        return Err(Error::NoDevice { platforms: platforms.into_iter().map(|platform| platform.name).collect() });
    }
    Ok(devices)
}

/// A live device, then the one that it was partitioned from, and so on.
pub(crate) fn lineage(device: cl_device_id) -> impl Iterator<Item = cl_device_id> {
    std::iter::successors(Some(device), |&child| {
        Device::new(child).parent_device().ok().filter(|parent| !parent.is_null())
    })
}

/// Whether a driver may be given this handle. Safe code can make a [`Device`] of any number.
pub(crate) fn is_device(handle: cl_device_id) -> bool {
    let installed = all_devices().unwrap_or_default();
    // No call lists sub-devices. Each starts with the address of its driver's functions, as its parent does.
    let has_its_driver = |device: &Device| first_word(handle).is_some_and(|word| first_word(device.id()) == Some(word));
    // So do its driver's other objects. NVIDIA's crashes on them, and has no sub-devices. PoCL takes them
    // for devices, and survives being asked for plain numbers.
    let can_split = |device: &Device| device.partition_max_sub_devices().is_ok_and(|most| most > 1);
    let numbers = |device: Device| {
        [device.dev_type(), device.vendor_id().map(u64::from), device.address_bits().map(u64::from)].map(Result::ok)
    };
    let is_like = |device: &Device| {
        can_split(device) && has_its_driver(device) && numbers(*device) == numbers(Device::new(handle))
    };
    installed.iter().any(|device| device.id() == handle) || installed.iter().any(is_like)
}

/// Has the system copy the bytes, so that a bad address is an error and no crash.
#[cfg(unix)]
fn first_word(address: cl_device_id) -> Option<[u8; size_of::<usize>()]> {
    use std::io::Read;
    use std::os::fd::AsRawFd;
    let ((mut reader, writer), mut word) = (std::io::pipe().ok()?, [0; size_of::<usize>()]);
    // SAFETY: `write` checks the address.
    let written = unsafe { libc::write(writer.as_raw_fd(), address, word.len()) };
    (written == word.len() as isize && reader.read_exact(&mut word).is_ok()).then_some(word)
}

#[cfg(not(unix))]
fn first_word(address: cl_device_id) -> Option<[u8; size_of::<usize>()]> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn ReadProcessMemory(process: isize, from: cl_device_id, to: *mut u8, size: usize, read: *mut usize) -> i32;
    }
    const THIS_PROCESS: isize = -1;
    let mut word = [0; size_of::<usize>()];
    // SAFETY: the call checks the address, and `word` has room for what it copies.
    (unsafe { ReadProcessMemory(THIS_PROCESS, address, word.as_mut_ptr(), word.len(), std::ptr::null_mut()) } != 0)
        .then_some(word)
}
