//! OpenCL C's types, and their layout on a device with 64-bit addresses.

use super::problem::{Place, Problem};
use std::collections::BTreeSet;

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are OpenCL's own names")]
pub enum Space {
    Global,
    Constant,
    Local,
    Private,
    Generic,
}

impl Space {
    /// The keyword, without underscores.
    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
            Self::Private => "private",
            Self::Generic => "generic",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Scalar {
    /// Its name in OpenCL C.
    pub name: &'static str,
    /// The Rust primitive with its bits.
    pub primitive: &'static str,
    pub size: u64,
}

macro_rules! scalars {
    ($($name:literal $primitive:ident),* $(,)?) => {
        &[$(Scalar { name: $name, primitive: stringify!($primitive), size: size_of::<$primitive>() as u64 }),*]
    };
}

/// The scalars that have vectors.
const NUMBERS: &[Scalar] = scalars![
    "char" i8, "uchar" u8, "short" i16, "ushort" u16, "int" i32, "uint" u32, "long" i64, "ulong" u64,
    "half" u16, "float" f32, "double" f64,
];
/// The scalars whose size each device decides.
const DEVICE_SIZED: &[Scalar] = scalars!["bool" u8, "size_t" u64, "ptrdiff_t" i64, "intptr_t" i64, "uintptr_t" u64];
const OTHERS: &[Scalar] = scalars![
    "signed char" i8, "cl_mem_fence_flags" u32, "atomic_int" i32, "atomic_uint" u32, "atomic_long" i64,
    "atomic_ulong" u64, "atomic_float" f32, "atomic_double" f64, "atomic_flag" i32, "atomic_size_t" u64,
    "atomic_ptrdiff_t" i64, "atomic_intptr_t" i64, "atomic_uintptr_t" u64,
];
/// Each with its `cl_mem_object_type`.
const IMAGES: &[(&str, u32)] = &[
    ("image1d_t", 0x10F4),
    ("image1d_array_t", 0x10F5),
    ("image1d_buffer_t", 0x10F6),
    ("image2d_t", 0x10F1),
    ("image2d_depth_t", 0x10F1),
    ("image2d_msaa_t", 0x10F1),
    ("image2d_msaa_depth_t", 0x10F1),
    ("image2d_array_t", 0x10F3),
    ("image2d_array_depth_t", 0x10F3),
    ("image2d_array_msaa_t", 0x10F3),
    ("image2d_array_msaa_depth_t", 0x10F3),
    ("image3d_t", 0x10F2),
];
pub const VECTOR_WIDTHS: [u64; 5] = [2, 3, 4, 8, 16];

impl Scalar {
    pub fn is_device_sized(&self) -> bool {
        DEVICE_SIZED.contains(self)
    }

    pub fn has_vectors(&self) -> bool {
        NUMBERS.contains(self)
    }

    pub fn is_half(&self) -> bool {
        self.name == "half"
    }
}

#[derive(Clone, Debug)]
pub enum Type {
    Void,
    Scalar(&'static Scalar),
    Vector(&'static Scalar, u64),
    /// An index into [`Types::records`].
    Record(usize),
    /// An index into [`Types::enums`].
    Enum(usize),
    Array(Box<Qualified>, u64),
    Pointer(Box<Qualified>),
    /// The name, and the `cl_mem_object_type`.
    Image(&'static str, u32),
    Sampler,
    Queue,
    /// A type that only kernels can hold, such as `event_t`.
    DeviceOnly(&'static str),
    Function,
    /// A name that was never declared, or whose declaration could not be read.
    Unknown(Box<Problem>),
}

impl Type {
    /// The type that OpenCL C itself calls `name`.
    pub fn builtin(name: &str) -> Option<Self> {
        if let Some(scalar) = [NUMBERS, DEVICE_SIZED, OTHERS].into_iter().flatten().find(|scalar| scalar.name == name) {
            return Some(Self::Scalar(scalar));
        }
        if let Some((image, shape)) = IMAGES.iter().find(|(image, _)| *image == name) {
            return Some(Self::Image(image, *shape));
        }
        if let Some(found) =
            ["event_t", "clk_event_t", "reserve_id_t", "ndrange_t"].into_iter().find(|own| *own == name)
        {
            return Some(Self::DeviceOnly(found));
        }
        match name {
            "void" => Some(Self::Void),
            "sampler_t" => Some(Self::Sampler),
            "queue_t" => Some(Self::Queue),
            _ => NUMBERS.iter().find_map(|scalar| {
                let width =
                    name.strip_prefix(scalar.name)?.parse().ok().filter(|width| VECTOR_WIDTHS.contains(width))?;
                Some(Self::Vector(scalar, width))
            }),
        }
    }
}

/// A type with its qualifiers. An array's are on the array, not on its elements.
#[derive(Clone, Debug)]
pub struct Qualified {
    pub base: Type,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_pipe: bool,
    pub space: Option<Space>,
    pub access: Option<ImageAccess>,
    /// Set by an `aligned` attribute on a typedef.
    pub alignment: Option<u64>,
}

impl From<Type> for Qualified {
    fn from(base: Type) -> Self {
        Self { base, is_const: false, is_volatile: false, is_pipe: false, space: None, access: None, alignment: None }
    }
}

impl Qualified {
    /// This type with the qualifiers of `other` added.
    pub fn qualified_as(self, other: &Self) -> Self {
        Self {
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            is_pipe: self.is_pipe || other.is_pipe,
            space: other.space.or(self.space),
            access: other.access.or(self.access),
            ..self
        }
    }

    pub fn array_of(self, length: u64) -> Self {
        let element = Self { alignment: self.alignment, ..self.base.clone().into() };
        Self::from(Type::Array(Box::new(element), length)).qualified_as(&self)
    }

    /// The type under any arrays.
    pub fn innermost(&self) -> &Type {
        match &self.base {
            Type::Array(element, _) => element.innermost(),
            other => other,
        }
    }

    /// What a parameter points to, or its own type.
    pub fn payload(&self) -> &Self {
        match &self.base {
            Type::Pointer(target) => target,
            _ => self,
        }
    }

    /// How many pointers and arrays deep it is.
    pub fn depth(&self) -> usize {
        match &self.base {
            Type::Array(inner, _) | Type::Pointer(inner) => 1 + inner.depth(),
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// An anonymous struct or union has none.
    pub name: Option<String>,
    pub ty: Qualified,
    pub offset: u64,
    pub size: u64,
}

/// How C can refer to a struct, a union or an enum.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub keyword: &'static str,
    pub tag: Option<String>,
    pub typedefs: Vec<String>,
}

impl Names {
    pub fn spelling(&self) -> Option<String> {
        self.tag.as_ref().map(|tag| format!("{} {tag}", self.keyword)).or_else(|| self.typedefs.first().cloned())
    }

    /// Every name, the one that people know it by first.
    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.typedefs.iter().chain(&self.tag)
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    pub names: Names,
    pub fields: Vec<Field>,
    /// The layout, or why it is unknown.
    pub layout: Result<Layout, Problem>,
    /// How many records deep it is.
    pub depth: usize,
}

impl Record {
    pub fn is_union(&self) -> bool {
        self.names.keyword == "union"
    }
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub names: Names,
    pub enumerators: Vec<(String, i128)>,
    /// The integer that holds it, or why that is unknown.
    pub scalar: Result<&'static Scalar, Problem>,
    /// The integer that it is in C, which is unsigned wherever its values allow.
    pub arithmetic: Option<&'static Scalar>,
}

#[derive(Debug, Default)]
pub struct Types {
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
}

/// A type that needs a Rust definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Declared {
    Record(usize),
    Enum(usize),
}

impl Types {
    /// The most bytes in one type, which Rust can lay out on any host.
    pub const MAX_SIZE: u64 = i32::MAX as u64;

    pub fn layout(&self, ty: &Qualified, place: &Place) -> Result<Layout, Problem> {
        let aligned_to_size = |size| Layout { size, alignment: size };
        let natural = match &ty.base {
            Type::Scalar(scalar) => aligned_to_size(scalar.size),
            Type::Vector(scalar, width) => aligned_to_size(scalar.size * width.next_power_of_two()),
            Type::Pointer(_) => aligned_to_size(8),
            Type::Enum(index) => aligned_to_size(self.enums[*index].scalar.clone()?.size),
            Type::Record(index) => self.records[*index].layout.clone()?,
            Type::Array(element, length) => {
                let element = self.layout(element, place)?;
                let size = element.size.checked_mul(*length).filter(|size| *size <= Self::MAX_SIZE);
                Layout { size: size.ok_or_else(|| place.problem("this array is past the limit of 2 GiB"))?, ..element }
            }
            Type::Unknown(problem) => return Err((**problem).clone()),
            _ => return Err(place.problem(format!("`{}` has no layout that a host can share", self.spell(ty)))),
        };
        Ok(Layout { alignment: ty.alignment.unwrap_or(natural.alignment), ..natural })
    }

    /// The layout of a type that has one.
    pub fn known_layout(&self, ty: &Qualified) -> Option<Layout> {
        self.layout(ty, &Place::default()).ok()
    }

    pub fn all_declared(&self) -> impl Iterator<Item = Declared> + use<> {
        (0..self.records.len()).map(Declared::Record).chain((0..self.enums.len()).map(Declared::Enum))
    }

    pub fn is_defined(&self, declared: Declared) -> bool {
        self.known_layout(&Type::from(declared).into()).is_some()
    }

    pub fn names(&self, declared: Declared) -> &Names {
        match declared {
            Declared::Record(index) => &self.records[index].names,
            Declared::Enum(index) => &self.enums[index].names,
        }
    }

    pub fn fields(&self, declared: Declared) -> &[Field] {
        match declared {
            Declared::Record(index) => &self.records[index].fields,
            Declared::Enum(_) => &[],
        }
    }

    /// Adds the laid-out structs, unions and enums that `ty` holds by value.
    pub fn collect_declared(&self, ty: &Qualified, found: &mut BTreeSet<Declared>) {
        if let Some(declared) = ty.innermost().declared()
            && self.known_layout(ty).is_some()
            && found.insert(declared)
        {
            self.fields(declared).iter().for_each(|field| self.collect_declared(&field.ty, found));
        }
    }

    /// The type in OpenCL C, with no typedef that could mean something else on another device.
    pub fn spell(&self, ty: &Qualified) -> String {
        self.spell_around(ty, String::new())
    }

    fn spell_around(&self, ty: &Qualified, declarator: String) -> String {
        let mut qualifiers = ty.space.map(|space| format!("__{} ", space.name())).unwrap_or_default();
        qualifiers += match ty.access {
            Some(ImageAccess::ReadOnly) => "__read_only ",
            Some(ImageAccess::WriteOnly) => "__write_only ",
            Some(ImageAccess::ReadWrite) => "__read_write ",
            None => "",
        };
        let flags = [(ty.is_const, "const "), (ty.is_volatile, "volatile "), (ty.is_pipe, "pipe ")];
        qualifiers.extend(flags.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| *word));
        let name = match &ty.base {
            Type::Pointer(target) if matches!(target.base, Type::Array(..)) => {
                return self.spell_around(target, format!("(*{qualifiers}{declarator})"));
            }
            Type::Pointer(target) => return self.spell_around(target, format!("*{qualifiers}{declarator}")),
            Type::Array(element, length) => {
                return self.spell_around(&(**element).clone().qualified_as(ty), format!("{declarator}[{length}]"));
            }
            Type::Void => "void".into(),
            Type::Scalar(scalar) => scalar.name.into(),
            Type::Vector(scalar, width) => format!("{}{width}", scalar.name),
            Type::Record(index) => self.records[*index].names.spelling().unwrap_or("struct {...}".into()),
            Type::Enum(index) => self.enums[*index].names.spelling().unwrap_or("enum {...}".into()),
            Type::Image(name, _) | Type::DeviceOnly(name) => (*name).into(),
            Type::Sampler => "sampler_t".into(),
            Type::Queue => "queue_t".into(),
            Type::Function => "function".into(),
            Type::Unknown(problem) => problem.place.token.clone(),
        };
        format!("{qualifiers}{name} {declarator}").trim_end().into()
    }
}

impl Type {
    pub fn declared(&self) -> Option<Declared> {
        match self {
            Self::Record(index) => Some(Declared::Record(*index)),
            Self::Enum(index) => Some(Declared::Enum(*index)),
            _ => None,
        }
    }
}

impl From<Declared> for Type {
    fn from(declared: Declared) -> Self {
        match declared {
            Declared::Record(index) => Self::Record(index),
            Declared::Enum(index) => Self::Enum(index),
        }
    }
}
