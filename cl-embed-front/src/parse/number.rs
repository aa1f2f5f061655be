//! C's arithmetic on constants.

use super::types::Scalar;
use crate::reference::MATHS;

/// Each with whether it is a `double`.
const LIMITS: [(&str, f64, bool); 10] = [
    ("FLT_MAX", f32::MAX as f64, false),
    ("MAXFLOAT", f32::MAX as f64, false),
    ("FLT_MIN", f32::MIN_POSITIVE as f64, false),
    ("FLT_EPSILON", f32::EPSILON as f64, false),
    ("INFINITY", f64::INFINITY, false),
    ("HUGE_VALF", f64::INFINITY, false),
    ("DBL_MAX", f64::MAX, true),
    ("DBL_MIN", f64::MIN_POSITIVE, true),
    ("DBL_EPSILON", f64::EPSILON, true),
    ("HUGE_VAL", f64::INFINITY, true),
];

/// A value with its C type, as arithmetic widens it.
#[derive(Clone, Copy, Debug)]
pub struct Number {
    /// For a float, its whole part.
    pub value: i128,
    /// A `float`, or if it is long a `double`.
    pub real: Option<f64>,
    is_long: bool,
    is_unsigned: bool,
    /// The type that it was last cast to, until arithmetic widens it.
    cast_to: Option<&'static Scalar>,
    upper: Upper,
}

/// The upper half of a `long long`, which has 128 bits in some compilers and 64 in others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Upper {
    /// The type is another.
    Absent,
    /// The value is the same in both.
    Plain,
    /// Only its lower half is.
    Lost,
}

impl Number {
    /// The value as the first of `int`, `uint`, `long` and `ulong` that holds it.
    pub fn smallest(value: i128) -> Self {
        let is_long = i32::try_from(value).is_err() && u32::try_from(value).is_err();
        Self {
            value,
            real: None,
            is_long,
            is_unsigned: value > if is_long { i64::MAX.into() } else { i32::MAX.into() },
            cast_to: None,
            upper: Upper::Absent,
        }
    }

    pub fn size(value: u64) -> Self {
        Self { value: value.into(), real: None, is_long: true, is_unsigned: true, cast_to: None, upper: Upper::Absent }
    }

    fn float(real: f64, is_long: bool) -> Self {
        let real = if is_long { real } else { f64::from(real as f32) };
        Self { value: real as i128, real: Some(real), is_long, is_unsigned: false, cast_to: None, upper: Upper::Absent }
    }

    fn as_real(self) -> f64 {
        self.real.unwrap_or(self.value as f64)
    }

    pub fn is_true(self) -> bool {
        self.as_real() != 0.0
    }

    pub fn negated(self) -> Self {
        self.real.map_or(self.with(-self.value), |real| Self::float(-real, self.is_long))
    }

    /// The Rust type.
    pub fn primitive(self) -> &'static str {
        let names = if self.real.is_some() {
            ["f32", "f64"]
        } else if self.is_unsigned {
            ["u32", "u64"]
        } else {
            ["i32", "i64"]
        };
        self.cast_to.map_or(names[usize::from(self.is_long)], |scalar| scalar.primitive)
    }

    /// Its value in the type that it shares with `other`, as `?:` gives it.
    pub fn beside(self, other: Self) -> Self {
        // Adding a negative zero changes no float.
        let zero = other.real.map_or(other.with(0), |_| Self::float(-0.0, other.is_long));
        if self.real.is_some() && other.real.is_none() {
            return self;
        }
        self.apply("+", zero).unwrap_or(self)
    }

    pub fn cast(self, scalar: &'static Scalar) -> Self {
        if scalar.primitive.starts_with('f') {
            return Self::float(self.as_real(), scalar.size == 8);
        }
        let value = if scalar.name == "bool" { self.is_true().into() } else { self.value };
        let is_unsigned = scalar.primitive.starts_with('u');
        Self {
            value: wrap(value, scalar.size * 8, is_unsigned),
            real: None,
            is_long: scalar.size == 8,
            is_unsigned: is_unsigned && scalar.size >= 4,
            cast_to: Some(scalar),
            upper: Upper::Absent,
        }
    }

    pub fn with(self, exact: i128) -> Self {
        let value = wrap(exact, if self.is_long { 64 } else { 32 }, self.is_unsigned);
        let upper = if self.upper == Upper::Plain && value != exact { Upper::Lost } else { self.upper };
        Self { value, upper, ..self.promoted() }
    }

    /// Whether compilers agree on its value as this type.
    pub fn can_become(self, scalar: &Scalar) -> bool {
        self.upper != Upper::Lost || !scalar.primitive.starts_with('f') && scalar.name != "bool"
    }

    pub fn promoted(self) -> Self {
        Self { cast_to: None, ..self }
    }

    pub fn truth(value: bool) -> Self {
        Self::smallest(value.into())
    }

    pub fn apply(self, operator: &str, other: Self) -> Option<Self> {
        let upper = self.upper.max(other.upper);
        let keeps_lower_half =
            matches!(operator, "+" | "-" | "*" | "&" | "|" | "^" | "<<") && self.real.or(other.real).is_none();
        if upper == Upper::Lost && !keeps_lower_half {
            return None;
        }
        if self.real.is_some() || other.real.is_some() {
            let is_long = [self, other].iter().any(|side| side.real.is_some() && side.is_long);
            let [left, right] = [self, other].map(|side| Self::float(side.as_real(), is_long).as_real());
            let (either, both) = (left != 0.0 || right != 0.0, left != 0.0 && right != 0.0);
            let tests = [("<", left < right), (">", left > right), ("<=", left <= right), (">=", left >= right)];
            let tests = [tests, [("==", left == right), ("!=", left != right), ("||", either), ("&&", both)]];
            if let Some((_, holds)) = tests.as_flattened().iter().find(|(own, _)| *own == operator) {
                return Some(Self::truth(*holds));
            }
            let results = [("+", left + right), ("-", left - right), ("*", left * right), ("/", left / right)];
            let result = results.into_iter().find(|(own, result)| *own == operator && result.is_finite());
            return result.map(|(_, result)| Self::float(result, is_long));
        }
        let is_long = self.is_long || other.is_long;
        let is_unsigned = [self, other].iter().any(|side| side.is_unsigned && side.is_long == is_long);
        let common = Self { value: 0, real: None, is_long, is_unsigned, cast_to: None, upper };
        let [left, right] = [self, other].map(|side| common.with(side.value));
        let common = Self { upper: left.upper.max(right.upper), ..common };
        let is_shift = matches!(operator, "<<" | ">>");
        if is_shift && self.upper != Upper::Absent && !(0..64).contains(&other.value)
            || !is_shift && !keeps_lower_half && common.upper == Upper::Lost
        {
            return None;
        }
        let (left, right) = (left.value, right.value);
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

    pub fn parse(token: &str) -> Option<Self> {
        if let Some(character) = token.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
            return character_value(character).map(|byte| Self::smallest((byte as i8).into()));
        }
        if let Some(name) = token.strip_prefix("M_") {
            let (_, value) = MATHS.iter().find(|(known, _)| *known == name.trim_end_matches("_F"))?;
            return Some(Self::float(*value, !name.ends_with("_F")));
        }
        if let Some((_, value, is_long)) = LIMITS.iter().find(|(name, ..)| *name == token) {
            return Some(Self::float(*value, *is_long));
        }
        let token = token.to_ascii_lowercase();
        if let Some((digits, exponent)) = token.strip_prefix("0x").and_then(|rest| rest.split_once('p')) {
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64;
            let power = exponent.trim_end_matches('f').parse::<i16>().map(i32::from).ok()? - 4 * fraction.len() as i32;
            // In two steps, as the power alone can be out of range.
            return Some(Self::float(
                mantissa * 2f64.powi(power / 2) * 2f64.powi(power - power / 2),
                !exponent.ends_with('f'),
            ));
        }
        if token.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            && !token.starts_with("0x")
            && token.contains(['.', 'e'])
        {
            let single = token.strip_suffix('f').map(|digits| digits.parse::<f32>().map(f64::from));
            let real = single.clone().unwrap_or_else(|| token.parse()).ok().filter(|real| real.is_finite())?;
            return Some(Self::float(real, single.is_none()));
        }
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
        let upper = if token.contains("ll") { Upper::Plain } else { Upper::Absent };
        Some(Self { value: value.into(), real: None, is_long, is_unsigned, cast_to: None, upper })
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
