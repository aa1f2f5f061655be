//! Structs, unions and enums.

use super::attributes::Attributes;
use super::number::Number;
use super::parser::{Parsed, Parser};
use super::types::Names;
use super::{Declared, Enum, Field, Layout, Place, Qualified, Record, Scalar, Type, Types};

struct Member {
    name: Option<String>,
    ty: Qualified,
    attributes: Attributes,
    place: Place,
}

impl<'a> Parser<'a> {
    /// Parses from `struct`, `union` or `enum` on.
    pub fn tagged_type(&mut self) -> Parsed<Type> {
        let keyword = ["struct", "union"].into_iter().find(|word| self.token() == *word).unwrap_or("enum");
        self.lexer.advance();
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let place = self.place();
        let tag = self.identifier();
        let declared =
            tag.and_then(|tag| self.tags.get(tag).copied()).unwrap_or_else(|| self.declare(keyword, tag, &place));
        let fixed = if keyword == "enum" && self.eat(":") { Some(self.specifiers()?.ty.base) } else { None };
        if self.token() == ";" {
            self.forward_layouts.insert(declared, (attributes.is_packed, attributes.alignment));
        } else if self.token() == "{" {
            if let Some(&(is_packed, alignment)) = self.forward_layouts.get(&declared) {
                attributes.is_packed |= is_packed;
                attributes.alignment = attributes.alignment.max(alignment);
            }
            if self.interface.types.is_defined(declared) {
                return Err(place.syntax_problem(format!("`{keyword} {}` is defined twice", place.token)));
            }
            match declared {
                Declared::Record(index) => self.define_record(index, attributes)?,
                Declared::Enum(index) => self.define_enum(index, attributes, fixed, &place)?,
            }
        }
        Ok(declared.into())
    }

    fn declare(&mut self, keyword: &'static str, tag: Option<&'a str>, place: &Place) -> Declared {
        let names = Names { keyword, tag: tag.map(String::from), typedefs: Vec::new() };
        let undefined = place.problem(format!("`{keyword} {}` is not defined", place.token));
        let declared = if keyword == "enum" {
            self.interface.types.enums.push(Enum {
                names,
                enumerators: Vec::new(),
                scalar: Err(undefined),
                arithmetic: None,
            });
            Declared::Enum(self.interface.types.enums.len() - 1)
        } else {
            self.interface.types.records.push(Record { names, fields: Vec::new(), layout: Err(undefined), depth: 0 });
            Declared::Record(self.interface.types.records.len() - 1)
        };
        self.tags.extend(tag.map(|tag| (tag, declared)));
        declared
    }

    fn define_record(&mut self, index: usize, mut attributes: Attributes) -> Parsed<()> {
        let packing = self.lexer.packing;
        let members = self.within_group("}", Self::members)?;
        self.attributes(&mut attributes)?;
        let layout = members.and_then(|members| self.lay_out(index, members, attributes, packing));
        self.interface.types.records[index].layout = layout;
        Ok(())
    }

    fn members(&mut self) -> Parsed<Vec<Member>> {
        let mut members = Vec::new();
        while self.token() != "}" {
            if self.token() == "_Static_assert" {
                self.skip_until(&[";"])?;
            }
            if self.eat(";") {
                continue;
            }
            let specifiers = self.specifiers()?;
            loop {
                let declarator = self.declarator(&specifiers)?;
                if self.token() == ":" || declarator.parameters.is_some() {
                    return Err(declarator.place.problem("OpenCL C has no bit-fields or function pointers"));
                }
                let is_anonymous = matches!(declarator.ty.base, Type::Record(index) if self.interface.types.records[index].names.spelling().is_none());
                if declarator.name.is_some() || is_anonymous {
                    let name = declarator.name.map(String::from);
                    members.push(Member {
                        name,
                        ty: declarator.ty,
                        attributes: declarator.attributes,
                        place: declarator.place,
                    });
                }
                if !self.eat(",") {
                    break;
                }
            }
            // Compilers let the last semicolon go with a warning.
            if self.token() != "}" {
                self.expect(";")?;
            }
        }
        Ok(members)
    }

    fn lay_out(
        &mut self,
        index: usize,
        members: Vec<Member>,
        attributes: Attributes,
        packing: Option<u64>,
    ) -> Parsed<Layout> {
        let is_union = self.interface.types.records[index].is_union();
        let mut whole = Layout { size: 0, alignment: attributes.alignment.unwrap_or(1) };
        let (mut fields, mut depth) = (Vec::new(), 0);
        for Member { name, ty, attributes: own, place } in members {
            let Layout { size, alignment: natural } = self.interface.types.layout(&ty, &place)?;
            let unasked = if attributes.is_packed || own.is_packed { 1 } else { natural };
            let alignment = unasked.max(own.alignment.unwrap_or(1)).min(packing.unwrap_or(u64::MAX));
            let offset = if is_union { 0 } else { whole.size.next_multiple_of(alignment) };
            whole = Layout { size: whole.size.max(offset + size), alignment: whole.alignment.max(alignment) };
            if whole.size.next_multiple_of(whole.alignment) > Types::MAX_SIZE {
                return Err(place.problem("this struct is past the limit of 2 GiB"));
            }
            if let Type::Record(inner) = ty.innermost() {
                depth = depth.max(self.interface.types.records[*inner].depth + 1);
            }
            fields.push(Field { name, ty, offset, size });
        }
        self.require_depth(depth)?;
        let record = &mut self.interface.types.records[index];
        (record.fields, record.depth) = (fields, depth);
        Ok(Layout { size: whole.size.next_multiple_of(whole.alignment), ..whole })
    }

    fn define_enum(
        &mut self,
        index: usize,
        mut attributes: Attributes,
        fixed: Option<Type>,
        place: &Place,
    ) -> Parsed<()> {
        let (first, is_fixed) = (self.interface.constants.len(), fixed.is_some());
        let enumerators = self.within_group("}", Self::enumerators)?;
        self.attributes(&mut attributes)?;
        let defined = &mut self.interface.types.enums[index];
        defined.scalar = enumerators.and_then(|enumerators| {
            defined.enumerators = enumerators;
            let scalar = match fixed {
                None => integer_for(&defined.enumerators, attributes.is_packed),
                Some(Type::Scalar(scalar)) => scalar,
                Some(_) => return Err(place.problem("an enum's type must be an integer")),
            };
            if attributes.alignment.is_some_and(|alignment| alignment != scalar.size) {
                return Err(place.problem(
                    "an enum has another alignment than its integer: align the member that holds it instead",
                ));
            }
            Ok(scalar)
        });
        let is_signed = is_fixed || defined.enumerators.iter().any(|(_, value)| *value < 0);
        defined.arithmetic =
            defined.scalar.as_ref().ok().map(|&scalar| match Type::builtin(&format!("u{}", scalar.name)) {
                Some(Type::Scalar(unsigned)) if !is_signed => unsigned,
                _ => scalar,
            });
        // From here on, an enumerator that is no `int` has the enum's type.
        let own = self.interface.constants[first..].iter_mut().filter(|own| is_fixed || own.primitive != "i32");
        for (constant, scalar) in own.zip(std::iter::from_fn(|| defined.arithmetic)) {
            (constant.value, constant.primitive) = (constant.value.cast(scalar), scalar.primitive);
            self.constants.get_mut(&*constant.name).into_iter().for_each(|known| *known = constant.value);
        }
        Ok(())
    }

    fn enumerators(&mut self) -> Parsed<Vec<(String, i128)>> {
        let (mut enumerators, mut next) = (Vec::new(), Ok(0));
        // One that cannot be evaluated spoils the enum, but the others may still size an array.
        while let Some(name) = self.identifier() {
            self.attributes(&mut Attributes::default())?;
            if self.eat("=") {
                let start = self.lexer.cursor;
                next = self.expression().map(|integer| integer.value);
                self.lexer.cursor = start;
                self.skip_until(&[",", "}"])?;
            }
            self.constants.extend(next.iter().map(|&value| (name, Number::smallest(value))));
            self.interface.constants.extend(next.iter().map(|&value| {
                let value = Number::smallest(value);
                super::Constant { name: name.into(), value, primitive: value.primitive() }
            }));
            enumerators.push(next.clone().map(|value| (name.to_owned(), value)));
            next = next.map(|value| value + 1);
            self.eat(",");
        }
        enumerators.into_iter().collect()
    }
}

/// The integer with the size that clang gives an enum, signed wherever its values allow.
fn integer_for(enumerators: &[(String, i128)], is_packed: bool) -> &'static Scalar {
    let names = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
    let mut scalars = names[if is_packed { 0 } else { 4 }..].iter().filter_map(|name| match Type::builtin(name) {
        Some(Type::Scalar(scalar)) => Some(scalar),
        _ => None,
    });
    let holds_all = |scalar: &&'static Scalar| {
        enumerators.iter().all(|(_, value)| Number::smallest(*value).cast(scalar).value == *value)
    };
    scalars.clone().find(holds_all).or(scalars.next_back()).expect("the list names built-in types")
}
