//! The device, images on it, and the recording and running of compute passes.
//!
//! Ops only describe passes on a [`Job`]. Allocation, compilation, pacing and timing happen here.

mod adapter;
mod batches;
mod cancel;
mod capabilities;
mod command;
mod device;
mod dispatch;
#[cfg(feature = "testing")]
#[expect(clippy::unwrap_used, reason = "a failed step fails its test")]
pub mod dry_run;
mod encode;
#[cfg(feature = "testing")]
mod fake_adapter;
mod host;
mod image;
mod interface;
mod job;
mod kernels;
mod pace;
mod paging;
mod paths;
mod pool;
mod readback;
mod schedule;
mod slot;
mod source;
mod staging;
mod submit;
mod timing;
mod wait;

pub use cancel::Cancel;
pub use capabilities::Capabilities;
pub use device::Gpu;
pub use dispatch::Dispatch;
#[cfg(feature = "testing")]
pub use fake_adapter::{DroppedPart, FakeAdapter};
pub use host::{Host, Setup};
pub use job::{Job, Monitor, Recordings, Submitted};
pub use paths::{FirstUseCheck, Paths};
pub use pool::Buffer;
pub use source::Shaders;
pub use staging::Staged;
pub use timing::{Timed, Timing};

pub use self::image::GpuImage;
