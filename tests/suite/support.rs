//! Devices, made-up images, test data and the binary.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, Once, OnceLock};

use matchlight::internal::library_gpu;
use matchlight::testing::usual_setup;
use matchlight::{Gpu, Image, Rect, Sample, SampleType, wgpu};
use matchlight_core::weights;
use matchlight_gpu::{Host, Setup};
use matchlight_ops::network::Network;

/// An open device, with the library's view of it.
pub struct Device {
    pub host: Host,
    pub gpu: Gpu,
}

impl Device {
    /// Opens the usual device, after `change` has had its say.
    pub fn open_with(change: impl FnOnce(&mut Setup)) -> Self {
        let mut setup = usual_setup().unwrap();
        change(&mut setup);
        let host = Host::open(&setup).unwrap();
        Self {
            gpu: library_gpu(&host.gpu),
            host,
        }
    }

    pub fn open() -> Self {
        Self::open_with(|_| {})
    }

    /// A device whose bindings hold 1 MiB, so that small images go through in bands.
    pub fn with_small_bindings() -> Self {
        Self::open_with(|setup| setup.binding_limit = Some(1 << 20))
    }
}

impl std::ops::Deref for Device {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

/// The devices of one running test. A software driver compiles and runs a device's kernels one after another, so tests
/// that shared a device would wait for each other.
#[derive(Default)]
struct Devices {
    usual: OnceLock<Device>,
    small: OnceLock<Gpu>,
}

/// The next test takes over the devices of one that has ended, with their compiled kernels.
struct Lease(&'static Devices);

static IDLE: Mutex<Vec<&'static Devices>> = Mutex::new(Vec::new());

impl Drop for Lease {
    fn drop(&mut self) {
        IDLE.lock().unwrap().push(self.0);
    }
}

thread_local! {
    static LEASE: Lease = Lease(IDLE.lock().unwrap().pop().unwrap_or_else(|| Box::leak(Box::default())));
}

pub fn device() -> &'static Device {
    LEASE.with(|lease| lease.0).usual.get_or_init(Device::open)
}

pub fn gpu() -> &'static Gpu {
    &device().gpu
}

/// A device of its own. `crates/gpu/src/fake_adapter.rs` has the words.
pub fn fake_device(words: &str) -> Device {
    Device::open_with(|setup| setup.fake_adapter = words.parse().unwrap())
}

/// A caller's device with no optional features, WebGPU's default limits and 1 MiB bindings, so that small images
/// go through in bands.
pub fn small_gpu() -> &'static Gpu {
    LEASE.with(|lease| lease.0).small.get_or_init(|| {
        let adapter = pollster::block_on(
            device()
                .instance
                .request_adapter(&wgpu::RequestAdapterOptions::default()),
        )
        .unwrap();
        let required_limits = wgpu::Limits {
            max_storage_buffer_binding_size: 1 << 20,
            ..wgpu::Limits::default()
        };
        let request = wgpu::DeviceDescriptor {
            required_limits,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&request)).unwrap();
        Gpu::from_device(device, queue)
    })
}

/// An image of `value(x, y, channel)`, rounded and clamped to the type.
pub fn image(
    sample: SampleType,
    [width, height, channels]: [u32; 3],
    mut value: impl FnMut(u32, u32, u32) -> f64,
) -> Image {
    fn typed<T: Sample>(shape: [u32; 3], values: &[f64]) -> Image {
        let samples: Vec<_> = values.iter().map(|&value| T::saturating_from(value)).collect();
        Image::new(shape[0], shape[1], shape[2], &samples).unwrap()
    }
    let values: Vec<_> = (0..width * height * channels)
        .map(|i| value(i / channels % width, i / channels / width, i % channels))
        .collect();
    let build = match sample {
        SampleType::U8 => typed::<u8>,
        SampleType::I8 => typed::<i8>,
        SampleType::U16 => typed::<u16>,
        SampleType::I16 => typed::<i16>,
        SampleType::U32 => typed::<u32>,
        SampleType::I32 => typed::<i32>,
        SampleType::F32 => typed::<f32>,
        _ => typed::<f64>,
    };
    build([width, height, channels], &values)
}

/// Uniform over an integer type's whole range, and from −1 to 3 for floats.
pub fn noise(sample: SampleType, shape: [u32; 3], seed: u64) -> Image {
    let (low, high) = match sample {
        SampleType::U8 => (0.0, 255.0),
        SampleType::I8 => (-128.0, 127.0),
        SampleType::U16 => (0.0, 65_535.0),
        SampleType::I16 => (-32_768.0, 32_767.0),
        SampleType::U32 => (0.0, u32::MAX.into()),
        SampleType::I32 => (i32::MIN.into(), i32::MAX.into()),
        _ => (-1.0, 3.0),
    };
    let mut random = fastrand::Rng::with_seed(seed);
    image(sample, shape, |_, _, _| low + (high - low) * random.f64())
}

pub fn shape(image: &Image) -> [u32; 3] {
    [image.width(), image.height(), image.channels()]
}

pub fn values(image: &Image) -> Vec<f64> {
    let [width, height, channels] = shape(image);
    (0..width * height * channels)
        .map(|i| image.value(i / channels % width, i / channels / width, i % channels))
        .collect()
}

pub fn coins() -> Image {
    matchlight::image::load_from_memory(include_bytes!("../../assets/samples/coins.png"))
        .map(|coins| Image::try_from(&coins))
        .unwrap()
        .unwrap()
}

/// A path in the test data, which is not part of the project. Without it, `build.rs` has these tests ignored.
pub fn data(path: &str) -> PathBuf {
    let root = std::env::var_os("MATCHLIGHT_TEST_DATA").map_or(env!("TEST_DATA_FOLDER").into(), PathBuf::from);
    assert!(
        root.is_dir(),
        "there is no test data in {}: set MATCHLIGHT_TEST_DATA",
        root.display()
    );
    root.join(path)
}

/// The text with this system's separator in its paths.
pub fn native(text: &str) -> String {
    text.replace('/', std::path::MAIN_SEPARATOR_STR)
}

/// The rows of a CSV text, by column name.
pub fn table(text: &str) -> Vec<std::collections::HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, 0, "{self:?}");
        self
    }

    #[track_caller]
    pub fn fails_with(&self, words: &[&str]) {
        assert!(
            self.status == 2 && words.iter().all(|word| self.stderr.contains(word)),
            "wanted {words:?} in {self:?}"
        );
    }
}

/// A temporary folder to run the binary in, which starts with `coins.png`.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.save("coins.png", &coins());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn save(&self, name: &str, image: &Image) -> PathBuf {
        assert_eq!(image.save(self.path(name)).unwrap(), None);
        self.path(name)
    }

    pub fn open(&self, name: &str) -> Image {
        Image::open(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let binary = std::env::var_os("MATCHLIGHT_BINARY").unwrap_or(env!("CARGO_BIN_EXE_matchlight").into());
        let mut command = Command::new(binary);
        command
            .args(arguments)
            .current_dir(self.0.path())
            .env("MATCHLIGHT_STATE_DIR", self.path("state"));
        command
    }

    /// Runs a line of arguments, quoted as for a shell.
    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(shlex::split(line).unwrap()))
    }
}

pub fn cat() -> Image {
    Image::try_from(&matchlight::image::load_from_memory(include_bytes!("../../assets/samples/chelsea.png")).unwrap())
        .unwrap()
}

/// Roughly normal, with a deviation of one.
pub fn normal(random: &mut fastrand::Rng) -> f64 {
    (0..12).map(|_| random.f64()).sum::<f64>() - 6.0
}

/// A column of a table as numbers.
pub fn column(text: &str, name: &str) -> Vec<f64> {
    table(text).iter().map(|row| row[name].parse().unwrap()).collect()
}

/// A folder that holds `frames`. In frame `n` of each six, the coin at 80 lies `10 n` further left.
pub fn with_frames(count: u32) -> Folder {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("frames")).unwrap();
    for frame in 0..count {
        save_frame(&folder, frame, 10 * (frame % 6));
    }
    folder
}

pub fn save_frame(folder: &Folder, frame: u32, left: u32) {
    folder.save(
        &format!("frames/shot{frame}.png"),
        &coins().crop(Rect::new(left, 0, 200, 150)).unwrap(),
    );
}

/// Noise that is cheap to make, and that any pixel of can be worked out alone.
pub fn hashed([width, height, channels]: [u32; 3]) -> Image {
    let sample = |index: u64| {
        (index
            .wrapping_mul(index ^ 0x5bd1_e995)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            >> 56) as u8
    };
    Image::new(
        width,
        height,
        channels,
        &(0..u64::from(width * height * channels))
            .map(sample)
            .collect::<Vec<_>>(),
    )
    .unwrap()
}

/// The pretrained network, which is fetched if this machine lacks it.
pub fn network() -> std::sync::Arc<Network> {
    static FETCHED: Once = Once::new();
    FETCHED.call_once(|| {
        if weights::is_due() {
            weights::fetch(|_| true).unwrap();
        }
    });
    Network::open(&weights::path()).unwrap()
}
