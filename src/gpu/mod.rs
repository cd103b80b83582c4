//! The device, images on it, and the recording and running of compute passes.
//!
//! Ops only describe passes on a [`Job`]. Allocation, compilation, pacing and timing happen here.

mod capabilities;
mod device;
mod dispatch;
mod image;
mod job;
mod kernels;
mod pool;
mod source;
mod submit;
mod task;
mod timing;

pub use self::image::GpuImage;
pub use capabilities::Capabilities;
pub use device::{Gpu, Host};
pub use dispatch::Dispatch;
pub use job::{Job, Monitor};
pub use pool::Buffer;
pub use task::{Promise, Task, in_background, join_all};
pub use timing::Timing;
