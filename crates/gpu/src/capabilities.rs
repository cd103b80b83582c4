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
    /// Every op can work in bands of this size.
    pub const SMALLEST_BINDING: u64 = 1 << 20;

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
            workgroup_threads: limits
                .max_compute_invocations_per_workgroup
                .min(limits.max_compute_workgroup_size_y),
            storage_bindings: limits.max_storage_buffers_per_shader_stage as usize,
            uniform_alignment: limits.min_uniform_buffer_offset_alignment as usize,
            has_f64: device.features().contains(F64_FEATURES),
            has_timestamps: device.features().contains(Features::TIMESTAMP_QUERY),
        }
    }

    pub fn is_software(&self) -> bool {
        self.adapter.device_type == DeviceType::Cpu
    }

    pub fn label(&self) -> String {
        super::adapter::label(&self.adapter)
    }

    /// What a report of a fault should say of the adapter.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let (adapter, yes_or_no) = (&self.adapter, |has: bool| if has { "yes" } else { "no" }.to_owned());
        vec![
            ("adapter", adapter.name.clone()),
            (
                "kind",
                if self.is_software() {
                    "software driver".into()
                } else {
                    format!("{:?}", adapter.device_type)
                },
            ),
            (
                "driver",
                format!("{} {} on {}", adapter.driver, adapter.driver_info, adapter.backend),
            ),
            ("largest binding", format!("{} MiB", self.binding_bytes >> 20)),
            ("workgroup memory", format!("{} KiB", self.workgroup_bytes >> 10)),
            ("f64", yes_or_no(self.has_f64)),
            ("timestamps", yes_or_no(self.has_timestamps)),
        ]
    }
}
