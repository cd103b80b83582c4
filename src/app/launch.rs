//! Opens the native window, on the kernels' own device.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use eframe::egui::{IconData, Vec2, ViewportBuilder};
use eframe::egui_wgpu::{WgpuError, WgpuSetup, WgpuSetupExisting};
use matchlight_engine::project::recipe::Reading;
use matchlight_gpu::{Host, Setup};

use super::dialogs::Dialogs;
use super::settings::{Layout, Settings};
use super::{App, Options, store, widgets};
use crate::{Error, Result};

/// The smallest window fits a laptop's 1366×768 at a scale of 125%, above the task bar.
const SMALLEST: Vec2 = Vec2::new(960.0, 540.0);
/// This variable is set for a window that is started in place of one that lost its device.
const RESTARTED: &str = "MATCHLIGHT_RESTARTED";
/// A restarted window that loses its device sooner than this is not started again.
const STEADY: Duration = Duration::from_mins(1);
const WITHOUT_A_DISPLAY: &str = "Without a display, use `matchlight match` or `matchlight screenshot`.";

/// Has egui draw on the device that the kernels run on.
pub fn shared_device(host: &Host) -> WgpuSetup {
    WgpuSetup::Existing(WgpuSetupExisting {
        instance: host.instance.clone(),
        adapter: host.adapter.clone(),
        device: host.gpu.device().clone(),
        queue: host.gpu.queue().clone(),
    })
}

/// Where the window keeps its settings and its last recipe.
pub fn state_folder() -> Option<PathBuf> {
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
fn open_host(usual: &Setup, saved_adapter: Option<String>, warnings: &mut Vec<Error>) -> Result<Host> {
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
    Host::open(usual)
}

/// winit takes no file drops on Wayland itself, but does through `XWayland`.
#[cfg(target_os = "linux")]
fn prefer_x11(native: &mut eframe::NativeOptions, mut options: Options) -> Options {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if is_set("DISPLAY") && !is_set("MATCHLIGHT_WAYLAND") {
        native.event_loop_builder = Some(Box::new(|builder| {
            winit::platform::x11::EventLoopBuilderExtX11::with_x11(builder);
        }));
    } else if !is_set("MATCHLIGHT_WAYLAND") {
        options.warnings.push(Error::input(
            "without XWayland, files cannot be dropped here. Open or paste them, or install it.",
        ));
    }
    options
}

/// `program` is the command that starts another such process.
pub fn run(program: &[OsString], files: &[PathBuf], reading: &Reading) -> Result<()> {
    // Someone who clicked an icon has no terminal to read the reason in.
    let is_unseen = cfg!(any(windows, target_os = "macos")) && !std::io::stderr().is_terminal();
    open_window(program, files, reading).inspect_err(|error| {
        if is_unseen {
            let dialog = rfd::MessageDialog::new()
                .set_level(rfd::MessageLevel::Error)
                .set_title("Matchlight");
            dialog.set_description(widgets::sentence(error)).show();
        }
    })
}

fn open_window(program: &[OsString], files: &[PathBuf], reading: &Reading) -> Result<()> {
    let Settings { layout, adapter, .. } = store::last_settings(state_folder().as_deref());
    let (usual, follows_a_loss) = (crate::device::usual_setup()?, std::env::var_os(RESTARTED).is_some());
    let mut warnings = Vec::new();
    let mut host = open_host(&usual, adapter, &mut warnings)?;
    let mut untried = host.labels.clone();
    loop {
        let options = Options {
            files: files.to_vec(),
            reading: reading.clone(),
            state_folder: state_folder(),
            follows_a_loss,
            adapters: host.labels.clone(),
            warnings: warnings.clone(),
        };
        let started = Instant::now();
        let outcome = show(&host, &layout, options);
        if let Err(error) = host.gpu.check_alive() {
            if !follows_a_loss || started.elapsed() > STEADY {
                let named = usual.adapter.map(|name| format!("--adapter={name}"));
                let _ = Command::new(&program[0])
                    .args(&program[1..])
                    .args(named)
                    .env(RESTARTED, "1")
                    .spawn();
            }
            return Err(error.about("the recipe is kept"));
        }
        match outcome.unwrap_or_else(|panic| resume_unwind(panic)) {
            // Only a window's surface tells whether an adapter can draw on it. One that only computes cannot.
            Err(eframe::Error::Wgpu(WgpuError::NoSurfaceFormatsAvailable)) => {}
            outcome => {
                return outcome.map_err(|cause| {
                    Error::gpu(format!("the window could not be opened ({cause}). {WITHOUT_A_DISPLAY}"))
                });
            }
        }
        let label = host.gpu.capabilities().label();
        untried.retain(|other| *other != label && usual.adapter.is_none());
        let open = |other: &String| {
            Host::open(&Setup {
                adapter: Some(other.clone()),
                ..usual.clone()
            })
            .ok()
        };
        host = untried.iter().find_map(open).ok_or_else(|| {
            Error::gpu(format!(
                "{label} cannot draw on this display. Choose another adapter, or install Mesa's software one. \
                 {WITHOUT_A_DISPLAY}"
            ))
        })?;
        warnings = vec![Error::gpu(format!(
            "{label} cannot draw on this display, so the window uses {}. The command line can use either.",
            host.gpu.name()
        ))];
    }
}

/// Shows the window until it is closed, or panics.
fn show(host: &Host, layout: &Layout, options: Options) -> std::thread::Result<eframe::Result> {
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
    native.wgpu_options.wgpu_setup = shared_device(host);
    #[cfg(target_os = "linux")]
    let options = prefer_x11(&mut native, options);
    let (gpu, usual_hook) = (host.gpu.clone(), std::panic::take_hook());
    // egui's renderer panics on a lost device, which the caller reports instead.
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
                let mut app = App::new(&creation.egui_ctx, render_state, &host.gpu, options);
                // Without a parent, a dialog may open behind the window.
                app.dialogs = Dialogs::like(rfd::AsyncFileDialog::new().set_parent(creation));
                Ok(Box::new(app))
            }),
        )
    };
    catch_unwind(AssertUnwindSafe(window))
}
