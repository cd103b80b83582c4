//! Opens the native window, on the kernels' own device.

use std::io::IsTerminal;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use eframe::egui::{IconData, Vec2, ViewportBuilder};
use eframe::egui_wgpu::{WgpuSetup, WgpuSetupExisting};
use matchlight_engine::project::recipe::Reading;
use matchlight_gpu::{Host, Setup};

use super::settings::Settings;
use super::{App, Options, store, widgets};
use crate::{Error, Result};

/// The smallest window fits a laptop's 1366×768 at a scale of 125%, above the task bar.
const SMALLEST: Vec2 = Vec2::new(960.0, 540.0);
/// This variable is set for a window that is started in place of one that lost its device.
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
    std::env::var_os("MATCHLIGHT_STATE_DIR")
        .map(PathBuf::from)
        .or_else(usual)
}

fn icon() -> IconData {
    let icon = image::load_from_memory(matchlight_assets::ICON)
        .unwrap_or_default()
        .into_rgba8();
    IconData {
        width: icon.width(),
        height: icon.height(),
        rgba: icon.into_raw(),
    }
}

/// A saved choice gives way if its adapter has gone, so that the window can always be opened.
fn open_host(saved_adapter: Option<String>, warnings: &mut Vec<Error>) -> Result<Host> {
    let usual = crate::device::usual_setup()?;
    if let Some(label) = saved_adapter
        && usual.adapter.is_none()
    {
        match Host::open(&Setup {
            adapter: Some(label.clone()),
            ..usual.clone()
        }) {
            Ok(host) => return Ok(host),
            Err(cause) => {
                let message = format!("{label} cannot be used, so the fastest adapter is. Choose another under View.");
                warnings.push(Error::gpu(message).caused_by(cause));
            }
        }
    }
    Host::open(&usual)
}

/// winit takes no file drops on Wayland itself, but does through `XWayland`.
#[cfg(target_os = "linux")]
fn prefer_x11(native: &mut eframe::NativeOptions, warnings: &mut Vec<Error>) {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if is_set("DISPLAY") && !is_set("MATCHLIGHT_WAYLAND") {
        native.event_loop_builder = Some(Box::new(|builder| {
            winit::platform::x11::EventLoopBuilderExtX11::with_x11(builder);
        }));
    } else if !is_set("MATCHLIGHT_WAYLAND") {
        warnings.push(Error::input(
            "without XWayland, files cannot be dropped here. Open or paste them, or install it.",
        ));
    }
}

pub fn run(files: Vec<PathBuf>, reading: Reading) -> Result<()> {
    // Someone who clicked an icon has no terminal to read the reason in.
    let is_unseen = cfg!(any(windows, target_os = "macos")) && !std::io::stderr().is_terminal();
    open_window(files, reading).inspect_err(|error| {
        if is_unseen {
            let dialog = rfd::MessageDialog::new()
                .set_level(rfd::MessageLevel::Error)
                .set_title("Matchlight");
            dialog.set_description(widgets::sentence(error)).show();
        }
    })
}

fn open_window(files: Vec<PathBuf>, reading: Reading) -> Result<()> {
    let Settings { layout, adapter, .. } = store::last_settings(state_folder().as_deref());
    let follows_a_loss = std::env::var_os(RESTARTED).is_some();
    let mut warnings = Vec::new();
    let host = open_host(adapter, &mut warnings)?;
    let viewport = ViewportBuilder::default()
        .with_app_id("matchlight")
        .with_inner_size(Vec2::from(layout.window).max(SMALLEST))
        .with_maximized(layout.is_maximised)
        .with_min_inner_size(SMALLEST)
        .with_icon(icon());
    let mut native = eframe::NativeOptions {
        viewport,
        ..Default::default()
    };
    native.wgpu_options.wgpu_setup = shared_device(&host);
    #[cfg(target_os = "linux")]
    prefer_x11(&mut native, &mut warnings);
    let options = Options {
        files,
        reading,
        state_folder: state_folder(),
        follows_a_loss,
        adapters: host.labels.clone(),
        warnings,
    };
    let (started, gpu, usual_hook) = (Instant::now(), host.gpu.clone(), std::panic::take_hook());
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
            let named = crate::device::usual_setup()?
                .adapter
                .map(|name| format!("--adapter={name}"));
            let _ = std::env::current_exe()
                .and_then(|program| Command::new(program).args(named).env(RESTARTED, "1").spawn());
        }
        return Err(error.about("the recipe is kept"));
    }
    let outcome = outcome.unwrap_or_else(|panic| resume_unwind(panic));
    outcome.map_err(|cause| Error::gpu(format!("the window could not be opened ({cause}). Without a display, use `matchlight match` or `matchlight screenshot`.")))
}
