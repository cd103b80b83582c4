//! Finds the objects that the picture's edge cuts, by correlating the part of the template that lies in the picture.
//!
//! These places are few beside the map's, so the host scores them.

mod plane;
mod sweep;

use matchlight_core::{Image, Match, Rect, Result};
use matchlight_gpu::Job;
use plane::{Lattice, Side};
use rayon::prelude::*;
use sweep::{Peak, Sweep};

use crate::copy;
use crate::matching::prepare::Problem;

/// A larger template is scored on a lattice of about so many pixels a side, which bounds the time and the memory.
const MOST_SIDE: f64 = 96.0;

/// A match that the edge cuts, and the standard deviation of what shows of it.
pub struct Cut {
    pub found: Match,
    pub contrast: f32,
}

/// The peaks that score `floor` or more along the edges of `content`, with their centres inside.
pub async fn cut_by_the_edge(job: &mut Job, problem: &Problem, content: Rect, floor: f32) -> Result<Vec<Cut>> {
    let (size, [left, top]) = (problem.template_size(), problem.origin);
    let region = Rect::new(left, top, problem.scene.layout().width, problem.scene.layout().height);
    let sparse = ((f64::from(size[0]) * f64::from(size[1])).sqrt() / MOST_SIDE).ceil() as u32;
    let step = sparse.min(size[0].min(size[1]) / 4).max(1);
    let has_room =
        |area: &Rect| area.width >= size[0] + step && area.height >= size[1] + step && !problem.is_weighted();
    let Some(area) = region.intersection(content).filter(has_room) else {
        return Ok(Vec::new());
    };
    let (template, mut strips) = (problem.template.download(job).await?, Vec::new());
    for side in [(0, false), (0, true), (1, false), (1, true)].map(|(along, is_far)| Side { along, is_far }) {
        let (across, mut origin, mut extent) = (1 - side.along, area.origin(), area.size());
        extent[across] = size[across] + step;
        origin[across] += u32::from(side.is_far) * (area.size()[across] - extent[across]);
        let rect = Rect::new(origin[0] - left, origin[1] - top, extent[0], extent[1]);
        strips.push(if let Some(scene) = problem.scene.host() {
            (side, scene.clone(), rect)
        } else {
            let strip = copy::download_part(job, &problem.scene, rect).await?;
            (side, strip, Rect::new(0, 0, rect.width, rect.height))
        });
    }
    let (mask, either_polarity) = (problem.mask.as_ref().map(|mask| &mask.host), problem.either_polarity);
    let search = |&(side, ref strip, rect): &(Side, Image, Rect)| {
        let lattice = |image, rect, mask| Lattice {
            image,
            rect,
            mask,
            side,
            step,
        };
        let sweep = Sweep {
            strip: lattice(strip, rect, None),
            template: lattice(&template, template.layout().bounds(), mask),
            either_polarity,
            floor,
        };
        let cut = |peak: Peak| Cut {
            found: Match::posed(size, side.in_picture(peak.centre, area), 0.0, 1.0, peak.score),
            contrast: peak.contrast,
        };
        sweep.peaks().into_iter().map(cut).collect::<Vec<_>>()
    };
    let mut cuts: Vec<_> = strips.par_iter().flat_map(search).collect();
    // A region's own edge cuts nothing, so what reaches over it lies outside.
    cuts.retain(|Cut { found, .. }| {
        let shown = found.part_in(content);
        !found.lies_in(content) && shown.is_some_and(|shown| shown.intersection(area) == Some(shown))
    });
    Ok(cuts)
}

impl Side {
    fn in_picture(self, [along, inwards]: [f64; 2], area: Rect) -> [f64; 2] {
        let (across, mut place) = (1 - self.along, area.origin().map(f64::from));
        place[self.along] += along;
        place[across] += if self.is_far {
            f64::from(area.size()[across] - 1) - inwards
        } else {
            inwards
        };
        place
    }
}
