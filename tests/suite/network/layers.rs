//! Each layer against f64, at sizes that fill no tile.

use half::f16;
use matchlight::Result;
use matchlight_gpu::Job;
use matchlight_ops::network::{
    Activation, Backend, Linear, Matrix, NO_ROW, NetworkPath, Norm, Program, Table, Tensor, Windows,
};

use super::{error, paths, run};
use crate::reference::network::{self as reference, Rows, rows_of};
use crate::support::fake_device;

const ACTIVATIONS: [Activation; 3] = [Activation::None, Activation::Relu, Activation::Gelu];

#[derive(Clone)]
enum Layer {
    Linear(Linear, Activation),
    FeedForward([Linear; 2]),
    Norm(Norm, Activation),
    Add,
    Gather(Vec<u32>),
    /// These rows of the input as a table of f16, without its first and last four columns.
    LookUp(Vec<u32>),
    Pool(usize),
    Attend(usize, [Windows; 2]),
    Dot,
}

#[derive(Clone)]
struct Case(Layer, Vec<Matrix>);

impl Program for Case {
    fn record<B: Backend>(&self, backend: &mut B) -> Result<Vec<Tensor<B::Storage>>> {
        let x: Vec<_> = self.1.iter().map(|input| backend.input(input)).collect::<Result<_>>()?;
        Ok(vec![match &self.0 {
            Layer::Linear(layer, activation) => backend.linear(&x[0], layer, x.get(1), *activation),
            Layer::FeedForward(layers) => backend.feed_forward(&x[0], layers, &x[1], Activation::Gelu),
            Layer::Norm(layer, activation) => backend.norm(&x[0], layer, *activation),
            Layer::Add => backend.add(&x[0], &x[1]),
            Layer::Gather(rows) => backend.gather(&x[0], rows),
            Layer::LookUp(rows) => {
                let table = Table::from_fn(x[0].rows, x[0].columns, |row, at| f16::from_f32(self.1[0].row(row)[at]));
                backend.look_up(&table, rows, 4..table.columns - 4)
            }
            Layer::Pool(width) => backend.pool(&x[0], *width),
            Layer::Attend(heads, windows) => backend.attend([&x[0], &x[1], &x[2]], *heads, *windows),
            Layer::Dot => backend.dot(&x[0], &x[1]),
        }?])
    }
}

impl Case {
    fn expected(&self) -> Rows {
        let x: Vec<_> = self.1.iter().map(rows_of).collect();
        match &self.0 {
            Layer::Linear(layer, activation) => reference::linear(&x[0], layer, x.get(1), *activation),
            Layer::FeedForward([first, second]) => {
                let hidden = reference::linear(&x[0], first, None, Activation::Gelu);
                reference::linear(&hidden, second, Some(&x[1]), Activation::None)
            }
            Layer::Norm(layer, activation) => reference::norm(&x[0], layer, *activation),
            Layer::Add => {
                let sum = |(a, b): (&Vec<f64>, &Vec<f64>)| a.iter().zip(b).map(|(a, b)| a + b).collect();
                x[0].iter().zip(x[1].iter().cycle()).map(sum).collect()
            }
            Layer::Gather(rows) => {
                let zeros = vec![0.0; x[0][0].len()];
                rows.iter()
                    .map(|&row| x[0].get(row as usize).unwrap_or(&zeros).clone())
                    .collect()
            }
            Layer::LookUp(rows) => {
                let whole = Self(Layer::Gather(rows.clone()), self.1.clone()).expected();
                whole.iter().map(|row| row[4..row.len() - 4].to_vec()).collect()
            }
            Layer::Pool(width) => reference::pool(&x[0], *width),
            Layer::Attend(heads, windows) => reference::attend([&x[0], &x[1], &x[2]], *heads, *windows),
            Layer::Dot => {
                let shares = x[0].chunks(x[0].len() / x[1].len()).zip(&x[1]);
                shares
                    .map(|(rows, filter)| rows.iter().map(|row| reference::dot(row, filter)).collect())
                    .collect()
            }
        }
    }

    fn check(&self) {
        let (expected, shape) = (self.expected().concat(), [self.1[0].rows, self.1[0].columns]);
        for path in paths() {
            let multiplies = match self.0 {
                Layer::Linear(..) | Layer::FeedForward(_) => true,
                Layer::Attend(heads, [_, keys]) => shape[1] / heads == 96 && keys.length() >= 32,
                _ => false,
            };
            let is_in_f16 = path == NetworkPath::MatrixLayers && multiplies;
            let error = error(run(path, self.clone())[0].storage.iter().copied(), &expected);
            assert!(
                error < if is_in_f16 { 1e-3 } else { 1e-5 },
                "{path} on {shape:?}: {error}"
            );
        }
    }
}

fn noise(rows: usize, columns: usize, size: f32, seed: u64) -> Matrix {
    let mut random = fastrand::Rng::with_seed(seed);
    Matrix::from_fn(rows, columns, |_, _| size * (2.0 * random.f32() - 1.0))
}

/// The nearest numbers that f16 holds.
fn rounded(matrix: &Matrix) -> Matrix {
    Matrix::from_fn(matrix.rows, matrix.columns, |row, at| {
        f16::from_f32(matrix.row(row)[at]).to_f32()
    })
}

fn layer(inputs: usize, outputs: usize) -> Linear {
    Linear {
        weights: noise(inputs, outputs, 2.0 / (inputs as f32).sqrt(), 1),
        bias: noise(1, outputs, 1.0, 2),
    }
}

#[test]
fn linear_layers() {
    let shapes = [
        [1, 32, 32],
        [129, 96, 96],
        [259, 192, 160],
        [1031, 64, 32],
        [9, 3072, 64],
    ];
    for ([rows, inputs, outputs], activation) in shapes.into_iter().zip(ACTIVATIONS.into_iter().cycle()) {
        let (x, residual) = (noise(rows, inputs, 4.0, 3), noise(rows, outputs, 9.0, 4));
        Case(Layer::Linear(layer(inputs, outputs), activation), vec![x.clone()]).check();
        Case(
            Layer::Linear(layer(inputs, outputs), activation),
            vec![x.clone(), residual.clone()],
        )
        .check();
        Case(
            Layer::FeedForward([layer(inputs, 96), layer(96, outputs)]),
            vec![x, residual],
        )
        .check();
    }
}

#[test]
fn normalisation_with_a_mean_far_from_zero_and_a_flat_row() {
    for ([rows, width], activation) in [[3, 64], [1027, 96], [13, 768]]
        .into_iter()
        .zip(ACTIVATIONS.into_iter().rev())
    {
        let (varied, gain, bias) = (
            noise(rows, width, 1.0, 1),
            noise(1, width, 3.0, 2),
            noise(1, width, 1.0, 3),
        );
        let x = Matrix::from_fn(
            rows,
            width,
            |row, at| if row == 1 { 0.0 } else { 8.0 + varied.row(row)[at] },
        );
        let epsilon = 1e-6;
        Case(Layer::Norm(Norm { gain, bias, epsilon }, activation), vec![x]).check();
    }
}

#[test]
fn attention_in_windows_that_overhang_over_all_tokens_and_between_sequences() {
    let windows = |grid, window| Windows { grid, window };
    for (heads, width, both) in [
        (2, 96, [windows([18, 16], [14, 14]); 2]),
        (3, 96, [windows([9, 8], [7, 7]), windows([18, 16], [14, 14])]),
        (1, 96, [windows([6, 4], [2, 2]), windows([12, 8], [4, 4])]),
        (1, 96, [windows([23, 13], [23, 13]); 2]),
        (8, 32, [Windows::of_batch(9, 3); 2]),
        (8, 16, [Windows::of_batch(8, 3), Windows::of_batch(140, 3)]),
        (8, 16, [Windows::of_batch(140, 3), Windows::of_batch(9, 3)]),
    ] {
        let input = |side: usize, seed| {
            rounded(&noise(
                both[side].grid[0] * both[side].grid[1],
                heads * width,
                3.0,
                seed,
            ))
        };
        Case(Layer::Attend(heads, both), vec![input(0, 1), input(1, 2), input(1, 3)]).check();
    }
}

#[test]
fn moving_and_combining_rows() {
    let (x, y) = (noise(26 * 42, 36, 5.0, 1), noise(7, 36, 5.0, 2));
    Case(Layer::Add, vec![x.clone(), y.clone()]).check();
    Case(Layer::Gather(vec![1091, NO_ROW, 0, 5, 5]), vec![x.clone()]).check();
    Case(Layer::LookUp(vec![1091, NO_ROW, 0, 5, 5]), vec![rounded(&x)]).check();
    Case(Layer::Pool(26), vec![x.clone()]).check();
    Case(Layer::Dot, vec![x, y]).check();
}

#[test]
fn a_device_whose_kernels_are_wrong_leaves_the_network_to_the_host() {
    let best = |words| {
        let gpu = &fake_device(words).host.gpu;
        gpu.block_on(NetworkPath::best(&Job::new(gpu))).unwrap()
    };
    assert_eq!(best("hardware"), paths()[0]);
    for fault in ["hardware,idle=network/attention", "hardware,broken=network/norm"] {
        assert_eq!(best(fault), NetworkPath::HostLayers, "{fault}");
    }
}
