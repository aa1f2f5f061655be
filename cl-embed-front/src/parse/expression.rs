//! Constant expressions, as array lengths, alignments and enumerators have them.

use super::number::Number;
use super::parser::{Parsed, Parser};
use super::types::Type;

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

    pub fn expression(&mut self) -> Parsed<Number> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.operand(condition.is_true(), Self::expression)?;
        self.expect(":")?;
        let otherwise = self.operand(!condition.is_true(), Self::expression)?;
        Ok(if condition.is_true() { then.beside(otherwise) } else { otherwise.beside(then) })
    }

    /// Parses an operand, which may divide by zero unless it `is_evaluated`.
    fn operand(&mut self, is_evaluated: bool, parse: impl FnOnce(&mut Self) -> Parsed<Number>) -> Parsed<Number> {
        let outer = self.is_evaluating;
        self.is_evaluating &= is_evaluated;
        let parsed = self.nested(parse);
        self.is_evaluating = outer;
        parsed
    }

    fn binary(&mut self, loosest: usize) -> Parsed<Number> {
        let mut left = self.nested(Self::unary)?;
        while let Some(level) = PRECEDENCE.iter().position(|operators| operators.contains(&self.token()))
            && level >= loosest
        {
            let place = self.place();
            let operator = self.lexer.advance();
            let is_decided = operator == if left.is_true() { "||" } else { "&&" };
            let right = self.operand(!is_decided, |parser| parser.binary(level + 1))?;
            let result = left.apply(operator, right).or((!self.is_evaluating).then_some(left));
            left = result.ok_or_else(|| {
                place.problem("this divides by zero, needs integers, or depends on the width of `long long`")
            })?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Number> {
        let place = self.place();
        let not_constant =
            || place.syntax_problem(format!("`{}` is not an integer constant that cl-embed can evaluate", place.token));
        match self.lexer.advance() {
            "+" => self.nested(Self::unary).map(Number::promoted),
            "-" => self.nested(Self::unary).map(Number::negated),
            "~" => self.nested(Self::unary).map(|operand| operand.with(!operand.value)),
            "!" => self.nested(Self::unary).map(|operand| Number::truth(!operand.is_true())),
            "(" if self.at_type() => {
                let ty = self.type_name()?;
                self.expect(")")?;
                let scalar = match ty.base {
                    Type::Scalar(scalar) if !scalar.is_half() => scalar,
                    Type::Enum(index) => self.interface.types.enums[index].arithmetic.ok_or_else(not_constant)?,
                    _ => return Err(not_constant()),
                };
                let operand = self.nested(Self::unary)?;
                if operand.can_become(scalar) { Ok(operand.cast(scalar)) } else { Err(not_constant()) }
            }
            "(" => self.expression().and_then(|value| self.expect(")").map(|()| value)),
            operator @ ("sizeof" | "_Alignof" | "__alignof__" | "__alignof" | "vec_step") => {
                let ty = self.nested(Self::operand_type)?;
                let layout = self.interface.types.layout(&ty, &place)?;
                let value = match (operator, ty.base) {
                    ("sizeof", _) => layout.size,
                    ("vec_step", Type::Vector(_, width)) => width.next_power_of_two(),
                    ("vec_step", _) => 1,
                    _ => layout.alignment,
                };
                Ok(Number::size(value))
            }
            "__builtin_offsetof" => self.nested(Self::member_offset).map(Number::size),
            token => self.constants.get(token).copied().or_else(|| Number::parse(token)).ok_or_else(not_constant),
        }
    }
}
