//! A plain interpreter for expressions, and random ones for it to run.

use matchlight::SampleType::{self, F32, F64, I8, I16, I32, U8, U16, U32};
use matchlight::{Image, Sample};
use strum::VariantArray;

pub enum Expression {
    Whole(i32),
    Decimal(f64),
    Image(usize),
    Column,
    Pick(Box<Self>, Vec<usize>),
    /// An operator or a function.
    Apply(&'static str, Vec<Self>),
}

#[derive(Clone)]
pub struct Value {
    pub sample: SampleType,
    pub lanes: Vec<f64>,
}

/// The operators, from the loosest to the tightest.
const OPERATORS: [&[&str]; 8] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["|"],
    &["^"],
    &["&"],
    &["+", "-"],
    &["*", "/"],
];

fn holds_both(a: SampleType, b: SampleType) -> SampleType {
    let either = |sample| a == sample || b == sample;
    match () {
        () if a == b => a,
        () if either(F64) => F64,
        () if either(F32) => F32,
        () if either(U32) => {
            if either(U8) || either(U16) {
                U32
            } else {
                F64
            }
        }
        () if either(I32) => I32,
        () if either(U16) => {
            if either(U8) {
                U16
            } else {
                I32
            }
        }
        () => I16,
    }
}

fn saturate(value: f64, sample: SampleType) -> f64 {
    match sample {
        U8 => u8::saturating_from(value).into(),
        I8 => i8::saturating_from(value).into(),
        U16 => u16::saturating_from(value).into(),
        I16 => i16::saturating_from(value).into(),
        U32 => u32::saturating_from(value).into(),
        I32 => i32::saturating_from(value).into(),
        F32 => (value as f32).into(),
        _ => value,
    }
}

fn wrap(value: i128, sample: SampleType) -> f64 {
    match sample {
        U8 => (value as u8).into(),
        I8 => (value as i8).into(),
        U16 => (value as u16).into(),
        I16 => (value as i16).into(),
        U32 => (value as u32).into(),
        _ => (value as i32).into(),
    }
}

impl Expression {
    pub fn random(random: &mut fastrand::Rng, images: usize, depth: u32) -> Self {
        let count = |name, count, random: &mut fastrand::Rng| {
            Self::Apply(
                name,
                (0..count).map(|_| Self::random(random, images, depth - 1)).collect(),
            )
        };
        match if depth == 0 { random.u32(..6) } else { random.u32(4..20) } {
            0 => Self::Whole(random.i32(-9..300)),
            1 => Self::Decimal(f64::from(random.i32(-40..40)) / 8.0),
            2 => Self::Column,
            3..6 => Self::Image(random.usize(..images)),
            6 => Self::Pick(
                Box::new(Self::random(random, images, depth - 1)),
                (0..random.usize(1..4)).map(|_| random.usize(..2)).collect(),
            ),
            7 | 8 => count(random.choice(SampleType::VARIANTS).unwrap().into(), 1, random),
            9 | 10 => count(random.choice(["-", "~", "!", "abs", "floor"]).unwrap(), 1, random),
            11 | 12 => count(random.choice(["min", "max", "vec2"]).unwrap(), 2, random),
            13 => count(random.choice(["select", "clamp", "vec3"]).unwrap(), 3, random),
            14 | 15 => count(random.choice(["+", "-", "*", "/"]).unwrap(), 2, random),
            _ => count(random.choice(OPERATORS.concat()).unwrap(), 2, random),
        }
    }

    fn level(&self) -> usize {
        match self {
            Self::Apply(name, operands) if operands.len() == 2 => {
                OPERATORS.iter().position(|level| level.contains(name)).unwrap_or(9)
            }
            Self::Apply("-" | "~" | "!", _) | Self::Whole(_) | Self::Decimal(_) => 8,
            _ => 9,
        }
    }

    /// The expression, with no more brackets than precedence needs.
    pub fn text(&self) -> String {
        let within = |operand: &Self, level| {
            if operand.level() < level {
                format!("({})", operand.text())
            } else {
                operand.text()
            }
        };
        match self {
            Self::Whole(value) => value.to_string(),
            Self::Decimal(value) => format!("{value:?}"),
            Self::Image(index) => format!("in{index}"),
            Self::Column => "x".into(),
            Self::Pick(operand, lanes) => {
                format!(
                    "{}.{}",
                    within(operand, 9),
                    lanes.iter().map(|&lane| &"rgba"[lane..=lane]).collect::<String>()
                )
            }
            Self::Apply(name, operands) => match self.level() {
                9 => format!(
                    "{name}({})",
                    operands.iter().map(Self::text).collect::<Vec<_>>().join(", ")
                ),
                8 => format!("{name}{}", within(&operands[0], 8)),
                level => format!(
                    "{} {name} {}",
                    within(&operands[0], level + usize::from(level == 2)),
                    within(&operands[1], level + 1)
                ),
            },
        }
    }

    fn whole_literal(&self) -> Option<i32> {
        match self {
            Self::Whole(value) => Some(*value),
            Self::Apply("-", operands) if operands.len() == 1 => operands[0].whole_literal().map(|value| -value),
            _ => None,
        }
    }

    /// The value at pixel `x`, or `None` if the expression is ill-typed.
    pub fn evaluate(&self, images: &[Image], x: u32) -> Option<Value> {
        let scalar = |sample, value| {
            Some(Value {
                sample,
                lanes: vec![value],
            })
        };
        match self {
            Self::Whole(value) => scalar(I32, (*value).into()),
            Self::Decimal(value) => scalar(F32, *value),
            Self::Column => scalar(I32, x.into()),
            Self::Image(index) => {
                let image = &images[*index];
                Some(Value {
                    sample: image.sample_type(),
                    lanes: (0..image.channels())
                        .map(|channel| image.value(x, 0, channel))
                        .collect(),
                })
            }
            Self::Pick(operand, lanes) => {
                let value = operand.evaluate(images, x)?;
                Some(Value {
                    lanes: lanes
                        .iter()
                        .map(|&lane| value.lanes.get(lane).copied())
                        .collect::<Option<_>>()?,
                    ..value
                })
            }
            Self::Apply(name, operands) => {
                let mut values: Vec<_> = operands
                    .iter()
                    .map(|operand| operand.evaluate(images, x))
                    .collect::<Option<_>>()?;
                let meeting = if *name == "select" { 2 } else { values.len() };
                if values[..meeting].iter().any(|value| value.sample == U32) {
                    let literals = values
                        .iter_mut()
                        .zip(operands)
                        .filter(|(_, operand)| operand.whole_literal().is_some_and(|value| value >= 0));
                    literals.for_each(|(value, _)| value.sample = U32);
                }
                apply(
                    name,
                    &values,
                    values[..meeting].iter().map(|value| value.sample).reduce(holds_both)?,
                )
            }
        }
    }
}

fn apply(name: &str, values: &[Value], common: SampleType) -> Option<Value> {
    if let Some(count) = name.strip_prefix("vec") {
        let lanes: Vec<_> = values
            .iter()
            .flat_map(|value| &value.lanes)
            .map(|&lane| saturate(lane, common))
            .collect();
        return (lanes.len().to_string() == count).then_some(Value { sample: common, lanes });
    }
    let width = values.iter().map(|value| value.lanes.len()).max()?;
    let is_bitwise = ["~", "&", "|", "^"].contains(&name);
    if values
        .iter()
        .any(|value| ![1, width].contains(&value.lanes.len()) || (is_bitwise && [F32, F64].contains(&value.sample)))
    {
        return None;
    }
    let sample = match (name, values.len(), common) {
        ("-", 1, U32) => F64,
        ("-", 1, U8 | U16) | ("+" | "-" | "*" | "/", 2, U8 | I8 | U16 | I16) => I32,
        (_, _, F64) if is_bitwise => U32,
        ("!" | "&&" | "||" | "==" | "!=" | "<" | "<=" | ">" | ">=", ..) => U8,
        _ => name.parse().unwrap_or(common),
    };
    let lane = |lane: usize| {
        let raw = |index: usize| {
            values
                .get(index)
                .map_or(0.0, |value| value.lanes[lane % value.lanes.len()])
        };
        let [a, b, c] = [0, 1, 2].map(|index| saturate(raw(index), common));
        let (i, j) = (a as i128, b as i128);
        let number = |real: f64, whole: i128| {
            if [F32, F64].contains(&sample) {
                saturate(real, sample)
            } else {
                wrap(whole, sample)
            }
        };
        match name {
            "-" if values.len() == 1 => number(-a, -i),
            "+" => number(a + b, i.wrapping_add(j)),
            "-" => number(a - b, i.wrapping_sub(j)),
            "*" => number(a * b, i.wrapping_mul(j)),
            "/" => number(a / b, i.checked_div(j).unwrap_or(0)),
            "abs" => number(a.abs(), i.wrapping_abs()),
            "~" => wrap(!i, sample),
            "&" => wrap(i & j, sample),
            "|" => wrap(i | j, sample),
            "^" => wrap(i ^ j, sample),
            "!" => (a == 0.0).into(),
            "&&" => (a != 0.0 && b != 0.0).into(),
            "||" => (a != 0.0 || b != 0.0).into(),
            "==" => (a == b).into(),
            "!=" => (a != b).into(),
            "<" => (a < b).into(),
            "<=" => (a <= b).into(),
            ">" => (a > b).into(),
            ">=" => (a >= b).into(),
            "floor" => a.floor(),
            "min" => a.min(b),
            "max" => a.max(b),
            "clamp" => a.max(b).min(c),
            "select" => {
                if raw(2) == 0.0 {
                    a
                } else {
                    b
                }
            }
            _ => saturate(a, sample),
        }
    };
    Some(Value {
        sample,
        lanes: (0..width).map(lane).collect(),
    })
}
