//! What the parser finds.

use super::number::Number;
use super::problem::Place;
use super::types::{Declared, Qualified, Space, Type, Types};

#[derive(Debug, Default)]
pub struct Interface {
    pub kernels: Vec<Kernel>,
    pub types: Types,
    /// Each typedef, in order.
    pub typedefs: Vec<(String, Qualified)>,
    /// Each numeric macro, `constant` scalar and enumerator.
    pub constants: Vec<Constant>,
    /// Each typedef, tag, enumerator and variable.
    pub names: Vec<String>,
}

#[derive(Debug)]
pub struct Constant {
    pub name: String,
    pub value: Number,
    /// The Rust type.
    pub primitive: &'static str,
}

#[derive(Debug)]
pub struct Kernel {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// Where its declaration starts, which is where its comment ends.
    pub start: Place,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Qualified,
    pub place: Place,
}

impl Parameter {
    /// The address space, as `clGetKernelArgInfo` gives it.
    pub fn space(&self) -> Space {
        match &self.ty.base {
            _ if self.ty.is_pipe => Space::Global,
            Type::Pointer(target) => target.space.unwrap_or(Space::Private),
            Type::Image(..) => Space::Global,
            _ => Space::Private,
        }
    }
}

impl Interface {
    /// Adds the kernels that only `other`, the same source as a vendor sees it, has.
    pub fn adopt_kernels_of(&mut self, other: Self) {
        let known: std::collections::HashSet<_> = self.kernels.iter().map(|kernel| kernel.name.clone()).collect();
        let mut adopted = std::collections::BTreeMap::new();
        for mut kernel in other.kernels.into_iter().filter(|kernel| !known.contains(&kernel.name)) {
            kernel
                .parameters
                .iter_mut()
                .for_each(|parameter| self.types.adopt(&mut parameter.ty, &other.types, &mut adopted));
            self.kernels.push(kernel);
        }
    }
}

impl Types {
    /// Makes `ty`, which is one of `other`'s, one of ours. A type of the same name and layout is shared.
    fn adopt(
        &mut self,
        ty: &mut Qualified,
        other: &Self,
        adopted: &mut std::collections::BTreeMap<Declared, Declared>,
    ) {
        if let Type::Array(inner, _) | Type::Pointer(inner) = &mut ty.base {
            return self.adopt(inner, other, adopted);
        }
        let Some(theirs) = ty.base.declared() else { return };
        let hash = |types: &Self, declared: Declared| types.hash(&Type::from(declared).into(), &mut Default::default());
        let spelling = other.names(theirs).spelling();
        let is_twin = |ours: &Declared| {
            spelling.is_some() && self.names(*ours).spelling() == spelling && hash(self, *ours) == hash(other, theirs)
        };
        let ours =
            adopted.get(&theirs).copied().or_else(|| self.all_declared().find(is_twin)).unwrap_or_else(
                || match theirs {
                    Declared::Enum(index) => {
                        self.enums.push(other.enums[index].clone());
                        Declared::Enum(self.enums.len() - 1)
                    }
                    Declared::Record(index) => {
                        let (position, mut fields) = (self.records.len(), other.records[index].fields.clone());
                        self.records.push(other.records[index].clone());
                        adopted.insert(theirs, Declared::Record(position));
                        fields.iter_mut().for_each(|field| self.adopt(&mut field.ty, other, adopted));
                        self.records[position].fields = fields;
                        Declared::Record(position)
                    }
                },
            );
        adopted.insert(theirs, ours);
        ty.base = ours.into();
    }
}
