//! `poses-1080p-angles`, `poses-1080p-angles-scales`, `poses-12mp-angles` and `shape-1080p-angles`: from the call
//! to the list of matches.

use std::time::Instant;

use matchlight_core::pixels::Layout;
use matchlight_gpu::Gpu;
use matchlight_ops::matching::{self, Listing, Template};

use super::{Case, Family, Run, noise, resident, wrong_answer};
use crate::{Image, MatchSettings, Method, Result, SampleType, Span};

const NAMES: [&str; 4] = [
    "poses-1080p-angles",
    "poses-1080p-angles-scales",
    "poses-12mp-angles",
    "shape-1080p-angles",
];
pub const FAMILY: Family = Family {
    names: || NAMES.map(String::from).into(),
    prepare: |gpu, name| NAMES.contains(&name).then(|| case(gpu, name.to_owned())),
};

/// Smooth noise at four sizes, which like a photograph has more contrast at the larger ones.
fn texture(seed: u64, largest: f64) -> Result<impl Fn(f64, f64) -> f64> {
    let cells = noise(Layout::new(256, 256, 1, SampleType::F32)?, seed)?;
    let between = move |x: f64, y: f64| {
        let at = |right: u32, down: u32| cells.value((x as u32 + right) % 256, (y as u32 + down) % 256, 0);
        let row = |down| at(0, down) + x.fract() * (at(1, down) - at(0, down));
        row(0) + y.fract() * (row(1) - row(0)) - 0.5
    };
    Ok(move |x: f64, y: f64| {
        128.0
            + [(1.0, 130.0), (2.1, 110.0), (4.3, 80.0), (8.7, 50.0)]
                .iter()
                .map(|&(fineness, weight)| {
                    weight * between((x + 5e3) * fineness / largest, (y + 5e3) * fineness / largest)
                })
                .sum::<f64>()
    })
}

/// How much of a pixel lies on a plate with five uneven lobes and a hole.
fn plate(u: f64, v: f64) -> f64 {
    let turn = v.atan2(u);
    let rim = 33.0 + 6.0 * (5.0 * turn).sin() + 4.0 * (2.0 * turn + 1.0).sin();
    (0.5 + (rim - u.hypot(v)).min((u - 9.0).hypot(v + 5.0) - 8.0) / 1.5).clamp(0.0, 1.0)
}

fn case(gpu: &Gpu, name: String) -> Result<Case> {
    let (size, template, [columns, rows]) = if name.contains("12mp") {
        ([4024, 3036], [762, 521], [3, 2])
    } else {
        ([1920, 1080], [96, 96], [5, 2])
    };
    let scales = name.ends_with("scales").then_some(Span::new(0.5, 2.0));
    let (pitch, half) = (
        [f64::from(size[0] / columns), f64::from(size[1] / rows)],
        template.map(|side| f64::from(side - 1) / 2.0),
    );
    let pose = |index: u32| {
        let scale = if scales.is_some() {
            0.55 * 1.15_f64.powi(index as i32)
        } else {
            1.0
        };
        [
            (f64::from(index % columns) + 0.5) * pitch[0],
            (f64::from(index / columns) + 0.5) * pitch[1],
            35.3 * f64::from(index) - 170.0,
            scale,
        ]
    };
    let poses: Vec<_> = (0..columns * rows).map(pose).collect();
    let (object, background) = (texture(1, half[1] / 1.5)?, texture(2, half[1] / 1.5)?);
    let method = if name.starts_with("shape") {
        Method::Shape
    } else {
        Method::CcoeffNormed
    };
    let look = |u: f64, v: f64, behind: f64| match method {
        Method::Shape => behind + plate(u, v) * (250.0 - behind),
        _ => object(u, v),
    };
    let grey = |[width, height]: [u32; 2]| Layout::new(width.into(), height.into(), 1, SampleType::U8);
    let scene = Image::from_fn(grey(size)?, |x, y, _| {
        let [centre_x, centre_y, angle, scale] = poses[(y * rows / size[1] * columns + x * columns / size[0]) as usize];
        let ((sin, cos), right, down) = (
            angle.to_radians().sin_cos(),
            (f64::from(x) - centre_x) / scale,
            (f64::from(y) - centre_y) / scale,
        );
        let (u, v) = (right * cos - down * sin, right * sin + down * cos);
        let behind = background(x.into(), y.into());
        if u.abs() <= half[0] + 0.5 && v.abs() <= half[1] + 0.5 {
            look(u, v, behind)
        } else {
            behind
        }
    })?;
    let template = Image::from_fn(grey(template)?, |x, y, _| {
        look(f64::from(x) - half[0], f64::from(y) - half[1], 128.0)
    })?;
    let (scene, template, gpu) = (resident(gpu, &scene)?, resident(gpu, &template)?, gpu.clone());
    let settings = MatchSettings {
        method,
        angles: Some(Span::new(-180.0, 180.0)),
        scales,
        ..MatchSettings::default()
    };
    Ok(Box::new(move |job| {
        gpu.block_on(async {
            let started = Instant::now();
            let template = Template::new(template.clone(), None);
            let scores = matching::score(job, &scene, &[&template], &(&settings).into(), None).await?;
            let matches = matching::list(job, &scores, &Listing::plain(&settings, &scores), None)
                .await?
                .matches;
            let run = Run {
                path: scores.path_name(),
                wall: started.elapsed(),
                timing: job.take_timing(),
            };
            let is_found = |&[x, y, angle, _]: &[f64; 4]| {
                matches.iter().any(|found| {
                    (found.center_x - x).hypot(found.center_y - y) < 0.5 && (found.angle - angle).abs() < 0.5
                })
            };
            if matches.len() == poses.len() && poses.iter().all(is_found) {
                Ok(run)
            } else {
                Err(wrong_answer(&name, format!("{matches:?}")))
            }
        })
    }))
}
