//! What a device is, as far as a binary cares.

mod rule;
mod version;
mod winners;

pub use rule::{Condition, Mismatch, Rule, Test};
pub use version::Version;
pub use winners::{Winner, Winners, WinnersError};

use crate::sorted::SortedMap;
use crate::wire_enum;
use std::fmt;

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
        /// A hash of the variables through which the driver takes compiler options.
        InjectedOptions = 15 => "options from the environment",
        /// The release of CUDA that NVIDIA's driver belongs to, such as `13.0`.
        CudaRelease = 16 => "release of CUDA",
    }
}

/// A device's facts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity(SortedMap<Fact, String>);

crate::wire_struct!(Identity { 0 });

impl Identity {
    /// Takes facts as a device words them.
    pub fn from_facts<S: AsRef<str>>(facts: impl IntoIterator<Item = (Fact, S)>) -> Self {
        let trimmed = facts.into_iter().map(|(fact, value)| (fact, value.as_ref().trim().to_owned()));
        Self(trimmed.filter(|(_, value)| !value.is_empty()).collect())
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
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} {})", self.get(Fact::Device), self.get(Fact::Platform), self.get(Fact::Driver))
    }
}
