//! The Rust name and type for each of an interface's types.

use super::names::Namespace;
use crate::check::dependence::Dependence;
use crate::parse::{Declared, Interface, Qualified, Scalar, Type, Types};
use std::collections::{BTreeMap, BTreeSet};

/// The generated module's own items.
const OUR_ITEMS: [&str; 8] =
    ["Program", "EMBEDDED", "args", "load", "load_with", "__cl_embed", "__cl_blobs", "__cl_launchers"];

pub(super) struct RustTypes<'a> {
    pub types: &'a Types,
    /// Each struct's, union's and enum's name, then its aliases.
    pub declared: BTreeMap<Declared, Vec<String>>,
    /// The vectors and halves in use, by their C names.
    pub builtins: BTreeMap<String, Qualified>,
    /// The names that these take.
    pub namespace: Namespace,
}

impl<'a> RustTypes<'a> {
    pub fn new(interface: &'a Interface, dependence: &Dependence<'a>) -> Self {
        let types = &interface.types;
        let payloads =
            || interface.kernels.iter().flat_map(|kernel| &kernel.parameters).map(|parameter| parameter.ty.payload());
        let mut reached = BTreeSet::new();
        payloads().for_each(|ty| types.collect_declared(ty, &mut reached));
        // No guard covers a type that no kernel takes, so it must be the same on every device.
        let is_unused = |ty: &Qualified| ty.base.declared().is_some_and(|declared| !reached.contains(&declared));
        let fixed: Vec<_> = interface
            .typedefs
            .iter()
            .filter(|(name, ty)| is_unused(ty) && dependence.inputs([name.as_str()]).is_empty())
            .collect();
        let mut spare = BTreeSet::new();
        for (_, ty) in fixed {
            let mut held = BTreeSet::new();
            types.collect_declared(ty, &mut held);
            if held
                .iter()
                .flat_map(|&declared| types.fields(declared))
                .all(|field| !matches!(field.ty.innermost(), Type::Pointer(_)))
            {
                spare.extend(held.difference(&reached));
            }
        }
        let reached: Vec<_> = reached.into_iter().chain(spare).collect();
        let members = reached.iter().flat_map(|&declared| types.fields(declared)).map(|field| &field.ty);
        let used = payloads().chain(members).map(Qualified::innermost);
        let builtins: BTreeMap<_, _> = used.filter_map(|ty| Some((alias_name(ty)?, ty.clone().into()))).collect();

        let mut namespace = Namespace::without(OUR_ITEMS.into_iter().chain(builtins.keys().map(String::as_str)));
        let mut named = Self { types, declared: BTreeMap::new(), builtins, namespace: Namespace::default() };
        for &declared in &reached {
            let mut names: Vec<_> = types.names(declared).all().collect();
            let mut seen = BTreeSet::new();
            names.retain(|name| seen.insert(*name));
            if !names.is_empty() {
                named.declared.insert(declared, names.iter().map(|name| namespace.claim(name)).collect());
            }
        }
        // A nameless type is declared within its owner, and so comes after it.
        for &owner in &reached {
            for (position, field) in types.fields(owner).iter().enumerate() {
                if let Some(inner) = field.ty.innermost().declared().filter(|inner| !named.declared.contains_key(inner))
                {
                    let owner = named.declared.get(&owner).map(|names| names[0].as_str()).unwrap_or_default();
                    let name =
                        format!("{}_{}", owner.trim_start_matches("r#"), member_name(field.name.as_deref(), position));
                    named.declared.insert(inner, vec![namespace.claim(&name)]);
                }
            }
        }
        Self { namespace, ..named }
    }

    /// The Rust type, as seen from where `module` is the program's module. `void` has none.
    pub fn of(&self, ty: &Qualified, module: &str) -> Option<String> {
        if let Some(name) = self.replaceable_name(&ty.base) {
            return Some(format!("{module}::{name}"));
        }
        match &ty.base {
            Type::Scalar(scalar) => Some(primitive(scalar)),
            Type::Pointer(_) => Some("::core::primitive::u64".into()),
            Type::Array(element, length) => Some(format!("[{}; {length}]", self.of(element, module)?)),
            _ => None,
        }
    }

    /// The name under which the module defines the type, if it does.
    pub fn replaceable_name(&self, ty: &Type) -> Option<String> {
        match ty.declared() {
            Some(declared) => Some(self.declared.get(&declared)?[0].clone()),
            None => alias_name(ty),
        }
    }
}

/// What a member is called, even an anonymous one.
pub(super) fn member_name(name: Option<&str>, position: usize) -> String {
    name.map_or_else(|| format!("anonymous{position}"), String::from)
}

fn alias_name(ty: &Type) -> Option<String> {
    match ty {
        Type::Scalar(scalar) if scalar.is_half() => Some(scalar.name.into()),
        Type::Vector(scalar, width) => Some(format!("{}{width}", scalar.name)),
        _ => None,
    }
}

pub(super) fn primitive(scalar: &Scalar) -> String {
    format!("::core::primitive::{}", scalar.primitive)
}

/// What the library calls a vector or a half.
pub(super) fn library_name(ty: &Type) -> Option<String> {
    alias_name(ty).map(|name| name[..1].to_uppercase() + &name[1..])
}

/// The same, with its path.
pub(super) fn library_type(ty: &Type) -> Option<String> {
    library_name(ty).map(|name| format!("__cl_embed::types::{name}"))
}
