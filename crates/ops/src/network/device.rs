//! The network's operations as kernels. The tensors stay on the device from the first to the last.

use std::sync::{Arc, Weak};

use half::f16;
use matchlight_core::Result;
use matchlight_gpu::{Buffer, Dispatch, Job};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Activation, Backend, Linear, Matrix, Norm, Tensor, Windows};

/// The columns and rows of one workgroup of `linear.wgsl`.
const TILE: [u32; 2] = [64, 128];
/// The tiles of sums that a subgroup of `matrix.wgsl` keeps, across and down.
const MATRIX_TILES: [u32; 2] = [2, 4];
/// The subgroups' shares of one of its workgroups, which lie one below the other.
const SLOTS: u32 = 4;
const QUERIES: u32 = 32;
const ROWS_NORMALISED: u32 = 8;

/// The weights on a device, by their address and whether they are f16. The weak pointer keeps the address taken.
#[derive(Default)]
struct Constants(Mutex<FxHashMap<(usize, bool), Constant>>);
type Constant = (Weak<Vec<f32>>, Buffer);

pub struct Device<'a> {
    job: &'a mut Job,
    /// The side of the matrix units' tiles, if products are to use them.
    matrix_side: Option<u32>,
    constants: Arc<Constants>,
}

fn lanes(sizes: [usize; 2]) -> [u32; 2] {
    sizes.map(|size| size as u32)
}

impl<'a> Device<'a> {
    pub fn new(job: &'a mut Job, matrix_side: Option<u32>) -> Self {
        let constants: Arc<Constants> = job.gpu().memo(());
        constants.0.lock().retain(|_, (values, _)| values.strong_count() > 0);
        Self {
            job,
            matrix_side,
            constants,
        }
    }

    fn kept(&self, values: &Matrix, is_half: bool) -> Result<Buffer> {
        let (key, mut constants) = ((Arc::as_ptr(&values.storage).addr(), is_half), self.constants.0.lock());
        if let Some((_, buffer)) = constants.get(&key) {
            return Ok(buffer.clone());
        }
        let buffer = if is_half {
            self.job
                .gpu()
                .upload(&values.storage.iter().copied().map(f16::from_f32).collect::<Vec<_>>())?
        } else {
            self.job.gpu().upload(&values.storage)?
        };
        constants.insert(key, (Arc::downgrade(&values.storage), buffer.clone()));
        Ok(buffer)
    }

    /// Launches a kernel that fills a new tensor.
    fn launch(&mut self, dispatch: Dispatch, rows: usize, columns: usize) -> Result<Tensor<Buffer>> {
        let storage = self.job.buffer(4 * (rows * columns) as u64)?;
        let dispatch = dispatch.param("rows", rows as u32).param("quads", columns as u32 / 4);
        self.job.dispatch(dispatch.bind("result", &storage));
        Ok(Tensor { storage, rows, columns })
    }

    /// A kernel of `rows.wgsl`, with a thread for each four numbers of its result.
    fn by_rows(op: &'static str, x: &Tensor<Buffer>, [rows, columns]: [usize; 2]) -> Dispatch {
        Dispatch::new(op, "network/rows.wgsl")
            .define("op", op)
            .bind("source", &x.storage)
            .cover([(rows * columns / 4) as u32, 1], [256, 1])
            .work(8 * (rows * columns) as u64)
    }

    fn on_matrix_units(&mut self, x: &Tensor<Buffer>, layer: &Linear, side: u32) -> Result<Dispatch> {
        let group = [MATRIX_TILES[0] * side, SLOTS * MATRIX_TILES[1] * side];
        // Tiles are loaded whole, so the rows are filled up with zeros.
        let rows = x.rows.next_multiple_of(group[1] as usize);
        let halves = self.job.buffer(2 * (rows * x.columns) as u64)?;
        let halve = Self::by_rows("halve", x, [rows, x.columns])
            .param("rows", rows as u32)
            .param("quads", x.columns as u32 / 4)
            .param("other", x.rows as u32);
        self.job.dispatch(halve.bind("result", &halves));
        Ok(Dispatch::new("products", "network/matrix.wgsl")
            .define("side", side)
            .define("across", MATRIX_TILES[0])
            .define("down", MATRIX_TILES[1])
            .define("slots", SLOTS)
            .bind("source", &halves)
            .bind("weights", &self.kept(&layer.weights, true)?)
            .cover(lanes([layer.bias.columns, x.rows]), group))
    }
}

impl Backend for Device<'_> {
    type Storage = Buffer;

    fn input(&mut self, values: &Matrix) -> Result<Tensor<Buffer>> {
        Ok(Tensor {
            storage: self.job.gpu().upload(&values.storage)?,
            rows: values.rows,
            columns: values.columns,
        })
    }

    fn constant(&mut self, values: &Matrix) -> Result<Tensor<Buffer>> {
        Ok(Tensor {
            storage: self.kept(values, false)?,
            rows: values.rows,
            columns: values.columns,
        })
    }

    fn linear(
        &mut self,
        x: &Tensor<Buffer>,
        layer: &Linear,
        residual: Option<&Tensor<Buffer>>,
        activation: Activation,
    ) -> Result<Tensor<Buffer>> {
        let columns = layer.bias.columns;
        let products = match self.matrix_side {
            Some(side) => self.on_matrix_units(x, layer, side)?,
            None => Dispatch::new("products", "network/linear.wgsl")
                .bind("source", &x.storage)
                .bind("weights", &self.kept(&layer.weights, false)?)
                .cover(lanes([columns, x.rows]), TILE),
        };
        let dispatch = products
            .define("activation", <&str>::from(activation))
            .define("has_residual", residual.is_some())
            .param("inputs", x.columns as u32)
            .bind("bias", &self.kept(&layer.bias, false)?)
            .bind_optional("residual", residual.map(|residual| &residual.storage))
            .work(2 * (x.count() * columns) as u64);
        self.launch(dispatch, x.rows, columns)
    }

    fn norm(&mut self, x: &Tensor<Buffer>, layer: &Norm, activation: Activation) -> Result<Tensor<Buffer>> {
        let dispatch = Dispatch::new("norm", "network/norm.wgsl")
            .define("activation", <&str>::from(activation))
            .param("epsilon", layer.epsilon)
            .bind("source", &x.storage)
            .bind("gain", &self.kept(&layer.gain, false)?)
            .bind("bias", &self.kept(&layer.bias, false)?)
            .cover([x.rows as u32, 1], [ROWS_NORMALISED, 1])
            .work(20 * x.count() as u64);
        self.launch(dispatch, x.rows, x.columns)
    }

    fn add(&mut self, x: &Tensor<Buffer>, y: &Tensor<Buffer>) -> Result<Tensor<Buffer>> {
        let dispatch = Self::by_rows("add", x, [x.rows, x.columns]).param("other", y.rows as u32);
        self.launch(dispatch.bind("second", &y.storage), x.rows, x.columns)
    }

    fn gather(&mut self, x: &Tensor<Buffer>, rows: &[u32]) -> Result<Tensor<Buffer>> {
        let dispatch = Self::by_rows("gather", x, [rows.len(), x.columns]).param("other", x.rows as u32);
        self.launch(
            dispatch.bind("indices", &self.job.gpu().upload(rows)?),
            rows.len(),
            x.columns,
        )
    }

    fn pool(&mut self, x: &Tensor<Buffer>, width: usize) -> Result<Tensor<Buffer>> {
        let dispatch = Self::by_rows("pool", x, [x.rows / 4, x.columns]).param("other", width as u32);
        self.launch(dispatch, x.rows / 4, x.columns)
    }

    fn attend(
        &mut self,
        [queries, keys, values]: [&Tensor<Buffer>; 3],
        heads: usize,
        [of_queries, of_keys]: [Windows; 2],
    ) -> Result<Tensor<Buffer>> {
        let ([across, down], blocks) = (of_queries.counts(), (of_queries.length() as u32).div_ceil(QUERIES));
        let dispatch = Dispatch::new("attention", "network/attention.wgsl")
            .define("head_quads", (queries.columns / heads / 4) as u32)
            .param("query_grid", lanes(of_queries.grid))
            .param("query_window", lanes(of_queries.window))
            .param("key_grid", lanes(of_keys.grid))
            .param("key_window", lanes(of_keys.window))
            .param("windows_across", across as u32)
            .param("blocks", blocks)
            .bind("queries", &queries.storage)
            .bind("keys", &keys.storage)
            .bind("values", &values.storage)
            .cover([blocks * heads as u32, (across * down) as u32], [1, 1])
            .work(4 * (queries.count() * of_keys.length()) as u64);
        self.launch(dispatch, queries.rows, queries.columns)
    }

    fn dot(&mut self, x: &Tensor<Buffer>, y: &Tensor<Buffer>) -> Result<Tensor<Buffer>> {
        let dispatch = Dispatch::new("masks", "network/dot.wgsl")
            .param("share", (x.rows / y.rows) as u32)
            .param("source_quads", x.columns as u32 / 4)
            .bind("source", &x.storage)
            .bind("filters", &y.storage)
            .cover([x.rows as u32, 1], [256, 1])
            .work(4 * x.count() as u64);
        self.launch(dispatch, x.rows, 1)
    }
}
