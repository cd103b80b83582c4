//! Pixel math against an interpreter and libm.

use matchlight::SampleType::{self, F32, F64, I8, I16, I32, U8, U16, U32};
use matchlight::{ErrorKind, Image};
use matchlight_ops::math::check_expression;
use strum::VariantArray;

use crate::reference::math::Expression;
use crate::support::{Folder, coins, device, gpu, image, noise, small_gpu, values};

fn row(sample: SampleType, values: &[f64]) -> Image {
    image(sample, [values.len() as u32, 1, 1], |x, _, _| values[x as usize])
}

/// The float types that this adapter computes in. `machines.rs` tests what becomes of f64 elsewhere.
fn floats() -> &'static [SampleType] {
    if device().has_f64() { &[F32, F64] } else { &[F32] }
}

fn is_close(found: f64, expected: f64, relative: f64, absolute: f64) -> bool {
    found == expected
        || (found.is_nan() && expected.is_nan())
        || (expected.is_finite() && (found - expected).abs() <= (relative * expected.abs()).max(absolute))
}

#[test]
fn random_expressions_agree_with_the_interpreter() {
    let mut random = fastrand::Rng::with_seed(1);
    // Floats are eighths, so that fusing a multiply and an add rarely changes a rounding.
    let make = |(index, &sample): (usize, &SampleType)| match sample {
        F32 | F64 => image(sample, [23, 1, [3, 1][index % 2]], |_, _, _| {
            f64::from(random.i32(-900..900)) / 8.0
        }),
        _ => noise(sample, [23, 1, [1, 1, 2, 1, 4, 1][index]], 1),
    };
    let images: Vec<_> = SampleType::VARIANTS.iter().enumerate().map(make).collect();
    let names: Vec<_> = (0..images.len()).map(|index| format!("in{index}")).collect();
    let named: Vec<_> = names.iter().map(String::as_str).zip(&images).collect();
    let typed: Vec<_> = named
        .iter()
        .map(|&(name, image)| (name, image.sample_type(), image.channels()))
        .collect();
    let (mut run, mut refused) = (0, 0);
    for round in 0..5000 {
        let expression = Expression::random(&mut random, images.len(), 1 + round % 3);
        let (text, expected) = (expression.text(), expression.evaluate(&images, 0));
        assert_eq!(
            check_expression(&text, &typed).ok(),
            expected.as_ref().map(|value| (value.sample, value.lanes.len() as u32)),
            "{text}"
        );
        refused += u32::from(expected.is_none());
        let reads_f64 = named
            .iter()
            .any(|(name, image)| image.sample_type() == F64 && text.contains(name));
        if expected.is_some() && run < 200 && (device().has_f64() || !reads_f64) {
            let found = match gpu().math(&text, &named) {
                Err(error) if !device().has_f64() && error.to_string().contains("needs f64") => continue,
                found => found.unwrap(),
            };
            run += 1;
            let expected = (0..23).flat_map(|x| expression.evaluate(&images, x).unwrap().lanes);
            let relative = match found.sample_type() {
                F32 => 1e-6,
                F64 => 1e-14,
                _ => 0.0,
            };
            for (found, expected) in values(&found).into_iter().zip(expected) {
                assert!(
                    is_close(found, expected, relative, 0.0),
                    "{text}: {found}, not {expected}"
                );
            }
        }
    }
    assert!(run == 200 && refused > 500, "{run} run, {refused} refused");
}

#[test]
fn every_type_and_lane_count_passes_through() {
    for (&sample, channels) in SampleType::VARIANTS
        .iter()
        .flat_map(|sample| (1..=4).map(move |channels| (sample, channels)))
    {
        let source = noise(sample, [19, 5, channels], 1);
        let kept = if sample == F64 && !device().has_f64() {
            F32
        } else {
            sample
        };
        let expected = image(kept, [19, 5, channels], |x, y, channel| source.value(x, y, channel));
        assert_eq!(gpu().math("a", &[("a", &source)]).unwrap(), expected);
    }
}

type Case<'a> = (&'a str, SampleType, &'a [f64], SampleType, &'a [f64]);

#[test]
fn the_documented_cases_hold() {
    let nan = f64::NAN;
    let cases: &[Case<'_>] = &[
        ("a + u8(100)", U8, &[200.0], I32, &[300.0]),
        ("a + 2", U32, &[4_294_967_295.0], F32, &[4_294_967_296.0]),
        ("a * a", U16, &[65_535.0], U32, &[4_294_836_225.0]),
        ("a * a * 4", U16, &[32_768.0], F32, &[4_294_967_296.0]),
        (
            "a - 4000000000",
            U32,
            &[4_000_000_001.0, 3_999_999_997.0],
            F32,
            &[1.0, -3.0],
        ),
        ("a - 5", U32, &[3.0], F32, &[-2.0]),
        ("(a * 69069 + 1) & 255", I32, &[2_000_000_001.0], I32, &[206.0]),
        ("i32(a) * 256 + a", U16, &[65_535.0], I32, &[16_842_495.0]),
        ("abs(a)", I8, &[-128.0], I32, &[128.0]),
        ("abs(a)", I32, &[-2_147_483_648.0], U32, &[2_147_483_648.0]),
        ("a + -2", U32, &[1.0], F64, &[-1.0]),
        ("a / 2", I8, &[7.0, -7.0], F32, &[3.5, -3.5]),
        ("7 / a", U8, &[0.0], F32, &[f64::INFINITY]),
        ("div(a, 2)", I8, &[7.0, -7.0], I32, &[3.0, -3.0]),
        ("div(7, a)", U8, &[0.0], I32, &[0.0]),
        ("div(a, -1)", I32, &[-2_147_483_648.0], I32, &[-2_147_483_648.0]),
        ("div(a, 2)", F32, &[7.0], F32, &[3.5]),
        ("div(a + 2, 2)", I32, &[5.0, -9.0], F32, &[3.0, -3.0]),
        ("vec2(div(7, a), div(a + 7, a))", I32, &[0.0], F32, &[0.0, 0.0]),
        ("1.0 / a", F32, &[0.0, -0.0], F32, &[f64::INFINITY, f64::NEG_INFINITY]),
        (
            "floor(a / 3.0)",
            U16,
            &[3.0, 21.0, 65_535.0],
            F32,
            &[1.0, 7.0, 21_845.0],
        ),
        ("~a", U8, &[1.0], U8, &[254.0]),
        ("-a", I16, &[-32_768.0, 5.0], I32, &[32_768.0, -5.0]),
        (
            "u8(a)",
            F32,
            &[0.5, 1.5, 2.5, -3.0, 300.0, nan],
            U8,
            &[0.0, 2.0, 2.0, 0.0, 255.0, 0.0],
        ),
        (
            "i32(a)",
            F32,
            &[3e9, -3e9, f64::INFINITY],
            I32,
            &[2_147_483_647.0, -2_147_483_648.0, 2_147_483_647.0],
        ),
        (
            "u32(a)",
            F64,
            &[4_294_967_294.5, 5e9, -1.0, nan],
            U32,
            &[4_294_967_294.0, 4_294_967_295.0, 0.0, 0.0],
        ),
        (
            "vec4(a != 1.0, a == a, a < 1.0, !a)",
            F32,
            &[nan],
            U8,
            &[1.0, 0.0, 0.0, 0.0],
        ),
        ("vec2(min(a, 2.0), max(2.0, a))", F32, &[nan], F32, &[2.0, 2.0]),
        ("a * -0.1", F64, &[1.0], F64, &[-0.1]),
        ("a * 0.1", U8, &[1.0], F32, &[0.1_f32 as f64]),
        ("a & 0xf0 == 16", U8, &[31.0], U8, &[1.0]),
        (
            "vec4(x, y, width, height)",
            U8,
            &[0.0, 0.0],
            I32,
            &[0.0, 0.0, 2.0, 1.0, 1.0, 0.0, 2.0, 1.0],
        ),
        ("vec3(a, 2, 3).bgr + vec3(10)", U8, &[1.0], I32, &[13.0, 12.0, 11.0]),
        ("u8(luma(vec3(a, 100, 50)))", U8, &[200.0], U8, &[124.0]),
        ("mix(a, 20, 0.25)", U8, &[100.0], F32, &[80.0]),
        (
            "vec3(pow(a, 2), hypot(a, 4), sqrt(a * a))",
            U8,
            &[3.0],
            F32,
            &[9.0, 5.0, 3.0],
        ),
    ];
    let is_possible = |case: &&Case<'_>| device().has_f64() || (case.1 != F64 && case.3 != F64);
    for &(expression, from, inputs, to, expected) in cases.iter().filter(is_possible) {
        let found = gpu().math(expression, &[("a", &row(from, inputs))]).unwrap();
        assert_eq!(
            (found.sample_type(), &values(&found)[..]),
            (to, expected),
            "{expression}"
        );
    }
}

/// Domain edges, their neighbours, and seeded values of every size.
fn arguments(sample: SampleType) -> Vec<f64> {
    use std::f64::consts::{FRAC_PI_2, PI};
    let (step, largest, smallest) = if sample == F32 {
        (1.2e-7, 3.4e38, 1e-44)
    } else {
        (2.3e-16, 1.7e308, 1e-320)
    };
    let edges = [
        0.0,
        smallest,
        1e-30,
        1e-8,
        0.35,
        0.5,
        1.0 - step,
        1.0,
        1.0 + step,
        2.0,
        3.0,
        FRAC_PI_2,
        PI,
        10.0,
        38.5,
        88.7,
        89.4,
        104.0,
        127.9,
        308.2,
        709.7,
        710.4,
        1023.9,
        1e22,
        largest,
        f64::INFINITY,
        f64::NAN,
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut seeded = |index| match index % 4 {
        0 => random.f64(),
        1 => 100.0 * random.f64(),
        2 => 10_f64.powf(8.0 * random.f64() - 5.0),
        _ => f64::powf(largest, 2.0 * random.f64() - 1.0),
    };
    edges
        .into_iter()
        .chain((0..1000).map(&mut seeded))
        .flat_map(|value| [value, -value])
        .collect()
}

#[track_caller]
fn assert_like_libm(
    name: &str,
    found: &Image,
    arguments: impl Fn(usize) -> (f64, f64),
    function: impl Fn(f64, f64) -> f64,
) {
    let is_single = found.sample_type() == F32;
    let (relative, absolute) = if is_single { (1e-5, 1e-6) } else { (1e-12, 1e-320) };
    for (index, found) in values(found).into_iter().enumerate() {
        let (a, b) = arguments(index);
        let expected = if is_single {
            (function(a, b) as f32).into()
        } else {
            function(a, b)
        };
        assert!(
            is_close(found, expected, relative, absolute),
            "{name}({a:e}, {b:e}) is {found:e}, not {expected:e}"
        );
    }
}

#[test]
fn functions_of_one_argument_follow_libm() {
    type Function = fn(f64) -> f64;
    let functions: [(&str, Function); 19] = [
        ("sqrt", libm::sqrt),
        ("exp", libm::exp),
        ("exp2", libm::exp2),
        ("exp10", libm::exp10),
        ("log", libm::log),
        ("log2", libm::log2),
        ("log10", libm::log10),
        ("sin", libm::sin),
        ("cos", libm::cos),
        ("tan", libm::tan),
        ("asin", libm::asin),
        ("acos", libm::acos),
        ("atan", libm::atan),
        ("sinh", libm::sinh),
        ("cosh", libm::cosh),
        ("tanh", libm::tanh),
        ("asinh", libm::asinh),
        ("acosh", libm::acosh),
        ("atanh", libm::atanh),
    ];
    for &sample in floats() {
        let a = row(sample, &arguments(sample));
        for (name, function) in functions {
            let found = gpu().math(&format!("{name}(a)"), &[("a", &a)]).unwrap();
            assert_eq!(found.sample_type(), sample);
            // musl's acosh wrongly gives numbers for some negative arguments.
            let function = |a: f64, _| {
                if name == "acosh" && a < 1.0 {
                    f64::NAN
                } else {
                    function(a)
                }
            };
            assert_like_libm(name, &found, |index| (a.value(index as u32, 0, 0), 0.0), function);
        }
    }
}

#[test]
fn functions_of_two_arguments_follow_libm() {
    for &sample in floats() {
        let list = arguments(sample);
        let [a, b] = [0, 1].map(|axis| image(sample, [400, 400, 1], |x, y, _| list[[x, y][axis] as usize]));
        let (first, second) = (values(&a), values(&b));
        for (name, function) in [
            ("pow", libm::pow as fn(f64, f64) -> f64),
            ("hypot", libm::hypot),
            ("atan2", libm::atan2),
        ] {
            let found = gpu().math(&format!("{name}(a, b)"), &[("a", &a), ("b", &b)]).unwrap();
            assert_like_libm(name, &found, |index| (first[index], second[index]), function);
        }
    }
}

#[test]
fn images_of_unlike_chunks_go_through_in_bands() {
    let (a, b) = (noise(U8, [1100, 1000, 1], 1), noise(I16, [1100, 1000, 3], 2));
    let expected = image(I32, [1100, 1000, 3], |x, y, channel| {
        a.value(x, y, 0) * b.value(x, y, channel) + f64::from(y) - f64::from(x)
    });
    assert_eq!(
        small_gpu().math("a * b + y - x", &[("a", &a), ("b", &b)]).unwrap(),
        expected
    );
}

#[test]
fn f64_is_refused_by_name_where_the_adapter_lacks_it() {
    let error = small_gpu()
        .math("1 + f64(a)", &[("a", &row(U8, &[1.0]))])
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("this needs f64, which this adapter lacks\n  1 + f64(a)\n      ^^^\n"),
        "{error}"
    );
}

#[test]
fn mistakes_get_a_caret_and_a_suggestion() {
    let images = [("a", F32, 3), ("größe", U8, 4)];
    for (expression, carets, advice) in [
        ("sqr(a)", "^^^", "Did you mean `sqrt`?"),
        ("größe + gröse", "        ^^^^^", "Did you mean `größe`?"),
        ("a + zebra", "    ^^^^^", "The names here are: a, größe"),
        ("(a + 1", "^", "Add a `)`"),
        ("a +", "   ^", "Add an image's name"),
        ("a 2", "  ^", "Put one such as"),
        ("2a", "^^", "products with `*`"),
        ("a ** 2", "  ^^", "pow(a, b)"),
        ("a ^ 2", "  ^", "pow(a, b)"),
        ("a = 2", "  ^", "`==`"),
        ("1 < a < 2", "      ^", "a < b && b < c"),
        ("a.a", "  ^", "letters `rgb`"),
        ("a + größe", "  ^", "`a.rgb`"),
        ("clamp(a, 1)", "^^^^^", "clamp(a, low, high)"),
        ("99999999999", "^^^^^^^^^^^", "decimal point"),
    ] {
        let message = check_expression(expression, &images).unwrap_err().to_string();
        let lines: Vec<_> = message.lines().collect();
        assert!(
            lines[1][2..] == *expression && lines[2][2..] == *carets && lines[3].contains(advice),
            "{message}"
        );
    }
}

#[test]
fn the_limits_hold_and_long_sums_are_not_deep() {
    let nested = |levels| check_expression(&format!("{}1{}", "(".repeat(levels), ")".repeat(levels)), &[]);
    assert!(nested(64).is_ok() && nested(65).is_err() && nested(30_000).unwrap_err().to_string().contains("64 levels"));
    assert!(check_expression(&vec!["1"; 32_000].join("+"), &[]).is_ok());
    assert_eq!(
        check_expression(&vec!["1"; 33_000].join("+"), &[]).unwrap_err().kind(),
        ErrorKind::Limit
    );
    assert_eq!(
        values(
            &gpu()
                .math(&vec!["a"; 500].join("+"), &[("a", &row(U8, &[2.0]))])
                .unwrap()
        ),
        [1000.0]
    );
}

#[test]
fn names_that_mean_something_to_the_shader_are_just_names() {
    let names = ["fn", "main", "p", "result", "v0", "sin"];
    let one = row(U8, &[1.0]);
    assert_eq!(
        values(&gpu().math(&names.join(" + "), &names.map(|name| (name, &one))).unwrap()),
        [6.0]
    );
}

#[test]
fn the_command_line_evaluates_and_explains_mistakes() {
    let folder = Folder::new();
    folder.run("math '-a + 255' a=coins.png -o out.png").succeeds();
    assert_eq!(
        folder.open("out.png"),
        image(U8, [384, 303, 1], {
            let coins = coins();
            move |x, y, _| 255.0 - coins.value(x, y, 0)
        })
    );
    folder.save("dot.png", &row(U8, &[1.0]));
    folder
        .run("math 'a - b' a=coins.png b=dot.png -o out.png")
        .fails_with(&["384×303 but `b` is 1×1", "Crop"]);
    folder
        .run("math x x=coins.png -o out.png")
        .fails_with(&["built in", "another name"]);
    folder
        .run("math 'ab(a)' a=coins.png -o out.png")
        .fails_with(&["^^", "`abs`"]);
    folder.run("math a coins.png -o out.png").fails_with(&["a=coins.png"]);
}

#[test]
fn halves_round_to_even_from_both_kinds_of_float() {
    let large = [
        -2_147_483_647.5,
        2_147_483_646.5,
        0.499_999_999_999_999_94,
        -0.500_000_000_000_000_1,
    ];
    let numbers: Vec<_> = (-40..40)
        .map(|quarters| f64::from(quarters) / 4.0)
        .chain(large)
        .collect();
    for &sample in floats() {
        let source = row(sample, &numbers);
        for (cast, low, high) in [
            ("i32(a)", i32::MIN.into(), i32::MAX.into()),
            ("u32(a)", 0.0, u32::MAX.into()),
        ] {
            let expected: Vec<_> = values(&source)
                .iter()
                .map(|value| value.round_ties_even().clamp(low, high))
                .collect();
            assert_eq!(
                values(&gpu().math(cast, &[("a", &source)]).unwrap()),
                expected,
                "{cast} of {sample}"
            );
        }
    }
}
