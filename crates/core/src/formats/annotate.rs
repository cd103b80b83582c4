//! Matches drawn on their scene.

use crate::objects::outline::Part;
use crate::pixels::Layout;
use crate::{FrameMatches, Image, Result, SampleType};

/// Each template's colour, in turn: Okabe and Ito's, which colour-blind people can tell apart.
pub const TEMPLATE_COLOURS: [[u8; 3]; 7] = [
    [86, 180, 233],
    [230, 159, 0],
    [240, 228, 66],
    [204, 121, 167],
    [0, 158, 115],
    [213, 94, 0],
    [0, 114, 178],
];

/// The scene as 8-bit RGB, with each match's outline or else its box.
pub fn annotate(scene: &Image, frame: &FrameMatches) -> Result<Image> {
    let layout = scene.layout();
    let (low, high) = if layout.sample == SampleType::U8 {
        None
    } else {
        scene.range()
    }
    .unwrap_or((0.0, 255.0));
    let mut picture = Image::from_fn(
        Layout {
            channels: 3,
            sample: SampleType::U8,
            ..layout
        },
        |x, y, channel| (scene.value(x, y, layout.shown_as_rgb()[channel as usize]) - low) * 255.0 / (high - low),
    )?;
    let pixels: &mut [[u8; 3]] = bytemuck::cast_slice_mut(picture.bytes_mut());
    let thickness = (layout.width.max(layout.height) / 700 + 1) as i32;
    for found in &frame.matches {
        let rings = match frame.outline(found) {
            Some(outline) => outline
                .parts()
                .iter()
                .flat_map(Part::rings)
                .map(|ring| ring.0.clone())
                .collect(),
            None => vec![found.corners().to_vec()],
        };
        for (from, to) in rings
            .iter()
            .flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)))
        {
            let length = (to[0] - from[0]).hypot(to[1] - from[1]);
            let [along, down] = [0, 1].map(|axis| (to[axis] - from[axis]) / length);
            for (step, outwards) in
                (1..2 * length as i32).flat_map(|step| (0..thickness).map(move |outwards| (step, outwards)))
            {
                let (step, outwards) = (f64::from(step) / 2.0, f64::from(outwards) - 0.5);
                let (x, y) = (
                    (from[0] + step * along + outwards * down).round(),
                    (from[1] + step * down - outwards * along).round(),
                );
                if (0.0..layout.width.into()).contains(&x) && (0.0..layout.height.into()).contains(&y) {
                    pixels[y as usize * layout.width as usize + x as usize] =
                        TEMPLATE_COLOURS[found.template % TEMPLATE_COLOURS.len()];
                }
            }
        }
    }
    Ok(picture)
}
