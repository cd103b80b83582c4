//! The template, with a brush to leave parts of it out.

use eframe::egui::{self, Color32, ColorImage, Pos2, Rect, Sense, Slider, Stroke, TextureHandle, Ui, Vec2, pos2, vec2};
use glam::DVec2;
use lucide_icons::Icon;

use crate::app::dialogs::Purpose;
use crate::app::viewer::{Layer, View};
use crate::app::{App, Command, theme, widgets};
use crate::ops::view::Patch;
use crate::pixels::Layout;
use crate::recipe::{Action, MatchStep};
use crate::{Image, Result, SampleType};

const CANVAS: f32 = 116.0;
const WHOLE: Rect = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));

pub struct Brush {
    /// In points.
    radius: f32,
    restores: bool,
    layer: Layer,
    tint: Option<(Image, TextureHandle)>,
}

impl Default for Brush {
    fn default() -> Self {
        Self { radius: 9.0, restores: false, layer: Layer::default(), tint: None }
    }
}

impl App {
    pub(super) fn mask_editor(&mut self, ui: &mut Ui, name: &str, step: &mut MatchStep) {
        let subject = self.subject(&self.live, &step.templates[0]);
        let Some(image) = subject.output.map(|output| output.image.clone()) else { return };
        let size = Vec2::from(image.layout().size().map(|side| side as f32));
        let mask = step.mask.as_ref().and_then(|mask| match self.document.recipe.action(mask)? {
            Action::Embedded { pixels } => Some(pixels.clone()),
            _ => self.live.output(mask)?.image.host().cloned(),
        });
        ui.horizontal_top(|ui| {
            let (canvas, response) = ui.allocate_exact_size(Vec2::splat(CANVAS), Sense::click_and_drag());
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Template and mask"));
            let (painter, shown) =
                (ui.painter_at(canvas), Rect::from_center_size(canvas.center(), size * CANVAS / size.max_elem()));
            let texels = (CANVAS * ui.pixels_per_point()).ceil() as u32;
            let patch = Patch {
                target: crate::Rect::new(0, 0, texels, texels),
                origin: DVec2::new((size.x - size.max_elem()).into(), (size.y - size.max_elem()).into()) / 2.0,
                across: DVec2::X * f64::from(size.max_elem()) / f64::from(texels),
            };
            painter.rect_filled(canvas, 0.0, ui.visuals().extreme_bg_color);
            if let Some((texture, _)) = self.panels.brush.layer.update(
                &self.graphics,
                &View { image: image.clone(), style: subject.style, size: [texels; 2], patches: vec![patch] },
            ) {
                painter.image(texture, canvas, WHOLE, Color32::WHITE);
            }
            if let Some(mask) = &mask {
                painter.image(self.panels.brush.tint(ui.ctx(), mask), shown, WHOLE, Color32::WHITE);
            }
            let brush = &self.panels.brush;
            if let Some(pointer) = response.hover_pos() {
                painter.circle_stroke(pointer, brush.radius, Stroke::new(1.0, theme::MARK));
            }
            if let Some(pointer) = response.interact_pointer_pos() {
                let scale = size.max_elem() / CANVAS;
                let stroke = [pointer - response.drag_delta(), pointer].map(|at| (at - shown.min) * scale);
                match painted(mask.as_ref(), image.layout(), stroke, brush.radius * scale, brush.restores) {
                    Ok(pixels) => self.set_mask(name, step, pixels),
                    Err(error) => self.toasts.error(&error),
                }
            }
            ui.vertical(|ui| self.brush_controls(ui, step, image.layout()));
        });
    }

    fn brush_controls(&mut self, ui: &mut Ui, step: &mut MatchStep, template: Layout) {
        ui.weak(format!("{}×{} pixels", template.width, template.height));
        ui.label("Paint over what should not count.");
        let brush = &mut self.panels.brush;
        ui.spacing_mut().slider_width = ui.available_width();
        ui.add(Slider::new(&mut brush.radius, 2.0..=30.0).show_value(false))
            .on_hover_text("Brush size")
            .accessible_name("Brush size");
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (icon, label, restores) in [(Icon::Brush, "Leave out", false), (Icon::Eraser, "Bring back", true)] {
                if widgets::icon_button(ui, icon, label, self.panels.brush.restores == restores)
                    .on_hover_text(label)
                    .clicked()
                {
                    self.panels.brush.restores = restores;
                }
            }
            self.command_icon(ui, Icon::FolderOpen, &Command::Ask(Purpose::Mask));
            if step.mask.is_some()
                && widgets::icon_button(ui, Icon::X, "Remove the mask", false)
                    .on_hover_text("Remove the mask")
                    .clicked()
            {
                step.mask = None;
            }
        });
    }

    fn set_mask(&mut self, name: &str, step: &mut MatchStep, pixels: Image) {
        let recipe = &mut self.document.recipe;
        match step.mask.as_ref().and_then(|mask| recipe.action_mut(mask)) {
            Some(Action::Embedded { pixels: own }) => *own = pixels,
            _ => {
                step.mask =
                    Some(recipe.insert(recipe.position(name).unwrap_or(0), "mask", Action::Embedded { pixels }));
            }
        }
    }
}

/// The mask after one stroke, whose ends are in template pixels.
fn painted(
    before: Option<&Image>,
    template: Layout,
    [from, to]: [Vec2; 2],
    radius: f32,
    restores: bool,
) -> Result<Image> {
    let before = before.filter(|before| before.layout().size() == template.size());
    Image::from_fn(Layout { channels: 1, sample: SampleType::U8, ..template }, |x, y, _| {
        let offset = vec2(x as f32 + 0.5, y as f32 + 0.5) - from;
        let along = (offset.dot(to - from) / (to - from).length_sq().max(1e-6)).clamp(0.0, 1.0);
        let is_under = (offset - along * (to - from)).length() <= radius.max(0.71);
        255.0 * f64::from(if is_under { restores } else { before.is_none_or(|before| before.value(x, y, 0) != 0.0) })
    })
}

impl Brush {
    fn tint(&mut self, context: &egui::Context, mask: &Image) -> egui::TextureId {
        self.tint.take_if(|(known, _)| known != mask);
        let (_, texture) = self.tint.get_or_insert_with(|| {
            let [width, height] = mask.layout().size().map(|side| side.min(256));
            let is_kept = |index: u32| {
                mask.value(index % width * mask.width() / width, index / width * mask.height() / height, 0) != 0.0
            };
            let pixels =
                (0..width * height).map(|index| if is_kept(index) { Color32::TRANSPARENT } else { theme::MASKED });
            (
                mask.clone(),
                context.load_texture(
                    "mask",
                    ColorImage::new([width as usize, height as usize], pixels.collect()),
                    egui::TextureOptions::NEAREST,
                ),
            )
        });
        texture.id()
    }
}
