//! What `match` and `run` share: running a recipe over scenes, with rows streaming out in order.

use std::cell::LazyCell;
use std::io::IsTerminal;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::FutureExt;
use indicatif::{ProgressBar, ProgressStyle};
use matchlight_core::formats::report::{Format, Measures, Report, Rows};
use matchlight_core::formats::text::{self, Text};
use matchlight_core::formats::{self, Output, atomic};
use matchlight_core::objects::Column;
use matchlight_engine::project::recipe::{Reading, Recipe, RecipeFile, text_for};
use matchlight_engine::project::{Frame, frames_of};
use matchlight_engine::{Advice, Engine, Failure, Scan, Scanned, with_models};

use super::files::Files;
use super::pictures::is_folder;
use super::{Status, align, console, interrupt, model};
use crate::{Error, Match, Result, Threshold, Tracking};

const PATHS: text::Kind = text::Kind {
    name: "a list of paths",
    most_mebibytes: 256,
};

/// The files that say which pixels each object has.
#[derive(clap::Args, Default)]
pub struct Regions {
    /// Save a label image, whose values are the rows' `id`. For many pictures, a .tif, a .npy or a folder
    #[arg(long, value_name = "OUT")]
    pub labels: Option<PathBuf>,
    /// Save the outlines, or else the boxes, as .geojson or as ImageJ's .zip. A folder gets a file for each picture
    #[arg(long, value_name = "OUT")]
    pub rois: Option<PathBuf>,
    /// Save the picture with the objects drawn on it, as .png or .svg. For many pictures, a folder
    #[arg(long, value_name = "OUT")]
    pub annotate: Option<PathBuf>,
    /// Make that picture so many times as large, which keeps its lines thin
    #[arg(long, value_name = "N", requires = "annotate", value_parser = clap::value_parser!(u32).range(1..=16))]
    pub zoom: Option<u32>,
}

#[derive(clap::Args, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Outputs {
    /// Save the score map: .npy and .tif as values, .png as a coloured picture. For many scenes, a folder
    #[arg(long, value_name = "OUT")]
    pub map: Option<PathBuf>,
    #[command(flatten)]
    pub regions: Regions,
    /// Print one row for each picture and template, with its count, instead of the matches
    #[arg(long)]
    pub counts: bool,
    /// With --counts, add the range in which an uncertain count lies
    #[arg(long, requires = "counts")]
    pub ranges: bool,
    /// When tracking, print one row for each track, with its length and speed, instead of the matches
    #[arg(long, conflicts_with_all = ["counts", "rejected"])]
    pub summary: bool,
    /// Also list the matches that corrections rejected
    #[arg(long, conflicts_with = "counts")]
    pub rejected: bool,
    /// Add each frame's time in seconds, as a column
    #[arg(long)]
    pub times: bool,
    /// Print a JSON array instead of CSV
    #[arg(long)]
    pub json: bool,
    /// If nothing matches, try other sizes and quarter turns, and say what would
    #[arg(long)]
    pub explain: bool,
    /// Where the last step's image goes.
    #[arg(skip)]
    pub last_step: Option<PathBuf>,
    /// Where the recipe goes.
    #[arg(skip)]
    pub recipe: Option<PathBuf>,
    /// A file that the command has read, and that the recipe does not name.
    #[arg(skip)]
    pub also_read: Option<PathBuf>,
    /// The alignment whose fits are printed.
    #[arg(skip)]
    pub fits: Option<String>,
    /// Steps that have a frame for each of the scene's.
    #[arg(skip)]
    pub companions: Vec<(String, Vec<Frame>)>,
}

impl Outputs {
    /// Whether anything is asked for that only a step which lists objects can give.
    pub fn needs_objects(&self) -> bool {
        let files = [
            &self.map,
            &self.regions.annotate,
            &self.regions.labels,
            &self.regions.rois,
        ];
        self.counts || files.iter().any(|file| file.is_some())
    }

    fn rows(&self) -> Rows {
        match (self.counts, self.ranges, self.rejected) {
            _ if self.summary => Rows::Tracks,
            (true, true, _) => Rows::CountsAndRanges,
            (true, false, _) => Rows::Counts,
            (false, _, true) => Rows::MatchesAndRejected,
            (false, _, false) => Rows::Matches,
        }
    }
}

/// `-` stands for the paths on stdin, one a line.
pub fn sources(arguments: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for argument in arguments {
        if argument != Path::new("-") {
            sources.push(argument.clone());
            continue;
        }
        let text = PATHS.read(std::io::stdin()).and_then(Text::exact);
        let text = text.map_err(|error| error.reading(Path::new("paths from stdin")))?;
        let paths: Vec<_> = text::lines(&text).filter(|line| !line.trim().is_empty()).collect();
        if paths.is_empty() {
            return Err(Error::input("stdin holds no paths. Give one a line."));
        }
        sources.extend(paths.into_iter().map(PathBuf::from));
    }
    Ok(sources)
}

pub fn scenes(arguments: &[PathBuf], reading: &Reading) -> Result<Vec<Frame>> {
    frames_of(&sources(arguments)?, reading.depth)
}

/// Saves the last step's image of each frame.
pub fn transform(recipe: &Recipe, mut frames: Vec<Frame>, out: PathBuf, outputs: Outputs) -> Result<Status> {
    let is_one_file = frames.iter().all(|frame| frame.path == frames[0].path);
    if !is_folder(&out) && (frames.len() == 1 || !formats::extension(&out).is_empty()) {
        let holds_stacks = Output::of(&out)?.holds_stacks();
        if !holds_stacks && is_one_file && frames.len() > 1 {
            let (name, count) = (out.display(), frames.len());
            console::note(format!(
                "{name} holds only the first of {count} frames. Name a .tif, a .npy or a folder."
            ));
            frames.truncate(1);
        }
    }
    scan(
        recipe,
        None,
        &frames,
        &Outputs {
            last_step: Some(out),
            ..outputs
        },
    )
}

/// The best candidate of the frames without a match.
struct NearestMiss {
    merit: f32,
    found: Match,
    frame: usize,
    path: PathBuf,
}

#[expect(clippy::struct_excessive_bools, reason = "they are unrelated")]
struct Batch<'a> {
    engine: Engine,
    file: Option<&'a RecipeFile>,
    frames: &'a [Frame],
    files: Files,
    /// The report, or `None` without a match and once nobody reads the rows.
    report: Option<Report>,
    has_started: bool,
    has_matched: bool,
    said: console::Notes,
    outputs: &'a Outputs,
    wants_units: bool,
    has_unaligned: bool,
    nearest: Option<NearestMiss>,
    /// The ranges of the counts that are uncertain.
    ranges: Vec<RangeInclusive<usize>>,
}

impl Batch<'_> {
    fn print_rows(&mut self, index: usize, Scanned { found, objects, graph }: &Scanned) -> Result<()> {
        found.notes.iter().for_each(|note| self.said.say(note));
        if self.wants_units && found.pixel_size().is_none() {
            self.said.say(
                "a file does not state its pixel size, so its rows have none. Give one, as in --pixel-size 0.65um.",
            );
        }
        if self.outputs.times && found.time.is_none() {
            self.said
                .say("a file does not state its frames' times, so its rows have none.");
        }
        if let Some(fit) = self.outputs.fits.as_ref().and_then(|step| graph.fit(step)) {
            self.has_unaligned |= fit.status == Tracking::Lost;
            let header = if std::mem::replace(&mut self.has_started, true) {
                ""
            } else {
                align::HEADER
            };
            console::data(&(header.to_owned() + &align::row(found, fit)))?;
        }
        self.ranges.extend(found.uncertain_count());
        self.has_matched |= found.matches.iter().any(|found| !found.is_lost());
        if let Some((set, &miss)) = objects.as_ref().and_then(|set| Some((set, set.near_misses.first()?))) {
            let merit = set.method.merit(miss.score);
            if self.nearest.as_ref().is_none_or(|nearest| merit > nearest.merit) {
                self.nearest = Some(NearestMiss {
                    merit,
                    found: miss,
                    frame: index,
                    path: found.path.clone(),
                });
            }
        }
        let Some(report) = &mut self.report else { return Ok(()) };
        let start = if std::mem::replace(&mut self.has_started, true) {
            String::new()
        } else {
            report.start()
        };
        if !console::data(&(start + &report.rows(found)))? {
            self.report = None;
        }
        Ok(())
    }

    fn run(&mut self, mut scan: Scan) -> Result<Status> {
        let count = self.frames.len().max(1);
        let bar = progress_bar(count);
        if count > 1 {
            interrupt::defer();
        }
        let mut failures = 0;
        for index in 0..count {
            let Some(outcome) = self.engine.block_on(async { Ok(scan.next().await) })? else {
                break;
            };
            let mut errors = match outcome {
                Ok(scanned) => bar.suspend(|| {
                    self.print_rows(index, &scanned)
                        .and_then(|()| self.files.save(&mut self.engine, index, self.frames, &scanned))
                })?,
                Err(failure) if count == 1 || failure.would_recur => return Err(failure.located_in(self.file)),
                Err(failure) if failure.step.is_none() => vec![failure.error],
                Err(failure) => vec![failure.located_in(self.file).about(self.frames[index].path.display())],
            };
            failures += usize::from(!errors.is_empty());
            let only_error = if count == 1 { errors.pop() } else { None };
            bar.suspend(|| errors.iter().for_each(|error| self.said.complain(error)));
            if let Some(error) = only_error {
                return Err(error);
            }
            bar.inc(1);
            if interrupt::was_pressed() && index + 1 < count {
                bar.finish_and_clear();
                console::note(format!("stopped after {} of {count} frames.", index + 1));
                for path in self.files.unfinished() {
                    console::note(format!(
                        "{} was not written, since it is to hold every frame.",
                        path.display()
                    ));
                }
                return Ok(Status::Interrupted);
            }
            let is_unread = self.has_started && self.report.is_none();
            if is_unread && self.files.is_empty() {
                break;
            }
        }
        bar.finish_and_clear();
        self.tell_uncertainty(count);
        std::mem::take(&mut self.files).finish()?;
        let status = console::unless_any_failed(failures, count)?;
        Ok(if self.has_unaligned { Status::NoMatch } else { status })
    }

    fn tell_uncertainty(&self, frames: usize) {
        match &self.ranges[..] {
            [] => {}
            [range] if frames == 1 => console::note(format!(
                "no cut is clear, so the count is uncertain: from {} to {}. Check it with --annotate.",
                range.start(),
                range.end()
            )),
            ranges => console::note(format!(
                "no cut is clear, so the count is uncertain in {} of {frames} frames. --counts --ranges says by how much.",
                ranges.len()
            )),
        }
    }

    fn advise(&mut self, recipe: &Recipe, matching: &str, runs_trials: bool) -> Result<()> {
        let Some(NearestMiss { found, frame, path, .. }) = &self.nearest else {
            return Ok(());
        };
        let Some(settings) = recipe.matching(matching).map(|step| &step.settings) else {
            return Ok(());
        };
        let looser = if settings.selection().threshold == Threshold::Auto {
            "a lower --threshold"
        } else {
            "--threshold auto"
        };
        let handle = self.engine.handle();
        let trials = matchlight_engine::advise(&handle, recipe, matching, self.frames.get(*frame), Some(*found), 0);
        let tried = if runs_trials {
            self.engine.block_on(trials)?
        } else {
            None
        };
        let advice = match tried {
            Some(Advice::Outline(by_outline)) => format!("{by_outline} Use {}.", by_outline.flags()),
            Some(Advice::Pose(suggestion)) => {
                let angles = suggestion.angles.map(|angles| format!("--angles {angles}"));
                let flag = angles
                    .or(suggestion.scales.map(|scales| format!("--scales {scales}")))
                    .unwrap_or_default();
                format!("{suggestion} Add {flag}.")
            }
            Some(Advice::Objects(count)) => format!("--method objects finds {count}."),
            None if settings.uses_pose_search() || settings.has_model() => format!("Try {looser} or --best."),
            None if runs_trials => {
                format!("No other size or quarter turn does clearly better. Try {looser} or --best.")
            }
            None => format!(
                "Try {looser} or --best. If it may be turned or another size, add --angles -180:180 or \
                     --scales 0.5:2, or --explain to find out."
            ),
        };
        let (score, x, y, path) = (found.score, found.x, found.y, path.display());
        console::note(format!(
            "no match. The best score is {score:.4}, at {x},{y} in {path}. {advice}"
        ));
        Ok(())
    }
}

fn progress_bar(frames: usize) -> ProgressBar {
    if frames == 1 || !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} frames, {eta} left").expect("the template is constant");
    ProgressBar::new(frames as u64).with_style(style)
}

/// Whether sizes are measured, and any of the files states its pixel size. The header needs to know before they are read.
fn has_sizes_in_units(recipe: &Recipe, step: &str, frames: &[Frame]) -> bool {
    let columns = recipe.action(step).and_then(|action| action.columns());
    let states_one =
        |frame: &Frame| formats::info(&frame.path).is_ok_and(|info| info.at(frame.page).pixel_size.is_some());
    let files = frames
        .chunk_by(|a, b| a.path == b.path && a.series == b.series)
        .map(|pages| &pages[0]);
    columns.is_some_and(|columns| columns.contains(&Column::OnBorder))
        && files
            .chain(recipe.scene_frame().as_ref().filter(|_| frames.is_empty()))
            .any(states_one)
}

/// Without frames, the recipe is run once as it stands.
pub fn scan(recipe: &Recipe, file: Option<&RecipeFile>, frames: &[Frame], outputs: &Outputs) -> Result<Status> {
    let matching = recipe.counted_step();
    let step = matching.and_then(|name| recipe.matching(name));
    if let Some(Err(error)) = step.map(|step| step.settings.check()) {
        return Err(Failure {
            step: matching.map(Into::into),
            ..error.into()
        }
        .located_in(file));
    }
    if outputs.summary && !matching.is_some_and(|step| recipe.tracks(step)) {
        return Err(Error::input(
            "--summary lists tracks, and nothing is tracked. Track one object, or all of them.",
        ));
    }
    // It resolves the path of every frame, which is wasted if only rows are printed.
    let mut guard = LazyCell::new(|| {
        recipe
            .guard()
            .reading(file.map(|file| &file.path))
            .reading(&outputs.also_read)
            .reading(
                frames
                    .iter()
                    .chain(outputs.companions.iter().flat_map(|(_, companions)| companions))
                    .map(|frame| &frame.path),
            )
    });
    let files = Files::claim(outputs, recipe, frames, &mut guard)?;
    let saved = outputs.recipe.as_ref().map(|path| guard.claim(path)).transpose()?;
    if recipe.needs_network() {
        model::fetch_if_due()?;
    }
    let mut engine = Engine::new(&crate::device::open_gpu()?);
    let saved = match saved {
        Some(destination) => {
            let handle = engine.handle();
            let whole = engine.block_on(with_models(&handle, recipe).map(Ok))?;
            Some((text_for(&whole, destination.path())?, destination))
        }
        None => None,
    };
    if let Some(note) = matching.and_then(|step| recipe.note_on_unused(step, frames)) {
        console::note(note);
    }
    let scan = Scan::new(&engine.handle(), Arc::new(recipe.clone()), matching, frames.to_vec());
    let scan = scan
        .map_err(|failure| failure.located_in(file))?
        .keeping(files.steps())
        .beside(outputs.companions.clone());
    let format = if outputs.json { Format::Json } else { Format::Csv };
    let mut batch = Batch {
        engine,
        file,
        frames,
        files,
        report: matching.and_then(|step| {
            recipe.report(
                step,
                format,
                outputs.rows(),
                Measures {
                    units: has_sizes_in_units(recipe, step, frames),
                    times: outputs.times,
                    ids: false,
                },
            )
        }),
        has_started: false,
        has_matched: false,
        said: console::Notes::default(),
        outputs,
        wants_units: matching.is_some() && recipe.reading.pixel_size.is_some(),
        has_unaligned: false,
        nearest: None,
        ranges: Vec::new(),
    };
    let status = batch.run(scan);
    if let Some(report) = batch.report.as_mut()
        && batch.has_started
    {
        console::data(&report.end())?;
    }
    // A mistyped command must not replace a recipe that works.
    match (saved, &status) {
        (Some((text, destination)), Ok(Status::Success)) => atomic::write_text(&destination, &text)?,
        (Some((_, destination)), _) => console::note(format!(
            "{} was not written, since the search has not run on every picture.",
            destination.path().display()
        )),
        (None, _) => {}
    }
    match (status, matching) {
        (Ok(Status::Success), Some(matching)) if !batch.has_matched => batch
            .advise(recipe, matching, outputs.explain)
            .map(|()| Status::NoMatch),
        (status, _) => status,
    }
}
