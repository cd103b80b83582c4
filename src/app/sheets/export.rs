//! The one place to take results out: what, of which pictures, and how.

use eframe::egui::{self, Ui};
use matchlight_core::formats::report::Rows;
use matchlight_engine::export::Product;

use super::{close_with, heading};
use crate::app::dialogs::Purpose;
use crate::app::panels::inspector::reading;
use crate::app::view_state::{ExportChoice, ViewChange, What};
use crate::app::viewer::Print;
use crate::app::{Command, Context, theme, widgets};

const WIDTH: f32 = 440.0;
const BUTTON: f32 = 68.0;
const CHOICES: [(What, &str, &str); 7] = [
    (
        What::Counts,
        "Counts",
        "A row for each picture, and for each kind, zone and class.",
    ),
    (
        What::Objects,
        "Objects",
        "A row for each object, with its number, place and sizes.",
    ),
    (
        What::Tracks,
        "Tracks",
        "A row for each track, with its frames, length and speed.",
    ),
    (
        What::Figure,
        "Figure",
        "The picture with its marks, for a paper or a slide.",
    ),
    (
        What::Labels,
        "Labels",
        "An image in which each object's pixels have its number.",
    ),
    (
        What::Regions,
        "Regions",
        "The outlines, as GeoJSON for QuPath or as a zip for ImageJ.",
    ),
    (
        What::Values,
        "Values",
        "The chosen step's pixels. For a search, its score map.",
    ),
];

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    let is_offered = |what: What| what != What::Tracks || context.tracks();
    let width = if context.tracks() {
        WIDTH + BUTTON + theme::GAP
    } else {
        WIDTH
    };
    heading(ui, context, width, "Export", |_| {});
    let before = &context.view.preferences.export;
    let (mut choice, has_objects) = (before.clone(), context.counted_step().is_some());
    let applies = |what: What| is_offered(what) && (has_objects || matches!(what, What::Figure | What::Values));
    if !applies(choice.what) {
        choice.what = What::Figure;
    }
    ui.horizontal(|ui| {
        for (what, title, _) in CHOICES.into_iter().filter(|listed| is_offered(listed.0)) {
            let button = egui::Button::new(title)
                .selected(choice.what == what)
                .min_size(egui::vec2(BUTTON, 28.0));
            if ui.add_enabled(applies(what), button).clicked() {
                choice.what = what;
            }
        }
    });
    ui.weak(
        CHOICES
            .iter()
            .find(|listed| listed.0 == choice.what)
            .map_or("", |listed| listed.2),
    );
    ui.add_space(theme::HALF_GAP);
    let sequence = context.results.sequence();
    let has_many = sequence.frames().len() > 1 && (has_objects || choice.what == What::Values);
    let noun = if sequence.entries().len() == sequence.frames().len() {
        "picture"
    } else {
        "frame"
    };
    let needs_all = choice.what == What::Tracks;
    ui.add_enabled_ui(has_many && !needs_all, |ui| {
        widgets::row(ui, "Of", |ui| {
            let mut is_of_all = (choice.is_of_all && has_many) || needs_all;
            ui.radio_value(&mut is_of_all, false, format!("This {noun}"));
            ui.radio_value(&mut is_of_all, true, format!("All {noun}s"));
            choice.is_of_all = if has_many && !needs_all {
                is_of_all
            } else {
                choice.is_of_all
            };
            ui.response()
        });
    });
    let is_of_all = choice.is_of_all && has_many;
    match choice.what {
        What::Counts => drop(ui.checkbox(&mut choice.has_ranges, "With the range of each uncertain count")),
        What::Objects => drop(ui.checkbox(&mut choice.has_rejected, "With those that were rejected")),
        What::Figure => figure(ui, context, &mut choice, is_of_all),
        What::Tracks | What::Labels | What::Regions | What::Values => {}
    }
    ui.add_space(theme::GAP);
    let purpose = purpose(context, &choice, is_of_all);
    ui.horizontal(|ui| {
        if purpose.saves().is_none() {
            ui.weak(format!("A folder gets a file for each {noun}."));
        }
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            if ui.add(widgets::main_button(ui, "Save…")).clicked() {
                close_with(context, Command::Ask(purpose));
            }
            if purpose == Purpose::SavePicture && ui.button("Copy").clicked() {
                close_with(context, Command::CopyPicture);
            }
        });
    });
    if choice != *before {
        context.send(ViewChange::Export(choice));
    }
}

fn purpose(context: &Context<'_>, choice: &ExportChoice, is_of_all: bool) -> Purpose {
    let rows = match choice.what {
        What::Counts if choice.has_ranges => Rows::CountsAndRanges,
        What::Counts => Rows::Counts,
        _ if choice.has_rejected => Rows::MatchesAndRejected,
        _ => Rows::Matches,
    };
    let is_svg = choice.is_svg && context.counted_step().is_some();
    match (choice.what, is_of_all) {
        (What::Counts | What::Objects, _) => Purpose::SaveTable { rows, is_of_all },
        (What::Tracks, _) => Purpose::TRACKS,
        (What::Figure, false) if is_svg => Purpose::SaveSvg,
        (What::Figure, false) => Purpose::SavePicture,
        (What::Figure, true) => Purpose::SaveEach(Product::Figure { is_svg }),
        (What::Labels, false) => Purpose::SaveLabels,
        (What::Labels, true) => Purpose::SaveEach(Product::Labels),
        (What::Regions, false) => Purpose::SaveRois,
        (What::Regions, true) => Purpose::SaveEach(Product::Regions),
        (What::Values, false) => Purpose::SaveData,
        // Only the frames of one file are sure to be alike.
        (What::Values, true) if context.results.sequence().entries().len() == 1 => Purpose::SaveStack,
        (What::Values, true) => Purpose::SaveEach(Product::Values),
    }
}

fn figure(ui: &mut Ui, context: &Context<'_>, choice: &mut ExportChoice, is_of_all: bool) {
    let has_objects = context.counted_step().is_some();
    let is_svg = choice.is_svg && has_objects;
    widgets::row(ui, "As", |ui| {
        let png = ui.radio(!is_svg, "PNG");
        let svg = ui.add_enabled(has_objects, egui::RadioButton::new(is_svg, "SVG"));
        choice.is_svg = svg.clicked() || (choice.is_svg && !png.clicked());
        ui.response()
    });
    widgets::row(ui, "Size", |ui| {
        for zoom in 1..=4 {
            if ui
                .selectable_label(Print::zoom(context) == zoom, format!("{zoom}×"))
                .clicked()
            {
                choice.zoom = Some(zoom);
            }
        }
        let [width, height] = Print::size(context);
        ui.weak(if is_svg || is_of_all {
            String::new()
        } else {
            format!("{width}×{height} pixels")
        })
    });
    let (is_of_the_view, has_text) = (!is_svg && !is_of_all, is_svg || !is_of_all);
    let mut switch = |is_offered: bool, is_on: &mut bool, title: &str| {
        let mut shown = *is_on && is_offered;
        if ui
            .add_enabled(is_offered, egui::Checkbox::new(&mut shown, title))
            .changed()
        {
            *is_on = shown;
        }
    };
    switch(has_objects && has_text, &mut choice.numbers, "Number the marks");
    switch(
        is_of_the_view && context.shows_scores_beside(),
        &mut choice.has_heatmap,
        "With the heatmap",
    );
    switch(is_of_the_view, &mut choice.colour_bar, "Colour bar");
    switch(has_text, &mut choice.scale_bar, "Scale bar");
    if choice.scale_bar && has_text && context.about().is_some() {
        reading::pixel_size(ui, context);
    }
}
