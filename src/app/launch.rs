//! Opens the native window, on the kernels' own device.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use eframe::egui::{IconData, Vec2, ViewportBuilder};
use eframe::egui_wgpu::{WgpuSetup, WgpuSetupExisting};

use super::{App, Options};
use crate::gpu::Host;
use crate::{Error, Result};

const SMALLEST: Vec2 = Vec2::new(1024.0, 640.0);
/// Set for a window that is started in place of one that lost its device.
const RESTARTED: &str = "MATCHLIGHT_RESTARTED";
/// A restarted window that loses its device sooner than this is not started again.
const STEADY: Duration = Duration::from_mins(1);

/// Has egui draw on the device that the kernels run on.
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
    let layout = super::store::last_layout(state_folder().as_deref());
    let viewport = ViewportBuilder::default()
        .with_app_id("matchlight")
        .with_inner_size(Vec2::from(layout.window).max(SMALLEST))
        .with_maximized(layout.is_maximised)
        .with_min_inner_size(SMALLEST)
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
    let options =
        Options { files, state_folder: state_folder(), follows_a_loss: std::env::var_os(RESTARTED).is_some() };
    let (started, follows_a_loss, gpu, usual_hook) =
        (Instant::now(), options.follows_a_loss, host.gpu.clone(), std::panic::take_hook());
    // egui's renderer panics on a lost device, which is reported below instead.
    std::panic::set_hook(Box::new(move |panic| {
        if gpu.check_alive().is_ok() {
            usual_hook(panic);
        }
    }));
    let window = || {
        eframe::run_native(
            "Matchlight",
            native,
            Box::new(|creation| {
                let render_state = creation.wgpu_render_state.as_ref().ok_or("there is no renderer")?;
                Ok(Box::new(App::new(&creation.egui_ctx, render_state, &host.gpu, options)))
            }),
        )
    };
    let outcome = catch_unwind(AssertUnwindSafe(window));
    if let Err(error) = host.gpu.check_alive() {
        if !follows_a_loss || started.elapsed() > STEADY {
            let _ = std::env::current_exe().and_then(|own| Command::new(own).env(RESTARTED, "1").spawn());
        }
        return Err(error.about("the recipe is kept"));
    }
    let outcome = outcome.unwrap_or_else(|panic| resume_unwind(panic));
    outcome.map_err(|cause| Error::gpu(format!("the window could not be opened ({cause}). Without a display, use `matchlight match` or `matchlight screenshot`.")))
}
