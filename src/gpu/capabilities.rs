//! What the adapter can do, read once.

use wgpu::{DeviceType, Features};

/// Byte offsets inside a binding must fit a u32 with room to spare.
const LARGEST_USEFUL_BINDING: u64 = 1 << 30;
/// Getting at the bits of an f64 takes a u64.
const F64_FEATURES: Features = Features::SHADER_F64.union(Features::SHADER_INT64);

#[derive(Clone, Debug)]
pub struct Capabilities {
    pub adapter: wgpu::AdapterInfo,
    pub binding_bytes: u64,
    pub workgroup_bytes: u32,
    pub workgroup_threads: u32,
    pub storage_bindings: usize,
    pub uniform_alignment: usize,
    pub has_f64: bool,
    pub has_timestamps: bool,
}

impl Capabilities {
    /// Asks for everything that the kernels can use.
    pub fn request(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        wgpu::DeviceDescriptor {
            label: Some("matchlight"),
            required_features: adapter.features() & (Features::TIMESTAMP_QUERY | F64_FEATURES),
            required_limits: adapter.limits(),
            ..Default::default()
        }
    }

    pub fn of(device: &wgpu::Device) -> Self {
        let limits = device.limits();
        Self {
            adapter: device.adapter_info(),
            binding_bytes: limits
                .max_storage_buffer_binding_size
                .min(limits.max_buffer_size)
                .min(LARGEST_USEFUL_BINDING)
                & !255,
            workgroup_bytes: limits.max_compute_workgroup_storage_size,
            workgroup_threads: limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_y),
            storage_bindings: limits.max_storage_buffers_per_shader_stage as usize,
            uniform_alignment: limits.min_uniform_buffer_offset_alignment as usize,
            has_f64: device.features().contains(F64_FEATURES),
            has_timestamps: device.features().contains(Features::TIMESTAMP_QUERY),
        }
    }

    pub fn is_software(&self) -> bool {
        self.adapter.device_type == DeviceType::Cpu
    }

    /// Simple operations that take about 30 ms on a modest adapter of this kind.
    pub fn work_per_submission(&self) -> f64 {
        match self.adapter.device_type {
            DeviceType::Cpu => 1e8,
            DeviceType::DiscreteGpu => 6e10,
            _ => 8e9,
        }
    }
}
