//! The few operations that the whole network is made of. Every tensor is a matrix, with a row for each token.

use std::ops::Range;
use std::sync::Arc;

use half::f16;
use half::slice::HalfFloatSliceExt;
use matchlight_core::Result;

use super::{Linear, Norm};

/// An index for [`Backend::gather`] and [`Backend::look_up`] that stands for a row of zeros.
pub const NO_ROW: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct Tensor<Storage> {
    pub storage: Storage,
    pub rows: usize,
    pub columns: usize,
}

/// A tensor on the host.
pub type Table<T> = Tensor<Arc<Vec<T>>>;
pub type Matrix = Table<f32>;

/// What a [`Table`] may hold.
pub trait Float: bytemuck::Pod + Send + Sync {
    fn widen(values: &[Self], into: &mut [f32]);
}

impl Float for f32 {
    fn widen(values: &[Self], into: &mut [f32]) {
        into.copy_from_slice(values);
    }
}

impl Float for f16 {
    fn widen(values: &[Self], into: &mut [f32]) {
        values.convert_to_f32_slice(into);
    }
}

impl<Storage> Tensor<Storage> {
    /// The same numbers, in rows of another length.
    pub fn reshaped(self, columns: usize) -> Self {
        Self {
            rows: self.count() / columns,
            columns,
            ..self
        }
    }

    pub fn count(&self) -> usize {
        self.rows * self.columns
    }
}

impl<T> Table<T> {
    pub fn new(values: Vec<T>, columns: usize) -> Self {
        Self {
            rows: values.len() / columns,
            columns,
            storage: Arc::new(values),
        }
    }

    pub fn from_fn(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> T) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            values.extend((0..columns).map(|column| value(row, column)));
        }
        Self::new(values, columns)
    }

    pub fn row(&self, row: usize) -> &[T] {
        &self.storage[row * self.columns..][..self.columns]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Activation {
    None,
    Relu,
    Gelu,
}

/// Tokens on a grid, in reading order, and the windows that they attend within.
#[derive(Clone, Copy, Debug)]
pub struct Windows {
    pub grid: [usize; 2],
    pub window: [usize; 2],
}

impl Windows {
    /// Each of a batch of sequences is one window.
    pub fn of_batch(length: usize, batch: usize) -> Self {
        Self {
            grid: [length, batch],
            window: [length, 1],
        }
    }

    /// How many windows there are across and down.
    pub fn counts(self) -> [usize; 2] {
        [0, 1].map(|axis| self.grid[axis].div_ceil(self.window[axis]))
    }

    pub fn length(self) -> usize {
        self.window[0] * self.window[1]
    }

    /// The row of each token of a window, or `None` where the window reaches beyond the grid.
    pub fn rows(self, index: usize) -> impl Iterator<Item = Option<usize>> {
        let [left, top] = [
            index % self.counts()[0] * self.window[0],
            index / self.counts()[0] * self.window[1],
        ];
        (0..self.length()).map(move |at| {
            let [x, y] = [left + at % self.window[0], top + at / self.window[0]];
            (x < self.grid[0] && y < self.grid[1]).then_some(y * self.grid[0] + x)
        })
    }
}

/// Rows have a multiple of 4 columns, and those that go into or come out of a [`Linear`] a multiple of 32.
pub trait Backend {
    type Storage: Clone;

    fn input(&mut self, values: &Matrix) -> Result<Tensor<Self::Storage>>;

    /// Takes values that later programs will bring again.
    fn constant(&mut self, values: &Matrix) -> Result<Tensor<Self::Storage>>;

    /// These columns of these rows of a table, which the next program may bring again.
    fn look_up<T: Float>(
        &mut self,
        table: &Table<T>,
        rows: &[u32],
        columns: Range<usize>,
    ) -> Result<Tensor<Self::Storage>>;

    /// The activation of the product, the bias and the residual.
    fn linear(
        &mut self,
        x: &Tensor<Self::Storage>,
        layer: &Linear,
        residual: Option<&Tensor<Self::Storage>>,
        activation: Activation,
    ) -> Result<Tensor<Self::Storage>>;

    /// Two layers with an activation between them, added to the residual.
    fn feed_forward(
        &mut self,
        x: &Tensor<Self::Storage>,
        [first, second]: &[Linear; 2],
        residual: &Tensor<Self::Storage>,
        activation: Activation,
    ) -> Result<Tensor<Self::Storage>> {
        let hidden = self.linear(x, first, None, activation)?;
        self.linear(&hidden, second, Some(residual), Activation::None)
    }

    fn norm(
        &mut self,
        x: &Tensor<Self::Storage>,
        layer: &Norm,
        activation: Activation,
    ) -> Result<Tensor<Self::Storage>>;

    /// The rows of `y` repeat, if it has fewer.
    fn add(&mut self, x: &Tensor<Self::Storage>, y: &Tensor<Self::Storage>) -> Result<Tensor<Self::Storage>>;

    fn gather(&mut self, x: &Tensor<Self::Storage>, rows: &[u32]) -> Result<Tensor<Self::Storage>>;

    /// The maximum of each 2×2 tokens of a grid that is this wide. Its sides are even.
    fn pool(&mut self, x: &Tensor<Self::Storage>, width: usize) -> Result<Tensor<Self::Storage>>;

    /// Scaled dot-product attention of queries, keys and values. Each window of the queries attends to the same window
    /// of the keys, in which tokens beyond the grid are zeros.
    fn attend(
        &mut self,
        tensors: [&Tensor<Self::Storage>; 3],
        heads: usize,
        windows: [Windows; 2],
    ) -> Result<Tensor<Self::Storage>>;

    /// One column of dot products. Each row of `y` serves for an equal share of the rows of `x`.
    fn dot(&mut self, x: &Tensor<Self::Storage>, y: &Tensor<Self::Storage>) -> Result<Tensor<Self::Storage>>;
}

/// Work that any backend can do.
pub trait Program: Send + 'static {
    /// Whether its outputs end up in f16. The matrix path then reads half as many bytes.
    const IS_KEPT_IN_F16: bool = false;

    fn record<B: Backend>(&self, backend: &mut B) -> Result<Vec<Tensor<B::Storage>>>;
}
