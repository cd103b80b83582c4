//! A decoded picture on its way to the device.

use std::sync::Arc;

use matchlight_core::Result;
use matchlight_core::background::{Pending, in_background};
use matchlight_core::formats::Page;
use matchlight_gpu::{Gpu, GpuImage, Staged};
use parking_lot::Mutex;

use crate::Run;

#[derive(Clone)]
pub struct DecodedFrame {
    pub page: Page,
    staged: Option<Staged>,
}

impl DecodedFrame {
    pub fn of(page: Page) -> Self {
        Self { page, staged: None }
    }

    pub async fn upload(self, run: &mut Run) -> Result<GpuImage> {
        let Run { job, facts, .. } = run;
        let Page { image, about } = self.page;
        facts.has_idle_alpha = image.has_alpha() && !image.uses_alpha();
        facts.notes.clone_from(&about.notes);
        facts.about = Some(about);
        match self.staged {
            Some(staged) => GpuImage::fetch(job, &image, &staged).await,
            None => GpuImage::upload(job, &image).await,
        }
    }
}

/// A picture that another thread decodes, and copies to where the GPU can fetch it.
pub struct PendingUpload {
    page: Pending<Page>,
    slot: Arc<Mutex<StagingSlot>>,
}

/// All that the thread has of the device.
#[derive(Default)]
struct StagingSlot {
    gpu: Option<Gpu>,
    staged: Option<Staged>,
}

impl PendingUpload {
    pub fn new(gpu: &Gpu, decode: impl FnOnce() -> Result<Page> + Send + 'static) -> Self {
        let slot = Arc::new(Mutex::new(StagingSlot {
            gpu: Some(gpu.clone()),
            staged: None,
        }));
        let shared = Arc::clone(&slot);
        let stage = move |page: &Page| {
            let mut slot = shared.lock();
            slot.staged = slot.gpu.as_ref().and_then(|gpu| Staged::of(gpu, &page.image));
        };
        Self {
            page: in_background(move || decode().inspect(stage)),
            slot,
        }
    }

    pub async fn decoded(mut self) -> Result<DecodedFrame> {
        let page = (&mut self.page).await?;
        let staged = self.slot.lock().staged.take();
        Ok(DecodedFrame { page, staged })
    }
}

impl Drop for PendingUpload {
    /// The program may end next, and no thread may be in the driver then.
    fn drop(&mut self) {
        *self.slot.lock() = StagingSlot::default();
    }
}
