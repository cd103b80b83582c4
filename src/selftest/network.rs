//! The layers of the pretrained network, with seeded weights, so that nothing needs to be fetched.

use matchlight_gpu::Job;
use matchlight_ops::network::{NetworkPath, error_of};

use crate::Result;

pub async fn layers(job: &mut Job, path: NetworkPath) -> Result<Option<f64>> {
    if !path.exists(job) {
        return Ok(None);
    }
    error_of(job, path).await.map(Some)
}
