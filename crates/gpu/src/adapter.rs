//! Finding the machine's adapters, and choosing one.

use matchlight_core::{Error, Result};
use wgpu::{Adapter, AdapterInfo, Backend, DeviceType, Instance};

const DRIVER_ADVICE: &str = if cfg!(target_os = "linux") {
    "Install your GPU's Vulkan driver or, without a GPU, Mesa's software one (on Debian: apt install \
     mesa-vulkan-drivers libvulkan1)."
} else {
    "Update the system and its graphics driver."
};

pub fn instance() -> Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    // OpenGL cannot run the kernels, and merely looking at it fails when threads do so at once.
    descriptor.backends = wgpu::Backends::PRIMARY.with_env();
    descriptor.flags = wgpu::InstanceFlags::empty().with_env();
    Instance::new(descriptor)
}

/// Windows offers most GPUs twice, so the name alone would not tell them apart.
pub fn label(adapter: &AdapterInfo) -> String {
    format!("{} on {}", adapter.name, adapter.backend)
}

/// The lowest is the best. Vulkan goes before DX12, since it has f64 and compiles sooner.
fn rank(adapter: &AdapterInfo, saves_power: bool) -> (u8, bool) {
    let kind = match adapter.device_type {
        DeviceType::IntegratedGpu if saves_power => 0,
        DeviceType::DiscreteGpu => 1,
        DeviceType::IntegratedGpu => 2,
        DeviceType::Other | DeviceType::VirtualGpu => 3,
        DeviceType::Cpu => 4,
    };
    (kind, adapter.backend != Backend::Vulkan)
}

/// The best first.
pub fn all(instance: &Instance) -> Result<Vec<Adapter>> {
    let saves_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_cached_key(|adapter| rank(&adapter.get_info(), saves_power));
    if adapters.is_empty() {
        return Err(Error::gpu(format!("no graphics adapter was found. {DRIVER_ADVICE}")));
    }
    Ok(adapters)
}

/// The first label that is `wanted` or, failing that, has all its words.
pub fn position(labels: &[String], wanted: &str) -> Result<usize> {
    let words = wanted.to_lowercase();
    let has_words = |label: &String| words.split_whitespace().all(|word| label.to_lowercase().contains(word));
    labels
        .iter()
        .position(|label| label == wanted)
        .or_else(|| labels.iter().position(has_words))
        .ok_or_else(|| {
            Error::input(format!(
                "no adapter is called `{wanted}`. Give part of one of these: {}.",
                labels.join("; ")
            ))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_laptop_gets_its_fast_gpu_through_vulkan_unless_another_is_named() {
        let template = wgpu::Device::noop(&wgpu::DeviceDescriptor::default()).0.adapter_info();
        let mut adapters = [
            ("Microsoft Basic Render Driver", DeviceType::Cpu, Backend::Dx12),
            ("Intel(R) UHD Graphics", DeviceType::IntegratedGpu, Backend::Vulkan),
            ("NVIDIA GeForce MX250", DeviceType::DiscreteGpu, Backend::Dx12),
            ("NVIDIA GeForce MX250", DeviceType::DiscreteGpu, Backend::Vulkan),
        ]
        .map(|(name, device_type, backend)| AdapterInfo {
            name: name.into(),
            device_type,
            backend,
            ..template.clone()
        });
        adapters.sort_by_key(|adapter| rank(adapter, false));
        let labels = adapters.each_ref().map(label);
        let chosen = |wanted| position(&labels, wanted).map(|place| labels[place].as_str());
        assert_eq!(chosen(""), Ok("NVIDIA GeForce MX250 on vulkan"));
        assert_eq!(chosen("nvidia DX12"), Ok("NVIDIA GeForce MX250 on dx12"));
        assert_eq!(chosen("INTEL"), Ok("Intel(R) UHD Graphics on vulkan"));
        assert!(chosen("radeon").is_err_and(|error| error.to_string().contains("Basic Render")));
    }
}
