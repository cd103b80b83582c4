//! A tensor on the device, whose kernel is recorded when it is first used.
//!
//! Only then is it known whether f32 is wanted, or f16 for the matrix units. So most tensors need no conversion.

use std::cell::RefCell;
use std::rc::Rc;

use matchlight_core::Result;
use matchlight_gpu::{Buffer, Dispatch, Job};

use super::Tensor;

/// The matrix units load whole tiles, so a buffer of f16 has room for a multiple of so many rows. What lies there
/// reaches only rows of the product that are not kept.
pub const PADDED_ROWS: usize = 128;

#[derive(Clone)]
pub struct Deferred(Rc<RefCell<Forms>>);

struct Forms {
    floats: Floats,
    halves: Option<Buffer>,
}

enum Floats {
    /// A kernel that includes `result.wgsl`.
    Unrecorded(Dispatch),
    Recorded(Buffer),
}

/// A kernel of `rows.wgsl`, with a thread for each four numbers of its result.
pub fn by_rows(op: &'static str, source: &Buffer, [rows, columns]: [usize; 2]) -> Dispatch {
    Dispatch::new(op, "network/rows.wgsl")
        .define("op", op)
        .bind("source", source)
        .cover([(rows * columns / 4) as u32, 1], [256, 1])
        .work(8 * (rows * columns) as u64)
}

fn shaped(dispatch: Dispatch, [rows, columns]: [usize; 2]) -> Dispatch {
    dispatch.param("rows", rows as u32).param("quads", columns as u32 / 4)
}

impl Tensor<Deferred> {
    fn of(floats: Floats, [rows, columns]: [usize; 2]) -> Self {
        let storage = Deferred(Rc::new(RefCell::new(Forms { floats, halves: None })));
        Self { storage, rows, columns }
    }

    pub fn held_in(buffer: Buffer, shape: [usize; 2]) -> Self {
        Self::of(Floats::Recorded(buffer), shape)
    }

    pub fn made_by(dispatch: Dispatch, shape: [usize; 2]) -> Self {
        Self::of(Floats::Unrecorded(shaped(dispatch, shape)), shape)
    }

    pub fn floats(&self, job: &mut Job) -> Result<Buffer> {
        let floats = &mut self.storage.0.borrow_mut().floats;
        let dispatch = match floats {
            Floats::Recorded(buffer) => return Ok(buffer.clone()),
            Floats::Unrecorded(dispatch) => dispatch.clone(),
        };
        let buffer = job.buffer(4 * self.count() as u64)?;
        job.dispatch(dispatch.define("is_half", false).bind("result", &buffer));
        *floats = Floats::Recorded(buffer.clone());
        Ok(buffer)
    }

    pub fn halves(&self, job: &mut Job) -> Result<Buffer> {
        let (mut forms, shape) = (self.storage.0.borrow_mut(), [self.rows, self.columns]);
        let bytes = 2 * (self.rows.next_multiple_of(PADDED_ROWS) * self.columns) as u64;
        if let Some(halves) = forms.halves.as_ref().filter(|halves| halves.bytes() >= bytes) {
            return Ok(halves.clone());
        }
        let dispatch = match &forms.floats {
            Floats::Recorded(floats) => shaped(by_rows("halve", floats, shape), shape),
            Floats::Unrecorded(dispatch) => dispatch.clone(),
        };
        let buffer = job.buffer(bytes)?;
        job.dispatch(dispatch.define("is_half", true).bind("result", &buffer));
        Ok(forms.halves.insert(buffer).clone())
    }
}
