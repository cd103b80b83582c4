//! `matchlight align`

use std::path::PathBuf;

use matchlight_core::formats::report::{csv, csv_field};
use matchlight_core::objects::Cell;
use matchlight_engine::project::recipe::{Reading, Recipe};
use matchlight_engine::project::{Frame, first_as_named, frames_of};
use matchlight_engine::steps::{Action, AlignStep};

use super::{Status, choice, scan};
use crate::{Alignment, Fit, FrameMatches, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// The pictures to align: files, folders, patterns, stacks or videos
    #[arg(value_name = "STACK", required = true)]
    inputs: Vec<PathBuf>,
    /// The file to write. For many frames, a .tif, a .npy or a folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The picture to align them with [default: the first frame of the first STACK]
    #[arg(long, value_name = "FILE")]
    reference: Option<PathBuf>,
    /// How each may be moved: `similarity` also turns and scales it
    #[arg(long, value_parser = choice::<Alignment>(), default_value_t)]
    model: Alignment,
    /// Fit on this channel, counted from 0, and move them all [default: those that agree from frame to frame]
    #[arg(long, value_name = "N")]
    on_channel: Option<u32>,
}

pub fn run(arguments: Arguments, reading: Reading) -> Result<Status> {
    let sources = scan::sources(&arguments.inputs)?;
    let frames = frames_of(&sources, reading.depth)?;
    let first = first_as_named(&sources, &frames);
    let mut recipe = Recipe {
        reading,
        ..Recipe::default()
    };
    let reference = recipe.push(
        "reference",
        arguments.reference.as_ref().map_or(first.action(), Action::file),
    );
    let input = recipe.push("picture", first.action());
    recipe.scene = Some(input.clone());
    let step = recipe.push(
        "align",
        Action::Align(AlignStep {
            input,
            reference: reference.clone(),
            model: arguments.model,
            on_channel: arguments.on_channel,
        }),
    );
    let mut outputs = scan::Outputs {
        fits: Some(step),
        ..scan::Outputs::default()
    };
    if arguments.reference.is_none() && frames.iter().any(|frame| frame.lane > 0) {
        // Each depth is aligned with its own first time.
        let first_like = |frame: &Frame| {
            let of_first_file = frames.iter().filter(|other| other.path == first.path);
            of_first_file
                .chain(&frames)
                .find(|other| other.lane == frame.lane)
                .unwrap_or(frame)
                .clone()
        };
        outputs
            .companions
            .push((reference, frames.iter().map(first_like).collect()));
    }
    scan::transform(&recipe.for_sources(&sources), frames, arguments.output, outputs)
}

pub const HEADER: &str = "file,page,shift_x,shift_y,angle,scale,score,status\n";

pub fn row(frame: &FrameMatches, fit: Fit) -> String {
    let rounded = |value: f64, decimals| {
        let unit = 10_f64.powi(decimals);
        ((value * unit).round() / unit + 0.0).to_string()
    };
    let numbers = [
        (fit.shift[0], 4),
        (fit.shift[1], 4),
        (fit.angle, 4),
        (fit.scale, 6),
        (fit.score, 4),
    ];
    let file = Cell::Path(frame.path.to_string_lossy().into_owned());
    let mut cells = vec![csv_field(&file), frame.page.to_string()];
    cells.extend(numbers.map(|(value, decimals)| rounded(value, decimals)));
    cells.push(fit.status.to_string());
    csv([cells])
}
