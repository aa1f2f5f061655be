//! Everything besides the source that decides what a compiler makes.

mod define;
mod property;

pub use define::{Define, DefineValue};
pub use property::Property;

use crate::sorted::{SortedMap, SortedSet};
use crate::wire_enum;

/// Defines and compiler options, added to a program's own when it is loaded.
///
/// A define replaces one of the same name. Mistakes are reported by the load.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    defines: Vec<(String, DefineValue)>,
    options: Vec<String>,
    #[doc(hidden)]
    pub skip_cache: bool,
    #[doc(hidden)]
    pub specialise_at_once: bool,
}

impl Options {
    /// Adds nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines a macro. The name may have parameters, as in `"SQUARE(x)"`.
    pub fn define(mut self, name: impl Into<String>, value: impl Into<DefineValue>) -> Self {
        self.defines.push((name.into(), value.into()));
        self
    }

    /// Adds compiler options, such as `-cl-mad-enable`, separated by spaces.
    pub fn option(mut self, option: impl AsRef<str>) -> Self {
        self.options.extend(option.as_ref().split_whitespace().map(String::from));
        self
    }

    /// Neither reads nor fills the disk cache, as suits a tuner's throwaway candidates.
    pub fn without_cache(mut self) -> Self {
        self.skip_cache = true;
        self
    }

    /// On PoCL, makes the first launch of each work-group shape wait for code of its own, rather
    /// than start on general code and switch over once it has run for long.
    pub fn specialise_at_once(mut self) -> Self {
        self.specialise_at_once = true;
        self
    }
}

/// An unusable define or option.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingError {
    /// The name is not a C identifier with an optional parameter list.
    #[error("{0:?} is not a macro name")]
    MacroName(String),
    /// The value would not stay within its `#define` line.
    #[error("the value of {name} cannot be a macro: it {problem}")]
    MacroValue {
        /// The macro's name.
        name: String,
        /// What is wrong with its value.
        problem: &'static str,
    },
    /// The text is not a plain compiler option.
    #[error("{0:?} is not a compiler option: expected `-name` or `-name=value`")]
    Option(String),
    /// `-D`, `-U` or `-I` was given as an option.
    #[error("{0:?} cannot be an option, as drivers disagree on quoting: use `define` or `include`")]
    PreprocessorOption(String),
    /// The language version is unknown.
    #[error("unknown OpenCL C version {0:?}: expected CL1.1, CL1.2, CL2.0 or CL3.0")]
    Standard(String),
    /// The name is not a numeric device property.
    #[error("{0:?} is not a numeric device property, such as CL_DEVICE_LOCAL_MEM_SIZE")]
    Property(String),
}

wire_enum! {
    /// A version of OpenCL C.
    #[derive(Default)]
    pub enum Standard {
        /// OpenCL C 1.1.
        Cl1_1 = 11 => "CL1.1",
        /// OpenCL C 1.2, the default.
        #[default]
        Cl1_2 = 12 => "CL1.2",
        /// OpenCL C 2.0.
        Cl2_0 = 20 => "CL2.0",
        /// OpenCL C 3.0.
        Cl3_0 = 30 => "CL3.0",
    }
}

impl std::str::FromStr for Standard {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        let name = format!("CL{}", text.trim_start_matches(['C', 'L', 'c', 'l']));
        let found = Self::ALL.iter().find(|standard| standard.to_string() == name);
        found.copied().ok_or_else(|| SettingError::Standard(text.into()))
    }
}

/// Checked settings, in a canonical order so that equal ones have equal keys.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The language version.
    pub standard: Standard,
    /// Macros by name.
    pub defines: SortedMap<String, Define>,
    /// Device properties that have yet to become macros.
    pub device_defines: SortedSet<String>,
    /// Compiler options other than `-cl-std`.
    pub options: SortedSet<String>,
}

crate::wire_struct!(Settings { standard, defines, device_defines, options });

impl Settings {
    /// These settings with `added` on top.
    pub fn with(&self, added: &Options) -> Result<Self, SettingError> {
        let mut settings = self.clone();
        for (name, value) in &added.defines {
            let (name, define) = Define::checked(name, value)?;
            settings.device_defines.retain(|property| *property != name);
            settings.defines.insert(name, define);
        }
        for option in &added.options {
            settings.add_option(option)?;
        }
        Ok(settings)
    }

    fn add_option(&mut self, option: &str) -> Result<(), SettingError> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=.,+:".contains(c);
        if let Some(standard) = option.strip_prefix("-cl-std=") {
            self.standard = standard.parse()?;
        } else if ["-D", "-U", "-I"].iter().any(|flag| option.starts_with(flag)) {
            return Err(SettingError::PreprocessorOption(option.into()));
        } else if option.len() < 2 || !option.starts_with('-') || !option.chars().all(is_plain) {
            return Err(SettingError::Option(option.into()));
        } else {
            self.options.retain(|old| old.split('=').next() != option.split('=').next());
            self.options.insert(option.into());
        }
        Ok(())
    }

    /// Turns each device define into a macro with the value that `read` gives.
    pub fn for_device<E: From<SettingError>>(
        &self,
        mut read: impl FnMut(&'static Property) -> Result<u64, E>,
    ) -> Result<Self, E> {
        let mut settings = Self { device_defines: SortedSet::new(), ..self.clone() };
        for name in self.device_defines.iter() {
            let value = DefineValue::from(read(Property::named(name)?)?);
            settings.defines.insert(name.clone(), Define::checked(name, &value)?.1);
        }
        Ok(settings)
    }

    /// The options for one vendor's compiler: another vendor's would fail the build.
    pub fn options_for(&self, vendor: Option<&str>) -> impl Iterator<Item = &str> {
        self.options.iter().map(String::as_str).filter(move |option| {
            let owner = option.strip_prefix("-cl-").and_then(|rest| rest.split('-').next());
            !matches!(owner, Some("nv" | "intel")) || owner == vendor
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(options: Options) -> Result<Settings, SettingError> {
        Settings::default().with(&options)
    }

    #[test]
    fn order_and_integer_type_do_not_change_the_key() {
        let first = Options::new().define("A", 1u8).define("B", "2").option("-w -cl-mad-enable");
        let second = Options::new().define("B", 2usize).define("A", 1).option("-cl-mad-enable -w");
        assert_eq!(settings(first).unwrap(), settings(second).unwrap());
    }

    #[test]
    fn unsafe_options_are_refused() {
        for option in ["-DX=1", "-I.", "-a\0b", "word", "-", "-x=\"y\"", "-cl-std=CL9", "@file"] {
            assert!(settings(Options::new().option(option)).is_err(), "{option:?}");
        }
    }

    #[test]
    fn a_vendor_gets_only_its_own_options() {
        let options = "-cl-nv-maxrregcount=16 -cl-nv-maxrregcount=32 -cl-intel-no-prera-scheduling -w";
        let settings = settings(Options::new().option(options)).unwrap();
        assert_eq!(Vec::from_iter(settings.options_for(Some("nv"))), ["-cl-nv-maxrregcount=32", "-w"]);
        assert_eq!(Vec::from_iter(settings.options_for(None)), ["-w"]);
    }
}
