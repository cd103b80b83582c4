//! How the pictures are read: their channels, their depth and the size of a pixel.

use eframe::egui::Ui;
use matchlight_core::formats::{About, Channels};
use matchlight_engine::project::Edit;
use matchlight_engine::project::recipe::{Calibration, Reading};

use crate::app::{Context, widgets};

pub fn show(ui: &mut Ui, context: &Context<'_>, scene: &str) {
    let (before, about) = (
        &context.recipe.reading,
        context.output(scene).and_then(|output| output.about.as_ref()),
    );
    let mut reading = before.clone();
    let is_file = context
        .picture()
        .is_some_and(matchlight_engine::project::Frame::is_file);
    if is_file && (about.is_some_and(|about| about.channels > 1) || reading.channels.is_some()) {
        channels(ui, about, &mut reading.channels);
    }
    let depths = about.map_or(1, |about| about.file.depths);
    if about.is_some_and(|about| about.file.lanes() > 1) || reading.depth.is_some() {
        let each =
            (0..depths.max(reading.depth.map_or(0, |chosen| chosen + 1))).map(|depth| (Some(depth), depth.to_string()));
        widgets::pick(
            ui,
            "Depth",
            &mut reading.depth,
            std::iter::once((None, "all".into())).chain(each),
        );
    }
    if reading != *before {
        context.send(Edit::Read(reading));
    }
    pixel_size(ui, context);
    if let Some(note) = context.picture().and_then(|frame| frame.note.as_ref()) {
        widgets::note(ui, note);
    }
}

fn channels(ui: &mut Ui, about: Option<&About>, chosen: &mut Option<Channels>) {
    let hint = about.map_or(String::new(), |about| match about.channels {
        count @ ..=4 => format!("all {count}"),
        count => format!("0,1,2 of {count}"),
    });
    let tip = "One to four, counted from 0, as in 0,2";
    widgets::typed(ui, "Channels", &hint, tip, chosen);
}

/// The file's own stands in the empty field.
pub fn pixel_size(ui: &mut Ui, context: &Context<'_>) {
    let reading = &context.recipe.reading;
    let before = reading.pixel_size.clone().filter(|size| *size != Calibration::OfFile);
    let stated = context.about().and_then(|about| about.file.pixel_size.as_ref());
    let hint = stated.map_or("as in 0.65 µm".into(), |size| format!("{size}, by the file"));
    let mut pixel_size = before.clone();
    widgets::typed(
        ui,
        "Pixel size",
        &hint,
        "Gives a scale bar, and positions in its unit",
        &mut pixel_size,
    );
    if pixel_size != before {
        context.send(Edit::Read(Reading {
            pixel_size,
            ..reading.clone()
        }));
    }
}
