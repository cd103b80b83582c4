//! Tells whether the matches of a plain search are like those in the picture where its box was drawn.
//!
//! Correlation has chosen them, so it cannot also judge them: a wall has places that score as well as cells of another
//! shape do. Their edges and colours are a second opinion.

use matchlight_core::{ErrorKind, Match, Result};
use matchlight_gpu::Job;

use super::background::mean_object;
use super::examples::{self, Examples, View};
use super::features::{Picture, Scaling, Site};
use super::likeness::{Prototype, SAMPLE, of_best_third};
use super::model::cell_for;
use super::patch::{Patch, Taper};

/// The matches need a presence of this many times the root of what the box's own picture has.
const LEAST_PRESENCE: f32 = 0.5;

/// What the best matches of one kind look like.
pub struct Resemblance {
    kind: usize,
    length: f32,
    slope: f32,
    scaling: Scaling,
    prototype: Prototype,
    least_presence: f32,
}

impl Resemblance {
    /// One for each kind whose matches show anything.
    pub async fn of_each_kind(
        job: &mut Job,
        picture: Picture<'_>,
        matches: &[Match],
        is_grey: bool,
    ) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for kind in 0..matches.iter().map(|found| found.template + 1).max().unwrap_or(0) {
            let bounds = picture.image.layout().bounds();
            let whole = matches
                .iter()
                .filter(|found| found.template == kind && found.lies_in(bounds));
            let sites = whole.filter_map(|found| Some((picture, Site::Box(found.part_in(bounds)?))));
            let sites: Vec<_> = sites.take(SAMPLE).collect();
            if sites.is_empty() {
                continue;
            }
            match examples::describe(job, picture, &sites, is_grey).await {
                Ok(examples) => all.push(Self::new(kind, &examples)),
                // Too small or too fine to be described.
                Err(error) if error.kind() == ErrorKind::Input => return Ok(Vec::new()),
                Err(error) => return Err(error),
            }
        }
        Ok(all)
    }

    fn new(kind: usize, examples: &Examples) -> Self {
        let means = mean_object(&examples.patches.iter().map(|patch| (patch, 1.0)).collect::<Vec<_>>());
        let prototype = Prototype::new(&means, examples.length);
        Self {
            kind,
            length: examples.length,
            slope: examples.slope,
            scaling: examples.scaling,
            least_presence: LEAST_PRESENCE * presence(&prototype, &examples.patches).max(0.01).sqrt(),
            prototype,
        }
    }

    /// The presence of this picture's matches, as a multiple of what they need.
    pub async fn in_picture(&self, job: &mut Job, picture: Picture<'_>, matches: &[Match]) -> Result<f32> {
        let view = |found: &Match| View {
            picture,
            site: Site::Point(found.centre()),
            cell: cell_for([found.width, found.height]),
            scaling: Scaling::none(self.scaling.grey),
        };
        let of_kind = matches.iter().filter(|found| found.template == self.kind);
        let mut views: Vec<_> = of_kind.take(SAMPLE).map(view).collect();
        let surveys = examples::survey(job, &views, &Taper::new(self.length)).await?;
        let slope = examples::mean(surveys.iter().map(|survey| survey.slope));
        if !slope.is_normal() {
            return Ok(0.0);
        }
        for (view, survey) in views.iter_mut().zip(surveys) {
            view.scaling = self.scaling.exposed(self.slope / slope, survey.level);
        }
        Ok(presence(&self.prototype, &examples::patches(job, &views).await?) / self.least_presence)
    }
}

fn presence(prototype: &Prototype, patches: &[Patch]) -> f32 {
    of_best_third(patches.iter().map(|patch| prototype.compare(patch).presence)).unwrap_or(0.0)
}
