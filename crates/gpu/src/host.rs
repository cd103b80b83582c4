//! Opening a device of our own.

use std::sync::OnceLock;

use matchlight_core::{Error, Result};

use super::{Capabilities, Gpu, Shaders, adapter};

static ADAPTER_FLAG: OnceLock<String> = OnceLock::new();

/// What to open.
#[derive(Clone)]
pub struct Setup {
    pub shaders: &'static Shaders,
    /// Words of its label. Without any, the best adapter that opens.
    pub adapter: Option<String>,
    /// The most bytes in one binding.
    pub binding_limit: Option<u64>,
    /// The most bytes in all buffers.
    pub memory_budget: Option<u64>,
    /// How it is to differ from the real one.
    #[cfg(feature = "testing")]
    pub fake_adapter: super::FakeAdapter,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn amount(name: &str, unit: &str) -> Result<Option<u64>> {
    let parse = |text: String| {
        let refusal = || Error::input(format!("{name} is `{text}`. Set it to a whole number of {unit}."));
        text.trim().parse().map_err(|_| refusal())
    };
    variable(name).map(parse).transpose()
}

impl Setup {
    /// Names the adapter for all devices that this process opens.
    pub fn name_adapter(name: String) {
        let _ = ADAPTER_FLAG.set(name);
    }

    /// The setup that the command line and the environment ask for.
    pub fn usual(shaders: &'static Shaders) -> Result<Self> {
        Ok(Self {
            shaders,
            adapter: ADAPTER_FLAG.get().cloned().or_else(|| variable("MATCHLIGHT_ADAPTER")),
            binding_limit: amount("MATCHLIGHT_BINDING_LIMIT", "bytes")?,
            memory_budget: amount("MATCHLIGHT_GPU_MEMORY", "MiB")?.map(|mebibytes| mebibytes.saturating_mul(1 << 20)),
            #[cfg(feature = "testing")]
            fake_adapter: variable("MATCHLIGHT_TEST_DEVICE").unwrap_or_default().parse()?,
        })
    }
}

/// A device that Matchlight opened itself, with what a window needs to draw on it.
#[derive(Clone)]
pub struct Host {
    /// The instance, which is needed for making a surface.
    pub instance: wgpu::Instance,
    /// The adapter that was opened.
    pub adapter: wgpu::Adapter,
    /// The labels of all adapters, the best first.
    pub labels: Vec<String>,
    /// The device.
    pub gpu: Gpu,
}

impl Host {
    /// An adapter whose driver refuses is passed over, unless it was named.
    pub fn open(setup: &Setup) -> Result<Self> {
        let instance = adapter::instance();
        let mut candidates = adapter::all(&instance)?;
        let labels: Vec<_> = candidates
            .iter()
            .map(|adapter| adapter::label(&adapter.get_info()))
            .collect();
        if let Some(wanted) = &setup.adapter {
            candidates = vec![candidates.swap_remove(adapter::position(&labels, wanted)?)];
        }
        loop {
            let adapter = candidates.remove(0);
            match open_device(&adapter, setup) {
                Ok(gpu) => {
                    return Ok(Self {
                        instance,
                        adapter,
                        labels,
                        gpu,
                    });
                }
                Err(error) if candidates.is_empty() => return Err(error),
                Err(error) => log::error!("{error} The next adapter is tried."),
            }
        }
    }
}

fn open_device(adapter: &wgpu::Adapter, setup: &Setup) -> Result<Gpu> {
    let mut request = Capabilities::request(adapter);
    #[cfg(feature = "testing")]
    setup.fake_adapter.lower(&mut request);
    if let Some(limit) = setup.binding_limit {
        let largest = &mut request.required_limits.max_storage_buffer_binding_size;
        *largest = limit.max(Capabilities::SMALLEST_BINDING).min(*largest) & !255;
    }
    let (device, queue) = pollster::block_on(adapter.request_device(&request)).map_err(|cause| {
        let label = adapter::label(&adapter.get_info());
        Error::gpu(format!("{label} could not be opened ({cause}). Update its driver.")).caused_by(cause)
    })?;
    log::info!("opened {:?}", adapter.get_info());
    let capabilities = Capabilities::of(&device, Some(adapter));
    #[cfg(not(feature = "testing"))]
    let gpu = Gpu::with_capabilities(device, queue, capabilities, setup.shaders);
    #[cfg(feature = "testing")]
    let gpu = setup.fake_adapter.open(device, queue, capabilities, setup.shaders);
    gpu.listen_for_loss();
    if let Some(bytes) = setup.memory_budget {
        gpu.keep_within(bytes);
    }
    Ok(gpu)
}
