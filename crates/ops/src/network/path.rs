//! Where a program runs.

use std::time::Instant;

use half::f16;
use matchlight_core::background::in_background;
use matchlight_core::{ErrorKind, Result};
use matchlight_gpu::{Buffer, Cancel, FirstUseCheck, Job};
use rayon::prelude::*;
use strum::{Display, IntoStaticStr, VariantArray};

use super::deferred::Deferred;
use super::device::Device;
use super::host::Host;
use super::uploads::Uploads;
use super::{Float, Matrix, Program, Table, Tensor, probe};

/// The largest tensor of a whole tile is the first stage's hidden layer.
const LARGEST_TENSOR: u64 = 256 * 256 * 384 * 4;
const FLOATS_A_TASK: usize = 1 << 15;

/// The best comes first.
#[derive(Clone, Copy, Debug, PartialEq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum NetworkPath {
    /// Products of f16 on the matrix units, summed in f32.
    MatrixLayers,
    TiledLayers,
    HostLayers,
}

matchlight_core::read_by_name!(NetworkPath);

/// Stops the host's work when nobody waits for it any more.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl NetworkPath {
    /// How far its results may lie from the host's, as a share of their largest.
    pub fn tolerance(self) -> f64 {
        if self == Self::MatrixLayers { 5e-3 } else { 1e-4 }
    }

    /// The best path that the adapter has, and that passes its check.
    pub async fn best(job: &Job) -> Result<Self> {
        let capabilities = job.capabilities();
        if capabilities.is_software() || capabilities.binding_bytes < LARGEST_TENSOR {
            return Ok(Self::HostLayers);
        }
        for path in [Self::MatrixLayers, Self::TiledLayers] {
            if path.exists(job) && job.gpu().paths().is_enabled(path.into()) && path.passes_check(job).await? {
                return Ok(path);
            }
        }
        Ok(Self::HostLayers)
    }

    pub fn exists(self, job: &Job) -> bool {
        self != Self::MatrixLayers || job.capabilities().matrix_side.is_some()
    }

    async fn passes_check(self, job: &Job) -> Result<bool> {
        if FirstUseCheck::has_passed(job, self.into(), ()) {
            return Ok(true);
        }
        let job = &mut job.sibling();
        let Some(check) = FirstUseCheck::begin(job, self.into(), ()).await? else {
            return Ok(true);
        };
        let mismatch = match probe::error_of(job, self).await {
            Ok(error) => (error > self.tolerance()).then(|| format!("the network's layers are off by {error}.")),
            Err(error) if error.kind() == ErrorKind::Gpu && !error.is_shortage() => Some(error.to_string()),
            Err(error) => return Err(error),
        };
        Ok(check
            .end(job, mismatch)
            .inspect_err(|error| log::info!("{error}"))
            .is_ok())
    }

    /// Brings a table to the device ahead of the programs that look up its rows.
    pub fn upload<T: Float>(self, job: &Job, table: &Table<T>) -> Result<()> {
        if self != Self::HostLayers {
            Uploads::of(job.gpu()).table(job.gpu(), table)?;
        }
        Ok(())
    }

    /// How many tokens of windows the decoder takes at once. The host's are to stay in its cache.
    pub fn tokens_at_once(self) -> usize {
        if self == Self::HostLayers { 16 * 256 } else { 128 * 256 }
    }
}

pub async fn run<P: Program>(job: &mut Job, path: NetworkPath, program: P) -> Result<Vec<Matrix>> {
    if path == NetworkPath::HostLayers {
        let (stop, started) = (CancelOnDrop(Cancel::new()), Instant::now());
        let mut host = Host { cancel: stop.0.clone() };
        let outputs = in_background(move || program.record(&mut host)).await;
        job.count_time("network", started.elapsed());
        return outputs;
    }
    let matrix_side = job
        .capabilities()
        .matrix_side
        .filter(|_| path == NetworkPath::MatrixLayers);
    let outputs = program.record(&mut Device::new(job, matrix_side))?;
    if P::IS_KEPT_IN_F16 && matrix_side.is_some() {
        read::<f16>(job, outputs, Tensor::halves).await
    } else {
        read::<f32>(job, outputs, Tensor::floats).await
    }
}

/// Runs the job. `form` gives a tensor's buffer of `T`.
async fn read<T: Float>(
    job: &mut Job,
    outputs: Vec<Tensor<Deferred>>,
    form: fn(&Tensor<Deferred>, &mut Job) -> Result<Buffer>,
) -> Result<Vec<Matrix>> {
    let mut reads = Vec::new();
    for output in outputs {
        let buffer = form(&output, job)?;
        reads.push((
            job.request(&buffer, 0, (size_of::<T>() * output.count()) as u64),
            output.columns,
        ));
    }
    let bytes = job.run().await?;
    let matrix = move |(read, columns): (usize, usize)| {
        let mut values = vec![0.0; bytes[read].len() / size_of::<T>()];
        let parts = values
            .par_chunks_mut(FLOATS_A_TASK)
            .zip(bytes[read].par_chunks(size_of::<T>() * FLOATS_A_TASK));
        parts.for_each(|(values, bytes)| T::widen(&bytemuck::pod_collect_to_vec(bytes), values));
        Matrix::new(values, columns)
    };
    in_background(move || Ok(reads.into_par_iter().map(matrix).collect())).await
}
