//! A template's model, for the kind of search that it last served.

use std::any::Any;
use std::sync::Arc;

use matchlight_core::{Image, Result};
use matchlight_gpu::Job;
use parking_lot::Mutex;

use crate::matching::prepare::{Mask, Problem};

/// All that a model depends on, beside its template.
#[derive(Clone, Copy, PartialEq)]
pub struct ModelKey {
    pub freedoms: [bool; 2],
    pub contrast: Option<f32>,
}

#[derive(Clone)]
struct Kept {
    key: ModelKey,
    model: Arc<dyn Any + Send + Sync>,
    template: Image,
    mask: Option<Image>,
}

#[derive(Default)]
pub struct KeptModel(Mutex<Option<Kept>>);

impl KeptModel {
    fn fitting<M: Any>(&self, key: ModelKey) -> Option<Kept> {
        let kept = self.0.lock().clone();
        kept.filter(|kept| kept.key == key && kept.model.is::<M>())
    }
}

/// The model that the template has kept, or that the last search made of the same pixels, or else a new one.
pub async fn model_of<M: Any + Send + Sync>(
    job: &mut Job,
    problem: &Problem,
    key: ModelKey,
    make: impl FnOnce(&Image, Option<&Mask>) -> Result<M>,
) -> Result<Arc<M>> {
    let kept = if let Some(own) = problem.pose_model.fitting::<M>(key) {
        own
    } else {
        let template = problem.template.download(job).await?;
        let mask = problem.mask.as_ref().map(|mask| mask.host.clone());
        let is_same =
            |last: &Kept| last.template.layout() == template.layout() && last.template == template && last.mask == mask;
        let last = problem.prepared.last_model.fitting::<M>(key).filter(is_same);
        let model = match last {
            Some(last) => last.model,
            None => Arc::new(make(&template, problem.mask.as_ref())?),
        };
        Kept {
            key,
            model,
            template,
            mask,
        }
    };
    for place in [&problem.pose_model, &problem.prepared.last_model] {
        *place.0.lock() = Some(kept.clone());
    }
    Ok(kept.model.downcast().expect("its type has been checked"))
}
