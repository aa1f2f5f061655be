//! What a device is, as far as a binary cares.

mod cpu;
mod rule;

pub use rule::{Condition, Mismatch, Rule, Test};

use crate::Result;
use crate::digest::Digest;
use crate::wire::wire_enum;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device};
use opencl3::platform::Platform;
use std::collections::BTreeMap;
use std::fmt;

/// The name of NVIDIA's platform.
pub const NVIDIA: &str = "NVIDIA CUDA";
/// The name of AMD's platform.
pub const AMD: &str = "AMD Accelerated Parallel Processing";
pub(crate) const POCL: &str = "Portable Computing Language";

/// Variables through which drivers take compiler options behind our back.
pub const OPTION_VARIABLES: &[&str] =
    &["POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND", "OCLGRIND_BUILD_OPTIONS"];

wire_enum! {
    /// Something that a [`Rule`] can ask of a device. Captures store the numbers, which have no gaps.
    pub enum Fact {
        /// `CL_PLATFORM_NAME`.
        Platform = 0 => "platform",
        /// `CL_DEVICE_NAME`.
        Device = 1 => "device",
        /// `CL_DRIVER_VERSION`.
        Driver = 2 => "driver",
        /// `CL_PLATFORM_VERSION`.
        PlatformVersion = 3 => "platform version",
        /// `CL_DEVICE_VERSION`.
        DeviceVersion = 4 => "device version",
        /// A hash of `CL_DEVICE_EXTENSIONS`, each of which is a macro.
        Extensions = 5 => "extensions",
        /// `CL_DEVICE_ADDRESS_BITS`.
        AddressBits = 6 => "address bits",
        /// `CL_DEVICE_IMAGE_SUPPORT`.
        Images = 7 => "images",
        /// On a CPU, every instruction set that a compiler might use.
        CpuFeatures = 8 => "CPU features",
        /// On a CPU, the instruction sets that the x86-64 levels are made of.
        CpuLevel = 9 => "CPU level",
        /// NVIDIA's compute capability, such as `9.0`.
        ComputeCapability = 10 => "compute capability",
        /// NVIDIA's driver branch, such as `580`.
        DriverBranch = 11 => "driver branch",
        /// AMD's processor, such as `gfx1030`.
        AmdProcessor = 12 => "AMD processor",
        /// An Intel GPU's IP version, such as `12.55.8`.
        IntelIp = 13 => "Intel IP version",
        /// `CL_DEVICE_IL_VERSION`.
        Il = 14 => "IL versions",
        /// A hash of the [`OPTION_VARIABLES`] that are set.
        InjectedOptions = 15 => "options from the environment",
    }
}

/// A device's facts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity(BTreeMap<Fact, String>);

crate::wire_struct!(Identity { 0 });

impl Identity {
    /// Asks a device.
    pub fn of(device: Device) -> Result<Self> {
        let platform = Platform::new(device.platform()?);
        let extensions = device.extensions()?;
        let mut facts = vec![
            (Fact::Platform, platform.name()?),
            (Fact::PlatformVersion, platform.version()?),
            (Fact::Device, device.name()?),
            (Fact::DeviceVersion, device.version()?),
            (Fact::Driver, device.driver_version()?),
            (Fact::Extensions, short_hash(&extensions)),
            (Fact::AddressBits, device.address_bits()?.to_string()),
            (Fact::Images, device.image_support()?.to_string()),
            (Fact::Il, device.il_version().unwrap_or_default()),
            (Fact::InjectedOptions, injected_options()),
        ];
        if device.dev_type()? & CL_DEVICE_TYPE_CPU != 0 {
            facts.extend([(Fact::CpuFeatures, cpu::features()), (Fact::CpuLevel, cpu::level())]);
        } else if extensions.contains("cl_nv_device_attribute_query")
            && let (Ok(major), Ok(minor)) = (device.compute_capability_major_nv(), device.compute_capability_minor_nv())
        {
            facts.push((Fact::ComputeCapability, format!("{major}.{minor}")));
        } else if extensions.contains("cl_intel_device_attribute_query")
            && let Ok(version) = device.device_ip_version_intel()
        {
            facts.extend(intel_ip(version).map(|text| (Fact::IntelIp, text)));
        }
        Ok(Self::from_facts(facts))
    }

    /// Takes what a device reports, and adds the facts that follow from it.
    pub fn from_facts<S: AsRef<str>>(facts: impl IntoIterator<Item = (Fact, S)>) -> Self {
        let trimmed = facts.into_iter().map(|(fact, value)| (fact, value.as_ref().trim().to_owned()));
        let mut identity = Self(trimmed.filter(|(_, value)| !value.is_empty()).collect());
        let before = |fact, mark| identity.get(fact).split(mark).next().unwrap_or_default().to_owned();
        let derived = match identity.get(Fact::Platform) {
            NVIDIA => Some((Fact::DriverBranch, before(Fact::Driver, '.'))),
            AMD => Some((Fact::AmdProcessor, before(Fact::Device, ':'))),
            _ => None,
        };
        identity.0.extend(derived);
        identity
    }

    /// A fact's value, or nothing where it does not apply.
    pub fn get(&self, fact: Fact) -> &str {
        self.0.get(&fact).map_or("", String::as_str)
    }

    /// The facts that apply.
    pub fn facts(&self) -> impl Iterator<Item = (Fact, &str)> {
        self.0.iter().map(|(fact, value)| (*fact, value.as_str()))
    }

    /// Whether kernels run on the host's processor.
    pub fn is_cpu(&self) -> bool {
        self.0.contains_key(&Fact::CpuFeatures)
    }

    /// Whether the driver is PoCL.
    pub fn is_pocl(&self) -> bool {
        self.get(Fact::Platform) == POCL
    }

    /// The word in this driver's own options, as in `-cl-nv-verbose`.
    pub fn option_vendor(&self) -> Option<&'static str> {
        match self.get(Fact::Platform) {
            NVIDIA => Some("nv"),
            platform if platform.starts_with("Intel") && !self.is_cpu() => Some("intel"),
            _ => None,
        }
    }

    /// The rule for binaries that this device's driver makes.
    pub fn rule(&self) -> Rule {
        use Fact::*;
        let always =
            [Platform, Driver, PlatformVersion, DeviceVersion, Extensions, AddressBits, Images, InjectedOptions];
        // A distribution's PoCL compiles for one of a few fixed CPUs, and names it in its version.
        let is_per_level = self.is_pocl()
            && self.get(PlatformVersion).contains("DISTRO")
            && self.get(DeviceVersion).contains("HSTR")
            && self.0.contains_key(&CpuLevel);
        let hardware: &[Fact] =
            if is_per_level { &[CpuLevel] } else { &[Device, CpuFeatures, ComputeCapability, DriverBranch, IntelIp] };
        let facts = always.iter().chain(hardware.iter().filter(|fact| self.0.contains_key(fact)));
        facts.fold(Rule::default(), |rule, &fact| rule.equals(fact, self.get(fact)))
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} {})", self.get(Fact::Device), self.get(Fact::Platform), self.get(Fact::Driver))
    }
}

fn short_hash(text: &str) -> String {
    format!("{:016x}", Digest::of_bytes(text.as_bytes()).short())
}

fn injected_options() -> String {
    let set =
        OPTION_VARIABLES.iter().filter_map(|name| Some(format!("{name}={};", crate::env::variable(name)?.display())));
    Some(set.collect::<String>()).filter(|text| !text.is_empty()).map_or_else(String::new, |text| short_hash(&text))
}

/// Decodes `CL_DEVICE_IP_VERSION_INTEL`. Older drivers use a smaller encoding in which unlike GPUs
/// share a value, so theirs is not used.
pub fn intel_ip(version: u32) -> Option<String> {
    let (architecture, release, revision) = (version >> 22, version >> 14 & 0xFF, version & 0x3F);
    (architecture > 0).then(|| format!("{architecture}.{release}.{revision}"))
}
