//! A template's model, for the kind of search that it last served.

use std::any::Any;
use std::sync::Arc;

use matchlight_core::Result;
use parking_lot::Mutex;

/// All that a model depends on, beside its template.
#[derive(Clone, Copy, PartialEq)]
pub struct ModelKey {
    pub freedoms: [bool; 2],
    pub contrast: Option<f32>,
}

#[derive(Default)]
pub struct KeptModel(Mutex<Option<(ModelKey, Arc<dyn Any + Send + Sync>)>>);

impl KeptModel {
    pub async fn get<M: Any + Send + Sync>(
        &self,
        key: ModelKey,
        make: impl Future<Output = Result<M>>,
    ) -> Result<Arc<M>> {
        let known = self.0.lock().clone().filter(|(earlier, _)| *earlier == key);
        if let Some(model) = known.and_then(|(_, model)| model.downcast().ok()) {
            return Ok(model);
        }
        let model = Arc::new(make.await?);
        *self.0.lock() = Some((key, Arc::clone(&model) as _));
        Ok(model)
    }
}
