//! A launch's sizes.

use super::LaunchError;
use super::instance::Limits;

/// An extent or an offset in one to three dimensions: a number, an array or a tuple.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    values: [usize; 3],
    dimensions: usize,
}

macro_rules! sizes {
    ($($type:ty, $pattern:pat => $values:expr, $dimensions:literal;)*) => {$(
        impl From<$type> for Size {
            #[inline]
            fn from($pattern: $type) -> Self {
                Self { values: $values, dimensions: $dimensions }
            }
        }
    )*};
}

sizes! {
    usize, x => [x, 1, 1], 1;
    [usize; 1], [x] => [x, 1, 1], 1;
    [usize; 2], [x, y] => [x, y, 1], 2;
    [usize; 3], xyz => xyz, 3;
    (usize, usize), (x, y) => [x, y, 1], 2;
    (usize, usize, usize), (x, y, z) => [x, y, z], 3;
}

impl From<Size> for [usize; 3] {
    /// Fills the missing dimensions with 1.
    fn from(size: Size) -> Self {
        size.values
    }
}

/// The sizes as the caller gave them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sizes {
    pub global: Option<Size>,
    pub local: Option<Size>,
    pub offset: Option<Size>,
}

/// Sizes that are within a kernel's limits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range {
    pub dimensions: usize,
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
    pub offset: Option<[usize; 3]>,
}

impl Sizes {
    #[inline]
    pub fn check(&self, limits: &Limits) -> Result<Range, LaunchError> {
        let Size { values: global, dimensions } = self.global.ok_or(LaunchError::NoGlobalSize)?;
        let values = |size: Option<Size>| match size {
            Some(size) if size.dimensions != dimensions => {
                Err(LaunchError::Dimensions { global: dimensions, other: size.dimensions })
            }
            size => Ok(size.map(|size| size.values)),
        };
        let (local, offset) = (values(self.local)?, values(self.offset)?);
        match (local, limits.required_size) {
            (Some(given), Some(required)) if given != required => {
                return Err(LaunchError::NotRequiredSize { given, required });
            }
            (_, Some(required)) if required[dimensions..].iter().any(|&extent| extent != 1) => {
                return Err(LaunchError::Dimensions {
                    global: dimensions,
                    other: if required[2] == 1 { 2 } else { 3 },
                });
            }
            // A required size is exempt: NVIDIA reports a limit of 256 whatever a kernel requires.
            (Some(local), None) => {
                let given = local.into_iter().fold(1, usize::saturating_mul);
                if given > limits.work_group_size {
                    return Err(LaunchError::LocalSizeTooLarge { given, limit: limits.work_group_size });
                }
                if given == 0 {
                    return Err(LaunchError::UnevenGroups { global, local });
                }
            }
            _ => {}
        }
        Ok(Range { dimensions, global, local: local.or(limits.required_size), offset })
    }
}

impl Range {
    /// Says what the driver's error code means for these sizes.
    #[cold]
    pub fn explain(&self, code: i32) -> LaunchError {
        match self.local {
            Some(local)
                if code == opencl3::error_codes::CL_INVALID_WORK_GROUP_SIZE
                    && self.global.iter().zip(local).any(|(global, local)| global % local != 0) =>
            {
                LaunchError::UnevenGroups { global: self.global, local }
            }
            _ => LaunchError::Driver { code },
        }
    }

    /// PoCL's name for this launch, unless PoCL is left to choose the local size.
    pub fn pocl_shape(&self) -> Option<String> {
        let has_offset = self.offset.is_some_and(|offset| offset[..self.dimensions].iter().any(|&n| n != 0));
        Some(crate::pocl::shape_name(self.local?, has_offset, self.global.into_iter().max()?))
    }
}
