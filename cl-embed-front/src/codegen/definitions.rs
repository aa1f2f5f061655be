//! Rust definitions with the device's layout, whatever the host's ABI.

use super::names::Namespace;
use super::rust_types::{RustTypes, library_type, member_name, primitive};
use crate::parse::{Declared, Enum, Field, Layout, Qualified, Record, Type};
use std::collections::BTreeSet;
use std::fmt::Write;

/// A type that users can replace with one of their own.
#[derive(Clone, Debug)]
pub struct TypeCode {
    /// Its Rust name, then its other names.
    pub names: Vec<String>,
    /// The items that define it, starting with the type itself.
    pub definition: String,
    /// Whether the definition can derive `Debug` and `PartialEq` if all that it holds has them.
    pub can_derive: bool,
    /// The Rust names of the replaceable types that it holds, at any depth.
    pub holds: Vec<String>,
    pub size: u64,
    pub alignment: u64,
    /// A struct's members.
    pub members: Vec<MemberCode>,
}
cl_embed_core::wire_struct!(TypeCode { names, definition, can_derive, holds, size, alignment, members });

#[derive(Clone, Debug)]
pub struct MemberCode {
    pub name: String,
    pub offset: u64,
    pub size: u64,
    /// Its type, if it is made of numbers, which no other type can stand for.
    pub numbers: Option<String>,
    /// The replaceable type that it is, or is an array of, and how many arrays deep that lies.
    pub element: Option<(String, usize)>,
    /// Whether the generated struct wraps it in `Unaligned`.
    pub is_unaligned: bool,
}
cl_embed_core::wire_struct!(MemberCode { name, offset, size, numbers, element, is_unaligned });

pub(super) fn generate(types: &RustTypes<'_>) -> Vec<TypeCode> {
    let builtins = types.builtins.iter().filter_map(|(name, ty)| {
        let definition = format!("/// OpenCL C's `{name}`.\npub type {name} = {};", library_type(&ty.base)?);
        Some(code(
            types,
            ty,
            std::slice::from_ref(name),
            Definition { definition, can_derive: false, members: Vec::new() },
        ))
    });
    let declared = types.declared.iter().filter_map(|(&declared, names)| {
        let ty = Type::from(declared).into();
        let (name, layout) = (&names[0], types.types.known_layout(&ty)?);
        let mut parts = match declared {
            Declared::Enum(index) => enumeration(&types.types.enums[index], name)?,
            Declared::Record(index) if types.types.records[index].is_union() => union(types, &types.types.records[index], name, layout),
            Declared::Record(index) => structure(types, &types.types.records[index], name, layout),
        };
        // Every byte belongs to a field that is `Pod`, as the assertions of size and offsets show.
        let _ = write!(
            parts.definition,
            "unsafe impl __cl_embed::bytemuck::Zeroable for {name} {{}}
            unsafe impl __cl_embed::bytemuck::Pod for {name} {{}}
            impl ::core::default::Default for {name} {{
                fn default() -> Self {{ __cl_embed::bytemuck::Zeroable::zeroed() }}
            }}
            impl __cl_embed::__private::Describe for {name} {{
                fn describe(&self) -> __cl_embed::__private::Described<'_> {{ __cl_embed::__private::Described::value(self) }}
            }}"
        );
        Some(code(types, &ty, names, parts))
    });
    builtins.chain(declared).collect()
}

struct Definition {
    definition: String,
    can_derive: bool,
    members: Vec<MemberCode>,
}

fn code(types: &RustTypes<'_>, ty: &Qualified, names: &[String], parts: Definition) -> TypeCode {
    let Definition { definition, can_derive, members: own_members } = parts;
    let Layout { size, alignment } = types.types.known_layout(ty).unwrap_or(Layout { size: 0, alignment: 1 });
    let mut held = BTreeSet::new();
    types.types.collect_declared(ty, &mut held);
    let members = held.into_iter().flat_map(|declared| types.types.fields(declared));
    let holds = members.filter_map(|field| types.replaceable_name(field.ty.innermost()));
    TypeCode {
        names: names.into(),
        definition,
        can_derive,
        holds: holds.collect(),
        size,
        alignment,
        members: own_members,
    }
}

fn enumeration(definition: &Enum, name: &str) -> Option<Definition> {
    let integer = primitive(definition.scalar.as_ref().ok()?);
    let mut namespace = Namespace::default();
    let constants = definition.enumerators.iter().map(|(name, value)| {
        format!("/// The value {value}.\npub const {}: Self = Self({value});", namespace.claim(name))
    });
    let definition = format!(
        "/// An enum of the kernel's. As in C, it can hold any integer.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct {name}(pub {integer});
        impl {name} {{ {} }}",
        constants.collect::<String>()
    );
    Some(Definition { definition, can_derive: false, members: Vec::new() })
}

/// Each field with its Rust name and type.
fn members<'a>(
    types: &RustTypes<'_>,
    record: &'a Record,
    namespace: &mut Namespace,
) -> Vec<(&'a Field, String, String)> {
    let member = |(position, field): (usize, &'a Field)| {
        Some((field, namespace.claim(&member_name(field.name.as_deref(), position)), types.of(&field.ty, "self")?))
    };
    record.fields.iter().enumerate().filter_map(member).collect()
}

fn structure(types: &RustTypes<'_>, record: &Record, name: &str, layout: Layout) -> Definition {
    let mut namespace = Namespace::default();
    let members = members(types, record, &mut namespace);
    let is_packed = layout.alignment == 1;
    let (mut fields, mut described) = (String::new(), Vec::new());
    let mut pad = |fields: &mut String, from: u64, to: u64| {
        if to > from {
            let (name, length) = (namespace.claim(&format!("_padding{from}")), to - from);
            let _ = write!(fields, "/// Unused bytes.\npub {name}: __cl_embed::types::Padding<{length}>,");
        }
    };
    let mut end = 0;
    for (field, member, rust_type) in members {
        pad(&mut fields, end, field.offset);
        end = field.offset + field.size;
        let element = field.ty.innermost();
        let alignment = types.types.known_layout(&element.clone().into()).map_or(1, |layout| layout.alignment);
        let is_primitive = types.replaceable_name(element).is_none();
        // Rust lets a packed struct hold no type that has an alignment of its own.
        let fits = field.offset.is_multiple_of(alignment) && alignment <= layout.alignment || is_packed && is_primitive;
        let (name, numbers) = (member.clone(), is_primitive.then(|| rust_type.clone()));
        let element = types.replaceable_name(element).map(|name| (name, field.ty.depth()));
        described.push(MemberCode {
            name,
            offset: field.offset,
            size: field.size,
            numbers,
            element,
            is_unaligned: !fits,
        });
        let rust_type = if fits { rust_type } else { format!("__cl_embed::types::Unaligned<{rust_type}>") };
        let doc = format!("`{}`, at offset {}.", types.types.spell(&field.ty), field.offset);
        let _ = write!(fields, "#[doc = {doc:?}] pub {member}: {rust_type},");
    }
    pad(&mut fields, end, layout.size);
    let repr = if is_packed { "packed".into() } else { format!("align({})", layout.alignment) };
    let definition = format!(
        "/// A struct of the kernel's. Make one with `..Default::default()`, which fills the padding.
        #[derive(Clone, Copy)]
        #[repr(C, {repr})]
        pub struct {name} {{ {fields} }}"
    );
    Definition { definition, can_derive: true, members: described }
}

/// A Rust union can have uninitialised bytes and so cannot be `Pod`: these are bytes with accessors.
fn union(types: &RustTypes<'_>, record: &Record, name: &str, layout: Layout) -> Definition {
    let mut namespace = Namespace::default();
    let accessors = members(types, record, &mut namespace).into_iter().map(|(field, getter, rust_type)| {
        let (plain, size) = (getter.trim_start_matches("r#"), field.size);
        let (setter, maker) = (namespace.claim(&format!("set_{plain}")), namespace.claim(&format!("from_{plain}")));
        format!(
            "/// Reads the bytes as this member.
            pub fn {getter}(&self) -> {rust_type} {{ __cl_embed::bytemuck::pod_read_unaligned(&self.bytes[..{size}]) }}
            /// Writes this member's bytes.
            pub fn {setter}(&mut self, __value: {rust_type}) {{ self.bytes[..{size}].copy_from_slice(__cl_embed::bytemuck::bytes_of(&__value)) }}
            /// Makes the union from this member, with any other bytes zero.
            pub fn {maker}(__value: {rust_type}) -> Self {{
                let mut __whole: Self = __cl_embed::bytemuck::Zeroable::zeroed();
                Self::{setter}(&mut __whole, __value);
                __whole
            }}"
        )
    });
    let (accessors, Layout { size, alignment }) = (accessors.collect::<String>(), layout);
    let repr = if alignment > 1 { format!("align({alignment})") } else { String::new() };
    let definition = format!(
        "/// A union of the kernel's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(C, {repr})]
        pub struct {name} {{
            /// The bytes that the members share.
            pub bytes: [::core::primitive::u8; {size}],
        }}
        impl {name} {{ {accessors} }}"
    );
    Definition { definition, can_derive: false, members: Vec::new() }
}
