//! The 3D view of an orbital.

mod controls;
mod gestures;
mod legend;

use std::rc::Rc;
use std::time::{Duration, Instant};

use eframe::egui::{Color32, Pos2, Rect, Ui, Vec2};
use matchlight_engine::steps::surface::Trace;
use matchlight_engine::{Input, Priority, Request};
use matchlight_gpu::GpuImage;
use matchlight_ops::orbital::Raster;
use matchlight_ops::orbital::surface::{Field, Inks, Shot};
use matchlight_ops::view::Style;

use super::{Layer, View, states};
use crate::app::lazy::Lazy;
use crate::app::orbital::Orbital;
use crate::app::{Context, theme};

/// While the view moves, a picture is made coarse enough to take about this long.
const WHILE_MOVING: Duration = Duration::from_millis(30);
/// The picture is sharpened once it has been still for this long.
const AT_REST: Duration = Duration::from_millis(150);
/// A ray's time on a software driver, until it has been measured.
const SLOW_RAY: Duration = Duration::from_micros(3);
const COARSEST: u32 = 8;

/// A picture's field and shot, and how many times smaller than the shot it is drawn.
type Wanted = (Input<Field>, Shot, u32);

struct Drawn {
    field: Rc<Field>,
    image: GpuImage,
    /// The time that each of its pixels took.
    pace: Duration,
}

#[derive(Default)]
pub struct SurfacePane {
    pub shot: Option<Shot>,
    /// The request keeps the field from one picture to the next.
    field: Option<(Input<Field>, Request<Field>)>,
    picture: Lazy<Wanted, Drawn>,
    layer: Layer,
    moved_at: Option<Instant>,
    gestures: gestures::Gestures,
}

fn shot(ui: &Ui, context: &Context<'_>, orbital: &Orbital<'_>, rect: Rect) -> Shot {
    let (colours, ink) = (theme::colours(ui), |colour: Color32| {
        [colour.r(), colour.g(), colour.b()]
    });
    let raster = orbital
        .file
        .as_ref()
        .and_then(|file| Raster::new(file, orbital.slice).ok());
    Shot {
        size: [rect.width(), rect.height()].map(|side| ((side * ui.pixels_per_point()).round() as u32).max(1)),
        level: orbital.surface.level,
        orbit: context.view.orbit,
        is_turned_freely: true,
        plane: raster.map(|raster| [raster.origin, raster.normal]),
        inks: Inks {
            background: ink(colours.canvas),
            cell: ink(colours.text),
            plane: ink(colours.accent),
        },
        is_smooth: true,
    }
}

impl SurfacePane {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>, orbital: &Orbital<'_>, rect: Rect) {
        ui.painter().rect_filled(rect, 0.0, theme::colours(ui).canvas);
        let shot = shot(ui, context, orbital, rect);
        if self.shot.replace(shot) != Some(shot) {
            self.moved_at = Some(Instant::now());
        }
        let current = self.current_field(context, orbital);
        if let Some(field) = &current {
            self.ask_for_picture(ui, context, field, shot);
        }
        if let Some(((drawn, ..), Drawn { field, image, .. })) = self.picture.latest() {
            let is_current = current.as_ref() == Some(drawn);
            let view = View::fitting(
                image,
                Style {
                    range: Some([0.0, 255.0]),
                    ..Style::GREY
                },
                Vec2::from(shot.size.map(|side| side as f32)),
            );
            if let Some((texture, _)) = self.layer.update(context.graphics, &view) {
                let tint = Color32::WHITE.gamma_multiply(if is_current { 1.0 } else { theme::DIMMED });
                ui.painter_at(rect)
                    .image(texture, rect, Rect::from_min_size(Pos2::ZERO, Vec2::splat(1.0)), tint);
            }
            legend::show(&ui.painter_at(rect), rect, field, &shot);
            self.gestures.read(ui, context, orbital, rect, field, &shot);
            controls::show(ui, context, orbital, rect, field, is_current);
        } else if context.error(orbital.name).is_none() && self.picture.error().is_none() {
            states::working(ui, rect, "Tracing the surface", None);
        }
        if let Some(error) = self.picture.error().or(self.layer.error()) {
            states::failed(ui, rect, error);
        }
    }

    /// The field of the orbital as the recipe has it, once that is ready or has failed.
    fn current_field(&mut self, context: &Context<'_>, orbital: &Orbital<'_>) -> Option<Input<Field>> {
        let handle = context.graphics.handle();
        let field = orbital.field(handle)?;
        self.field.take_if(|(requested, _)| *requested != field);
        let (_, request) = self
            .field
            .get_or_insert_with(|| (field.clone(), handle.request(&field, Priority::Asked)));
        if !request.is_met() {
            context.graphics.keep_busy();
            return None;
        }
        Some(field)
    }

    /// A slow adapter first draws it coarse. The sharp one follows at rest, and gives way to any change.
    fn ask_for_picture(&mut self, ui: &Ui, context: &Context<'_>, field: &Input<Field>, shot: Shot) {
        let (latest, is_software) = (
            self.picture.latest(),
            context.graphics.gpu().capabilities().is_software(),
        );
        let pace = latest.map_or(if is_software { SLOW_RAY } else { Duration::ZERO }, |(_, drawn)| {
            drawn.pace
        });
        let lateness = (pace * (shot.size[0] * shot.size[1])).div_duration_f64(WHILE_MOVING);
        let shrink_so_far = latest
            .filter(|((traced_field, seen, _), _)| traced_field == field && *seen == shot)
            .map(|(key, _)| key.2);
        let is_at_rest =
            self.moved_at.is_none_or(|moved| moved.elapsed() > AT_REST) && !ui.input(|input| input.pointer.any_down());
        let shrink = match shrink_so_far {
            Some(_) if is_at_rest => 1,
            Some(shrink) => shrink,
            None => (lateness.sqrt().ceil() as u32).clamp(1, COARSEST),
        };
        if shrink > 1 {
            context.graphics.keep_busy();
        }
        self.picture.drop_running_if(|(traced_field, seen, running)| {
            *running == 1 && lateness > 1.0 && (traced_field != field || *seen != shot)
        });
        let size = shot.size.map(|side| side.div_ceil(shrink));
        let trace = Trace {
            field: field.clone(),
            shot: Shot {
                size,
                is_smooth: shrink == 1,
                ..shot
            },
        };
        let handle = context.graphics.handle().clone();
        self.picture
            .get(context.graphics, (field.clone(), shot, shrink), |_, _| async move {
                let field = handle.get(&trace.field).await?;
                let traced = handle.request(&handle.add(trace), Priority::Shown).value().await?;
                Ok(Drawn {
                    field,
                    image: traced.image.clone(),
                    pace: traced.time / (size[0] * size[1]),
                })
            });
    }
}
