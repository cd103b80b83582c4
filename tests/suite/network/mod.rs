//! The pretrained network, on every path that the adapter has.

mod layers;
mod whole;

use matchlight_gpu::Job;
use matchlight_ops::network::{self, Matrix, NetworkPath, Program};
use strum::VariantArray;

use crate::support::device;

fn paths() -> Vec<NetworkPath> {
    let job = Job::new(&device().host.gpu);
    NetworkPath::VARIANTS
        .iter()
        .copied()
        .filter(|path| path.exists(&job))
        .collect()
}

fn run(path: NetworkPath, program: impl Program) -> Vec<Matrix> {
    let gpu = &device().host.gpu;
    gpu.block_on(network::run(&mut Job::new(gpu), path, program)).unwrap()
}

/// The largest difference, as a share of the largest number that is expected.
fn error(found: impl IntoIterator<Item = f32>, expected: &[f64]) -> f64 {
    let found: Vec<_> = found.into_iter().map(f64::from).collect();
    assert!(found.len() == expected.len() && found.iter().all(|value| value.is_finite()));
    let differences = found
        .iter()
        .zip(expected)
        .map(|(found, expected)| (found - expected).abs());
    differences.fold(0.0, f64::max) / expected.iter().fold(0.0, |largest, value| value.abs().max(largest))
}
