//! The device, images on it, and the recording and running of compute passes.
//!
//! Ops only describe passes on a [`Job`]. Allocation, compilation, pacing and timing happen here.

mod cancel;
mod capabilities;
mod device;
mod dispatch;
mod image;
mod interface;
mod job;
mod kernels;
mod pool;
#[cfg(all(test, feature = "gui"))]
#[expect(clippy::unwrap_used, reason = "a failed step fails its test")]
pub mod rehearsal;
mod source;
mod submit;
mod timing;
mod wait;

pub use self::image::GpuImage;
pub use cancel::Cancel;
pub use capabilities::Capabilities;
pub use device::{Gpu, Host};
pub use dispatch::Dispatch;
pub use job::{Job, Monitor};
pub use pool::Buffer;
pub use timing::Timing;
