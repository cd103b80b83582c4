//! The matches as a sortable table, and the chosen one beside its template.

use eframe::egui::{self, Color32, ColorImage, Rect, RichText, Sense, TextureHandle, Ui, Vec2, pos2};
use egui_extras::{Column, TableBuilder};
use glam::DVec2;
use lucide_icons::Icon;

use crate::app::lazy::Lazy;
use crate::app::theme::{self, GAP};
use crate::app::viewer::{Layer, Subject, View};
use crate::app::{App, widgets};
use crate::gpu::GpuImage;
use crate::ops::view::{self, COMPARED_SIDE, Patch};
use crate::{Match, Method};

const THUMBNAIL: f32 = 26.0;
/// Rows that the texture of thumbnails has room for.
const SLOTS: u32 = 48;

/// A title, a value to sort by, and its decimals.
type Field = (&'static str, fn(&Match) -> f64, usize);

const FIELDS: [Field; 5] = [
    ("Score", |found| found.score.into(), 4),
    ("x", |found| found.center_x, 2),
    ("y", |found| found.center_y, 2),
    ("Angle", |found| found.angle, 1),
    ("Scale", |found| found.scale, 3),
];

#[derive(Default)]
pub struct Table {
    /// The field, and whether its order is reversed. Field 0 keeps the list's own order, best first.
    sort: (usize, bool),
    thumbnails: Layer,
    comparison: Lazy<(GpuImage, GpuImage, Match, Method), [TextureHandle; 3]>,
}

fn thumbnail(slot: u32, side: u32, found: &Match) -> Patch {
    let across = DVec2::from_angle(-found.angle.to_radians())
        * f64::from(found.template_size[0].max(found.template_size[1]))
        * found.scale
        / f64::from(side);
    let origin = DVec2::new(found.center_x, found.center_y) + 0.5 - (across + across.perp()) * f64::from(side) / 2.0;
    Patch { target: crate::Rect::new(0, slot * side, side, side), origin, across }
}

impl App {
    pub(super) fn match_table(&mut self, ui: &mut Ui) {
        let (matches, Some(step)) = (self.matches().to_vec(), self.document.matching().cloned()) else { return };
        let scene = self.subject(&self.live, &step.input);
        let nearest = self.matched().and_then(|matched| matched.listing.near_misses.first().copied());
        let fields = if step.settings.has_poses() { 5 } else { 3 };
        let whole = ui.available_rect_before_wrap();
        let side = (whole.height() - 2.0 * GAP - 6.0)
            .min((whole.width() - 78.0 - 58.0 * fields as f32) / 3.0 - GAP)
            .clamp(40.0, 160.0);
        let (list, detail) = whole.split_left_right_at_x(whole.right() - 3.0 * (side + GAP));
        if let Some(found) = matches.get(self.viewer.chosen).or(matches.first()).copied().or(nearest) {
            let template = step.templates.get(found.template).and_then(|name| self.live.output(name));
            if let (Some(scene), Some(template)) = (&scene.output, template) {
                let key = (scene.image.clone(), template.image.clone(), found, step.settings.method);
                self.comparison(
                    &mut ui.new_child(egui::UiBuilder::new().max_rect(detail.with_min_x(detail.left() + GAP))),
                    side,
                    key,
                );
            }
        }
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(list));
        match (&matches[..], nearest) {
            ([], Some(miss)) => drop(ui.weak(format!(
                "Nothing reaches the threshold. The best scores {}.",
                widgets::number(miss.score.into())
            ))),
            ([], None) => drop(ui.weak("No matches.")),
            _ => self.rows(ui, &matches, &FIELDS[..fields], &scene),
        }
    }

    fn rows(&mut self, ui: &mut Ui, matches: &[Match], fields: &[Field], scene: &Subject) {
        let sort = &mut self.panels.table.sort;
        let mut order: Vec<_> = (0..matches.len()).collect();
        if let Some((_, value, _)) = fields.get(sort.0).filter(|_| sort.0 > 0) {
            order.sort_by(|&a, &b| value(&matches[a]).total_cmp(&value(&matches[b])));
        }
        if sort.1 {
            order.reverse();
        }
        let mut cells = Vec::new();
        ui.spacing_mut().item_spacing = egui::vec2(4.0, 2.0);
        ui.spacing_mut().button_padding.x = 0.0;
        let table = TableBuilder::new(ui)
            .id_salt(fields.len())
            .sense(Sense::click())
            .min_scrolled_height(0.0)
            .auto_shrink(false)
            .cell_layout(egui::Layout::left_to_right(egui::Align::Center));
        let table = table
            .column(Column::exact(THUMBNAIL + 2.0))
            .column(Column::exact(30.0))
            .columns(Column::remainder().at_least(48.0).clip(true), fields.len())
            .header(18.0, |mut header| {
                (0..2).for_each(|_| drop(header.col(|_| {})));
                for (index, (title, _, _)) in fields.iter().enumerate() {
                    header.col(|ui| {
                        let arrow = if sort.1 { Icon::ChevronUp } else { Icon::ChevronDown };
                        let text =
                            if sort.0 == index { format!("{title} {}", arrow.unicode()) } else { (*title).into() };
                        if ui
                            .add(egui::Button::new(RichText::new(text).small().weak()).frame(false))
                            .accessible_name(format!("Sort by {title}"))
                            .clicked()
                        {
                            *sort = (index, *sort == (index, false));
                        }
                    });
                }
            });
        table.body(|body| {
            body.rows(THUMBNAIL, order.len(), |mut row| {
                let index = order[row.index()];
                let found = &matches[index];
                row.set_selected(index == self.viewer.chosen);
                row.col(|ui| {
                    cells.push((
                        ui.painter().clone(),
                        Rect::from_min_size(ui.max_rect().min, Vec2::splat(THUMBNAIL)),
                        found,
                    ));
                });
                row.col(|ui| {
                    drop(ui.colored_label(
                        if ui.visuals().dark_mode {
                            theme::template_colour(found.template)
                        } else {
                            theme::template_colour(found.template).lerp_to_gamma(Color32::BLACK, 0.45)
                        },
                        (index + 1).to_string(),
                    ));
                });
                for (column, (_, value, decimals)) in fields.iter().enumerate() {
                    row.col(|ui| {
                        drop(ui.label(if column == 0 {
                            widgets::number(value(found))
                        } else {
                            format!("{:.decimals$}", value(found))
                        }));
                    });
                }
                let response = row.response();
                response
                    .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Row, true, format!("Match {}", index + 1)));
                if response.clicked() {
                    self.viewer.chosen = index;
                    self.viewer.camera.look_at(found);
                }
            });
        });
        let (side, Some(output)) = ((THUMBNAIL * ui.pixels_per_point()).ceil() as u32, &scene.output) else { return };
        let patches = (0..SLOTS).zip(&cells).map(|(slot, (_, _, found))| thumbnail(slot, side, found)).collect();
        let view = View { image: output.image.clone(), style: scene.style, size: [side, SLOTS * side], patches };
        let Some((texture, _)) = self.panels.table.thumbnails.update(&self.graphics, &view) else { return };
        for (slot, (painter, rect, _)) in (0..SLOTS).zip(cells) {
            painter.image(
                texture,
                rect,
                Rect::from_min_max(pos2(0.0, slot as f32 / SLOTS as f32), pos2(1.0, (slot + 1) as f32 / SLOTS as f32)),
                Color32::WHITE,
            );
        }
    }

    fn comparison(&mut self, ui: &mut Ui, side: f32, key: (GpuImage, GpuImage, Match, Method)) {
        let (comparison, context) = (&mut self.panels.table.comparison, ui.ctx().clone());
        // It reads pixels back, so it waits for a drag to end.
        if !ui.input(|input| input.pointer.any_down()) {
            let (scene, template, found, method) = key.clone();
            comparison.get(&self.graphics, key, |mut job, _| async move {
                let pictures = view::compare(&mut job, &scene, &template, &found, method).await?;
                Ok(pictures.map(|pixels| {
                    context.load_texture(
                        "comparison",
                        ColorImage::from_rgba_premultiplied([COMPARED_SIDE as usize; 2], pixels.as_flattened()),
                        egui::TextureOptions::LINEAR,
                    )
                }))
            });
        }
        let Some((_, textures)) = comparison.latest() else { return };
        ui.horizontal_top(|ui| {
            for (title, texture) in ["Template", "Found", "Difference"].into_iter().zip(textures) {
                ui.vertical(|ui| {
                    ui.set_width(side);
                    ui.add(egui::Label::new(RichText::new(title).small().weak()).truncate());
                    ui.add(egui::Image::new((texture.id(), Vec2::splat(side))).alt_text(format!("{title} picture")));
                });
            }
        });
    }
}
