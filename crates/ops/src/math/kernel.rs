//! Writes a program as WGSL and launches it.

use std::fmt::Write;

use matchlight_core::choice::Choice;
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::program::{Instruction, Program};
use crate::sizes::area;

const IMAGE_NAMES: [&str; 12] = [
    "image0", "image1", "image2", "image3", "image4", "image5", "image6", "image7", "image8", "image9", "image10",
    "image11",
];
/// The bits of 2/π after 64 zeros, for reducing any angle exactly. They lead the literals.
const TWO_OVER_PI: [u32; 40] = [
    0,
    0,
    0xa2f9_836e,
    0x4e44_1529,
    0xfc27_57d1,
    0xf534_ddc0,
    0xdb62_9599,
    0x3c43_9041,
    0xfe51_63ab,
    0xdebb_c561,
    0xb724_6e3a,
    0x424d_d2e0,
    0x0649_2eea,
    0x09d1_921c,
    0xfe1d_eb1c,
    0xb129_a73e,
    0xe882_35f5,
    0x2ebb_4484,
    0xe99c_7026,
    0xb45f_7e41,
    0x3991_d639,
    0x8353_39f4,
    0x9c84_5f8b,
    0xbdf9_283b,
    0x1ff8_97ff,
    0xde05_980f,
    0xef2f_118b,
    0x5a0a_6d1f,
    0x6d36_7ecf,
    0x27cb_09b7,
    0x4f46_3f66,
    0x9e5f_ea2d,
    0x7527_bac7,
    0xebe5_f17b,
    0x3d07_39f7,
    0x8a52_92ea,
    0x6bfb_5fb1,
    0x1f8d_5d08,
    0x5603_3046,
    0xfc7b_6bab,
];
/// Past this much work a pixel, a thread's four pixels are a loop, which compiles four times faster.
const MOST_WORK_UNROLLED: u64 = 200;

/// The WGSL type that holds a sample.
fn register(sample: SampleType) -> &'static str {
    if sample.bytes() < 4 { "i32" } else { sample.name() }
}

fn cast(value: &str, from: SampleType, to: SampleType) -> String {
    let (source, target, (low, high)) = (register(from), register(to), to.limits());
    if to.is_float() {
        format!("{target}({value})")
    } else if from.is_float() {
        let whole = format!("round_{source}_to_{target}({value})");
        if to.bytes() < 4 {
            format!("clamp({whole}, {low}, {high})")
        } else {
            whole
        }
    } else {
        format!(
            "{target}(clamp({value}, {}, {}))",
            low.max(from.limits().0),
            high.min(from.limits().1)
        )
    }
}

/// The body of `evaluate` in `main.wgsl`, and the words that it reads its literals from.
///
/// Literals stay out of the source, so that editing a number needs no new pipeline and nothing is folded.
fn body(program: &Program) -> (String, Vec<u32>) {
    let (mut code, mut literals) = (String::new(), TWO_OVER_PI.to_vec());
    for (id, (instruction, sample)) in program.instructions.iter().enumerate() {
        let held_as = register(*sample);
        let value = match instruction {
            Instruction::Literal(value) => {
                let place = literals.len();
                match sample {
                    SampleType::F64 => literals.extend(bytemuck::cast::<_, [u32; 2]>(*value)),
                    SampleType::F32 => literals.push((*value as f32).to_bits()),
                    _ => literals.push(*value as i64 as u32),
                }
                match sample {
                    SampleType::F64 => format!("join_f64(literals[{place}], literals[{}])", place + 1),
                    _ => format!("bitcast<{held_as}>(literals[{place}])"),
                }
            }
            Instruction::Load { image, channel } => format!("image{image}_sample(pixel, {channel}u)"),
            Instruction::Geometry(index) => format!("geometry[{index}]"),
            Instruction::Cast(from) => cast(&format!("v{from}"), program.type_of(*from), *sample),
            Instruction::Wrap(from) if sample.bytes() >= 4 => format!("{held_as}(v{from})"),
            Instruction::Wrap(from) => {
                format!(
                    "i32(extractBits({}32(v{from}), 0u, {}u))",
                    &sample.name()[..1],
                    8 * sample.bytes()
                )
            }
            Instruction::Call(function, arguments) => {
                let list: Vec<_> = arguments.iter().map(|argument| format!("v{argument}")).collect();
                format!(
                    "{function}_{}({})",
                    register(program.type_of(arguments[0])),
                    list.join(", ")
                )
            }
        };
        let _ = writeln!(code, "    let v{id} = {value};");
    }
    for (channel, id) in program.result.iter().enumerate() {
        let _ = writeln!(code, "    store(pixel, {channel}u, v{id});");
    }
    (code, literals)
}

fn work_per_pixel(program: &Program) -> u64 {
    let work = |(instruction, sample): &(Instruction, SampleType)| match instruction {
        Instruction::Call(function, _)
            if ["sin", "cos", "tan", "exp", "log", "pow"]
                .iter()
                .any(|part| function.contains(part)) =>
        {
            u64::from(40 * sample.bytes())
        }
        _ => 4,
    };
    program.instructions.iter().map(work).sum()
}

pub fn record(job: &mut Job, program: &Program, images: &[&GpuImage], [width, height]: [u32; 2]) -> Result<GpuImage> {
    let most_images = IMAGE_NAMES.len().min(job.capabilities().storage_bindings - 2);
    if images.len() > most_images {
        return Err(Error::limit(format!(
            "one expression can use {most_images} images here. Split it into several steps."
        )));
    }
    let layout = Layout::of([width, height], program.result.len() as u32, program.result_type());
    let is_like = |image: &&GpuImage| image.layout().is_all_data && image.layout().channels == layout.channels;
    let result = GpuImage::new(
        job,
        Layout {
            is_all_data: images.iter().any(is_like),
            ..layout
        },
    )?;
    let (code, literals) = body(program);
    let all = || images.iter().copied().chain([&result]);
    let work = work_per_pixel(program);
    let kernel = Dispatch::new("math", "math/main.wgsl")
        .define("body", code)
        .define(
            "types",
            all()
                .map(|image| image.layout().sample.name())
                .collect::<Vec<_>>()
                .join(" "),
        )
        .define(
            "channels",
            all().map(|image| image.layout().channels).collect::<Vec<_>>(),
        )
        .define(
            "uses_f64",
            program
                .instructions
                .iter()
                .any(|&(_, sample)| sample == SampleType::F64),
        )
        .define("unrolls", work <= MOST_WORK_UNROLLED)
        .define("refines", !job.capabilities().is_software())
        .param("size", [width, height])
        .bind("literals", &job.gpu().upload(&literals)?);
    // Chunks nest, so a band as tall as the shortest lies within one chunk of every image.
    let band_rows = all().map(|image| image.chunks()[0].rows.end).min().unwrap_or(height);
    for band in result.layout().bounds().tiles([width, band_rows]) {
        let quads = width.next_multiple_of(16) / 4;
        let mut dispatch = kernel
            .clone()
            .param("top", band.y)
            .param("row_quads", quads)
            .param("quads", quads * band.height);
        let mut starts = [[0; 4]; 4];
        let names = IMAGE_NAMES.into_iter().take(images.len()).chain(["result"]);
        for ((image, name), start) in all().zip(names).zip(starts.as_flattened_mut()) {
            let chunk = image.band(job, band.rows())?;
            *start = (band.y - chunk.rows.start) * quads;
            dispatch = dispatch.bind(name, &chunk.buffer);
        }
        for (name, starts) in ["starts0", "starts1", "starts2", "starts3"].into_iter().zip(starts) {
            dispatch = dispatch.param(name, starts);
        }
        job.dispatch(
            dispatch
                .cover([quads * band.height, 1], [256, 1])
                .work(area(band.size()) * work),
        );
    }
    Ok(result)
}
