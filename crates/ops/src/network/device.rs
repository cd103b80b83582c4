//! The network's operations as kernels. The tensors stay on the device from the first to the last.

use std::ops::Range;
use std::sync::Arc;

use matchlight_core::Result;
use matchlight_gpu::{Buffer, Dispatch, Job};

use super::deferred::{Deferred, PADDED_ROWS, by_rows};
use super::uploads::Uploads;
use super::{Activation, Backend, Float, Linear, Matrix, Norm, Table, Tensor, Windows};

/// The columns and rows of one workgroup of `linear.wgsl`.
const TILE: [u32; 2] = [64, 128];
/// The subgroups' shares of a workgroup on the matrix units, which lie one below the other.
const SLOTS: u32 = 4;
/// The tiles of sums that a subgroup keeps. Across, it takes the most that the layer is a multiple of.
const TILES_ACROSS: [u32; 3] = [6, 4, 2];
const TILES_DOWN: u32 = 2;
/// The matrix units do about so many products in the time of one simple operation.
const MATRIX_SPEED: u64 = 8;
/// The queries of a workgroup of `attention.wgsl`.
const QUERIES: u32 = 32;
/// With fewer keys or narrower heads, most of the matrix units' tiles would be padding.
const FEWEST_MATRIX_KEYS: usize = 32;
const NARROWEST_MATRIX_HEAD: usize = 64;
const ROWS_NORMALISED: u32 = 8;

type OnDevice = Tensor<Deferred>;

pub struct Device<'a> {
    job: &'a mut Job,
    /// The side of the matrix units' tiles, if products are to use them.
    matrix_side: Option<u32>,
    uploads: Arc<Uploads>,
}

fn lanes(sizes: [usize; 2]) -> [u32; 2] {
    sizes.map(|size| size as u32)
}

impl<'a> Device<'a> {
    pub fn new(job: &'a mut Job, matrix_side: Option<u32>) -> Self {
        Self {
            uploads: Uploads::of(job.gpu()),
            job,
            matrix_side,
        }
    }

    fn kept(&self, values: &Matrix) -> Result<Buffer> {
        self.uploads.constant(self.job.gpu(), values, None)
    }

    fn on_matrix_units(&mut self, x: &OnDevice, layer: &Linear, side: u32) -> Result<Dispatch> {
        let columns = layer.bias.columns as u32;
        let fits = |tiles: &u32| columns.is_multiple_of(tiles * side);
        let across = TILES_ACROSS.into_iter().find(fits).unwrap_or(1);
        let group = [across * side, SLOTS * TILES_DOWN * side];
        debug_assert!(PADDED_ROWS.is_multiple_of(group[1] as usize));
        let weights = self
            .uploads
            .constant(self.job.gpu(), &layer.weights, Some(side as usize))?;
        Ok(Dispatch::new("products", "network/matrix.wgsl")
            .define("side", side)
            .define("across", across)
            .define("down", TILES_DOWN)
            .define("slots", SLOTS)
            .bind("source", &x.halves(self.job)?)
            .bind("weights", &weights)
            .cover([columns, x.rows as u32], group)
            .work(2 * x.count() as u64 * u64::from(columns) / MATRIX_SPEED))
    }

    fn gathered<T>(&self, source: &Buffer, of: [usize; 2], rows: &[u32], columns: Range<usize>) -> Result<OnDevice> {
        let shape = [rows.len(), columns.len()];
        let dispatch = by_rows("gather", source, shape)
            .define("takes_half", size_of::<T>() == 2)
            .param("source_rows", of[0] as u32)
            .param("source_quads", of[1] as u32 / 4)
            .param("first_quad", columns.start as u32 / 4)
            .bind("indices", &self.job.gpu().upload(rows)?);
        Ok(Tensor::made_by(dispatch, shape))
    }
}

impl Backend for Device<'_> {
    type Storage = Deferred;

    fn input(&mut self, values: &Matrix) -> Result<OnDevice> {
        let buffer = self.job.gpu().upload(&values.storage)?;
        Ok(Tensor::held_in(buffer, [values.rows, values.columns]))
    }

    fn constant(&mut self, values: &Matrix) -> Result<OnDevice> {
        Ok(Tensor::held_in(self.kept(values)?, [values.rows, values.columns]))
    }

    fn look_up<T: Float>(&mut self, table: &Table<T>, rows: &[u32], columns: Range<usize>) -> Result<OnDevice> {
        let source = self.uploads.table(self.job.gpu(), table)?;
        self.gathered::<T>(&source, [table.rows, table.columns], rows, columns)
    }

    fn linear(
        &mut self,
        x: &OnDevice,
        layer: &Linear,
        residual: Option<&OnDevice>,
        activation: Activation,
    ) -> Result<OnDevice> {
        let columns = layer.bias.columns;
        let residual = residual.map(|residual| residual.floats(self.job)).transpose()?;
        let products = match self.matrix_side {
            Some(side) => self.on_matrix_units(x, layer, side)?,
            None => Dispatch::new("products", "network/linear.wgsl")
                .bind("source", &x.floats(self.job)?)
                .bind("weights", &self.kept(&layer.weights)?)
                .cover(lanes([columns, x.rows]), TILE)
                .work(2 * (x.count() * columns) as u64),
        };
        let dispatch = products
            .define("activation", <&str>::from(activation))
            .define("has_residual", residual.is_some())
            .param("inputs", x.columns as u32)
            .bind("bias", &self.kept(&layer.bias)?)
            .bind_optional("residual", residual.as_ref());
        Ok(Tensor::made_by(dispatch, [x.rows, columns]))
    }

    fn norm(&mut self, x: &OnDevice, layer: &Norm, activation: Activation) -> Result<OnDevice> {
        let dispatch = Dispatch::new("norm", "network/norm.wgsl")
            .define("activation", <&str>::from(activation))
            .param("epsilon", layer.epsilon)
            .bind("source", &x.floats(self.job)?)
            .bind("gain", &self.kept(&layer.gain)?)
            .bind("bias", &self.kept(&layer.bias)?)
            .cover([x.rows as u32, 1], [ROWS_NORMALISED, 1])
            .work(20 * x.count() as u64);
        Ok(Tensor::made_by(dispatch, [x.rows, x.columns]))
    }

    fn add(&mut self, x: &OnDevice, y: &OnDevice) -> Result<OnDevice> {
        let shape = [x.rows, x.columns];
        let dispatch = by_rows("add", &x.floats(self.job)?, shape)
            .param("second_rows", y.rows as u32)
            .bind("second", &y.floats(self.job)?);
        Ok(Tensor::made_by(dispatch, shape))
    }

    fn gather(&mut self, x: &OnDevice, rows: &[u32]) -> Result<OnDevice> {
        let source = x.floats(self.job)?;
        self.gathered::<f32>(&source, [x.rows, x.columns], rows, 0..x.columns)
    }

    fn pool(&mut self, x: &OnDevice, width: usize) -> Result<OnDevice> {
        let shape = [x.rows / 4, x.columns];
        let dispatch = by_rows("pool", &x.floats(self.job)?, shape).param("width", width as u32);
        Ok(Tensor::made_by(dispatch, shape))
    }

    fn attend(
        &mut self,
        tensors: [&OnDevice; 3],
        heads: usize,
        [of_queries, of_keys]: [Windows; 2],
    ) -> Result<OnDevice> {
        let (queries, [across, down]) = (tensors[0], of_queries.counts());
        let (head, work) = (queries.columns / heads, 4 * (queries.count() * of_keys.length()) as u64);
        let fills_tiles =
            of_keys.length() >= FEWEST_MATRIX_KEYS && head >= NARROWEST_MATRIX_HEAD && head.is_multiple_of(32);
        let side = self.matrix_side.filter(|_| fills_tiles);
        let (mut dispatch, at_once) = match side {
            Some(side) => {
                let dispatch = Dispatch::new("attention", "network/matrix_attention.wgsl").define("side", side);
                (dispatch.work(2 * work / MATRIX_SPEED), SLOTS * side)
            }
            None => (Dispatch::new("attention", "network/attention.wgsl").work(work), QUERIES),
        };
        let form = if side.is_some() { Tensor::halves } else { Tensor::floats };
        for (name, tensor) in ["queries", "keys", "values"].into_iter().zip(tensors) {
            dispatch = dispatch.bind(name, &form(tensor, self.job)?);
        }
        let blocks = (of_queries.length() as u32).div_ceil(at_once);
        let dispatch = dispatch
            .define("head_quads", head as u32 / 4)
            .param("query_grid", lanes(of_queries.grid))
            .param("query_window", lanes(of_queries.window))
            .param("key_grid", lanes(of_keys.grid))
            .param("key_window", lanes(of_keys.window))
            .param("windows_across", across as u32)
            .param("blocks", blocks)
            .cover([blocks * heads as u32, (across * down) as u32], [1, 1]);
        Ok(Tensor::made_by(dispatch, [queries.rows, queries.columns]))
    }

    fn dot(&mut self, x: &OnDevice, y: &OnDevice) -> Result<OnDevice> {
        let dispatch = Dispatch::new("masks", "network/dot.wgsl")
            .param("rows", x.rows as u32)
            .param("share", (x.rows / y.rows) as u32)
            .param("source_quads", x.columns as u32 / 4)
            .bind("source", &x.floats(self.job)?)
            .bind("filters", &y.floats(self.job)?)
            .cover([x.rows as u32, 1], [256, 1])
            .work(4 * x.count() as u64);
        let result = self.job.buffer(4 * x.rows as u64)?;
        self.job.dispatch(dispatch.bind("result", &result));
        Ok(Tensor::held_in(result, [x.rows, 1]))
    }
}
