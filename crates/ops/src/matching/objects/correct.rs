//! Outlines for what the network has not found itself: the user's marks, and the matches of other methods.

use std::sync::Arc;

use matchlight_core::objects::{Corrections, Mark, Objects, Origin};
use matchlight_core::pixels::Layout;
use matchlight_core::{Match, Result};
use matchlight_gpu::Job;

use super::features::{BOX_PIXELS, Features};
use super::masks::{self, CELLS, Mask};
use super::model::{Model, masks_of_marks};
use super::taken::Taken;
use crate::matching::correct::check_inside;
use crate::network::TOKEN;

/// An object fills about this share of a box that is drawn round it.
const SHARE_OF_BOX: f64 = 0.55;

/// Applies the corrections, and gives a note for each added object that has no outline. Each mark has its kind.
pub async fn correct(
    job: &mut Job,
    set: &Objects,
    searches: &[(Arc<Features>, Arc<Model>)],
    corrections: &Corrections,
    kinds: &[usize],
    picture: Layout,
) -> Result<(Objects, Vec<String>)> {
    let marks = &corrections.marks;
    marks.iter().try_for_each(|mark| check_inside(mark, picture))?;
    let search_of = |index: usize| {
        searches
            .iter()
            .position(|(_, model)| model.kind == kinds[index])
            .unwrap_or(0)
    };
    let mut masks: Vec<Option<Arc<Mask>>> = vec![None; marks.len()];
    for (search, (features, model)) in searches.iter().enumerate() {
        let (indices, own): (Vec<_>, Vec<_>) = marks
            .iter()
            .enumerate()
            .filter(|(index, _)| search_of(*index) == search)
            .unzip();
        for (index, mask) in indices
            .into_iter()
            .zip(masks_of_marks(job, features, &model.examples, &own).await?)
        {
            masks[index] = mask;
        }
    }
    let stand_in = |(index, mark): (usize, &Mark)| {
        let (features, model) = &searches[search_of(index)];
        let cell = features.grid.token[0] / f64::from(CELLS);
        let side = (cell * (f64::from(model.examples.log_area()).exp() / SHARE_OF_BOX).sqrt()).ceil() as u32;
        Match {
            template: kinds[index],
            ..Match::posed(mark.size.unwrap_or([side; 2]), mark.at, 0.0, 1.0, 1.0)
        }
    };
    let stand_ins: Vec<_> = marks.iter().enumerate().map(stand_in).collect();
    let first_id = Corrections::first_id_after(set);
    let (mut corrected, _) = corrections.apply(set, &stand_ins, true);

    // Boxes come first, so that a click beside one gets what that has left.
    let added = corrected
        .matches
        .iter()
        .filter_map(|found| Some((*found, found.id.checked_sub(first_id)? as usize)));
    let mut added: Vec<_> = added.collect();
    added.sort_by_key(|&(_, index)| (marks[index].size.is_none(), index));
    let (mut taken, mut notes) = (None, Vec::new());
    for (found, index) in added {
        let (features, mark) = (&searches[search_of(index)].0, &marks[index]);
        let outline = masks[index].as_ref().and_then(|mask| {
            let outline = mask.pixels(&features.grid)?;
            if let Some(size) = mark.size {
                let is_in_box = |at: [u32; 2]| {
                    (0..2).all(|axis| 2.0 * (f64::from(at[axis]) - mark.at[axis]).abs() < size[axis].into())
                };
                return Some(features.onto_edges(outline, is_in_box)).inspect(|drawn| corrected.make_room_for(drawn));
            }
            let taken = taken.get_or_insert_with(|| taken_by(&corrected));
            let outline = Arc::new(features.onto_edges(outline, |pixel| !taken.has(pixel)));
            taken.claim(&outline, 0.1).map(Arc::unwrap_or_clone)
        });
        match outline {
            Some(outline) => corrected.place(found.id, outline),
            None => notes.push(format!(
                "nothing can be outlined at {:.0},{:.0}, so the object added there has no size. Draw a box round it.",
                found.center_x, found.center_y
            )),
        }
    }
    Ok((corrected, notes))
}

fn taken_by(objects: &Objects) -> Taken {
    let outlines = objects
        .matches
        .iter()
        .filter_map(|found| objects.measurements.outline(found));
    Taken::by(objects.measurements.picture, outlines)
}

/// Outlines each match with the features whose scale suits it best. Its row stays as it is.
pub async fn outline_matches(job: &mut Job, objects: &mut Objects, all: &[Arc<Features>]) -> Result<Vec<String>> {
    let cells = |found: &Match, features: &Features| {
        (SHARE_OF_BOX * found.area() * f64::from(CELLS * CELLS) / (features.grid.token[0] * features.grid.token[1]))
            .ln() as f32
    };
    let aimed_at = (SHARE_OF_BOX * (BOX_PIXELS * f64::from(CELLS) / TOKEN as f64).powi(2)).ln() as f32;
    let misfit = |found: &Match, features: &Features| (cells(found, features) - aimed_at).abs();
    let suiting =
        |found: &Match| (0..all.len()).min_by(|&a, &b| misfit(found, &all[a]).total_cmp(&misfit(found, &all[b])));
    let mut chosen = Vec::new();
    for (index, features) in all.iter().enumerate() {
        let rows: Vec<_> = objects
            .matches
            .iter()
            .filter(|found| !found.is_lost() && suiting(found) == Some(index))
            .collect();
        // The box is the template's, so an object may well be larger. A point knows no size, but may miss a thin one.
        let boxes: Vec<_> = rows
            .iter()
            .map(|found| features.box_prompt(found.centre(), [found.width, found.height].map(|side| side + side / 4)))
            .collect();
        let places: Vec<_> = rows
            .iter()
            .map(|found| (features.grid.place_of(found.centre()), cells(found, features)))
            .collect();
        let (boxed, pointed) = (
            features.masks_in(job, &boxes).await?,
            features.masks_at(job, &places).await?,
        );
        for ((found, boxed), pointed) in rows.into_iter().zip(boxed).zip(pointed) {
            let log_area = cells(found, features);
            chosen.extend(
                masks::best(pointed.into_iter().chain(boxed), log_area)
                    .and_then(|mask| Some((mask.merit(log_area), mask.pixels(&features.grid)?, features, *found))),
            );
        }
    }
    chosen.sort_by(|a, b| {
        (a.3.origin == Origin::Found)
            .cmp(&(b.3.origin == Origin::Found))
            .then(b.0.total_cmp(&a.0))
    });
    let picture = objects.measurements.picture;
    let (any, mut taken) = (Taken::by(picture, chosen.iter().map(|own| &own.1)), Taken::new(picture));
    let mut missing = objects.matches.iter().filter(|found| !found.is_lost()).count();
    for (_, outline, features, found) in chosen {
        let outline = Arc::new(features.onto_edges(outline, |pixel| !any.has(pixel)));
        if let Some(outline) = taken.claim(&outline, 0.25) {
            objects.measurements.set_outline(found.id, outline);
            missing -= 1;
        }
    }
    let note = "some matches show nothing of their own that can be outlined, so they have no size.";
    Ok((missing > 0).then(|| note.to_owned()).into_iter().collect())
}
