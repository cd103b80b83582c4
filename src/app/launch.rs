//! Opens the native window, on the kernels' own device.

use std::path::PathBuf;

use eframe::egui::{IconData, ViewportBuilder};
use eframe::egui_wgpu::{WgpuSetup, WgpuSetupExisting};

use super::{App, Options};
use crate::gpu::Host;
use crate::{Error, Result};

pub fn shared_device(host: &Host) -> WgpuSetup {
    WgpuSetup::Existing(WgpuSetupExisting {
        instance: host.instance.clone(),
        adapter: host.adapter.clone(),
        device: host.gpu.device().clone(),
        queue: host.gpu.queue().clone(),
    })
}

fn state_folder() -> Option<PathBuf> {
    let usual = || Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("matchlight"));
    std::env::var_os("MATCHLIGHT_STATE_DIR").map(PathBuf::from).or_else(usual)
}

fn icon() -> IconData {
    let icon = image::load_from_memory(include_bytes!("../../assets/matchlight.png")).unwrap_or_default().into_rgba8();
    IconData { width: icon.width(), height: icon.height(), rgba: icon.into_raw() }
}

pub fn run(files: Vec<PathBuf>) -> Result<()> {
    let host = Host::open(None)?;
    let viewport = ViewportBuilder::default()
        .with_app_id("matchlight")
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size([1024.0, 640.0])
        .with_icon(icon());
    let mut native = eframe::NativeOptions { viewport, ..Default::default() };
    native.wgpu_options.wgpu_setup = shared_device(&host);
    // winit takes no file drops on Wayland itself, but does through XWayland.
    #[cfg(target_os = "linux")]
    if std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty())
        && std::env::var_os("MATCHLIGHT_WAYLAND").is_none()
    {
        native.event_loop_builder = Some(Box::new(|builder| {
            winit::platform::x11::EventLoopBuilderExtX11::with_x11(builder);
        }));
    }
    let options = Options { files, state_folder: state_folder(), hides_machine: false };
    let outcome = eframe::run_native(
        "Matchlight",
        native,
        Box::new(|creation| {
            let render_state = creation.wgpu_render_state.as_ref().ok_or("there is no renderer")?;
            Ok(Box::new(App::new(&creation.egui_ctx, render_state, &host.gpu, options)))
        }),
    );
    host.gpu.check_alive().map_err(|error| error.about("the recipe is kept, but"))?;
    outcome.map_err(|cause| Error::gpu(format!("the window could not be opened ({cause}). Without a display, use `matchlight match` or `matchlight screenshot`.")))
}
