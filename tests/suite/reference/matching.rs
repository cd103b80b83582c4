//! The six scores, window by window.

use matchlight::{Image, Method};

use crate::support::{shape, values};

pub struct Window {
    pub score: f64,
    /// The standard deviation of its kept samples.
    pub deviation: f64,
}

/// The weight and the scene and template samples of one channel's kept cells.
type Cells = Vec<(f64, f64, f64)>;

pub fn score_map(scene: &Image, template: &Image, mask: Option<&Image>, method: Method) -> Vec<Window> {
    let ([scene_width, scene_height, channels], [width, height, _]) = (shape(scene), shape(template));
    let (scene, template) = (values(scene), values(template));
    let weight = |x, y, channel: u32| match mask {
        None => 1.0,
        Some(mask) if mask.samples::<f32>().is_some() => mask.value(x, y, channel % mask.channels()),
        Some(mask) => f64::from(mask.value(x, y, channel % mask.channels()) != 0.0),
    };
    let kept: Vec<Vec<_>> = (0..channels)
        .map(|channel| {
            let cells = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
            let cell = |(x, y)| {
                (
                    weight(x, y, channel),
                    (y * scene_width + x) * channels + channel,
                    (y * width + x) * channels + channel,
                )
            };
            cells.map(cell).filter(|cell| cell.0 != 0.0).collect()
        })
        .collect();
    let corners = (0..=scene_height - height)
        .flat_map(|y| (0..=scene_width - width).map(move |x| (y * scene_width + x) * channels));
    corners
        .map(|corner| {
            let gather = |&(m, i, t): &(f64, u32, u32)| (m, scene[(corner + i) as usize], template[t as usize]);
            window(
                &kept
                    .iter()
                    .map(|cells| cells.iter().map(gather).collect())
                    .collect::<Vec<Cells>>(),
                method,
            )
        })
        .collect()
}

fn window(channels: &[Cells], method: Method) -> Window {
    let is_centred = matches!(method, Method::Ccoeff | Method::CcoeffNormed);
    let [
        mut products,
        mut differences,
        mut scene_energy,
        mut template_energy,
        mut spread,
        mut weight,
    ] = [0.0; 6];
    for cells in channels {
        let Some(&(_, first_i, first_t)) = cells.first() else {
            continue;
        };
        // Means are taken from the first cell, so that those of flat images are exact.
        let total: f64 = cells.iter().map(|cell| cell.0).sum();
        let scene_mean = first_i + cells.iter().map(|(m, i, _)| m * (i - first_i)).sum::<f64>() / total;
        let template_mean = first_t + cells.iter().map(|(m, _, t)| m * (t - first_t)).sum::<f64>() / total;
        for &(m, i, t) in cells {
            spread += (m * (i - scene_mean)).powi(2);
            weight += m * m;
            let (i, t) = if is_centred {
                (m * (i - scene_mean), m * (t - template_mean))
            } else {
                (m * i, m * t)
            };
            products += i * t;
            differences += (i - t) * (i - t);
            scene_energy += i * i;
            template_energy += t * t;
        }
    }
    let norm = (scene_energy * template_energy).sqrt();
    let score = match method {
        _ if !products.is_finite() => f64::NAN,
        Method::Sqdiff => differences,
        Method::Ccorr | Method::Ccoeff => products,
        Method::SqdiffNormed if norm == 0.0 => 1.0,
        Method::SqdiffNormed => (differences / norm).min(1.0),
        _ if norm == 0.0 => 0.0,
        _ => products / norm,
    };
    Window {
        score,
        deviation: (spread / weight).sqrt(),
    }
}
