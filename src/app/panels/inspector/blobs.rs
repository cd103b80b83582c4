//! The settings of a blobs step.

use eframe::egui::{DragValue, Ui};
use matchlight_engine::steps::BlobsStep;
use matchlight_engine::steps::blobs::{GreyLevel, Labelled};

use super::input_picker;
use super::matching::switch;
use crate::app::{Command, Context, widgets};

pub fn show(ui: &mut Ui, context: &Context<'_>, name: &str, step: &mut BlobsStep) {
    input_picker(ui, context, "Input", name, &mut step.input);
    let settings = &mut step.settings;
    let used = context
        .output(name)
        .and_then(|output| output.value.as_ref()?.get::<Labelled>()?.level);
    let mut level = match settings.threshold {
        GreyLevel::Given(level) => level,
        GreyLevel::Otsu => used.unwrap_or(0.0),
    };
    let [low, high] = context
        .output(&step.input)
        .map_or([0.0, 255.0], |input| input.shading.range);
    widgets::row(ui, "Grey level", |ui| {
        let field = DragValue::new(&mut level).speed((high - low) / 400.0);
        let field = ui.add(field.custom_formatter(|value, _| widgets::number(value)));
        if field.changed() {
            settings.threshold = GreyLevel::Given(level);
        }
        let automatic = ui.selectable_value(&mut settings.threshold, GreyLevel::Otsu, "Auto");
        automatic.on_hover_text("Otsu's level, from each picture's histogram");
        field
    });
    widgets::row(ui, "Blobs are", |ui| {
        ui.selectable_value(&mut settings.dark, false, "Lighter");
        ui.selectable_value(&mut settings.dark, true, "Darker");
        ui.label("")
    });
    widgets::row(ui, "Least area", |ui| {
        ui.add(widgets::field(&mut settings.min_area, 1..=u32::MAX).suffix(" px"))
    });
    if context.has_a_movie() || step.track_all {
        switch(ui, context, Command::Track(true));
    }
}

/// What the list of steps says of it.
pub fn summary(step: &BlobsStep) -> String {
    let side = if step.settings.dark { "below" } else { "above" };
    match step.settings.threshold {
        GreyLevel::Given(level) => format!("{side} {}", widgets::number(level)),
        GreyLevel::Otsu => format!("{side} Otsu's level"),
    }
}
