//! The zones of the picture on show, each with its count and density.

use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;
use matchlight_core::objects::{GroupCount, Zone};
use strum::VariantArray;

use crate::app::theme::{self, GAP, ROW};
use crate::app::view_state::{Tool, ViewChange, ZoneShape};
use crate::app::{Command, Context, widgets};

const WIDTHS: [f32; 4] = [160.0, 56.0, 120.0, 120.0];

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    drawing(ui, context);
    let own = context.zones(true);
    let shared = context
        .zones(false)
        .into_iter()
        .enumerate()
        .filter(|(_, zone)| own.iter().all(|other| other.name != zone.name));
    let shared = shared.map(|(index, zone)| (false, index, zone));
    let rows: Vec<_> = shared
        .chain(own.iter().cloned().enumerate().map(|(index, zone)| (true, index, zone)))
        .collect();
    if rows.is_empty() {
        return widgets::placeholder(
            ui,
            "Choose a shape and drag on the picture. Each zone gets a count and a density.",
        );
    }
    let frame = context.frame_matches();
    let counts = frame
        .as_ref()
        .map(crate::FrameMatches::group_counts)
        .unwrap_or_default();
    let unit = frame.as_ref().map(crate::FrameMatches::area_unit).unwrap_or_default();
    ui.horizontal(|ui| {
        let titles = [
            "Zone".into(),
            "Count".into(),
            format!("Area ({unit})"),
            format!("Density (per {unit})"),
        ];
        for (place, title) in titles.into_iter().enumerate() {
            column(ui, place, RichText::new(title).small().weak());
        }
    });
    egui::ScrollArea::vertical()
        .auto_shrink(false)
        .show_rows(ui, ROW, rows.len(), |ui, range| {
            for (is_its_own, index, zone) in &rows[range] {
                ui.push_id((is_its_own, index), |ui| {
                    ui.horizontal(|ui| {
                        let mut changed = name_field(ui, zone, &rows).map(Some);
                        numbers(ui, zone, &counts);
                        ui.add_space(GAP);
                        if widgets::icon_button(ui, Icon::X, &format!("Remove {}", zone.name), false).clicked() {
                            changed = Some(None);
                        }
                        if *is_its_own {
                            ui.weak("this picture only");
                        }
                        if let Some(changed) = changed {
                            let mut zones = context.zones(*is_its_own);
                            zones.splice(*index..=*index, changed);
                            context.set_zones(*is_its_own, zones);
                        }
                    });
                });
            }
        });
}

fn column(ui: &mut Ui, place: usize, text: RichText) {
    ui.allocate_ui(egui::vec2(WIDTHS[place], ROW), |ui| {
        ui.set_min_width(WIDTHS[place]);
        widgets::cell(ui, text, place > 0);
    });
}

/// Gives the zone with its new name, once that has been typed and is no other's.
fn name_field(ui: &mut Ui, zone: &Zone, all: &[(bool, usize, Zone)]) -> Option<Zone> {
    let name = widgets::name_field(ui, &zone.name, WIDTHS[0])?;
    all.iter().all(|row| row.2.name != name).then(|| Zone {
        name,
        shape: zone.shape.clone(),
    })
}

fn numbers(ui: &mut Ui, zone: &Zone, counts: &[GroupCount<'_>]) {
    let mut own: Vec<_> = counts.iter().filter(|count| count.zone == Some(zone)).collect();
    own.dedup_by_key(|count| count.kind);
    let (count, area) = (
        own.iter().map(|count| count.total).sum::<usize>(),
        own.first().and_then(|count| count.area),
    );
    let density = area.filter(|area| *area > 0.0).map(|area| count as f64 / area);
    let text = area.map_or("…".into(), |_| count.to_string());
    column(ui, 1, RichText::new(&text).color(theme::colours(ui).strong));
    for (place, number) in [(2, area), (3, density)] {
        column(
            ui,
            place,
            RichText::new(number.map(widgets::number).unwrap_or_default()),
        );
    }
    widgets::name(&ui.response(), egui::Role::Row, &format!("{}: {text}", zone.name));
}

fn drawing(ui: &mut Ui, context: &Context<'_>) {
    let preferences = &context.view.preferences;
    let mut drawing = preferences.zone_drawing;
    ui.horizontal(|ui| {
        ui.label("Draw");
        for &shape in ZoneShape::VARIANTS {
            let is_on = preferences.tool == Tool::Zone && drawing.shape == shape;
            if ui.add(egui::Button::new(<&str>::from(shape)).selected(is_on)).clicked() {
                drawing.shape = shape;
                context.send(Command::Use(Tool::Zone));
            }
        }
        ui.add_enabled_ui(drawing.shape == ZoneShape::Wells, |ui| {
            let [columns, rows] = &mut drawing.wells;
            ui.add(widgets::field(columns, 1..=48))
                .accessible_name("Columns of wells");
            ui.label("×");
            ui.add(widgets::field(rows, 1..=26)).accessible_name("Rows of wells");
        });
        ui.add_space(GAP);
        ui.add_enabled(
            context.can_correct(),
            egui::Checkbox::new(&mut drawing.is_for_one_picture, "For this picture only"),
        );
        ui.add_space(GAP);
        let has_any = [false, true].into_iter().any(|own| !context.zones(own).is_empty());
        if ui.add_enabled(has_any, egui::Button::new("Remove all")).clicked() {
            context.set_zones(false, Vec::new());
            if context.can_correct() {
                context.set_zones(true, Vec::new());
            }
        }
    });
    if drawing != preferences.zone_drawing {
        context.send(ViewChange::ZoneDrawing(drawing));
    }
}
