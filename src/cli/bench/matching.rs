//! `match-SIZE[-rgb]-tW[xH][-TYPE][-mask][-xTEMPLATES][-mMATCHES][-autocut][-drag][-upload][-library][-PATH]`: the
//! correlation coefficient of noise with a piece of itself. In a drag, each run has the same scene and a new box. With
//! `upload`, the wall time starts from pictures in host memory. With `library`, it is that of `Gpu::find_prepared`.

use std::time::Instant;

use matchlight_core::pixels::Layout;
use matchlight_gpu::{Gpu, GpuImage, Job, Timing};
use matchlight_ops::matching::{self, Listing, Scores, Template};

use super::{Case, Family, Run, layout_of, noise, resident, word, wrong_answer};
use crate::{Image, MatchSettings, Rect, Result, SampleType, Threshold};

pub const FAMILY: Family = Family { names, prepare };
const PLACE: (u32, u32) = (200, 100);
const BOXES_IN_A_DRAG: u32 = 8;

fn names() -> Vec<String> {
    let sizes = ["1080p", "4k", "4k-rgb"].into_iter();
    let plain = sizes.flat_map(|size| [16, 32, 64, 256].map(|side| format!("match-{size}-t{side}")));
    let variants = [64, 256]
        .into_iter()
        .flat_map(|side| ["mask", "u16", "f32"].map(|kind| format!("match-4k-t{side}-{kind}")));
    let others = [
        "1080p-t64-autocut",
        "1080p-t64-drag",
        "1080p-t64-library",
        "4k-rgb-t64-drag",
        "4k-t64-x16",
        "1080p-t64-m100-upload",
        "4k-rgb-t64-m100-upload",
    ];
    plain
        .chain(variants)
        .chain(others.map(|words| format!("match-{words}")))
        .collect()
}

fn prepare(gpu: &Gpu, name: &str) -> Option<Result<Case>> {
    let words: Vec<_> = name.strip_prefix("match-")?.split('-').collect();
    let sides = words.iter().find_map(|word| word.strip_prefix('t'))?;
    let (width, height) = sides.split_once('x').unwrap_or((sides, sides));
    let cut = Rect::new(PLACE.0, PLACE.1, width.parse().ok()?, height.parse().ok()?);
    Some(case(gpu, name.to_owned(), layout_of(&words)?, cut, &words))
}

/// The picture with the box repeated to its right and below it, so that it is there `count` times.
fn with_copies(pixels: Image, cut: Rect, count: u32) -> Result<Image> {
    if count == 1 {
        return Ok(pixels);
    }
    let (pitch, across) = ([cut.width + 16, cut.height + 16], count.isqrt());
    Image::from_fn(pixels.layout(), |x, y, channel| {
        let from_first = [x.wrapping_sub(cut.x), y.wrapping_sub(cut.y)];
        let ([column, row], [right, down]) = (
            [0, 1].map(|axis| from_first[axis] / pitch[axis]),
            [0, 1].map(|axis| from_first[axis] % pitch[axis]),
        );
        let is_copy = column < across && row < count / across && right < cut.width && down < cut.height;
        if is_copy {
            pixels.value(cut.x + right, cut.y + down, channel)
        } else {
            pixels.value(x, y, channel)
        }
    })
}

fn disk(cut: Rect) -> Result<Image> {
    Image::from_fn(
        Layout::new(cut.width.into(), cut.height.into(), 1, SampleType::U8)?,
        |x, y, _| {
            let offset = |at: u32, side: u32| f64::from(2 * at + 1) / f64::from(side) - 1.0;
            f64::from(offset(x, cut.width).hypot(offset(y, cut.height)) <= 1.0)
        },
    )
}

fn case(gpu: &Gpu, name: String, layout: Layout, cut: Rect, words: &[&str]) -> Result<Case> {
    let number = |letter| {
        words
            .iter()
            .find_map(|word| word.strip_prefix(letter)?.parse().ok())
            .unwrap_or(1)
    };
    let (count, copies, is_drag) = (number('x'), number('m'), words.contains(&"drag"));
    let threshold = if words.contains(&"autocut") {
        Threshold::Auto
    } else {
        Threshold::Default
    };
    let settings = MatchSettings {
        path: word(words).unwrap_or_default(),
        threshold,
        ..MatchSettings::default()
    };
    let pixels = with_copies(noise(layout, 1)?, cut, copies)?;
    if words.contains(&"library") {
        return through_the_library(gpu, name, &pixels, cut, settings);
    }
    let template = |index: u32| {
        resident(
            gpu,
            &pixels.crop(Rect {
                x: cut.x + index * cut.width,
                ..cut
            })?,
        )
    };
    let templates: Vec<_> = (0..if is_drag { BOXES_IN_A_DRAG } else { count })
        .map(template)
        .collect::<Result<_>>()?;
    let mask = words
        .contains(&"mask")
        .then(|| resident(gpu, &disk(cut)?))
        .transpose()?;
    let search = Search {
        scene: resident(gpu, &pixels)?,
        mask,
        settings,
        uploads: words.contains(&"upload"),
    };
    let (gpu, mut earlier, mut first) = (gpu.clone(), None, 0);
    Ok(Box::new(move |job| {
        gpu.block_on(async {
            first = if is_drag { (first + 1) % BOXES_IN_A_DRAG } else { 0 };
            let templates = &templates[first as usize..][..count as usize];
            // The list's passes share the map's submission, so the map is also made alone, for its own time.
            let alone = search.score(job, templates, earlier.as_ref()).await?;
            let (timing, listing) = (job.take_timing(), Listing::plain(&search.settings, &alone));
            matching::list(job, &alone, &listing, None).await?;
            drop((alone, job.take_timing()));
            let started = Instant::now();
            let scores = search.score(job, templates, earlier.as_ref()).await?;
            let matches = matching::list(job, &scores, &listing, None).await?.matches;
            let wall = started.elapsed();
            let run = Run {
                path: scores.path_name(),
                timing: Timing {
                    total: timing.total,
                    ..job.take_timing()
                },
                wall,
            };
            scores.expect_no_list();
            earlier = is_drag.then_some(scores);
            let place = (cut.x + first * cut.width, cut.y);
            let planted = matches
                .iter()
                .find(|found| found.template == 0 && (found.x as u32, found.y as u32) == place);
            // Noise has further matches of a template of a few pixels.
            let is_tiny = cut.area() < 100;
            let listed = matches.len() as u32;
            if (listed == count * copies || (is_tiny && listed > count * copies))
                && planted.is_some_and(|planted| planted.score > 0.9999)
            {
                Ok(run)
            } else {
                Err(wrong_answer(
                    &name,
                    format!("{} matches, and {planted:?}", matches.len()),
                ))
            }
        })
    }))
}

fn through_the_library(gpu: &Gpu, name: String, pixels: &Image, cut: Rect, settings: MatchSettings) -> Result<Case> {
    let gpu = crate::Gpu(gpu.clone());
    let (scene, template) = (gpu.keep(pixels)?, gpu.prepare(&pixels.crop(cut)?, None)?);
    Ok(Box::new(move |_| {
        let started = Instant::now();
        let matches = gpu.find_prepared(&scene, &[&template], &settings)?.matches;
        let wall = started.elapsed();
        match matches.first() {
            Some(best) if [best.x, best.y] == [cut.x as i32, cut.y as i32] => Ok(Run {
                path: "library",
                timing: Timing::default(),
                wall,
            }),
            other => Err(wrong_answer(&name, format!("{other:?}"))),
        }
    }))
}

struct Search {
    scene: GpuImage,
    mask: Option<GpuImage>,
    settings: MatchSettings,
    uploads: bool,
}

impl Search {
    async fn score(&self, job: &mut Job, images: &[GpuImage], earlier: Option<&Scores>) -> Result<Scores> {
        let mut templates = Vec::new();
        for image in images {
            templates.push(Template::new(self.bring(job, image).await?, self.mask.clone()));
        }
        let scene = self.bring(job, &self.scene).await?;
        matching::score(
            job,
            &scene,
            &templates.iter().collect::<Vec<_>>(),
            &(&self.settings).into(),
            earlier,
        )
        .await
    }

    async fn bring(&self, job: &mut Job, image: &GpuImage) -> Result<GpuImage> {
        match image.host() {
            Some(pixels) if self.uploads => GpuImage::upload(job, pixels).await,
            _ => Ok(image.clone()),
        }
    }
}
