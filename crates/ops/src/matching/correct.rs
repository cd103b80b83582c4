//! Fetches what [`Corrections`] need from the scores: a match to stand at each mark.

use futures::future::try_join_all;
use matchlight_core::objects::{Corrections, Mark, Objects, Point, Verdict};
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Image, Match, Rect, Result};
use matchlight_gpu::Job;

use super::Scores;
use crate::copy;

/// An added match moves to a peak this near, as a share of its size.
const SNAP: f64 = 0.25;
const AT_ONCE: usize = 32;

/// What a mark stands for where nothing is found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Example {
    pub kind: usize,
    /// The template or model whose box it takes.
    pub index: usize,
}

/// Applies the corrections, and gives a note for each removal that met nothing. There is an example for each mark.
pub async fn correct(
    job: &Job,
    set: &Objects,
    scores: &Scores,
    corrections: &Corrections,
    examples: &[Example],
    is_trained: bool,
) -> Result<(Objects, Vec<String>)> {
    let mut stand_ins = Vec::new();
    for (marks, examples) in corrections.marks.chunks(AT_ONCE).zip(examples.chunks(AT_ONCE)) {
        let each = marks
            .iter()
            .zip(examples)
            .map(|(mark, &example)| stand_in(job.sibling(), scores, mark, example));
        stand_ins.extend(try_join_all(each).await?);
    }
    let (corrected, idle) = corrections.apply(set, &stand_ins, is_trained);
    let notes = idle
        .into_iter()
        .map(|[x, y]| format!("nothing is found at {x:.0},{y:.0}, so nothing is rejected there."));
    Ok((corrected, notes.collect()))
}

pub(super) fn check_inside(mark: &Mark, picture: Layout) -> Result<()> {
    if (0..2).all(|axis| (-0.5..=f64::from(picture.size()[axis])).contains(&mark.at[axis])) {
        return Ok(());
    }
    let message = format!(
        "the correction at {},{} lies outside the {}×{} picture. Move it or delete it.",
        mark.at[0], mark.at[1], picture.width, picture.height
    );
    Err(Error::input(message).of_key("corrections"))
}

async fn stand_in(mut job: Job, scores: &Scores, mark: &Mark, example: Example) -> Result<Match> {
    check_inside(mark, scores.scene.layout())?;
    let size = scores.sizes[example.index];
    let at = |centre: Point, score| Match {
        template: example.kind,
        example: example.index as u32,
        ..Match::posed(size, centre, 0.0, 1.0, score)
    };

    let (map, reach) = (scores.heatmap(), SNAP * at(mark.at, 0.0).size());
    let clicked = [0, 1].map(|axis| mark.at[axis] - scores.centre[axis]);
    let nearest = [0, 1].map(|axis| (clicked[axis].round() as u32).min(map.layout().size()[axis] - 1));
    let [left, top] = nearest.map(|at| at.saturating_sub(reach as u32 + 2));
    let side = 2 * reach as u32 + 5;
    let part = Rect::new(
        left,
        top,
        side.min(map.layout().width - left),
        side.min(map.layout().height - top),
    );
    let around = copy::download_part(&mut job, map, part).await?;

    let score_at = |[x, y]: [u32; 2]| around.value(x - left, y - top, 0) as f32;
    let is_near = |&[x, y]: &[u32; 2]| (f64::from(x) - clicked[0]).hypot(f64::from(y) - clicked[1]) <= reach;
    let peaks = peaks(&around, |score| scores.method.merit(score))
        .map(|[x, y]| [left + x, top + y])
        .filter(is_near);
    let best = peaks.max_by(|&a, &b| {
        scores
            .method
            .merit(score_at(a))
            .total_cmp(&scores.method.merit(score_at(b)))
    });
    Ok(match best {
        Some(peak) if mark.verdict == Verdict::Add => at(
            [0, 1].map(|axis| f64::from(peak[axis]) + scores.centre[axis]),
            score_at(peak),
        ),
        _ if score_at(nearest).is_finite() => at(mark.at, score_at(nearest)),
        _ => at(mark.at, 0.0),
    })
}

/// The pixels that beat all eight neighbours.
fn peaks(map: &Image, merit: impl Fn(f32) -> f32) -> impl Iterator<Item = [u32; 2]> {
    let inner = (1..map.height() - 1).flat_map(|y| (1..map.width() - 1).map(move |x| [x, y]));
    inner.filter(move |&[x, y]| {
        let at = |index: u32| merit(map.value(x + index % 3 - 1, y + index / 3 - 1, 0) as f32);
        (0..9).all(|index| index == 4 || at(4) > at(index))
    })
}
