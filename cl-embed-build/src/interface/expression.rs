//! Integer constant expressions, as array lengths, alignments and enumerators have them.

use super::parser::{Parsed, Parser};
use super::{Scalar, Type};

/// A value with its C type, which is never narrower than `int`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Integer {
    pub value: i128,
    is_long: bool,
    is_unsigned: bool,
}

impl Integer {
    /// The value as the first of `int`, `uint`, `long` and `ulong` that holds it.
    pub fn smallest(value: i128) -> Self {
        let is_long = i32::try_from(value).is_err() && u32::try_from(value).is_err();
        Self { value, is_long, is_unsigned: value > if is_long { i64::MAX.into() } else { i32::MAX.into() } }
    }

    pub fn cast(value: i128, scalar: &Scalar) -> Self {
        let is_unsigned = scalar.primitive.starts_with('u');
        Self {
            value: wrap(value, scalar.size * 8, is_unsigned),
            is_long: scalar.size == 8,
            is_unsigned: is_unsigned && scalar.size >= 4,
        }
    }

    fn with(self, value: i128) -> Self {
        Self { value: wrap(value, if self.is_long { 64 } else { 32 }, self.is_unsigned), ..self }
    }

    fn truth(value: bool) -> Self {
        Self::smallest(value.into())
    }

    fn apply(self, operator: &str, other: Self) -> Option<Self> {
        let is_long = self.is_long || other.is_long;
        let is_unsigned = [self, other].iter().any(|side| side.is_unsigned && side.is_long == is_long);
        let common = Self { value: 0, is_long, is_unsigned };
        let (left, right) = (common.with(self.value).value, common.with(other.value).value);
        // OpenCL C takes a shift count modulo the width.
        let shift = other.value & if self.is_long { 63 } else { 31 };
        Some(match operator {
            "*" => common.with(left.wrapping_mul(right)),
            "/" => common.with(left.checked_div(right)?),
            "%" => common.with(left.checked_rem(right)?),
            "+" => common.with(left + right),
            "-" => common.with(left - right),
            "&" => common.with(left & right),
            "^" => common.with(left ^ right),
            "|" => common.with(left | right),
            "<<" => self.with(self.value << shift),
            ">>" => self.with(self.value >> shift),
            "<" => Self::truth(left < right),
            ">" => Self::truth(left > right),
            "<=" => Self::truth(left <= right),
            ">=" => Self::truth(left >= right),
            "==" => Self::truth(left == right),
            "!=" => Self::truth(left != right),
            "&&" => Self::truth(left != 0 && right != 0),
            _ => Self::truth(left != 0 || right != 0),
        })
    }

    fn parse(token: &str) -> Option<Self> {
        if let Some(character) = token.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
            return character_value(character).map(|byte| Self::smallest((byte as i8).into()));
        }
        let token = token.to_ascii_lowercase();
        let digits = token.trim_end_matches(['u', 'l']);
        let (radix, digits) = match digits.split_at_checked(2) {
            Some(("0x", rest)) => (16, rest),
            Some(("0b", rest)) => (2, rest),
            _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
        };
        let value = u64::from_str_radix(digits, radix).ok()?;
        let says_unsigned = token.contains('u');
        let is_long = token.contains('l')
            || value > if radix == 10 && !says_unsigned { i32::MAX as u64 } else { u32::MAX.into() };
        let is_unsigned = says_unsigned || value > if is_long { i64::MAX as u64 } else { i32::MAX as u64 };
        Some(Self { value: value.into(), is_long, is_unsigned })
    }
}

fn wrap(value: i128, bits: u64, is_unsigned: bool) -> i128 {
    let unused = 128 - bits;
    if is_unsigned { ((value as u128) << unused >> unused) as i128 } else { value << unused >> unused }
}

fn character_value(text: &str) -> Option<u8> {
    match text.as_bytes() {
        [plain] | [b'\\', plain @ (b'\\' | b'\'' | b'"' | b'?')] => Some(*plain),
        [b'\\', b'x', ..] => u8::from_str_radix(&text[2..], 16).ok(),
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&text[1..], 8).ok(),
        [b'\\', letter] => b"abtnvfr".iter().position(|known| known == letter).map(|position| 7 + position as u8),
        _ => None,
    }
}

/// Binary operators, loosest first.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

impl Parser<'_> {
    pub fn size_expression(&mut self) -> Parsed<u64> {
        let place = self.place();
        let value = self.expression()?.value;
        value.try_into().map_err(|_| place.problem(format!("a size cannot be {value}")))
    }

    pub fn expression(&mut self) -> Parsed<Integer> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::expression)?;
        Ok(if condition.value != 0 { then } else { otherwise })
    }

    fn binary(&mut self, loosest: usize) -> Parsed<Integer> {
        let mut left = self.nested(Self::unary)?;
        while let Some(level) = PRECEDENCE.iter().position(|operators| operators.contains(&self.token()))
            && level >= loosest
        {
            let place = self.place();
            let operator = self.lexer.advance();
            left = left.apply(operator, self.binary(level + 1)?).ok_or_else(|| place.problem("division by zero"))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Integer> {
        let place = self.place();
        let not_constant =
            || place.syntax_problem(format!("`{}` is not an integer constant that cl-embed can evaluate", place.token));
        match self.lexer.advance() {
            "+" => self.nested(Self::unary),
            "-" => self.nested(Self::unary).map(|operand| operand.with(-operand.value)),
            "~" => self.nested(Self::unary).map(|operand| operand.with(!operand.value)),
            "!" => self.nested(Self::unary).map(|operand| Integer::truth(operand.value == 0)),
            "(" if self.at_type() => {
                let ty = self.type_name()?;
                self.expect(")")?;
                let scalar = match ty.base {
                    Type::Scalar(scalar) => scalar,
                    Type::Enum(index) => self.types.enums[index].scalar.clone()?,
                    _ => return Err(not_constant()),
                };
                self.nested(Self::unary).map(|operand| Integer::cast(operand.value, scalar))
            }
            "(" => self.expression().and_then(|value| self.expect(")").map(|()| value)),
            operator @ ("sizeof" | "_Alignof" | "__alignof__" | "__alignof" | "vec_step") => {
                let ty = self.nested(Self::operand_type)?;
                let layout = self.types.layout(&ty, &place)?;
                let value = match (operator, ty.base) {
                    ("sizeof", _) => layout.size,
                    ("vec_step", Type::Vector(_, width)) => width.next_power_of_two(),
                    ("vec_step", _) => 1,
                    _ => layout.alignment,
                };
                Ok(Integer { value: value.into(), is_long: true, is_unsigned: true })
            }
            token => self.constants.get(token).copied().or_else(|| Integer::parse(token)).ok_or_else(not_constant),
        }
    }
}
