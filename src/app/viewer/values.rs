//! A picture's true values: the one under the pointer and, at deep zoom, all that are in view.

use eframe::egui::{self, Align2, Painter};
use glam::{DVec2, DVec3};
use matchlight_core::waves::BOHR_IN_ANGSTROM;
use matchlight_gpu::GpuImage;
use matchlight_ops::copy;

use super::pane::Stage;
use super::{Subject, marks};
use crate::app::lazy::Lazy;
use crate::app::{theme, widgets};
use crate::{Image, Rect, SampleType};

/// The position, and the values of two pictures.
const MOST_IN_PROBE: usize = 3;

#[derive(Default)]
pub struct Values(Lazy<(GpuImage, Rect), Image>);

fn in_space(point: DVec3) -> String {
    let triple = |point: DVec3| format!("{:.3}, {:.3}, {:.3}", point.x, point.y, point.z);
    format!("{} bohr  ({} Å)", triple(point), triple(point * BOHR_IN_ANGSTROM))
}

impl Values {
    /// With a painter, the values are written on their pixels.
    pub fn show(
        &mut self,
        painter: Option<&Painter>,
        stage: &Stage<'_>,
        pane: egui::Rect,
        subject: &Subject<'_>,
        probe: &mut Vec<String>,
    ) {
        let Stage {
            context,
            camera,
            pointer,
            is_dragging,
        } = *stage;
        if subject.is_out_of_date {
            return;
        }
        let Some(image) = subject.image().cloned() else { return };
        let pixel = |at: DVec2| (at - subject.corner).floor();
        let probed = pointer
            .map(pixel)
            .filter(|at| at.min_element() >= 0.0)
            .map(|at| at.as_uvec2());
        let wanted = if painter.is_some() {
            let low = pixel(camera.to_image(pane, pane.min)).as_uvec2();
            let size = (pixel(camera.to_image(pane, pane.max)) + 1.0)
                .as_uvec2()
                .saturating_sub(low);
            Some(Rect::new(low.x, low.y, size.x, size.y))
        } else if is_dragging && image.host().is_none() {
            // A round trip to the GPU would slow the drag.
            None
        } else {
            probed.map(|at| Rect::new(at.x, at.y, 1, 1))
        };
        let Some(wanted) = wanted.and_then(|wanted| wanted.intersection(image.layout().bounds())) else {
            return;
        };
        let read = self
            .0
            .get(context.graphics, (image.clone(), wanted), |mut job, _| async move {
                copy::download_part(&mut job, &image, wanted).await
            });
        let Some(((_, held), values)) = read else { return };
        let texts = |x: u32, y: u32, format: &dyn Fn(f64) -> String| {
            (0..values.channels())
                .map(|channel| format(values.value(x - held.x, y - held.y, channel)))
                .collect::<Vec<_>>()
        };

        let probed = probed.map(|at| if painter.is_some() { at } else { held.origin().into() });
        if let Some((at, pointer)) = probed.filter(|at| held.contains(at.x, at.y)).zip(pointer) {
            if probe.is_empty() {
                let at = pointer.floor();
                let in_units = subject.pixel.as_ref().map(|size| {
                    let [x, y] = size.measure(at.into()).map(|length| widgets::length(length, size));
                    format!("  ({x}, {y} {})", size.unit)
                });
                probe.push(match subject.slice() {
                    Some(slice) => in_space(slice.raster.place(at)),
                    None => format!("x {}  y {}{}", at.x, at.y, in_units.unwrap_or_default()),
                });
            }
            let exact = |value: f64| {
                if values.sample_type() == SampleType::F32 {
                    (value as f32).to_string()
                } else {
                    value.to_string()
                }
            };
            let kind = if subject.output.is_some_and(|output| output.scores().is_some()) {
                "score"
            } else {
                "value"
            };
            probe.push(format!("{kind} {}", texts(at.x, at.y, &exact).join(" ")));
            probe.truncate(MOST_IN_PROBE);
        }
        let Some(painter) = painter else { return };
        let font = egui::FontId::proportional((camera.zoom as f32 / 4.6).min(13.0));
        for cell in held.tiles([1, 1]) {
            let centre = camera.to_screen(pane, subject.corner + DVec2::from(cell.origin().map(f64::from)) + 0.5);
            let text = texts(cell.x, cell.y, &widgets::number).join("\n");
            marks::tag(painter, centre, Align2::CENTER_CENTER, text, font.clone(), theme::MARK);
        }
    }
}
