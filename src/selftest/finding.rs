//! Checks of matching. Searches over poses and learning are judged by whether they find what was planted, in pixels.

use glam::DVec2;
use matchlight_core::pixels::Layout;
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::matching::Extent;
use matchlight_ops::matching::learn::{self, Picture, Site};
use matchlight_ops::matching::{self, Listing, Scores, Template};
use matchlight_ops::reference;

use super::{largest, largest_error, noise};
use crate::SampleType::{F32, U8, U16};
use crate::{Image, Match, MatchPath, MatchSettings, Method, Rect, Result, Span, Threshold};

async fn score(
    job: &mut Job,
    scene: &Image,
    template: &Image,
    mask: Option<&Image>,
    settings: &MatchSettings,
) -> Result<Scores> {
    let (scene, template) = (
        GpuImage::upload(job, scene).await?,
        GpuImage::upload(job, template).await?,
    );
    let mask = match mask {
        Some(mask) => Some(GpuImage::upload(job, mask).await?),
        None => None,
    };
    matching::score(job, &scene, &[&Template::new(template, mask)], &settings.into(), None).await
}

async fn list(job: &mut Job, scores: &Scores, settings: &MatchSettings) -> Result<Vec<Match>> {
    Ok(matching::list(job, scores, &Listing::plain(settings, scores), None)
        .await?
        .matches)
}

pub async fn maps(job: &mut Job, path: MatchPath) -> Result<f64> {
    let (cut, settings) = (
        Rect::new(31, 17, 11, 7),
        MatchSettings {
            path,
            ..MatchSettings::default()
        },
    );
    let holes = Image::from_fn(Layout::new(11, 7, 1, U8)?, |x, y, _| f64::from((x + 2 * y) % 5 != 0))?;
    let cases = match path {
        MatchPath::Packed | MatchPath::Matrix => vec![(U8, 1, None), (U8, 3, Some(&holes))],
        MatchPath::Direct => vec![(F32, 1, None), (U16, 1, Some(&holes))],
        _ => vec![(U8, 1, None), (U8, 1, Some(&holes)), (F32, 1, None)],
    };
    let mut errors = Vec::new();
    for (sample, channels, mask) in cases {
        let scene = noise([61, 43, channels], sample, 1)?;
        let template = scene.crop(cut)?;
        let scores = score(job, &scene, &template, mask, &settings).await?;
        let expected = |[x, y, _]: [u32; 3]| reference::window(&scene, [x, y], &template, mask, settings.method).score;
        errors.push(largest_error(&scores.heatmap().download(job).await?, expected));
        errors.push(match list(job, &scores, &settings).await?[..] {
            [only] if [only.x, only.y] == [31, 17] => f64::from(only.score) - 1.0,
            _ => f64::INFINITY,
        });
    }
    Ok(largest(errors))
}

pub async fn matrix(job: &mut Job) -> Result<Option<f64>> {
    if job.capabilities().matrix_side.is_none() {
        return Ok(None);
    }
    maps(job, MatchPath::Matrix).await.map(Some)
}

/// How far the worst of `planted` lies from a match, if there are just as many.
fn distance(found: &[Match], planted: &[DVec2]) -> f64 {
    let nearest = |place: &DVec2| {
        found
            .iter()
            .map(|row| place.distance(DVec2::new(row.center_x, row.center_y)))
            .fold(f64::INFINITY, f64::min)
    };
    if found.len() == planted.len() {
        largest(planted.iter().map(nearest))
    } else {
        f64::INFINITY
    }
}

pub async fn poses(job: &mut Job, method: Method) -> Result<f64> {
    const SPOTS: [(DVec2, f64); 4] = [
        (DVec2::new(-8.0, -7.0), 110.0),
        (DVec2::new(7.0, -6.0), -90.0),
        (DVec2::new(-5.0, 8.0), -60.0),
        (DVec2::new(4.0, 3.0), 70.0),
    ];
    let (centre, angle) = (DVec2::new(50.3, 37.6), 25_f64);
    let look = |at: DVec2| {
        128.0
            + SPOTS
                .iter()
                .map(|(spot, height)| height * (-spot.distance_squared(at) / 24.0).exp())
                .sum::<f64>()
    };
    let pixel = |x: u32, y: u32| DVec2::new(x.into(), y.into());
    let template = Image::from_fn(Layout::new(33, 33, 1, U8)?, |x, y, _| look(pixel(x, y) - 16.0))?;
    let turn = DVec2::from_angle(angle.to_radians());
    let scene = Image::from_fn(Layout::new(96, 80, 1, U8)?, |x, y, _| {
        look(turn.rotate(pixel(x, y) - centre))
    })?;
    let settings = MatchSettings {
        method,
        angles: Some(Span::new(-40.0, 40.0)),
        threshold: Threshold::Best,
        ..MatchSettings::default()
    };
    let scores = score(job, &scene, &template, None, &settings).await?;
    let found = list(job, &scores, &settings).await?;
    let at_the_edge = found.iter().map(|row| 16.0 * (row.angle - angle).to_radians());
    Ok(largest(at_the_edge.chain([distance(&found, &[centre])])))
}

pub async fn learning(job: &mut Job) -> Result<f64> {
    let planted: Vec<_> = (0..12)
        .map(|index| DVec2::new(f64::from(index % 4), f64::from(index / 4)) * 32.0 + 23.5)
        .collect();
    let grain = noise([144, 112, 1], U8, 1)?;
    let scene = Image::from_fn(grain.layout(), |x, y, _| {
        let nearest = planted
            .iter()
            .map(|disc| disc.distance(DVec2::new(x.into(), y.into())))
            .fold(f64::INFINITY, f64::min);
        60.0 + 120.0 * (7.0 - nearest).clamp(0.0, 1.0) + grain.value(x, y, 0) / 8.0
    })?;
    let (scene, settings) = (
        GpuImage::upload(job, &scene).await?,
        MatchSettings::default().learning(true),
    );
    let scene = Picture {
        image: &scene,
        extent: &Extent::whole(scene.layout()),
    };
    let example = (scene, Site::Box(Rect::new(48, 48, 16, 16)));
    let background = learn::model_background(job, scene, &[example], false).await?;
    let scores = learn::apply(job, scene, &[&learn::train(&background, &[])?], None).await?;
    Ok(distance(&list(job, &scores, &settings).await?, &planted))
}
