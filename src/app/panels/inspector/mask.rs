//! The template, with a brush to leave parts of it out.

use eframe::egui::{self, Color32, ColorImage, Rect, Sense, Stroke, TextureHandle, Ui, Vec2, vec2};
use lucide_icons::Icon;
use matchlight_core::objects::contour::Contour;
use matchlight_core::pixels::Layout;
use matchlight_engine::project::Edit;
use matchlight_engine::steps::{Action, MatchStep};

use crate::app::dialogs::Purpose;
use crate::app::thumbnails::WHOLE;
use crate::app::viewer::{Layer, Subject, View, contours};
use crate::app::{Command, Context, theme, widgets};
use crate::{Image, Result, SampleType};

const CANVAS: f32 = 104.0;
/// Single edges must be large enough to erase.
const OUTLINE_CANVAS: f32 = 150.0;

pub struct Brush {
    /// The template, by its place in the match.
    pub template: usize,
    /// The radius, in points.
    radius: f32,
    restores: bool,
    layer: Layer,
    tint: Option<(Image, TextureHandle)>,
}

impl Default for Brush {
    fn default() -> Self {
        Self {
            template: 0,
            radius: 9.0,
            restores: false,
            layer: Layer::default(),
            tint: None,
        }
    }
}

impl Brush {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>, name: &str, step: &mut MatchStep) {
        let template = step.templates[self.template].clone();
        let subject = Subject::new(context, context.live, &template);
        let Some(image) = subject.image() else { return };
        let size = Vec2::from(image.layout().size().map(|side| side as f32));
        let mask = step
            .mask_of(&template)
            .and_then(|mask| match context.recipe.action(mask)? {
                Action::Picture(picture) => picture.pixels(),
                _ => context.image(mask)?.host(),
            });
        let side = if step.settings.is_by_shape() {
            OUTLINE_CANVAS
        } else {
            CANVAS
        };
        let scores = context.output(name).and_then(|output| output.scores());
        let outline = scores.and_then(|scores| scores.contours.finest(self.template));
        let is_current = context.listed_by(name).is_some_and(|listed| !listed.is_out_of_date);
        let view = View::fitting(image, subject.style, Vec2::splat(side * ui.pixels_per_point()));
        ui.horizontal_top(|ui| {
            let (canvas, response) = ui.allocate_exact_size(Vec2::splat(side), Sense::click_and_drag());
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Template and mask"));
            let painter = ui.painter_at(canvas);
            let shown = Rect::from_center_size(canvas.center(), size * side / size.max_elem());
            painter.rect_filled(canvas, 0.0, ui.visuals().extreme_bg_color);
            if let Some((texture, _)) = self.layer.update(context.graphics, &view) {
                painter.image(texture, canvas, WHOLE, Color32::WHITE);
            }
            if let Some(mask) = mask {
                painter.image(self.tint(ui.ctx(), mask), shown, WHOLE, Color32::WHITE);
            }
            if let Some(outline) = outline {
                let mut painter = painter.clone();
                painter.multiply_opacity(if is_current { 1.0 } else { theme::DIMMED });
                contours::on_template(&painter, shown, side / size.max_elem(), outline);
            }
            if let Some(pointer) = response.hover_pos() {
                painter.circle_stroke(pointer, self.radius, Stroke::new(1.0, theme::MARK));
            }
            if let Some(pointer) = response.interact_pointer_pos() {
                let scale = size.max_elem() / side;
                let stroke = [pointer - response.drag_delta(), pointer].map(|at| (at - shown.min) * scale);
                match painted(mask, image.layout(), stroke, self.radius * scale, self.restores) {
                    Ok(pixels) => {
                        context.send(Edit::PaintMask {
                            matching: name.into(),
                            template: template.clone(),
                            pixels,
                        });
                    }
                    Err(error) => context.send(error),
                }
            }
            ui.vertical(|ui| self.controls(ui, context, step, image.layout()));
        });
        if step.settings.is_by_shape() {
            contrast(ui, &mut step.settings.contrast, outline);
        }
    }

    fn controls(&mut self, ui: &mut Ui, context: &Context<'_>, step: &mut MatchStep, template: Layout) {
        ui.weak(format!("{}×{} pixels", template.width, template.height));
        let is_by_shape = step.settings.is_by_shape();
        ui.label(if is_by_shape {
            "Erase any stray edges."
        } else {
            "Paint over what should not count."
        });
        ui.spacing_mut().slider_width = ui.available_width();
        let size = ui.add(widgets::slider(&mut self.radius, 2.0..=30.0).show_value(false));
        size.on_hover_text("Brush size").accessible_name("Brush size");
        let button = |ui: &mut Ui, icon, label, is_on| {
            widgets::icon_button(ui, icon, label, is_on)
                .on_hover_text(label)
                .clicked()
        };
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            let tools = if is_by_shape {
                [(Icon::Eraser, "Erase edges", false), (Icon::Brush, "Bring back", true)]
            } else {
                [(Icon::Brush, "Leave out", false), (Icon::Eraser, "Bring back", true)]
            };
            for (icon, label, restores) in tools {
                if button(ui, icon, label, self.restores == restores) {
                    self.restores = restores;
                }
            }
            widgets::command_icon(
                ui,
                context,
                Icon::FolderOpen,
                &Command::Ask(Purpose::Mask(self.template)),
            );
            let template = step.templates[self.template].clone();
            if step.mask_of(&template).is_some() && button(ui, Icon::X, "Remove the mask", false) {
                step.set_mask(&template, None);
            }
        });
    }

    fn tint(&mut self, egui: &egui::Context, mask: &Image) -> egui::TextureId {
        self.tint.take_if(|(known, _)| known != mask);
        let (_, texture) = self.tint.get_or_insert_with(|| {
            let [width, height] = mask.layout().size().map(|side| side.min(256));
            let colour = |index: u32| {
                let is_kept = mask.value(
                    index % width * mask.width() / width,
                    index / width * mask.height() / height,
                    0,
                ) != 0.0;
                if is_kept { Color32::TRANSPARENT } else { theme::MASKED }
            };
            let picture = ColorImage::new(
                [width as usize, height as usize],
                (0..width * height).map(colour).collect(),
            );
            (
                mask.clone(),
                egui.load_texture("mask", picture, egui::TextureOptions::NEAREST),
            )
        });
        texture.id()
    }
}

fn contrast(ui: &mut Ui, setting: &mut Option<f32>, outline: Option<&Contour>) {
    let mut share = setting.or(outline.map(|outline| outline.contrast)).unwrap_or(0.0);
    widgets::row(ui, "Contrast", |ui| {
        let slider = ui.add(
            widgets::slider(&mut share, 0.02..=1.0)
                .max_decimals(2)
                .show_value(false),
        );
        if slider.changed() {
            *setting = Some(share);
        }
        ui.selectable_value(setting, None, "Auto")
            .accessible_name("Automatic contrast");
        slider.on_hover_text(format!(
            "Edges with {:.0}% of the strongest ones' contrast count",
            100.0 * share
        ))
    });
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
    Image::from_fn(
        Layout {
            channels: 1,
            sample: SampleType::U8,
            ..template
        },
        |x, y, _| {
            let offset = vec2(x as f32 + 0.5, y as f32 + 0.5) - from;
            let along = (offset.dot(to - from) / (to - from).length_sq().max(1e-6)).clamp(0.0, 1.0);
            let is_under = (offset - along * (to - from)).length() <= radius.max(0.71);
            255.0
                * f64::from(if is_under {
                    restores
                } else {
                    before.is_none_or(|before| before.value(x, y, 0) != 0.0)
                })
        },
    )
}
