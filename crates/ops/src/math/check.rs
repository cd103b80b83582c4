//! Gives each term its type and lanes, and lowers it to scalar instructions.

use matchlight_core::SampleType::{self, F32, F64, I32, U8, U32};
use matchlight_core::choice::Choice;
use matchlight_core::pixels::{LUMA, Layout, MAX_SIDE};
use matchlight_core::{Error, Result};
use strum::VariantArray;

use super::bounds::Bounds;
use super::diagnostic::{Checked, Span, mistake, suggestion};
use super::lexer::is_name;
use super::parser::Term;
use super::program::{Id, Instruction, Program};
use super::promotion::{arithmetic, bitwise, common, real};
use super::value::{Lanes, Value, as_bits, bounds_of, meet};

pub const GEOMETRY: [&str; 4] = ["x", "y", "width", "height"];
pub const REAL_FUNCTIONS: [&str; 19] = [
    "sqrt", "exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "sinh",
    "cosh", "tanh", "asinh", "acosh", "atanh",
];
/// The other functions, with the arguments that each takes.
const OTHER_FUNCTIONS: [(&str, &str); 15] = [
    ("abs", "a"),
    ("floor", "a"),
    ("luma", "a"),
    ("div", "a, b"),
    ("min", "a, b"),
    ("max", "a, b"),
    ("hypot", "a, b"),
    ("atan2", "y, x"),
    ("pow", "base, exponent"),
    ("clamp", "a, low, high"),
    ("mix", "a, b, share"),
    ("select", "if_false, if_true, condition"),
    ("vec2", "r, g"),
    ("vec3", "r, g, b"),
    ("vec4", "r, g, b, a"),
];

struct Checker<'a> {
    images: &'a [(&'a str, Layout)],
    program: Program,
    /// The term being checked.
    span: Span,
}

pub fn check_names(images: &[(&str, Layout)]) -> Result<()> {
    for (index, (name, _)) in images.iter().enumerate() {
        let problem = match () {
            () if !is_name(name) => "is not a name. Use letters, digits and `_`, starting with a letter",
            () if GEOMETRY.contains(name) => "is built in. Give the image another name",
            () if images[..index].iter().any(|(earlier, _)| earlier == name) => "names two images. Rename one",
            () => continue,
        };
        return Err(Error::input(format!("`{name}` {problem}.")));
    }
    Ok(())
}

pub fn check(terms: &[(Term<'_>, Span)], images: &[(&str, Layout)], has_f64: bool) -> Checked<Program> {
    let mut checker = Checker {
        images,
        program: Program::default(),
        span: 0..0,
    };
    let mut stack = Vec::new();
    for (term, span) in terms {
        checker.span = span.clone();
        let (operands, known) = (
            stack.split_off(stack.len() - term.operands()),
            checker.program.instructions.len(),
        );
        stack.push(match *term {
            Term::Number { value, is_decimal } => Value::literal(value, is_decimal),
            Term::Name(name) => checker.name(name)?,
            Term::Pick(channels) => checker.pick(&operands[0], channels)?,
            Term::Unary(symbol) => checker.unary(symbol, &operands)?,
            Term::Binary { symbol, .. } => checker.binary(symbol, &operands)?,
            Term::Call { name, .. } => checker.call(name, &operands)?,
        });
        if !has_f64
            && checker.program.instructions[known..]
                .iter()
                .any(|&(_, sample)| sample == F64)
        {
            return mistake(
                span,
                "this needs f64, which this adapter lacks",
                "Use `f32(...)`, or an adapter that has it.",
            );
        }
    }
    checker.program.result = checker.lanes(&stack[0], stack[0].sample);
    Ok(checker.program)
}

fn function_names() -> impl Iterator<Item = &'static str> {
    REAL_FUNCTIONS
        .into_iter()
        .chain(OTHER_FUNCTIONS.map(|(name, _)| name))
        .chain(SampleType::VARIANTS.iter().map(|sample| sample.name()))
}

impl Checker<'_> {
    /// The value's lanes, cast to `sample`.
    fn lanes(&mut self, value: &Value, sample: SampleType) -> Vec<Id> {
        let chosen_lanes = match &value.lanes {
            Lanes::Literal(literal) if sample == F64 => {
                return vec![self.program.push(Instruction::Literal(*literal), F64)];
            }
            Lanes::Literal(literal) => vec![self.program.push(Instruction::Literal(*literal), value.sample)],
            Lanes::Computed(lanes) => lanes.clone(),
        };
        chosen_lanes
            .into_iter()
            .map(|lane| {
                if value.sample == sample {
                    lane
                } else {
                    self.program.push(Instruction::Cast(lane), sample)
                }
            })
            .collect()
    }

    fn cast(&mut self, value: &Value, sample: SampleType) -> Value {
        let bounds = value.bounds.filter(|_| !sample.is_float());
        Value::computed(
            sample,
            self.lanes(value, sample),
            bounds.map(|bounds| bounds.saturated(sample)),
        )
    }

    fn wrap(&mut self, value: &Value, sample: SampleType) -> Value {
        let lanes = self
            .lanes(value, value.sample)
            .into_iter()
            .map(|lane| self.program.push(Instruction::Wrap(lane), sample));
        Value::computed(sample, lanes.collect(), value.bounds)
    }

    /// Calls `function` lane by lane, on operands cast to `from`. One lane spreads over many.
    fn apply(
        &mut self,
        function: &'static str,
        operands: &[Value],
        from: SampleType,
        to: SampleType,
    ) -> Checked<Value> {
        let width = operands.iter().map(Value::width).max().unwrap_or(1);
        if let Some(other) = operands
            .iter()
            .map(Value::width)
            .find(|&other| other != 1 && other != width)
        {
            let advice = format!(
                "Pick channels, as in `a.{}`, so that the counts agree.",
                &"rgba"[..other]
            );
            return mistake(
                &self.span,
                format!("one value here has {width} channels and another has {other}"),
                advice,
            );
        }
        let bounds = bounds_of(operands).and_then(|bounds| Bounds::after(function, &bounds));
        let operands: Vec<_> = operands.iter().map(|operand| self.lanes(operand, from)).collect();
        let call = |lane: usize| {
            Instruction::Call(
                function,
                operands.iter().map(|lanes| lanes[lane % lanes.len()]).collect(),
            )
        };
        let lanes = (0..width).map(|lane| self.program.push(call(lane), to)).collect();
        Ok(Value::computed(to, lanes, bounds))
    }

    fn apply_in(
        &mut self,
        function: &'static str,
        operands: &[Value],
        rule: fn(SampleType, SampleType) -> SampleType,
    ) -> Checked<Value> {
        let sample = meet(operands, rule);
        self.apply(function, operands, sample, sample)
    }

    /// Calls `function` in a type that holds every result that the operands can give, or else in f32.
    fn apply_without_overflow(
        &mut self,
        function: &'static str,
        operands: &[Value],
        rule: fn(SampleType, SampleType) -> SampleType,
    ) -> Checked<Value> {
        let integers = if function == "abs" {
            operands.to_vec()
        } else {
            as_bits(operands)
        };
        let usual = meet(&integers, rule);
        if usual.is_float() {
            return self.apply_in(function, operands, rule);
        }
        // The low 32 bits are right even if an operand or the result does not fit the usual type.
        let low_bits = self.apply(function, &integers, usual, usual)?;
        let bounds = bounds_of(operands).and_then(|bounds| Bounds::after(function, &bounds));
        let holds = |&sample: &SampleType| bounds.is_some_and(|bounds| bounds.fit(sample));
        if let Some(sample) = [usual, I32, U32].into_iter().find(holds) {
            return Ok(Value {
                bounds,
                ..self.wrap(&low_bits, sample)
            });
        }
        let rounded = self.apply(function, operands, F32, F32)?;
        let signed_bits = self.wrap(&low_bits, I32);
        Ok(Value {
            bounds,
            low_bits: Some(Box::new(low_bits)),
            ..self.apply("exact_if_small", &[rounded, signed_bits], F32, F32)?
        })
    }

    fn truth(&mut self, value: &Value) -> Checked<Value> {
        self.apply("truth", std::slice::from_ref(value), value.sample, U8)
    }

    fn name(&mut self, name: &str) -> Checked<Value> {
        if let Some(index) = GEOMETRY.iter().position(|&known| known == name) {
            let lane = self.program.push(Instruction::Geometry(index), I32);
            return Ok(Value::computed(
                I32,
                vec![lane],
                Some(Bounds::new(0.0, MAX_SIDE.into())),
            ));
        }
        let names = self.images.iter().map(|&(name, _)| name);
        let Some(index) = names.clone().position(|known| known == name) else {
            if function_names().any(|function| function == name) {
                return mistake(
                    &self.span,
                    format!("`{name}` is a function"),
                    format!("Call it, as in `{name}(a)`."),
                );
            }
            let listed = || {
                format!(
                    "The names here are: {}.",
                    names.clone().chain(GEOMETRY).collect::<Vec<_>>().join(", ")
                )
            };
            return mistake(
                &self.span,
                "no image has this name",
                suggestion(name, names.clone().chain(GEOMETRY)).unwrap_or_else(listed),
            );
        };
        let image = self
            .program
            .images
            .iter()
            .position(|&used| used == index)
            .unwrap_or_else(|| {
                self.program.images.push(index);
                self.program.images.len() - 1
            });
        let Layout { channels, sample, .. } = self.images[index].1;
        let lanes = (0..channels)
            .map(|channel| self.program.push(Instruction::Load { image, channel }, sample))
            .collect();
        Ok(Value::computed(sample, lanes, None))
    }

    fn pick(&mut self, value: &Value, channels: &str) -> Checked<Value> {
        let lanes = self.lanes(value, value.sample);
        let lane = |letter: char| match letter {
            'a' if lanes.len() == 2 => Some(lanes[1]),
            _ => lanes.get("rgba".find(letter).or("xyzw".find(letter))?).copied(),
        };
        match channels.chars().map(lane).collect::<Option<Vec<_>>>() {
            Some(picked) if picked.len() <= 4 => Ok(Value::computed(value.sample, picked, value.bounds)),
            _ => {
                let problem = format!("these are not channels of a value that has {}", lanes.len());
                mistake(
                    &self.span,
                    problem,
                    format!("Pick one to four of the letters `{}`.", &"rgba"[..lanes.len()]),
                )
            }
        }
    }

    fn require_integers(&self, symbol: &str, operands: &[Value]) -> Checked<()> {
        let Some(float) = operands.iter().find(|operand| operand.sample.is_float()) else {
            return Ok(());
        };
        let advice = if symbol == "^" {
            "For a power, use `pow(a, b)`."
        } else {
            "Cast first, as in `i32(a)`."
        };
        mistake(
            &self.span,
            format!("`{symbol}` works on the bits of integers, and this is {}", float.sample),
            advice,
        )
    }

    fn unary(&mut self, symbol: &str, operands: &[Value]) -> Checked<Value> {
        let sample = operands[0].sample;
        match (symbol, &operands[0].lanes) {
            ("-", &Lanes::Literal(value)) if sample.is_float() => Ok(Value::literal(-value, true)),
            ("-", &Lanes::Literal(value)) if (-2_147_483_647.0..=2_147_483_648.0).contains(&value) => {
                Ok(Value::literal(0.0 - value, false))
            }
            ("-", _) => self.apply_without_overflow("negate", operands, |sample, _| common(sample, I32)),
            ("~", _) => {
                let operands = as_bits(operands);
                self.require_integers(symbol, &operands)?;
                let sample = operands[0].sample;
                let inverted = self.apply("invert", &operands, sample, sample)?;
                Ok(self.wrap(&inverted, sample))
            }
            _ => self
                .truth(&operands[0])
                .and_then(|truth| self.apply("is_zero", &[truth], U8, U8)),
        }
    }

    fn binary(&mut self, symbol: &str, operands: &[Value]) -> Checked<Value> {
        let function = match symbol {
            "+" => "add",
            "-" => "subtract",
            "*" => "multiply",
            "/" => "ratio",
            "&" | "&&" => "and",
            "|" | "||" => "or",
            "^" => "xor",
            "==" => "equal",
            "!=" => "unequal",
            "<" => "less",
            "<=" => "at_most",
            ">" => "greater",
            _ => "at_least",
        };
        match symbol {
            "+" | "-" | "*" => self.apply_without_overflow(function, operands, arithmetic),
            "/" => self.apply_in(function, operands, real),
            "&&" | "||" => {
                let truths = [self.truth(&operands[0])?, self.truth(&operands[1])?];
                self.apply(function, &truths, U8, U8)
            }
            "&" | "|" | "^" => {
                let operands = &as_bits(operands);
                self.require_integers(symbol, operands)?;
                let sample = meet(operands, bitwise);
                let patterns = [self.wrap(&operands[0], sample), self.wrap(&operands[1], sample)];
                self.apply(function, &patterns, sample, sample)
            }
            _ => self.apply(function, operands, meet(operands, common), U8),
        }
    }

    fn call(&mut self, name: &str, arguments: &[Value]) -> Checked<Value> {
        let Some(name) = function_names().find(|&known| known == name) else {
            let listed = || {
                format!(
                    "The functions are: {}.",
                    function_names().collect::<Vec<_>>().join(", ")
                )
            };
            return mistake(
                &self.span,
                "there is no such function",
                suggestion(name, function_names()).unwrap_or_else(listed),
            );
        };
        let usage = OTHER_FUNCTIONS
            .iter()
            .find(|&&(known, _)| known == name)
            .map_or("a", |&(_, usage)| usage);
        let (wanted, is_vector) = (usage.split(',').count(), name.starts_with("vec"));
        let given = if is_vector {
            arguments.iter().map(Value::width).sum()
        } else {
            arguments.len()
        };
        if given != wanted && !(is_vector && given == 1) {
            return mistake(
                &self.span,
                format!("`{name}` takes {wanted}, not {given}"),
                format!("Write `{name}({usage})`."),
            );
        }
        if let Ok(sample) = name.parse() {
            return Ok(self.cast(&arguments[0], sample));
        }
        match name {
            "abs" => self.apply_without_overflow(name, arguments, common),
            "div" if bounds_of(arguments).is_some() => self.apply_in(name, arguments, arithmetic),
            "div" => self.apply_in("ratio", arguments, real),
            "floor" | "min" | "max" | "clamp" => self.apply_in(name, arguments, common),
            "select" => {
                let (sample, condition) = (meet(&arguments[..2], common), self.truth(&arguments[2])?);
                self.apply(
                    name,
                    &[arguments[0].clone(), arguments[1].clone(), condition],
                    sample,
                    sample,
                )
            }
            "luma" => self.luma(&arguments[0]),
            _ if is_vector => {
                let sample = meet(arguments, common);
                let lanes: Vec<_> = arguments
                    .iter()
                    .flat_map(|argument| self.lanes(argument, sample))
                    .collect();
                let bounds = bounds_of(arguments).map(|bounds| Bounds::union(&bounds));
                Ok(Value::computed(
                    sample,
                    lanes.into_iter().cycle().take(wanted).collect(),
                    bounds,
                ))
            }
            _ => self.apply_in(name, arguments, real),
        }
    }

    fn luma(&mut self, colour: &Value) -> Checked<Value> {
        let sample = real(colour.sample, F32);
        let channels: Vec<_> = self
            .lanes(colour, sample)
            .into_iter()
            .map(|lane| Value::computed(sample, vec![lane], None))
            .collect();
        if channels.len() < 3 {
            return Ok(channels[0].clone());
        }
        let operands: Vec<_> = channels
            .into_iter()
            .take(3)
            .chain(LUMA.map(|share| Value::literal(share, true)))
            .collect();
        self.apply("dot", &operands, sample, sample)
    }
}
