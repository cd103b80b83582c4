//! The 3D view of an orbital.

mod controls;
mod gestures;

use std::rc::Rc;
use std::time::{Duration, Instant};

use eframe::egui::{Color32, Pos2, Rect, Ui, Vec2};
use matchlight_gpu::GpuImage;
use matchlight_ops::orbital::surface::{Field, Inks, Shot};
use matchlight_ops::orbital::{OrbitalSet, Raster, Show};
use matchlight_ops::view::Style;

use super::{Layer, View, states};
use crate::app::lazy::Lazy;
use crate::app::orbital::Orbital;
use crate::app::{Context, theme};

/// While the view moves, a picture is made coarse enough to take about this long.
const WHILE_MOVING: Duration = Duration::from_millis(30);
/// It is sharpened once it has been still for so long.
const AT_REST: Duration = Duration::from_millis(150);
/// A ray's time on a software driver, until it has been measured.
const SLOW_RAY: Duration = Duration::from_micros(3);
const COARSEST: u32 = 8;

/// Equal if it is the very same.
struct Same<T>(Rc<T>);

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// A picture, and how many times smaller than its shot it is drawn.
type Wanted = (Same<Field>, Shot, u32);

#[derive(Default)]
pub struct SurfacePane {
    pub shot: Option<Shot>,
    field: Lazy<(Same<OrbitalSet>, bool, [u32; 3]), Same<Field>>,
    /// With the time that each of its pixels took.
    picture: Lazy<Wanted, (GpuImage, Duration)>,
    layer: Layer,
    moved_at: Option<Instant>,
    gestures: gestures::Gestures,
}

fn shot(ui: &Ui, context: &Context<'_>, orbital: &Orbital<'_>, rect: Rect) -> Shot {
    let (colours, ink) = (theme::colours(ui), |colour: Color32| [colour.r(), colour.g(), colour.b()]);
    let raster = orbital.file.as_ref().and_then(|file| Raster::new(file, orbital.slice).ok());
    Shot {
        size: [rect.width(), rect.height()].map(|side| ((side * ui.pixels_per_point()).round() as u32).max(1)),
        level: orbital.surface.level,
        orbit: context.view.orbit,
        is_turned_freely: true,
        plane: raster.map(|raster| [raster.origin, raster.normal]),
        inks: Inks { background: ink(colours.canvas), cell: ink(colours.text), plane: ink(colours.accent) },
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
        let drawn = self.picture.latest().map(|((field, ..), (image, _))| (field.clone(), image.clone()));
        let is_current = current.is_some() && current.as_ref() == drawn.as_ref().map(|(field, _)| field);
        if let Some((Same(field), image)) = drawn {
            let view = View::fitting(
                &image,
                Style { range: Some([0.0, 255.0]), ..Style::GREY },
                Vec2::from(shot.size.map(|side| side as f32)),
            );
            if let Some((texture, _)) = self.layer.update(context.graphics, &view) {
                let tint = Color32::WHITE.gamma_multiply(if is_current { 1.0 } else { theme::DIMMED });
                ui.painter_at(rect).image(texture, rect, Rect::from_min_size(Pos2::ZERO, Vec2::splat(1.0)), tint);
            }
            self.gestures.read(ui, context, orbital, rect, &field, &shot);
            controls::show(ui, context, orbital, rect, &field, is_current);
        } else if context.error(orbital.name).is_none() && self.field.error().is_none() {
            states::working(ui, rect, "Tracing the surface", None);
        }
        if let Some(error) = self.field.error().or(self.picture.error()).or(self.layer.error()) {
            states::failed(ui, rect, error);
        }
    }

    /// The field of the orbital as the recipe has it, once that is ready.
    fn current_field(&mut self, context: &Context<'_>, orbital: &Orbital<'_>) -> Option<Same<Field>> {
        let (set, shows_density, repeat) =
            (orbital.set.clone()?, orbital.slice.show == Show::Density, orbital.surface.repeat);
        let key = (Same(Rc::clone(&set)), shows_density, repeat);
        self.field.drop_running_if(|running| *running != key);
        let (own, field) = self.field.get(context.graphics, key.clone(), |mut job, _| async move {
            Ok(Same(Rc::new(Field::new(&mut job, set, shows_density, repeat).await?)))
        })?;
        (*own == key).then(|| field.clone())
    }

    /// A slow adapter first draws it coarse. The sharp one follows at rest, and gives way to any change.
    fn ask_for_picture(&mut self, ui: &Ui, context: &Context<'_>, field: &Same<Field>, shot: Shot) {
        let (latest, is_software) = (self.picture.latest(), context.graphics.gpu().capabilities().is_software());
        let pace = latest.map_or(if is_software { SLOW_RAY } else { Duration::ZERO }, |(_, (_, pace))| *pace);
        let lateness = (pace * (shot.size[0] * shot.size[1])).div_duration_f64(WHILE_MOVING);
        let shrink_so_far = latest.filter(|((own, seen, _), _)| own == field && *seen == shot).map(|(key, _)| key.2);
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
        self.picture
            .drop_running_if(|(own, seen, running)| *running == 1 && lateness > 1.0 && (own != field || *seen != shot));
        let Same(traced) = field.clone();
        self.picture.get(context.graphics, (field.clone(), shot, shrink), |mut job, _| async move {
            let size = shot.size.map(|side| side.div_ceil(shrink));
            let image = traced.draw(&mut job, &Shot { size, is_smooth: shrink == 1, ..shot })?;
            job.run().await?;
            Ok((image, job.take_timing().total / (size[0] * size[1])))
        });
    }
}
