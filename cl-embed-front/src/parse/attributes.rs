//! The attributes that change a layout.

use super::parser::{Parsed, Parser};
use super::types::VECTOR_WIDTHS;
use super::{Place, Qualified, Type};

/// What a bare `aligned` means to clang.
const DEFAULT_ALIGNMENT: u64 = 16;
/// The most that Rust can align a type to.
const MAX_ALIGNMENT: u64 = 1 << 29;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Attributes {
    pub is_packed: bool,
    /// Whether it may declare a function of the driver's.
    pub may_be_foreign: bool,
    pub alignment: Option<u64>,
    vector_width: Option<u64>,
}

impl Attributes {
    /// Applies `ext_vector_type`.
    pub fn vectorise(&self, ty: Qualified, place: &Place) -> Qualified {
        let base = match (&ty.base, self.vector_width) {
            (_, None) => return ty,
            (Type::Scalar(scalar), Some(width)) if scalar.has_vectors() && VECTOR_WIDTHS.contains(&width) => {
                Type::Vector(scalar, width)
            }
            _ => Type::Unknown(Box::new(place.problem("this is not one of OpenCL's vector types"))),
        };
        Qualified { base, ..ty }
    }
}

impl Parser<'_> {
    pub fn at_attribute(&self) -> bool {
        matches!(self.token(), "__attribute__" | "__attribute" | "_Alignas" | "__declspec" | "__asm__" | "__asm")
    }

    /// Adds any attributes at the cursor to `attributes`.
    pub fn attributes(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        while self.at_attribute() {
            attributes.may_be_foreign |= self.token().contains("asm");
            match self.lexer.advance() {
                "_Alignas" => self.alignment(attributes)?,
                "__attribute__" | "__attribute" => self.attribute_list(attributes)?,
                _ => self.lexer.skip_group()?,
            }
        }
        Ok(())
    }

    fn attribute_list(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        self.expect("(")?;
        self.expect("(")?;
        while !self.eat(")") {
            match self.identifier().unwrap_or_default().trim_matches('_') {
                "overloadable" => attributes.may_be_foreign = true,
                "packed" => attributes.is_packed = true,
                "aligned" => self.alignment(attributes)?,
                "ext_vector_type" => attributes.vector_width = Some(self.parenthesised_size()?),
                // These make types that have no counterpart in the bindings.
                "vector_size" | "mode" => attributes.vector_width = Some(0),
                _ => {}
            }
            self.skip_until(&[",", ")"])?;
            if !self.eat(",") && self.token() != ")" {
                return Err(self.unexpected("`)`"));
            }
        }
        self.expect(")")
    }

    fn alignment(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        let place = self.place();
        let alignment = if self.token() == "(" { self.parenthesised_size()? } else { DEFAULT_ALIGNMENT };
        if !alignment.is_power_of_two() || alignment > MAX_ALIGNMENT {
            return Err(place.problem(format!("an alignment of {alignment} is not a power of two up to 2^29")));
        }
        attributes.alignment = attributes.alignment.max(Some(alignment));
        Ok(())
    }

    fn parenthesised_size(&mut self) -> Parsed<u64> {
        self.expect("(")?;
        // `_Alignas` also takes a type.
        let size = if self.at_type() {
            let (place, ty) = (self.place(), self.nested(Self::type_name)?);
            self.interface.types.layout(&ty, &place)?.alignment
        } else {
            self.size_expression()?
        };
        self.expect(")").map(|()| size)
    }
}
