//! Small pictures of files and of steps, as textures.

use std::collections::HashMap;
use std::path::PathBuf;

use eframe::egui::{self, Color32, ColorImage, Pos2, Rect, TextureHandle, TextureOptions, Ui, pos2};
use futures::FutureExt;
use matchlight_core::background::{Pending, in_background};
use matchlight_core::formats::Wanted;
use matchlight_engine::project::Frame;
use matchlight_engine::{Levels, NodeId, Shading};
use matchlight_ops::view::{Style, coloured, shrunk};

use super::lazy::Lazy;
use super::viewer::{Subject, plain_style};
use super::{Context, theme};
use crate::{Image, Result};

/// A thumbnail's side in pixels, which is enough for a tile on a dense screen.
const SIDE: u32 = 192;
/// Each takes up to 144 kB.
const KEPT: usize = 400;
/// Each holds a whole picture in memory.
const DECODED_AT_ONCE: usize = 2;
pub const WHOLE: Rect = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));

pub fn colour_image(image: &Image, style: &Style) -> ColorImage {
    let size = image.layout().size().map(|side| side as usize);
    ColorImage::from_rgba_premultiplied(size, coloured(image, style).as_flattened())
}

pub fn texture(egui: &egui::Context, picture: ColorImage) -> TextureHandle {
    egui.load_texture("thumbnail", picture, TextureOptions::LINEAR)
}

/// The whole picture, as large as fits.
pub fn paint(ui: &Ui, room: Rect, texture: Option<&TextureHandle>, opacity: f32) {
    ui.painter().rect_filled(room, theme::RADIUS, theme::colours(ui).canvas);
    let Some(texture) = texture else { return };
    let size = texture.resolution_vec2() * (room.size() / texture.resolution_vec2()).min_elem();
    let shape = egui::epaint::RectShape::filled(
        Rect::from_center_size(room.center(), size.max(egui::Vec2::splat(2.0))),
        theme::RADIUS / 2.0,
        Color32::WHITE.gamma_multiply(opacity),
    );
    ui.painter().add(shape.with_texture(texture.id(), WHOLE));
}

/// The middle of the picture, so that it fills the room.
pub fn paint_cropped(ui: &Ui, room: Rect, texture: Option<&TextureHandle>) {
    let Some(texture) = texture else {
        return paint(ui, room, None, 1.0);
    };
    let shares = room.size() / texture.resolution_vec2();
    let part = Rect::from_center_size(WHOLE.center(), shares / shares.max_elem());
    let shape = egui::epaint::RectShape::filled(room, theme::RADIUS, Color32::WHITE);
    ui.painter().add(shape.with_texture(texture.id(), part));
}

fn decoded(frame: &Frame) -> Result<ColorImage> {
    let whole = frame.read(&Wanted::Usual)?.image;
    let small = shrunk(&whole, SIDE)?;
    let values = small.range().map(|(low, high)| [low as f32, high as f32]);
    let shading = Shading::of_picture("", whole.layout().sample, values);
    let opaque = if whole.uses_alpha() { shading.opaque } else { 0.0 };
    let range = Levels::of(&whole)
        .filter(|levels| levels.is_dim)
        .map_or(shading.range, |levels| levels.range);
    Ok(colour_image(
        &small,
        &plain_style(&Shading {
            range,
            opaque,
            ..shading
        }),
    ))
}

struct Known {
    frame: Frame,
    texture: Result<TextureHandle>,
    last_asked: u64,
}

/// The frames' thumbnails. Only those that are asked for are decoded, and the longest unused are dropped.
#[derive(Default)]
pub struct OfFrames {
    known: HashMap<(PathBuf, u32), Known>,
    decoding: Vec<(Frame, Pending<ColorImage>)>,
    clock: u64,
}

impl OfFrames {
    pub fn collect(&mut self, egui: &egui::Context) {
        self.clock += 1;
        self.decoding.retain_mut(|(frame, pending)| {
            let Some(picture) = pending.now_or_never() else {
                return true;
            };
            let texture = picture.map(|picture| texture(egui, picture));
            let known = Known {
                frame: frame.clone(),
                texture,
                last_asked: self.clock,
            };
            self.known.insert((frame.path.clone(), frame.page), known);
            false
        });
        if self.known.len() > KEPT {
            let oldest = self
                .known
                .values()
                .map(|known| known.last_asked)
                .min()
                .filter(|&at| at + 1 < self.clock);
            self.known.retain(|_, known| Some(known.last_asked) != oldest);
        }
    }

    pub fn get(&mut self, context: &Context<'_>, frame: &Frame) -> Option<Result<TextureHandle>> {
        if let Some(known) = self
            .known
            .get_mut(&(frame.path.clone(), frame.page))
            .filter(|kept| kept.frame == *frame)
        {
            known.last_asked = self.clock;
            return Some(known.texture.clone());
        }
        // The picture on show comes first.
        let is_its_turn = context.scene_size().is_some() || context.live.is_settled();
        if is_its_turn
            && self.decoding.len() < DECODED_AT_ONCE
            && self.decoding.iter().all(|(pending, _)| pending != frame)
        {
            let wanted = frame.clone();
            self.decoding
                .push((frame.clone(), in_background(move || decoded(&wanted))));
        }
        context.graphics.keep_busy();
        None
    }
}

#[derive(Default)]
pub struct OfSteps(HashMap<String, Lazy<(NodeId, Style), TextureHandle>>);

impl OfSteps {
    /// One that lags behind the recipe fades.
    pub fn paint(&mut self, ui: &Ui, context: &Context<'_>, step: &str, room: Rect) {
        self.0.retain(|name, _| context.recipe.step(name).is_some());
        let subject = Subject::new(context, context.live, step);
        let (Some(preview), None) = (context.live.thumbnail(step, SIDE), subject.error) else {
            return paint(ui, room, None, 1.0);
        };
        let (lazy, style, id) = (self.0.entry(step.into()).or_default(), subject.style, preview.id());
        let is_moving = ui.input(|input| input.pointer.any_down()) || context.view.is_playing;
        if context.live.is_settled() && !is_moving {
            lazy.drop_running_if(|running| *running != (id, style));
            let egui = ui.ctx().clone();
            lazy.get(context.graphics, (id, style), |_, _| async move {
                Ok(texture(&egui, colour_image(&preview.image().await?, &style)))
            });
        }
        let latest = lazy.latest();
        let lags = latest.is_some_and(|((drawn, _), _)| *drawn != id);
        let faded = ui
            .ctx()
            .animate_bool_with_time(ui.scope_id().with(("thumbnail", step)), lags, 0.4);
        paint(
            ui,
            room,
            latest.map(|(_, texture)| texture),
            egui::lerp(1.0..=theme::DIMMED, faded),
        );
    }
}
