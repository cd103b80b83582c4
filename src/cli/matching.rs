//! `matchlight match`

use std::path::PathBuf;

use matchlight_core::objects::{Column, Limit};
use matchlight_engine::project::files::{files_of, files_of_all};
use matchlight_engine::project::recipe::{OfKind, Reading, Search, Step, TypedPoint};
use matchlight_engine::project::{Source, first_as_named, frames_of, roles};
use matchlight_engine::steps::Picture;

use super::{Status, choice, console, measuring, scan};
use crate::{Alpha, Error, MatchPath, MatchSettings, Method, Polarity, Rect, Result, Span, Threshold};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Arguments {
    /// The pictures to search: files, folders, patterns, stacks or videos; `-` reads paths from stdin
    #[arg(value_name = "SCENE", required = true)]
    scenes: Vec<PathBuf>,
    /// The picture to look for, or a folder of them; may be repeated [default: the smaller of the SCENEs]
    #[arg(short, long)]
    template: Vec<PathBuf>,
    /// Cut the template from -t, or else from the first scene; repeat it for more examples, and name it for more kinds
    #[arg(long, value_name = "[KIND=]X,Y,W,H")]
    template_box: Vec<OfKind<Rect>>,
    /// Learn each kind from its examples and the corrections, and list each object once
    #[arg(long)]
    learn: bool,
    /// How windows are scored; `shape` goes by the outline, for parts that are covered or differently lit; `objects`
    /// finds and outlines things like the examples with a pretrained network, which is fetched on first use
    #[arg(long, value_parser = choice::<Method>(), default_value_t)]
    method: Method,
    /// The worst score that counts, or `auto` [default: auto with --template-box, --learn or objects; otherwise 0.8 for
    /// ccoeff-normed and 0.5 for shape, and other methods list their best]
    #[arg(long, value_name = "X|auto", allow_hyphen_values = true, conflicts_with = "best")]
    threshold: Option<Threshold>,
    /// List at most this many
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max: Option<u32>,
    /// List the single best, whatever its score
    #[arg(long)]
    best: bool,
    /// Drop a match that overlaps a better one by more than this (intersection over union)
    #[arg(long, default_value_t = MatchSettings::default().overlap, allow_hyphen_values = true)]
    overlap: f64,
    /// Search only this part of the scene
    #[arg(long, value_name = "X,Y,W,H")]
    region: Option<Rect>,
    /// Compare luma, even if both pictures have colour
    #[arg(long, alias = "gray")]
    grey: bool,
    /// Count only the template pixels that are non-zero here; a float mask weights them
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// What alpha means
    #[arg(long, value_parser = choice::<Alpha>(), default_value_t)]
    alpha: Alpha,
    /// Force a set of kernels
    #[arg(long, value_parser = choice::<MatchPath>(), default_value_t)]
    path: MatchPath,
    /// Turn the template through these degrees, counter-clockwise, as in -180:180
    #[arg(long, value_name = "FROM:TO", allow_hyphen_values = true)]
    angles: Option<Span>,
    /// Resize the template by these factors, as in 0.5:2
    #[arg(long, value_name = "FROM:TO", allow_hyphen_values = true)]
    scales: Option<Span>,
    /// Also look for the template flipped left to right, and add a `mirrored` column
    #[arg(long)]
    mirror: bool,
    /// For the shape method, whether light and dark may swap along the outline
    #[arg(long, value_parser = choice::<Polarity>(), default_value_t)]
    polarity: Polarity,
    /// For the shape method, keep the template's edges down to this share of its strongest [default: automatic]
    #[arg(long, value_name = "SHARE", allow_hyphen_values = true)]
    contrast: Option<f32>,
    /// Score every angle and scale at full resolution, and prune nothing that could match, which is slow
    #[arg(long)]
    exhaustive: bool,
    /// Follow one object through the frames, and add a `status` column
    #[arg(long)]
    track: bool,
    /// Link each frame's matches into tracks, and add `status`, `track` and `parent` columns
    #[arg(long, conflicts_with = "track")]
    track_all: bool,
    /// Outline each match with the pretrained network, for --measure, --labels and --rois
    #[arg(long)]
    outlines: bool,
    /// Add the mean of each channel in each match's outline or box, as columns
    #[arg(long)]
    means: bool,
    /// Count only matches whose mean lies in this range, as in 0=80:255; may be repeated
    #[arg(long, value_name = "CHANNEL=FROM:TO", value_parser = limit_on_mean)]
    keep_mean: Vec<Limit>,
    /// Save all this as a recipe, with what was learned
    #[arg(long, value_name = "FILE")]
    save_recipe: Option<PathBuf>,
    #[command(flatten)]
    measuring: measuring::Arguments,
    /// There is one here in the first scene; may be repeated, and adds an `origin` column
    #[arg(long, value_name = "[KIND=]X,Y")]
    add: Vec<OfKind<TypedPoint>>,
    /// The one found here in the first scene is not one; may be repeated
    #[arg(long, value_name = "X,Y")]
    remove: Vec<TypedPoint>,
    /// With the objects method, this box in the first scene holds exactly one, which may split or join what was found
    #[arg(long, value_name = "[KIND=]X,Y,W,H")]
    redraw: Vec<OfKind<Rect>>,
    /// Count nothing in this part of any scene; may be repeated
    #[arg(long, value_name = "X,Y,W,H")]
    exclude: Vec<Rect>,
    #[command(flatten)]
    outputs: scan::Outputs,
}

fn limit_on_mean(text: &str) -> Result<Limit> {
    let parts = text
        .split_once('=')
        .and_then(|(channel, span)| Some((channel.trim().parse().ok()?, span.parse().ok()?)));
    match parts {
        Some((channel, Span { from, to })) if from <= to => Ok(Limit {
            column: Column::Mean(channel),
            from,
            to,
        }),
        _ => Err(Error::input(format!(
            "`{text}` is not a limit. Write a channel and its lower and upper end, as in 0=80:255."
        ))),
    }
}

impl Arguments {
    fn settings(&self) -> MatchSettings {
        MatchSettings {
            method: self.method,
            max: self.max,
            overlap: self.overlap,
            grey: self.grey,
            alpha: self.alpha,
            path: self.path,
            region: self.region,
            angles: self.angles,
            scales: self.scales,
            mirror: self.mirror,
            polarity: self.polarity,
            contrast: self.contrast,
            exhaustive: self.exhaustive,
            track: self.track,
            track_all: self.track_all,
            learn: self.learn,
            means: self.means,
            outlines: self.outlines,
            measure: self.measuring.measure,
            ..MatchSettings::default()
        }
    }

    fn search(&self, templates: Vec<PathBuf>) -> Result<Search> {
        let file = |path| Picture::file(path, 0);
        Ok(Search {
            templates: templates.into_iter().map(file).map(OfKind::unnamed).collect(),
            boxes: self.template_box.clone(),
            mask: self.mask.clone().map(file),
            settings: self.settings(),
            threshold: self.threshold.or(self.best.then_some(Threshold::Best)),
            limits: [&self.keep_mean[..], &self.measuring.keep].concat(),
            zones: self.measuring.all_zones()?,
            classes: self.measuring.classes(),
            add: self.add.clone(),
            remove: self.remove.clone(),
            redraw: self.redraw.clone(),
            exclude: self.exclude.clone(),
        })
    }
}

/// The scenes and the templates among some pictures, told apart by size.
fn by_size(pictures: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let no_template = || Error::input("there is no template. Name one with -t, or cut one with --template-box.");
    if pictures.len() < 2 {
        return Err(no_template());
    }
    let recipe = roles::match_by_size(pictures)?.ok_or_else(no_template)?;
    let (templates, scenes): (Vec<_>, Vec<_>) = recipe.steps.iter().partition(|step| recipe.is_template(&step.name));
    let files = |steps: Vec<&Step>| {
        steps
            .iter()
            .filter_map(|step| step.action.path())
            .map(PathBuf::from)
            .collect::<Vec<_>>()
    };
    let templates = files(templates);
    let names: Vec<_> = templates.iter().map(|path| path.to_string_lossy()).collect();
    console::note(format!(
        "going by their sizes, looking for {}. To choose, use -t.",
        names.join(", ")
    ));
    let pictures: Vec<_> = recipe.pictures.paths().map(PathBuf::from).collect();
    Ok((if pictures.is_empty() { files(scenes) } else { pictures }, templates))
}

pub fn run(mut arguments: Arguments, reading: Reading) -> Result<Status> {
    let sources = scan::sources(&arguments.scenes)?;
    let (scenes, templates) = match (&arguments.template[..], &arguments.template_box[..]) {
        ([], []) => by_size(&sources)?,
        (named, _) => {
            let all = files_of_all(named, files_of)?;
            all.iter()
                .filter_map(|files| files.note.as_ref())
                .for_each(console::note);
            (sources, all.into_iter().flat_map(|files| files.taken).collect())
        }
    };
    let frames = frames_of(&scenes, reading.depth)?;
    let mut recipe = arguments
        .search(templates)?
        .recipe(first_as_named(&scenes, &frames), reading)?;
    if arguments.save_recipe.is_some() && frames.len() > 1 {
        recipe.pictures = scenes.into_iter().map(Source::path).collect();
    }
    arguments.outputs.also_read = arguments.measuring.zones;
    arguments.outputs.recipe = arguments.save_recipe;
    scan::scan(&recipe, None, &frames, &arguments.outputs)
}
