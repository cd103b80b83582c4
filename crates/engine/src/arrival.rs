//! A decoded picture on its way to the device.

use std::sync::Arc;

use matchlight_core::Result;
use matchlight_core::background::{Pending, in_background};
use matchlight_core::formats::Page;
use matchlight_gpu::{Gpu, GpuImage, Job, Staged};
use parking_lot::Mutex;

use super::value::{Facts, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Arrival {
    pub page: Page,
    staged: Option<Staged>,
}

impl Arrival {
    pub fn of(page: Page) -> Self {
        Self { page, staged: None }
    }

    pub async fn bring_in(self, job: &mut Job, facts: &mut Facts) -> Result<Value> {
        let Page { image, about } = self.page;
        facts.has_idle_alpha = image.has_alpha() && !image.uses_alpha();
        facts.notes.clone_from(&about.notes);
        facts.about = Some(about);
        Ok(Value::Image(match self.staged {
            Some(staged) => GpuImage::fetch(job, &image, &staged).await?,
            None => GpuImage::upload(job, &image).await?,
        }))
    }
}

/// A picture that another thread decodes, and copies to where the GPU can fetch it.
pub struct Coming {
    page: Pending<Page>,
    berth: Arc<Mutex<Berth>>,
}

/// All that the thread has of the device.
#[derive(Default)]
struct Berth {
    gpu: Option<Gpu>,
    staged: Option<Staged>,
}

impl Coming {
    pub fn new(gpu: &Gpu, decode: impl FnOnce() -> Result<Page> + Send + 'static) -> Self {
        let berth = Arc::new(Mutex::new(Berth { gpu: Some(gpu.clone()), staged: None }));
        let shared = Arc::clone(&berth);
        let stage = move |page: &Page| {
            let mut berth = shared.lock();
            berth.staged = berth.gpu.as_ref().and_then(|gpu| Staged::of(gpu, &page.image));
        };
        Self { page: in_background(move || decode().inspect(stage)), berth }
    }

    pub async fn arrival(mut self) -> Result<Arrival> {
        let page = (&mut self.page).await?;
        let staged = self.berth.lock().staged.take();
        Ok(Arrival { page, staged })
    }
}

impl Drop for Coming {
    /// The program may end next, and no thread may be in the driver then.
    fn drop(&mut self) {
        *self.berth.lock() = Berth::default();
    }
}
