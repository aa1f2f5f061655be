//! Serialisation, in the Borsh encoding.
//!
//! These macros stand in for Borsh's derive, which would add a TOML parser to every user's build.

pub use borsh::{self, BorshDeserialize, BorshSerialize};

/// Encodes a value.
pub fn encode(value: &(impl BorshSerialize + ?Sized)) -> Vec<u8> {
    borsh::to_vec(value).expect("input limits keep every length within 32 bits")
}

/// Serialises a struct as the listed fields, in the listed order.
#[macro_export]
#[doc(hidden)]
macro_rules! wire_struct {
    ($type:ty { $($field:tt),* $(,)? }) => {
        // Out of line, each is compiled once and shared by the crates.
        impl $crate::wire::BorshSerialize for $type {
            #[inline(never)]
            fn serialize<W: std::io::Write>(&self, writer: &mut W) -> std::io::Result<()> {
                $($crate::wire::BorshSerialize::serialize(&self.$field, writer)?;)*
                Ok(())
            }
        }
        impl $crate::wire::BorshDeserialize for $type {
            #[inline(never)]
            fn deserialize_reader<R: std::io::Read>(reader: &mut R) -> std::io::Result<Self> {
                Ok(Self { $($field: $crate::wire::BorshDeserialize::deserialize_reader(reader)?),* })
            }
        }
    };
}

/// Defines a plain enum whose variants have a stored number and a displayed name.
#[macro_export]
#[doc(hidden)]
macro_rules! wire_enum {
    ($(#[$meta:meta])* pub enum $type:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $number:literal => $name:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $type {
            $($(#[$variant_meta])* $variant = $number,)*
        }
        impl $type {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $name,)* })
            }
        }
        impl $crate::wire::BorshSerialize for $type {
            fn serialize<W: std::io::Write>(&self, writer: &mut W) -> std::io::Result<()> {
                writer.write_all(&[*self as u8])
            }
        }
        impl $crate::wire::BorshDeserialize for $type {
            fn deserialize_reader<R: std::io::Read>(reader: &mut R) -> std::io::Result<Self> {
                match <u8 as $crate::wire::BorshDeserialize>::deserialize_reader(reader)? {
                    $($number => Ok(Self::$variant),)*
                    _ => Err(std::io::ErrorKind::InvalidData.into()),
                }
            }
        }
    };
}
