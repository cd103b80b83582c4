//! Values that the GPU supplies without holding up a frame.

use std::cell::Cell;

use eframe::egui_wgpu::RenderState;
use futures::FutureExt;
use futures::future::RemoteHandle;
use matchlight_engine::Handle;
use matchlight_gpu::{Gpu, Job};

use crate::Result;

pub struct Graphics {
    handle: Handle,
    pub render_state: RenderState,
    /// The labels of all the machine's adapters.
    pub adapters: Vec<String>,
    is_busy: Cell<bool>,
}

impl Graphics {
    pub fn new(handle: &Handle, render_state: &RenderState, adapters: Vec<String>) -> Self {
        Self {
            handle: handle.clone(),
            render_state: render_state.clone(),
            adapters,
            is_busy: Cell::new(true),
        }
    }

    pub fn gpu(&self) -> &Gpu {
        self.handle.gpu()
    }

    pub fn handle(&self) -> &Handle {
        &self.handle
    }

    pub fn begin_frame(&self) {
        self.is_busy.set(false);
    }

    /// Asks for another frame.
    pub fn keep_busy(&self) {
        self.is_busy.set(true);
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy.get()
    }
}

/// The latest value for a key that may change every frame. One task runs at a time, so results keep coming.
pub struct Lazy<K, V> {
    running: Option<(K, RemoteHandle<Result<V>>)>,
    done: Option<(K, Result<V>)>,
}

impl<K, V> Default for Lazy<K, V> {
    fn default() -> Self {
        Self {
            running: None,
            done: None,
        }
    }
}

impl<K: PartialEq, V: 'static> Lazy<K, V> {
    fn poll(&mut self) {
        if let Some(value) = self.running.as_mut().and_then(|(_, task)| task.now_or_never()) {
            self.done = self.running.take().map(|(key, _)| (key, value));
        }
    }

    /// `start` is given the value before, and the result may still be that one.
    pub fn get<F: Future<Output = Result<V>> + 'static>(
        &mut self,
        graphics: &Graphics,
        key: K,
        start: impl FnOnce(Job, Option<&V>) -> F,
    ) -> Option<(&K, &V)> {
        self.poll();
        if self.running.is_none() && self.done.as_ref().is_none_or(|(done, _)| *done != key) {
            let future = start(Job::new(graphics.gpu()), self.latest().map(|(_, value)| value));
            self.running = Some((key, graphics.handle.spawn(future)));
            self.poll();
        }
        if self.running.is_some() {
            graphics.keep_busy();
        }
        self.latest()
    }

    /// Gives up the task in hand, if its key is no longer worth waiting for.
    pub fn drop_running_if(&mut self, is_unwanted: impl FnOnce(&K) -> bool) {
        self.poll();
        self.running.take_if(|(key, _)| is_unwanted(key));
    }

    pub fn latest(&self) -> Option<(&K, &V)> {
        self.done
            .as_ref()
            .and_then(|(key, value)| Some((key, value.as_ref().ok()?)))
    }

    pub fn error(&self) -> Option<&crate::Error> {
        self.done.as_ref()?.1.as_ref().err()
    }
}
