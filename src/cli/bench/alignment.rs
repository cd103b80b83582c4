//! `align-SIZE[-similarity]`: from a resident picture to its resampled copy, with the reference made ready.

use std::time::Instant;

use glam::DVec2;
use matchlight_gpu::{Gpu, Job};
use matchlight_ops::align::ReferencePyramid;
use matchlight_ops::reference::ripples;
use matchlight_ops::warp::Transform;

use super::{Case, Family, Run, layout_of, resident, word, wrong_answer};
use crate::{Alignment, Result};

pub const FAMILY: Family = Family {
    names: || vec!["align-1080p".into(), "align-1080p-similarity".into()],
    prepare,
};

fn prepare(gpu: &Gpu, name: &str) -> Option<Result<Case>> {
    let words: Vec<_> = name.strip_prefix("align-")?.split('-').collect();
    Some(case(
        gpu,
        name.into(),
        layout_of(&words)?.size(),
        word(&words).unwrap_or_default(),
    ))
}

fn case(gpu: &Gpu, name: String, size: [u32; 2], alignment: Alignment) -> Result<Case> {
    let (centre, shift) = ((DVec2::from(size.map(f64::from)) - 1.0) / 2.0, DVec2::new(37.3, -21.6));
    let turn = if alignment == Alignment::Shift {
        DVec2::X
    } else {
        1.05 * DVec2::from_angle(0.3)
    };
    let moved = resident(gpu, &ripples(size, Transform::taking(centre + shift, centre, turn))?)?;
    let (reference, job) = (resident(gpu, &ripples(size, Transform::IDENTITY)?)?, &mut Job::new(gpu));
    let (pyramid, gpu) = (
        gpu.block_on(ReferencePyramid::new(job, &reference, alignment, None))?,
        gpu.clone(),
    );
    gpu.block_on(job.run())?;
    Ok(Box::new(move |job| {
        let started = Instant::now();
        let (_aligned, fit) = gpu.block_on(pyramid.align(job, &moved))?;
        gpu.block_on(job.run())?;
        if shift.distance(fit.shift.into()) > 0.05 {
            return Err(wrong_answer(&name, format!("{:?}, not {shift}", fit.shift)));
        }
        Ok(Run {
            path: "gauss-newton",
            wall: started.elapsed(),
            timing: job.take_timing(),
        })
    }))
}
