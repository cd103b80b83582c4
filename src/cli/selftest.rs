//! `matchlight selftest`

use super::{Status, console};
use crate::{Result, selftest};

pub fn run() -> Result<Status> {
    let gpu = crate::device::open_gpu()?;
    let report = gpu.block_on(async { Ok(selftest::run(&gpu).await) })?;
    console::data(&report.to_string())?;
    Ok(if report.failures() == 0 {
        Status::Success
    } else {
        Status::Failed
    })
}
