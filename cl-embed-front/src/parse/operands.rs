//! The types that `sizeof` and `typeof` ask about.

use super::parser::{Parsed, Parser};
use super::{Field, Qualified, Type};

impl Parser<'_> {
    /// Parses a type in parentheses, or an expression that names an object, and gives its type.
    pub fn operand_type(&mut self) -> Parsed<Qualified> {
        let place = self.place();
        let unknown = || place.syntax_problem("cl-embed cannot work out the type of this expression");
        let mut ty = match self.lexer.advance() {
            "*" => return target(self.nested(Self::operand_type)?).ok_or_else(unknown),
            "(" if self.at_type() => {
                let ty = self.type_name()?;
                self.expect(")")?;
                // The cast in `((T *)0)->member`.
                self.eat("0");
                return Ok(ty);
            }
            "(" => self.nested(Self::operand_type).and_then(|ty| self.expect(")").map(|()| ty))?,
            text if text.starts_with('"') && !text.contains('\\') && !self.token().starts_with('"') => {
                Qualified::from(Type::builtin("char").ok_or_else(unknown)?).array_of(text.len() as u64 - 1)
            }
            name => self.variables.get(name).cloned().ok_or_else(unknown)?,
        };
        loop {
            let start = self.lexer.cursor;
            let next = if self.token() == "[" {
                self.lexer.skip_group()?;
                target(ty)
            } else if self.eat(".") {
                self.member_of(&ty).map(|member| member.ty)
            } else if self.eat("->") {
                target(ty).and_then(|record| self.member_of(&record)).map(|member| member.ty)
            } else {
                self.lexer.cursor = start;
                return Ok(ty);
            };
            ty = next.ok_or_else(unknown)?;
        }
    }

    fn at_vector_literal(&mut self) -> bool {
        let start = self.lexer.cursor;
        let is_one =
            self.eat("(") && self.at_type() && self.type_name().is_ok_and(|ty| matches!(ty.base, Type::Vector(..)));
        self.lexer.cursor = start;
        is_one
    }

    /// Parses what follows `__builtin_offsetof`.
    pub fn member_offset(&mut self) -> Parsed<u64> {
        self.expect("(")?;
        let (mut ty, mut offset) = (self.type_name()?, 0);
        self.expect(",")?;
        loop {
            let unknown = self.unexpected("a member");
            let member = self.member_of(&ty).ok_or(unknown)?;
            (ty, offset) = (member.ty, offset + member.offset);
            if !self.eat(".") {
                return self.expect(")").map(|()| offset);
            }
        }
    }

    fn member_of(&mut self, record: &Qualified) -> Option<Field> {
        let name = self.identifier()?;
        let is_it = |field: &&Field| field.name.as_deref() == Some(name);
        Some(self.interface.types.fields(record.base.declared()?).iter().find(is_it)?.clone())
    }

    /// Counts the elements in the braces at the cursor, if each is written out by itself.
    pub fn count_elements(&mut self, element: &Type) -> Parsed<u64> {
        self.expect("{")?;
        let mut count = 0;
        while !self.eat("}") {
            let is_string = self.token().ends_with('"');
            let is_one_element = match element {
                _ if matches!(self.token(), "[" | "") => false,
                Type::Array(inner, _) => self.token() == "{" || is_string && matches!(inner.base, Type::Scalar(_)),
                Type::Record(_) => self.token() == "{",
                Type::Vector(..) => self.token() == "{" || self.at_vector_literal(),
                _ => !is_string || matches!(element, Type::Pointer(_)),
            };
            if !is_one_element {
                return Err(self.unexpected("an element"));
            }
            self.skip_until(&[",", "}"])?;
            self.eat(",");
            count += 1;
        }
        Ok(count)
    }
}

fn target(ty: Qualified) -> Option<Qualified> {
    match ty.base {
        Type::Array(inner, _) | Type::Pointer(inner) => Some(*inner),
        _ => None,
    }
}
