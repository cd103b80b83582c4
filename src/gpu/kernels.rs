//! Pipelines, compiled on first use and off the calling thread.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::dispatch::Variant;
use super::source::{self, Source, Storage};
use super::task::{Promise, in_background};
use crate::{Error, Result};

/// Typing expressions makes a pipeline a keystroke, so the least recently used ones go.
const KERNELS_KEPT: usize = 384;

pub struct Kernel {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub storage: Vec<Storage>,
}

pub type PendingKernel = Promise<Result<Arc<Kernel>>>;

#[derive(Default)]
struct Cache {
    kernels: HashMap<Variant, (PendingKernel, u64)>,
    clock: u64,
    creations: u64,
}

pub struct Kernels {
    device: wgpu::Device,
    cache: Mutex<Cache>,
}

impl Kernels {
    pub fn new(device: wgpu::Device) -> Self {
        Self { device, cache: Mutex::default() }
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
        let (device, wanted) = (self.device.clone(), variant.clone());
        let kernel = in_background(move || compile(&device, &wanted).map(Arc::new));
        cache.kernels.insert(variant, (kernel.clone(), now));
        cache.creations += 1;
        kernel
    }

    pub fn creations(&self) -> u64 {
        self.cache.lock().creations
    }
}

fn compile(device: &wgpu::Device, variant: &Variant) -> Result<Kernel> {
    let failed = |cause: String| {
        Error::gpu(format!(
            "the shader {} did not compile. Update the driver, or report this:\n{cause}",
            variant.shader
        ))
    };
    let Source { wgsl, storage } = source::assemble(variant).map_err(|cause| failed(format!("{cause:#}")))?;
    let kinds = storage.iter().map(|variable| wgpu::BufferBindingType::Storage { read_only: variable.read_only });
    let entries: Vec<_> = (0..)
        .zip(std::iter::once(wgpu::BufferBindingType::Uniform).chain(kinds))
        .map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        })
        .collect();
    let label = Some(variant.shader);
    let internal = device.push_error_scope(wgpu::ErrorFilter::Internal);
    let validation = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let module = device
        .create_shader_module(wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(wgsl.into()) });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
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
        Some(cause) => Err(failed(cause.to_string())),
        None => Ok(Kernel { pipeline, layout, storage }),
    }
}
