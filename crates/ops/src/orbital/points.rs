//! Every band at a list of points.

use glam::DVec3;
use matchlight_core::{Error, Result};
use matchlight_gpu::Job;

use super::OrbitalSet;

const MAX_BATCH_BYTES: u64 = 32 << 20;

/// One orbital at one point. Each number is `[re, im]`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OrbitalValue {
    /// ψ.
    pub value: [f32; 2],
    /// ∂ψ/∂x, ∂ψ/∂y and ∂ψ/∂z.
    pub gradient: [[f32; 2]; 3],
    /// ∇²ψ.
    pub laplacian: [f32; 2],
}

impl OrbitalValue {
    /// Unpacks what [`at_points`] gives with derivatives.
    #[doc(hidden)]
    pub fn all_in(numbers: &[f32]) -> Vec<Self> {
        let complex = |n: &[f32]| Self {
            value: [n[0], n[1]],
            gradient: [[n[2], n[3]], [n[4], n[5]], [n[6], n[7]]],
            laplacian: [n[8], n[9]],
        };
        numbers.chunks_exact(10).map(complex).collect()
    }
}

/// Evaluates the first `parts`, as complex numbers like the file's or, given which bands make two copies, as real
/// orbitals.
pub async fn at_points(
    job: &mut Job,
    set: &OrbitalSet,
    parts: usize,
    points: &[[f64; 3]],
    derivatives: bool,
    two_copies: Option<&[bool]>,
) -> Result<Vec<f32>> {
    if let Some(index) = points
        .iter()
        .position(|point| !point.iter().all(|part| part.abs() < 1e12))
    {
        return Err(Error::input(format!(
            "point {index} is not finite, or past 1e12 bohr. Correct it."
        )));
    }
    if two_copies.is_some_and(|flags| flags.len() != parts) {
        return Err(Error::input(format!(
            "there are {parts} bands. Say for each whether it makes two copies."
        )));
    }
    let (numbers_each, mut stride, mut outputs) = (if derivatives { 5 } else { 1 }, 0, Vec::new());
    for (band, phase) in set.phases[..parts].iter().enumerate() {
        let copies = 1 + u32::from(two_copies.is_none_or(|flags| flags[band] && phase.is_none()));
        let [re, im] = set.turn(band, two_copies.is_none()).map(f32::to_bits);
        outputs.push([re, im, stride, copies]);
        stride += copies * numbers_each;
    }
    let (outputs, mut numbers) = (job.gpu().upload(&outputs)?, Vec::new());
    let room = MAX_BATCH_BYTES.min(job.capabilities().binding_bytes) / u64::from(4 * stride.max(4));
    for batch in points.chunks(room.max(1) as usize) {
        let places: Vec<_> = batch.iter().map(|&point| set.reduced(DVec3::from(point))).collect();
        let count = batch.len() * stride as usize;
        let results = job.buffer(4 * count as u64)?;
        job.dispatch(
            set.dispatch("orbital/points.wgsl", derivatives)
                .param("points", batch.len() as u32)
                .param("stride", stride)
                .param("splits", two_copies.is_some())
                .bind("places", &job.gpu().upload(&places)?)
                .bind("outputs", &outputs)
                .bind("results", &results)
                .cover([batch.len() as u32, parts as u32], [64, 1])
                .work((batch.len() * parts) as u64 * set.work(derivatives)),
        );
        numbers.extend(job.read::<f32>(&results, count).await?);
    }
    Ok(numbers)
}
