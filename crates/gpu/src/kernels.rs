//! Pipelines, compiled on first use and off the calling thread.

use std::borrow::Cow;
use std::num::NonZeroU64;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::Shared;
use matchlight_core::background::{Pending, in_background};
use matchlight_core::{Error, Result};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wgpu::naga;

use super::dispatch::Variant;
use super::interface::Interface;
use super::source::Shaders;

/// Typing expressions makes a pipeline a keystroke, so the least recently used ones go.
const KERNELS_KEPT: usize = 384;

pub struct Kernel {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub interface: Interface,
}

impl Kernel {
    /// `buffers` are the storage in the interface's order, and then that of the parameters unless they are immediate.
    pub fn bind(&self, device: &wgpu::Device, buffers: &[wgpu::Buffer]) -> wgpu::BindGroup {
        let size = NonZeroU64::new(self.interface.params_bytes.max(1).next_multiple_of(16) as u64);
        let params = buffers.get(self.interface.storage.len()).map(|buffer| {
            let offset = 0;
            (
                0,
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size }),
            )
        });
        let storage = self.interface.storage.iter().zip(buffers);
        let resources = storage
            .map(|(variable, raw)| (variable.binding, raw.as_entire_binding()))
            .chain(params);
        let entries: Vec<_> = resources
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout,
            entries: &entries,
        })
    }
}

pub type PendingKernel = Shared<Pending<Arc<Kernel>>>;

#[derive(Default)]
struct Cache {
    kernels: FxHashMap<Variant, (PendingKernel, u64)>,
    clock: u64,
    #[cfg(feature = "testing")]
    creations: u64,
}

pub struct Kernels {
    device: wgpu::Device,
    shaders: &'static Shaders,
    immediate_bytes: Option<usize>,
    cache: Mutex<Cache>,
}

impl Kernels {
    pub fn new(device: wgpu::Device, shaders: &'static Shaders, immediate_bytes: Option<usize>) -> Self {
        Self {
            device,
            shaders,
            immediate_bytes,
            cache: Mutex::default(),
        }
    }

    pub fn get(&self, variant: Variant) -> PendingKernel {
        let mut cache = self.cache.lock();
        cache.clock += 1;
        let now = cache.clock;
        if let Some((kernel, last_use)) = cache.kernels.get_mut(&variant) {
            *last_use = now;
            return kernel.clone();
        }
        if cache.kernels.len() >= KERNELS_KEPT {
            let oldest = cache.kernels.values().map(|(_, last_use)| *last_use).min();
            cache.kernels.retain(|_, (_, last_use)| Some(*last_use) != oldest);
        }
        let (device, shaders, wanted) = (self.device.clone(), self.shaders, variant.clone());
        let immediate_bytes = self.immediate_bytes;
        let kernel = in_background(move || compile(&device, shaders, &wanted, immediate_bytes).map(Arc::new)).shared();
        cache.kernels.insert(variant, (kernel.clone(), now));
        #[cfg(feature = "testing")]
        {
            cache.creations += 1;
        }
        kernel
    }

    /// Empties the cache.
    #[cfg(feature = "testing")]
    pub fn take_variants(&self) -> Vec<Variant> {
        self.cache.lock().kernels.drain().map(|(variant, _)| variant).collect()
    }

    #[cfg(feature = "testing")]
    pub fn creations(&self) -> u64 {
        self.cache.lock().creations
    }
}

fn compile(
    device: &wgpu::Device,
    shaders: &Shaders,
    variant: &Variant,
    immediate_bytes: Option<usize>,
) -> Result<Kernel> {
    let failed = |cause: String| {
        Error::gpu(format!(
            "the shader {} did not compile. Update the driver, or report this:\n{cause}",
            variant.shader
        ))
    };
    let wgsl = shaders
        .assemble(variant)
        .map_err(|cause| failed(format!("{cause:#}")).caused_by(cause))?;
    let mut module =
        naga::front::wgsl::parse_str(&wgsl).map_err(|cause| failed(cause.emit_to_string(&wgsl)).caused_by(cause))?;
    let mut interface = Interface::of(&module).map_err(failed)?;
    if immediate_bytes.is_some_and(|room| interface.params_bytes <= room) {
        interface.make_immediate(&mut module);
    }
    let entries = interface.layout_entries();
    let label = Some(variant.shader);
    let internal = device.push_error_scope(wgpu::ErrorFilter::Internal);
    let validation = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label,
        entries: &entries,
    });
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label,
        source: wgpu::ShaderSource::Naga(Cow::Owned(module)),
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: if interface.is_immediate {
                interface.params_bytes as u32
            } else {
                0
            },
        })),
        module: &module,
        entry_point: Some("main"),
        // Every kernel writes its workgroup memory before reading it.
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &[],
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    });
    match pollster::block_on(validation.pop()).or(pollster::block_on(internal.pop())) {
        Some(cause) => Err(failed(cause.to_string()).caused_by(cause)),
        None => Ok(Kernel {
            pipeline,
            layout,
            interface,
        }),
    }
}
