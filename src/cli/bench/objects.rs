//! `features-1024`: the network's encoder on one tile. `objects-1080p`: from a picture and a box to 100 outlines.

use std::sync::Arc;
use std::time::Instant;

use matchlight_core::pixels::Layout;
use matchlight_core::weights;
use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::steps::{Action, CropStep};
use matchlight_engine::{Engine, Graph};
use matchlight_gpu::{Gpu, Timing};
use matchlight_ops::network::{self, Encode, Network, NetworkPath};

use super::{Case, Family, Run, noise, wrong_answer};
use crate::cli::model;
use crate::{Image, MatchSettings, Rect, Result, SampleType};

const NAMES: [&str; 2] = ["features-1024", "objects-1080p"];
pub const FAMILY: Family = Family {
    names: || NAMES.map(String::from).into(),
    prepare: |gpu, name| match NAMES.iter().position(|listed| *listed == name)? {
        0 => Some(features(gpu)),
        _ => Some(objects(gpu)),
    },
};
pub const COUNT: usize = 100;
/// The width and height of the rectangle that each object has to itself.
const PITCH: [u32; 2] = [192, 108];

/// Ovals of several sizes and angles on noise, with a box round the first.
pub fn recipe() -> Result<Recipe> {
    let layout = Layout::new(1920, 1080, 3, SampleType::U8)?;
    let grain = noise(layout, 1)?;
    let picture = Image::from_fn(layout, |x, y, channel| {
        let variation = f64::from((x / PITCH[0] * 7 + y / PITCH[1] * 13) % 17) / 17.0;
        let (sin, cos) = (variation * std::f64::consts::PI).sin_cos();
        let [across, down] =
            [(x, PITCH[0]), (y, PITCH[1])].map(|(at, pitch)| f64::from(at % pitch) - f64::from(pitch / 2));
        let radius = ((across * cos + down * sin) / 28.0).hypot((down * cos - across * sin) / (19.0 + 6.0 * variation));
        let stain = [110.0, 150.0, 70.0][channel as usize] * (8.0 * (1.0 - radius)).clamp(0.0, 1.0);
        190.0 - stain + grain.value(x, y, channel) / 10.0
    })?;
    let mut recipe = Recipe::default();
    let cut = Action::Crop(CropStep {
        input: recipe.embed("scene", &picture),
        rect: Rect::new(64, 31, 64, 46),
    });
    let matching = recipe.use_template(None, "example", cut, true);
    if let Some(step) = matching.and_then(|(name, _)| recipe.matching_mut(&name)) {
        step.settings = MatchSettings::default().finding_objects(true);
    }
    model::fetch_if_due()?;
    Ok(recipe)
}

/// The tile is uploaded and its features are read back in each run.
fn features(gpu: &Gpu) -> Result<Case> {
    model::fetch_if_due()?;
    let (network, gpu) = (Network::open(&weights::path())?, gpu.clone());
    let pixels: Vec<_> = noise(Layout::new(1024, 1024, 3, SampleType::U8)?, 1)?
        .to_f32()
        .iter()
        .map(|value| value / 255.0)
        .collect();
    Ok(Box::new(move |job| {
        let (path, program) = (
            gpu.block_on(NetworkPath::best(job))?,
            Encode::new(&network, pixels.as_chunks().0, [64; 2]),
        );
        let started = Instant::now();
        let outputs = gpu.block_on(network::run(job, path, program))?;
        let wall = started.elapsed();
        if !outputs
            .iter()
            .all(|output| output.storage.iter().all(|value| value.is_finite()))
        {
            return Err(wrong_answer(NAMES[0], "features that are not finite"));
        }
        Ok(Run {
            path: path.into(),
            timing: job.take_timing(),
            wall,
        })
    }))
}

/// Each run has a new engine, so only the weights are kept. Its many jobs give no one GPU time.
fn objects(gpu: &Gpu) -> Result<Case> {
    let (recipe, gpu) = (Arc::new(recipe()?), gpu.clone());
    Ok(Box::new(move |job| {
        let (path, started) = (gpu.block_on(NetworkPath::best(job))?, Instant::now());
        let mut engine = Engine::new(&gpu);
        let graph = Graph::new(&engine.handle(), &recipe, None);
        let objects = engine.get(graph.objects(recipe.counted_step().unwrap_or_default())?)?;
        if objects.matches.len() != COUNT {
            return Err(wrong_answer(NAMES[1], format!("{} objects", objects.matches.len())));
        }
        Ok(Run {
            path: path.into(),
            timing: Timing::default(),
            wall: started.elapsed(),
        })
    }))
}
