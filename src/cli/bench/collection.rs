//! `collection-2000-12mp`: this many photographs are dropped on the window, and a box is drawn on the first.
//!
//! Its rows are the time from the drop to the first picture, the longest frame, and the time for each picture counted.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use eframe::egui::{Event, Key, Modifiers, PointerButton};
use matchlight_core::formats::{self, Guard};
use matchlight_core::pixels::Layout;
use matchlight_engine::project::recipe::SampleImage;
use matchlight_gpu::Host;

use super::{console, wrong_answer};
use crate::app::Options;
use crate::app::headless::Offscreen;
use crate::{Image, Result, SampleType};

pub const NAME: &str = "collection-2000-12mp";
/// The photograph is the galaxies sample, four by three times over. Each copy has this box once.
const COPY: [u32; 2] = [1000, 1000];
const BOX: [[f64; 2]; 2] = [[400.0, 300.0], [528.0, 428.0]];
const COPIES: usize = 12;
/// A slow adapter is judged by the pictures that it counts in this time.
const LONGEST_SURVEY: Duration = Duration::from_mins(3);
/// The arrow key is pressed this often, so that pictures are shown and left while others are counted.
const BROWSING_PACE: Duration = Duration::from_millis(500);

/// The number of files, if the name is of this family.
pub fn files_in(name: &str) -> Option<usize> {
    name.strip_prefix("collection-")?
        .strip_suffix("-12mp")?
        .parse()
        .ok()
        .filter(|&files| files > 1)
}

/// All are links to one file, which the window cannot know.
fn photographs(folder: &tempfile::TempDir, files: usize) -> Result<Vec<PathBuf>> {
    let sample = SampleImage::Galaxies.decode(0)?;
    let photograph = Image::from_fn(Layout::new(4000, 3000, 3, SampleType::U8)?, |x, y, channel| {
        sample.value(x % COPY[0] % sample.width(), y % COPY[1] % sample.height(), channel)
    })?;
    let paths: Vec<_> = (0..files)
        .map(|index| folder.path().join(format!("{index}.jpg")))
        .collect();
    formats::write(&photograph, &Guard::default().claim(&paths[0])?)?;
    paths[1..]
        .iter()
        .try_for_each(|path| std::fs::hard_link(&paths[0], path))?;
    Ok(paths)
}

struct Watched {
    window: Offscreen,
    host: Host,
    frames: Vec<Duration>,
    /// The most memory in bytes, on the host and on the GPU.
    peaks: [u64; 2],
}

impl Watched {
    fn frame(&mut self, events: Vec<Event>) -> Result<()> {
        let started = Instant::now();
        self.window.frame(events)?;
        self.frames.push(started.elapsed());
        let resident = memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem as u64);
        self.peaks = [self.peaks[0].max(resident), self.peaks[1].max(self.host.gpu.memory())];
        Ok(())
    }

    fn draw_box(&mut self) -> Result<()> {
        let [from, to] = BOX.map(|[x, y]| self.window.app.screen_position(x, y));
        let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
        let press = |pos, pressed| Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers,
        };
        let events = [
            Event::PointerMoved(from),
            press(from, true),
            Event::PointerMoved(to),
            press(to, false),
        ];
        events.into_iter().try_for_each(|event| self.frame(vec![event]))
    }

    /// Returns how many pictures were counted, and in what time.
    fn batch(&mut self) -> Result<(usize, Duration)> {
        let (started, mut pressed_at) = (Instant::now(), Instant::now());
        loop {
            let (done, all) = self.window.app.counted().unwrap_or((0, usize::MAX));
            if done == all || started.elapsed() > LONGEST_SURVEY {
                return Ok((done, started.elapsed()));
            }
            let mut events = Vec::new();
            if done > 0 && self.window.app.is_settled() && pressed_at.elapsed() > BROWSING_PACE {
                pressed_at = Instant::now();
                let (key, modifiers) = (Key::ArrowRight, Modifiers::NONE);
                events.extend([true, false].map(|pressed| Event::Key {
                    key,
                    physical_key: None,
                    pressed,
                    repeat: false,
                    modifiers,
                }));
            }
            self.frame(events)?;
        }
    }
}

pub fn run(name: &str, files: usize) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (paths, host) = (photographs(&folder, files)?, crate::device::open_host()?);
    let mut window = Offscreen::new(&host, [1280, 800], 1.0, Options::default())?;
    (0..3).try_for_each(|_| window.settle(Vec::new()))?;
    let (mut watched, dropped) = (
        Watched {
            window,
            host,
            frames: Vec::new(),
            peaks: [0; 2],
        },
        Instant::now(),
    );
    watched.window.drop_files(&paths);
    while watched.window.app.picture_on_show().as_deref() != Some("0.jpg") {
        watched.frame(Vec::new())?;
        watched.window.app.first_error().map_or(Ok(()), Err)?;
    }
    let first = dropped.elapsed();

    watched.draw_box()?;
    let (counted, time) = watched.batch()?;
    while !watched.window.app.is_settled() {
        watched.frame(Vec::new())?;
    }
    let copies = watched
        .window
        .app
        .matches()
        .iter()
        .filter(|found| found.score > 0.95)
        .count();
    if copies != COPIES {
        return Err(wrong_answer(name, format!("{copies} copies, not {COPIES}")));
    }
    watched.frames.sort_unstable();
    let frame = |share: f64| watched.frames[((watched.frames.len() - 1) as f64 * share) as usize];
    let each = time / counted.max(1) as u32;
    for (row, time) in [
        ("", first),
        ("-frame-p99", frame(0.99)),
        ("-longest-frame", frame(1.0)),
        ("-each", each),
    ] {
        console::data(&format!("{name}{row},window,0.0,{:.1}\n", time.as_secs_f64() * 1e6))?;
    }
    let [host, gpu] = watched.peaks.map(|bytes| bytes / 1_000_000);
    console::note(format!(
        "{counted} of {files} counted; at most {host} MB on the host and {gpu} MB on the GPU"
    ));
    Ok(())
}
