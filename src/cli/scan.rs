//! What `match` and `run` share: running a recipe over scenes, with rows streaming out in order.

use std::collections::HashSet;
use std::io::{BufRead, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressStyle};

use super::{Status, console};
use crate::formats::{self, Output, atomic};
use crate::recipe::report::{self, Report};
use crate::recipe::{Engine, Frame, FrameMatches, Recipe, Sequence, frames_of};
use crate::{Error, Gpu, Image, Result, Tracking};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args, Default)]
pub struct Outputs {
    /// Save the score map: .npy and .tif as values, .png as a coloured picture. For many scenes, a folder
    #[arg(long, value_name = "OUT")]
    pub map: Option<PathBuf>,
    /// Save the scene with the matches drawn on it. For many scenes, a folder
    #[arg(long, value_name = "OUT")]
    pub annotate: Option<PathBuf>,
    /// Print a JSON array instead of CSV
    #[arg(long)]
    pub json: bool,
    /// Where the last step's image goes.
    #[arg(skip)]
    pub last_step: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Picture {
    Map,
    Annotated,
    LastStep,
}

/// `-` stands for the paths on stdin, one a line.
pub fn scenes(arguments: &[PathBuf]) -> Result<Vec<Frame>> {
    let mut sources = Vec::new();
    for argument in arguments {
        if argument != Path::new("-") {
            sources.push(argument.clone());
            continue;
        }
        let lines = std::io::stdin().lock().lines().collect::<Result<Vec<_>, _>>();
        let lines = lines.map_err(|cause| Error::from(cause).reading(Path::new("paths from stdin")))?;
        if lines.iter().all(String::is_empty) {
            return Err(Error::input("stdin holds no paths. Give one a line."));
        }
        sources.extend(lines.into_iter().filter(|line| !line.is_empty()).map(PathBuf::from));
    }
    frames_of(&sources)
}

/// The file for each frame, checked before any work is done.
fn destinations(picture: Picture, out: &Path, recipe: &Recipe, frames: &[Frame]) -> Result<Vec<PathBuf>> {
    let inputs = || recipe.files().chain(frames.iter().map(|frame| frame.path.as_path()));
    if !out.is_dir() && !out.to_string_lossy().ends_with(std::path::is_separator) {
        if frames.len() <= 1 {
            return console::check_output(out, inputs()).map(|()| vec![out.to_owned()]);
        }
        if Output::of(out).is_ok() {
            return Err(Error::input(format!("there are {} scenes. Name a folder.", frames.len())).writing(out));
        }
    }
    atomic::create_folder(out)?;
    let suffix = match picture {
        Picture::Map => "map.tif",
        Picture::Annotated => "matches.png",
        Picture::LastStep => "result.tif",
    };
    let protected: HashSet<_> = inputs().filter_map(|input| input.canonicalize().ok()).collect();
    let (mut taken, mut paths) = (HashSet::new(), Vec::new());
    for index in 0..frames.len().max(1) {
        let stem = frames
            .get(index)
            .and_then(|frame| frame.path.file_stem())
            .map_or("scene".into(), |stem| stem.to_string_lossy());
        let is_page = |index: usize| frames.get(index).is_some_and(|frame| frame.page > 0);
        let page =
            if is_page(index) || is_page(index + 1) { format!("-{}", frames[index].page) } else { String::new() };
        // Scenes from different folders may share a name.
        let copies = std::iter::once(String::new()).chain((2..=frames.len()).map(|copy| format!("-{copy}")));
        let name =
            copies.map(|copy| format!("{stem}{page}{copy}-{suffix}")).find(|name| taken.insert(name.to_lowercase()));
        let path = out.join(name.unwrap_or_default());
        if path.canonicalize().is_ok_and(|path| protected.contains(&path)) {
            return Err(Error::input("it is also an input. Choose another folder.").writing(&path));
        }
        paths.push(path);
    }
    Ok(paths)
}

struct Scan<'a> {
    recipe: &'a Recipe,
    pictures: Vec<(Picture, Vec<PathBuf>)>,
    report: Option<Report>,
    has_started: bool,
    has_matched: bool,
    said: HashSet<String>,
    /// The best score of the frames without a match, and its place.
    nearest: Option<(f32, String)>,
}

impl Scan<'_> {
    /// Returns false once nobody reads the rows.
    fn emit(&mut self, index: usize, engine: &Engine, found: &FrameMatches) -> Result<bool> {
        let mut is_read = true;
        if let (Some(report), Some(step)) = (&mut self.report, self.recipe.last_match()) {
            let matched = engine.matched(step)?;
            matched.notes().filter(|&note| self.said.insert(note.clone())).for_each(console::note);
            let start = if std::mem::replace(&mut self.has_started, true) { String::new() } else { report.start() };
            is_read = console::data(&(start + &report.rows(found)))?;
            self.has_matched |= !found.matches.is_empty() && found.tracking != Some(Tracking::Lost);
            if let Some(miss) = matched.listing.near_misses.first() {
                let merit = matched.map.method.merit(miss.score);
                if self.nearest.as_ref().is_none_or(|(best, _)| merit > *best) {
                    self.nearest = Some((
                        merit,
                        format!("{:.4}, at {},{} in {}", miss.score, miss.x, miss.y, found.path.display()),
                    ));
                }
            }
        }
        for (picture, paths) in &self.pictures {
            let step = self.recipe.last_match().unwrap_or_default();
            match picture {
                Picture::Map => save_map(&engine.download(step)?, &paths[index])?,
                Picture::Annotated => {
                    let scene = engine.download(self.recipe.matching(step).map_or(step, |step| &step.input))?;
                    console::save(&report::annotate(&scene, &found.matches)?, &paths[index])?;
                }
                Picture::LastStep => console::save(
                    &engine.download(self.recipe.steps.last().map_or("", |last| &last.name))?,
                    &paths[index],
                )?,
            }
        }
        Ok(is_read)
    }

    fn once(&mut self, gpu: &Gpu) -> Result<()> {
        let (engine, step) = (Engine::evaluate(gpu, self.recipe), self.recipe.last_match());
        let matches = step.map(|step| engine.matched(step)).transpose()?.map(|matched| matched.listing.matches.clone());
        self.emit(
            0,
            &engine,
            &FrameMatches::of_step(self.recipe, step.unwrap_or_default(), matches.unwrap_or_default()),
        )
        .map(drop)
    }

    fn over(&mut self, gpu: &Gpu, frames: &[Frame]) -> Result<Status> {
        let bar = if frames.len() > 1 && std::io::stderr().is_terminal() {
            ProgressBar::new(frames.len() as u64)
        } else {
            ProgressBar::hidden()
        };
        bar.set_style(
            ProgressStyle::with_template("{bar:30} {pos}/{len} frames, {eta} left")
                .unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        if frames.len() > 1 {
            // The first Ctrl-C ends the run after a whole frame, and a second one at once.
            let _ = ctrlc::set_handler(|| {
                if INTERRUPTED.swap(true, Ordering::Relaxed) {
                    std::process::exit(Status::Interrupted as i32)
                }
            });
        }
        let (mut sequence, mut failures) = (Sequence::new(gpu, self.recipe, frames.to_vec())?, 0);
        for (index, frame) in frames.iter().enumerate() {
            match sequence.next() {
                Some(Ok(found)) if bar.suspend(|| self.emit(index, &sequence.engine, &found))? => {}
                Some(Err(error)) if frames.len() == 1 || self.would_recur(&sequence.engine, &error) => {
                    return Err(error);
                }
                Some(Err(error)) => {
                    let is_named = error.to_string().contains(&*frame.path.to_string_lossy());
                    bar.suspend(|| console::error(&if is_named { error } else { error.about(frame.path.display()) }));
                    failures += 1;
                }
                _ => break,
            }
            bar.inc(1);
            if INTERRUPTED.load(Ordering::Relaxed) {
                bar.finish_and_clear();
                console::note(format!("stopped after {} of {} frames.", index + 1, frames.len()));
                return Ok(Status::Interrupted);
            }
        }
        bar.finish_and_clear();
        if failures > 0 {
            return Err(Error::file(format!("{failures} of {} frames failed. The others were done.", frames.len())));
        }
        Ok(Status::Success)
    }

    /// Whether the fault is the device's or a template's rather than one frame's.
    fn would_recur(&self, engine: &Engine, error: &Error) -> bool {
        let mut templates = self.recipe.steps.iter().filter(|step| self.recipe.is_template(&step.name));
        error.kind() == crate::ErrorKind::Gpu || templates.any(|step| matches!(engine.result(&step.name), Some(Err(_))))
    }
}

/// Without frames, the recipe is run once as it stands.
pub fn scan(recipe: &Recipe, frames: &[Frame], outputs: &Outputs) -> Result<Status> {
    let step = recipe.last_match().and_then(|name| recipe.matching(name));
    step.map_or(Ok(()), |step| step.settings.check())?;
    let wanted = [
        (Picture::Map, &outputs.map),
        (Picture::Annotated, &outputs.annotate),
        (Picture::LastStep, &outputs.last_step),
    ];
    let pictures = wanted.into_iter().filter_map(|(picture, out)| {
        Some(destinations(picture, out.as_ref()?, recipe, frames).map(|paths| (picture, paths)))
    });
    let report = step.map(|step| Report::new(recipe, step, outputs.json));
    let mut scan = Scan {
        recipe,
        pictures: pictures.collect::<Result<_>>()?,
        report,
        has_started: false,
        has_matched: false,
        said: HashSet::new(),
        nearest: None,
    };
    let gpu = Gpu::new()?;
    let status = if frames.is_empty() { scan.once(&gpu).map(|()| Status::Success) } else { scan.over(&gpu, frames) };
    if let Some(report) = scan.report.filter(|_| scan.has_started) {
        console::data(report.end())?;
    }
    let (Ok(Status::Success), Some(step), false) = (&status, step, scan.has_matched) else { return status };
    if let Some((_, nearest)) = scan.nearest {
        let poses = if step.settings.has_poses() {
            ""
        } else {
            " If it may be turned or another size, add --angles -180:180 or --scales 0.5:2."
        };
        console::note(format!("no match. The best score is {nearest}. Try --threshold auto or --best.{poses}"));
    }
    Ok(Status::NoMatch)
}

fn save_map(map: &Image, path: &Path) -> Result<()> {
    if !matches!(Output::of(path)?, Output::Picture(_)) {
        return console::save(map, path);
    }
    let (picture, (low, high)) = formats::colour_mapped(map)?;
    formats::write(&picture, path)?;
    let (name, low, high) = (path.display(), low as f32, high as f32);
    console::note(format!(
        "{name} is a colour-mapped picture, from {low} (dark) to {high} (light). Use .tif or .npy for the values."
    ));
    Ok(())
}
