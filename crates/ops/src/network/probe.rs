//! A small program with every variant of every kernel, for checking a device against the host.

use half::f16;
use matchlight_core::Result;
use matchlight_gpu::Job;

use super::{Activation, Backend, Linear, Matrix, NO_ROW, NetworkPath, Norm, Program, Table, Tensor, Windows, run};

const GRID: [usize; 2] = [18, 10];
const WIDTH: usize = 96;

struct Probe;

impl Program for Probe {
    fn record<B: Backend>(&self, backend: &mut B) -> Result<Vec<Tensor<B::Storage>>> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = |rows, columns, size: f32| Matrix::from_fn(rows, columns, |_, _| size * (random.f32() - 0.5));
        let layer = Linear {
            weights: noise(WIDTH, WIDTH, 0.5),
            bias: noise(1, WIDTH, 1.0),
        };
        let norm = Norm {
            gain: noise(1, WIDTH, 2.0),
            bias: noise(1, WIDTH, 1.0),
            epsilon: 1e-6,
        };
        let x = backend.input(&noise(GRID[0] * GRID[1], WIDTH, 3.0))?;
        let mut outputs = Vec::new();
        for activation in [Activation::None, Activation::Relu, Activation::Gelu] {
            outputs.push(backend.linear(&x, &layer, None, activation)?);
            outputs.push(backend.linear(&x, &layer, Some(&x), activation)?);
            outputs.push(backend.norm(&x, &norm, activation)?);
        }
        let windows = Windows {
            grid: GRID,
            window: [7, 7],
        };
        for heads in [1, 3, 6] {
            let attended = backend.attend([&x, &outputs[0], &outputs[1]], heads, [windows; 2])?;
            outputs.extend([layer.forward(backend, &attended)?, attended]);
        }
        let halves = Table::from_fn(2, 2 * WIDTH, |row, at| f16::from_f32((row + at) as f32));
        outputs.push(backend.look_up(&halves, &[1, NO_ROW], WIDTH..2 * WIDTH)?);
        let some = backend.gather(&x, &[7, NO_ROW, 0])?;
        outputs.extend([
            backend.pool(&x, GRID[0])?,
            backend.add(&x, &some)?,
            backend.dot(&x, &some)?,
        ]);
        Ok(outputs)
    }
}

/// The largest difference between this path's results and the host's, as a share of each one's largest number.
pub async fn error_of(job: &mut Job, path: NetworkPath) -> Result<f64> {
    let (found, expected) = (
        run(job, path, Probe).await?,
        run(job, NetworkPath::HostLayers, Probe).await?,
    );
    let mut worst = 0.0_f32;
    for (found, expected) in found.iter().zip(&expected) {
        let largest = expected
            .storage
            .iter()
            .fold(0.0_f32, |largest, value| largest.max(value.abs()));
        for (found, expected) in found.storage.iter().zip(expected.storage.iter()) {
            let error = (found - expected).abs() / largest;
            worst = worst.max(if error.is_nan() { f32::INFINITY } else { error });
        }
    }
    Ok(worst.into())
}
