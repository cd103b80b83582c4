//! What the adapter can do, read once.

use wgpu::{Backend, CooperativeScalarType, DeviceType, Features};

/// Byte offsets inside a binding must fit a u32 with room to spare.
const LARGEST_USEFUL_BINDING: u64 = 1 << 30;
/// Metal gives a kernel that needs many registers fewer threads than the adapter's limit, and wgpu does not tell.
const SURE_ON_METAL: u32 = 256;
/// Getting at the bits of an f64 takes a u64.
const F64_FEATURES: Features = Features::SHADER_F64.union(Features::SHADER_INT64);
/// These shorten a round trip. They are asked for on Vulkan alone, where they have been tried.
const SHORTCUTS: Features = Features::IMMEDIATES.union(Features::MAPPABLE_PRIMARY_BUFFERS);
pub const MATRIX_FEATURES: Features = Features::EXPERIMENTAL_COOPERATIVE_MATRIX
    .union(Features::SHADER_F16)
    .union(Features::SUBGROUP);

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
    /// The side of the square f16 tiles that its matrix units multiply into f32, if it has any.
    pub matrix_side: Option<u32>,
    /// Parameters of up to this size go with their launch, and need no buffer.
    pub(super) immediate_bytes: Option<usize>,
    /// A kernel can write to a buffer that the host reads.
    pub(super) has_direct_readback: bool,
}

fn matrix_side(adapter: &wgpu::Adapter) -> Option<u32> {
    let shapes = adapter.cooperative_matrix_properties();
    let usable = shapes.iter().filter(|shape| {
        [shape.n_size, shape.k_size] == [shape.m_size; 2]
            && (shape.ab_type, shape.cr_type) == (CooperativeScalarType::F16, CooperativeScalarType::F32)
    });
    let side = usable.map(|shape| shape.m_size).filter(|side| [8, 16].contains(side));
    side.max().filter(|_| adapter.features().contains(MATRIX_FEATURES))
}

#[expect(unsafe_code, reason = "wgpu has no other way to reach the matrix units")]
pub fn experimental_features() -> wgpu::ExperimentalFeatures {
    // SAFETY: the call only accepts that such a feature may have faults. A path that uses one is checked on first use.
    unsafe { wgpu::ExperimentalFeatures::enabled() }
}

impl Capabilities {
    /// Every op can work in bands of this size.
    pub const SMALLEST_BINDING: u64 = 1 << 20;

    /// Asks for everything that the kernels can use.
    pub fn request(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        let mut wanted = Features::TIMESTAMP_QUERY | F64_FEATURES;
        wanted.set(SHORTCUTS, adapter.get_info().backend == Backend::Vulkan);
        wanted.set(MATRIX_FEATURES, matrix_side(adapter).is_some());
        wgpu::DeviceDescriptor {
            label: Some("matchlight"),
            required_features: adapter.features() & wanted,
            experimental_features: experimental_features(),
            required_limits: adapter.limits(),
            ..Default::default()
        }
    }

    /// Only its `adapter` can tell the shape of a device's matrix units.
    pub fn of(device: &wgpu::Device, adapter: Option<&wgpu::Adapter>) -> Self {
        let (limits, has) = (device.limits(), |features| device.features().contains(features));
        let is_metal = device.adapter_info().backend == Backend::Metal;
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
                .min(limits.max_compute_workgroup_size_y)
                .min(if is_metal { SURE_ON_METAL } else { u32::MAX }),
            storage_bindings: limits.max_storage_buffers_per_shader_stage as usize,
            uniform_alignment: limits.min_uniform_buffer_offset_alignment as usize,
            has_f64: has(F64_FEATURES),
            has_timestamps: has(Features::TIMESTAMP_QUERY),
            matrix_side: adapter.filter(|_| has(MATRIX_FEATURES)).and_then(matrix_side),
            immediate_bytes: has(Features::IMMEDIATES).then_some(limits.max_immediate_size as usize),
            has_direct_readback: has(Features::MAPPABLE_PRIMARY_BUFFERS),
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
            (
                "matrix units",
                self.matrix_side.map_or("no".into(), |side| format!("{side}×{side}")),
            ),
        ]
    }
}
