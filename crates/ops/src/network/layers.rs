//! The layers that the encoder and the decoder share, and the reading of their weights.

use std::sync::Arc;

use matchlight_core::Result;
use safetensors::{Dtype, SafeTensors};

use super::{Activation, Backend, Matrix, Tensor, Windows};

/// The tensors of a file whose names start alike.
#[derive(Clone)]
pub struct Weights<'a> {
    file: &'a SafeTensors<'a>,
    prefix: String,
}

impl<'a> Weights<'a> {
    pub fn of(file: &'a SafeTensors<'a>) -> Self {
        Self {
            file,
            prefix: String::new(),
        }
    }

    pub fn at(&self, name: impl std::fmt::Display) -> Self {
        Self {
            file: self.file,
            prefix: format!("{}{name}.", self.prefix),
        }
    }

    /// The tensor as a matrix, or `None` unless it has so many finite floats.
    pub fn matrix(&self, name: &str, rows: usize, columns: usize) -> Option<Matrix> {
        let tensor = self.file.tensor(&format!("{}{name}", self.prefix)).ok()?;
        let values: Vec<_> = tensor
            .data()
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f32::from_le_bytes)
            .collect();
        let fits = tensor.dtype() == Dtype::F32 && values.len() == rows * columns;
        (fits && values.iter().all(|value| value.is_finite())).then(|| Matrix::new(values, columns))
    }
}

#[derive(Clone)]
pub struct Linear {
    /// A row for each input, and a column for each output.
    pub weights: Matrix,
    pub bias: Matrix,
}

impl Linear {
    /// Outputs are padded with zeros to a multiple of 32.
    pub(super) fn new(weights: &Weights<'_>, inputs: usize, outputs: usize) -> Option<Self> {
        let (by_output, bias) = (
            weights.matrix("weight", outputs, inputs)?,
            weights.matrix("bias", outputs, 1)?,
        );
        let padded = |matrix: Matrix| {
            let value = |row, output| if output < outputs { matrix.row(output)[row] } else { 0.0 };
            Matrix::from_fn(matrix.columns, outputs.next_multiple_of(32), value)
        };
        Some(Self {
            weights: padded(by_output),
            bias: padded(bias),
        })
    }

    /// The one layer that does what this one and then the `next` do.
    pub(super) fn then(&self, next: &Self) -> Self {
        Self {
            weights: product(&self.weights, &next.weights),
            ..next.with_more_bias(&product(&self.bias, &next.weights))
        }
    }

    pub(super) fn with_more_bias(&self, more: &Matrix) -> Self {
        Self {
            weights: self.weights.clone(),
            bias: Matrix::from_fn(1, more.columns, |_, at| self.bias.storage[at] + more.storage[at]),
        }
    }

    fn without_bias(self) -> Self {
        Self {
            bias: Matrix::from_fn(1, self.bias.columns, |_, _| 0.0),
            ..self
        }
    }

    pub(super) fn forward<B: Backend>(&self, backend: &mut B, x: &Tensor<B::Storage>) -> Result<Tensor<B::Storage>> {
        backend.linear(x, self, None, Activation::None)
    }
}

fn product(a: &Matrix, b: &Matrix) -> Matrix {
    let mut result = Matrix::from_fn(a.rows, b.columns, |_, _| 0.0);
    super::host::multiply_add(&a.storage, b, Arc::make_mut(&mut result.storage).as_mut_slice());
    result
}

/// Layer normalisation of each row.
#[derive(Clone)]
pub struct Norm {
    pub gain: Matrix,
    pub bias: Matrix,
    pub epsilon: f32,
}

impl Norm {
    pub(super) fn new(weights: &Weights<'_>, width: usize, epsilon: f32) -> Option<Self> {
        Some(Self {
            gain: weights.matrix("weight", 1, width)?,
            bias: weights.matrix("bias", 1, width)?,
            epsilon,
        })
    }

    pub(super) fn forward<B: Backend>(&self, backend: &mut B, x: &Tensor<B::Storage>) -> Result<Tensor<B::Storage>> {
        backend.norm(x, self, Activation::None)
    }
}

pub fn feed_forward(weights: &Weights<'_>, width: usize, hidden: usize) -> Option<[Linear; 2]> {
    Some([
        Linear::new(&weights.at("proj_in"), width, hidden)?,
        Linear::new(&weights.at("proj_out"), hidden, width)?,
    ])
}

pub struct Attention {
    pub query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    heads: usize,
}

impl Attention {
    /// The keys' bias changes no softmax, and the values' passes through it. Without them, padding stays zero.
    pub fn new([query, key, value, output]: [Linear; 4], heads: usize) -> Self {
        Self {
            query,
            key: key.without_bias(),
            output: output.with_more_bias(&product(&value.bias, &output.weights)),
            value: value.without_bias(),
            heads,
        }
    }

    /// `queries` have been through [`Self::query`] already.
    pub fn forward<B: Backend>(
        &self,
        backend: &mut B,
        [queries, keys, values]: [&Tensor<B::Storage>; 3],
        windows: [Windows; 2],
        residual: Option<&Tensor<B::Storage>>,
    ) -> Result<Tensor<B::Storage>> {
        let (keys, values) = (self.key.forward(backend, keys)?, self.value.forward(backend, values)?);
        let attended = backend.attend([queries, &keys, &values], self.heads, windows)?;
        backend.linear(&attended, &self.output, residual, Activation::None)
    }
}
