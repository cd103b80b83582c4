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
    /// The least and the most that a whole number can be.
    ends: Option<[f64; 2]>,
    /// For integer arithmetic that has become f32, what it gives when it wraps.
    wrapped: Option<Box<Self>>,
}

impl Value {
    fn new(sample: SampleType, lanes: Vec<f64>, ends: Option<[f64; 2]>) -> Self {
        let ends = match ends {
            _ if is_float(sample) => ends,
            Some(ends) if holds(sample, ends) => Some(ends),
            _ => Some([-1e30, 1e30].map(|end| saturate(end, sample))),
        };
        Self {
            sample,
            lanes,
            ends,
            wrapped: None,
        }
    }
}

fn is_float(sample: SampleType) -> bool {
    [F32, F64].contains(&sample)
}

fn holds(sample: SampleType, ends: [f64; 2]) -> bool {
    ends.map(|end| saturate(end, sample)) == ends
}

/// Tries the operation at each corner of its operands' ranges.
fn ends_after(name: &str, values: &[Value]) -> Option<[f64; 2]> {
    let ends: Vec<_> = values
        .iter()
        .take(if name == "select" { 2 } else { 4 })
        .map(|value| value.ends)
        .collect::<Option<_>>()?;
    let mut results = Vec::new();
    for corner in 0..8 {
        let [a, b, c] = [0, 1, 2].map(|index| ends.get(index).map_or(0.0, |ends| ends[corner >> index & 1]));
        let unsigned: Vec<_> = ends.iter().filter(|ends| ends[0] >= 0.0).map(|ends| ends[1]).collect();
        results.extend(match name {
            "-" if ends.len() == 1 => vec![-a],
            "+" => vec![a + b],
            "-" => vec![a - b],
            "*" => vec![a * b],
            "abs" => vec![0.0, a.abs()],
            "div" => vec![0.0, a, if b < 0.0 { -a } else { a }],
            "floor" => vec![a],
            "min" => vec![a.min(b)],
            "max" => vec![a.max(b)],
            "clamp" => vec![a.max(b).min(c)],
            "select" | "vec2" | "vec3" => ends.concat(),
            "&" => vec![0.0, unsigned.into_iter().reduce(f64::min)?],
            "|" | "^" if unsigned.len() == 2 => vec![0.0, unsigned.iter().sum()],
            _ => vec![saturate(a, name.parse().ok().filter(|&sample| !is_float(sample))?)],
        });
    }
    Some([f64::min, f64::max].map(|outer| results.iter().copied().reduce(outer).unwrap()))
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
            11 | 12 => count(random.choice(["min", "max", "vec2", "div"]).unwrap(), 2, random),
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
        let whole = |value: f64, ends| Some(Value::new(I32, vec![value], Some(ends)));
        if let Some(value) = self.whole_literal() {
            return whole(value.into(), [value.into(); 2]);
        }
        match self {
            Self::Whole(_) => unreachable!(),
            Self::Decimal(value) => Some(Value::new(F32, vec![*value], None)),
            Self::Column => whole(x.into(), [0.0, 32_768.0]),
            Self::Image(index) => {
                let image = &images[*index];
                let lanes = (0..image.channels()).map(|channel| image.value(x, 0, channel));
                Some(Value::new(image.sample_type(), lanes.collect(), None))
            }
            Self::Pick(operand, lanes) => {
                let value = operand.evaluate(images, x)?;
                Some(Value {
                    lanes: lanes
                        .iter()
                        .map(|&lane| value.lanes.get(lane).copied())
                        .collect::<Option<_>>()?,
                    wrapped: None,
                    ..value
                })
            }
            Self::Apply(name, operands) => {
                let values: Vec<_> = operands
                    .iter()
                    .map(|operand| operand.evaluate(images, x))
                    .collect::<Option<_>>()?;
                operate(name, operands, &values)
            }
        }
    }
}

fn common_type(name: &str, operands: &[Expression], values: &[Value]) -> SampleType {
    let values = &values[..if name == "select" { 2 } else { values.len() }];
    let has_u32 = values.iter().any(|value| value.sample == U32);
    let types = values.iter().zip(operands).map(|(value, operand)| {
        let follows = has_u32 && operand.whole_literal().is_some_and(|value| value >= 0);
        if follows { U32 } else { value.sample }
    });
    types.reduce(holds_both).unwrap()
}

/// Chooses the type that the operation is done in.
fn operate(name: &str, operands: &[Expression], values: &[Value]) -> Option<Value> {
    let common = common_type(name, operands, values);
    let real = if values.iter().any(|value| value.sample == F64) {
        F64
    } else {
        F32
    };
    let wrapped: Vec<_> = values
        .iter()
        .map(|value| value.wrapped.as_deref().unwrap_or(value).clone())
        .collect();
    match name {
        "/" => apply(name, values, real),
        "div" if values.iter().any(|value| value.ends.is_none()) => apply("/", values, real),
        "~" | "&" | "|" | "^" => apply(name, &wrapped, common_type(name, operands, &wrapped)),
        "+" | "-" | "*" | "abs" => {
            let integers = if name == "abs" { values } else { &wrapped };
            let low_bits = apply(name, integers, common_type(name, operands, integers))?;
            if is_float(low_bits.sample) {
                return apply(name, values, common);
            }
            let ends = ends_after(name, values)?;
            let Some(sample) = [low_bits.sample, I32, U32]
                .into_iter()
                .find(|&sample| holds(sample, ends))
            else {
                let mut rounded = apply(name, values, F32)?;
                for (lane, &bits) in rounded.lanes.iter_mut().zip(&low_bits.lanes) {
                    if lane.abs() < 2_f64.powi(30) {
                        *lane = saturate(wrap(bits as i128, I32), F32);
                    }
                }
                rounded.wrapped = Some(Box::new(low_bits));
                return Some(rounded);
            };
            // Where a type holds the result, that is the exact one.
            let exact = if values.iter().any(|value| value.wrapped.is_some()) {
                low_bits.lanes.iter().map(|&lane| wrap(lane as i128, sample)).collect()
            } else {
                apply(name, values, F64)?.lanes
            };
            Some(Value::new(sample, exact, Some(ends)))
        }
        _ => apply(name, values, common),
    }
}

fn apply(name: &str, values: &[Value], common: SampleType) -> Option<Value> {
    if let Some(count) = name.strip_prefix("vec") {
        let lanes: Vec<_> = values
            .iter()
            .flat_map(|value| &value.lanes)
            .map(|&lane| saturate(lane, common))
            .collect();
        return (lanes.len().to_string() == count).then(|| Value::new(common, lanes, ends_after(name, values)));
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
        ("+" | "-" | "*" | "div", _, U8 | I8 | U16 | I16) => I32,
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
            "/" => saturate(a / b, sample),
            "div" if b == 0.0 => 0.0,
            "div" => number(saturate(a / b, sample).trunc(), i.checked_div(j).unwrap_or(0)),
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
    let operands: Vec<_> = values
        .iter()
        .map(|value| {
            if is_bitwise {
                Value::new(sample, Vec::new(), value.ends)
            } else {
                value.clone()
            }
        })
        .collect();
    Some(Value::new(
        sample,
        (0..width).map(lane).collect(),
        ends_after(name, &operands),
    ))
}
