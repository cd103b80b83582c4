//! `matchlight bench`: medians over repeated runs, with inputs resident and nothing else kept between runs.

mod alignment;
#[cfg(feature = "gui")]
mod collection;
mod filters;
#[cfg(feature = "gui")]
mod frame;
mod gaussian;
#[cfg(feature = "gui")]
mod learning;
mod matching;
mod math;
mod objects;
mod orbitals;
mod poses;

use std::time::{Duration, Instant};

use matchlight_core::pixels::Layout;
use matchlight_gpu::{Gpu, GpuImage, Job, Timed, Timing};
use matchlight_ops::reference::noise;

use super::{Status, console};
use crate::{Error, Image, Result, SampleType};

const MIN_RUNS: usize = 3;
const MAX_RUNS: usize = 500;
const WARM_UP: Duration = Duration::from_millis(100);
const TIME_PER_CASE: Duration = Duration::from_millis(150);

#[derive(clap::Args)]
pub struct Arguments {
    /// Run the cases whose names start so. A full name may also give another size or variant, as in
    /// match-4k-t48x20-u16-fft
    #[arg(value_name = "CASE-PREFIX")]
    cases: Vec<String>,
    /// Also print each case's time by pass, and its GPU memory, to stderr
    #[arg(long)]
    profile: bool,
}

/// One run of a case.
struct Run {
    path: &'static str,
    timing: Timing,
    wall: Duration,
}

/// Cases that share a set-up. `prepare` returns `None` for a name that is not of the family.
struct Family {
    names: fn() -> Vec<String>,
    prepare: fn(&Gpu, &str) -> Option<Result<Case>>,
}

/// Runs once on the given job, and fails if its answer is wrong.
type Case = Box<dyn FnMut(&mut Job) -> Result<Run>>;

const FAMILIES: &[Family] = &[
    matching::FAMILY,
    filters::FAMILY,
    gaussian::FAMILY,
    math::FAMILY,
    poses::FAMILY,
    objects::FAMILY,
    alignment::FAMILY,
    orbitals::FAMILY,
    #[cfg(feature = "gui")]
    frame::FAMILY,
    #[cfg(feature = "gui")]
    learning::FAMILY,
    // It runs once, and has several rows.
    #[cfg(feature = "gui")]
    Family {
        names: || vec![collection::NAME.into()],
        prepare: |_, _| None,
    },
];

pub fn run(arguments: &Arguments) -> Result<Status> {
    let all: Vec<_> = FAMILIES.iter().flat_map(|family| (family.names)()).collect();
    let expand = |prefix: &String| {
        let listed: Vec<_> = all.iter().filter(|name| name.starts_with(prefix)).cloned().collect();
        if listed.is_empty() || all.contains(prefix) {
            vec![prefix.clone()]
        } else {
            listed
        }
    };
    let names = if arguments.cases.is_empty() {
        all.clone()
    } else {
        arguments.cases.iter().flat_map(expand).collect()
    };
    let gpu = crate::device::open_gpu()?;
    console::note(format!("timing on {}", gpu.name()));
    console::data("case,path,gpu_us,wall_us\n")?;
    for name in names {
        gpu.free_spare_buffers();
        #[cfg(feature = "gui")]
        if let Some(files) = collection::files_in(&name) {
            collection::run(&name, files)?;
            continue;
        }
        let mut case = FAMILIES
            .iter()
            .find_map(|family| (family.prepare)(&gpu, &name))
            .unwrap_or_else(|| {
                Err(Error::input(format!(
                    "no case starts with `{name}`. The cases are: {}.",
                    all.join(", ")
                )))
            })?;
        // The first run compiles, and the GPU idles meanwhile.
        case(&mut Job::new(&gpu))?;
        raise_clocks(&gpu)?;
        // A drag is judged by its worst frames, which takes many to tell.
        let is_drag = name.starts_with("frame-");
        let runs = repeat(
            &gpu,
            &mut case,
            Timed::InAll,
            if is_drag { 20 * TIME_PER_CASE } else { TIME_PER_CASE },
        )?;
        // The library and the command line take no timestamps, so the wall time is that of runs without them.
        let untimed = (runs[0].path != "window").then(|| repeat(&gpu, &mut case, Timed::Not, TIME_PER_CASE));
        let untimed = untimed.transpose()?;
        let (gpu_us, wall_us) = (
            median_us(runs.iter().map(|run| run.timing.total)),
            percentile_us(
                untimed.as_ref().unwrap_or(&runs).iter().map(|run| run.wall),
                if is_drag { 99 } else { 50 },
            ),
        );
        if !console::data(&format!(
            "{name},{},{gpu_us:.1},{wall_us:.1}\n",
            runs[runs.len() - 1].path
        ))? {
            break;
        }
        if runs.iter().any(|run| run.timing.is_wall_time) {
            console::note("the adapter gave no timestamps, so that gpu_us is the wall time of its submissions.");
        }
        if arguments.profile {
            profile(&gpu, &mut case)?;
        }
    }
    Ok(Status::Success)
}

/// A GPU slows down while a case is set up, and short runs with waits between them do not wake it.
fn raise_clocks(gpu: &Gpu) -> Result<()> {
    if gpu.capabilities().is_software() {
        return Ok(());
    }
    let (mut job, started) = (Job::new(gpu), Instant::now());
    let image = GpuImage::zeroed(&mut job, Layout::new(2048, 1024, 1, SampleType::F32)?)?;
    while started.elapsed() < WARM_UP {
        for _ in 0..100 {
            matchlight_ops::math::evaluate(&mut job, "sin(pow(a + x, 0.3)) + atan(a + y)", &[("a", &image)])?;
        }
        gpu.block_on(job.run())?;
    }
    drop(image);
    gpu.free_spare_buffers();
    Ok(())
}

fn repeat(gpu: &Gpu, case: &mut Case, timed: Timed, time: Duration) -> Result<Vec<Run>> {
    let mut once = || case(&mut Job::new(gpu).timed(timed));
    // The first run allocates.
    once()?;
    let (started, mut runs) = (Instant::now(), Vec::new());
    while runs.len() < MIN_RUNS || (runs.len() < MAX_RUNS && started.elapsed() < time) {
        runs.push(once()?);
    }
    Ok(runs)
}

fn profile(gpu: &Gpu, case: &mut Case) -> Result<()> {
    let runs = repeat(gpu, case, Timed::ByPass, TIME_PER_CASE)?;
    let describe = |(index, &(label, _)): (usize, &(&str, Duration))| {
        format!(
            "{label} {:.1}",
            median_us(runs.iter().filter_map(|run| Some(run.timing.passes.get(index)?.1)))
        )
    };
    let passes: Vec<_> = runs[0].timing.passes.iter().enumerate().map(describe).collect();
    console::note(format!("{}; {:.1} MB", passes.join(", "), gpu.memory() as f64 / 1e6));
    Ok(())
}

fn median_us(times: impl Iterator<Item = Duration>) -> f64 {
    percentile_us(times, 50)
}

fn percentile_us(times: impl Iterator<Item = Duration>, percentile: usize) -> f64 {
    let mut times: Vec<_> = times.collect();
    times.sort_unstable();
    times[times.len() * percentile / 100].as_secs_f64() * 1e6
}

fn resident(gpu: &Gpu, image: &Image) -> Result<GpuImage> {
    gpu.block_on(GpuImage::upload(&mut Job::new(gpu), image))
}

/// The image that the words of a case's name ask for, such as `4k`, `rgb` and `u16`.
fn layout_of(words: &[&str]) -> Option<Layout> {
    let (width, height) = match *words.first()? {
        "1080p" => (1920, 1080),
        "4k" => (3840, 2160),
        size => size
            .split_once('x')
            .and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()))?,
    };
    let sample = word(words).unwrap_or(SampleType::U8);
    Layout::new(width, height, if words.contains(&"rgb") { 3 } else { 1 }, sample).ok()
}

/// The first of the words that names a `T`.
fn word<T: std::str::FromStr>(words: &[&str]) -> Option<T> {
    words.iter().find_map(|word| word.parse().ok())
}

/// A case that records one image. Its first run also checks some pixels against `expected(x, y, channel)`.
fn image_case(
    name: &str,
    mut record: impl FnMut(&mut Job) -> Result<(GpuImage, &'static str)> + 'static,
    expected: impl Fn(u32, u32, u32) -> f64 + 'static,
    tolerance: f64,
) -> Case {
    let mut unchecked = Some(name.to_owned());
    Box::new(move |job| {
        let (gpu, started) = (job.gpu().clone(), Instant::now());
        let (result, path) = record(job)?;
        gpu.block_on(job.run())?;
        let run = Run {
            path,
            wall: started.elapsed(),
            timing: job.take_timing(),
        };
        let Some(name) = unchecked.take() else { return Ok(run) };
        let (image, mut random) = (gpu.block_on(result.download(job))?, fastrand::Rng::with_seed(1));
        for _ in 0..500 {
            let (x, y, channel) = (
                random.u32(..image.width()),
                random.u32(..image.height()),
                random.u32(..image.channels()),
            );
            let (found, wanted) = (image.value(x, y, channel), expected(x, y, channel));
            if !(-tolerance..=tolerance).contains(&(found - wanted)) {
                return Err(wrong_answer(&name, format!("{found} at {x},{y}, not {wanted}")));
            }
        }
        Ok(run)
    })
}

fn wrong_answer(name: &str, detail: impl std::fmt::Display) -> Error {
    Error::gpu(format!(
        "{name} gave a wrong answer ({detail}). Please report this with the output of `matchlight selftest`."
    ))
}
