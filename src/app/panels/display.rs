//! How the step in hand is coloured. None of it changes the data.

use eframe::egui::{DragValue, Ui};

use crate::app::{App, widgets};

impl App {
    pub(super) fn display_settings(&mut self, ui: &mut Ui) {
        let Some(subject) = self.compared_steps().1.map(|name| self.subject(&self.live, &name)) else { return };
        let (mut style, Some(layout)) = (subject.style, subject.output.map(|output| output.image.layout())) else {
            return;
        };
        widgets::section(ui, "Display");
        if layout.channels > 1 {
            let names: &[&str] =
                if layout.channels == 2 { &["grey", "alpha"] } else { &["red", "green", "blue", "alpha"] };
            let single = (0..layout.channels).map(|channel| (Some(channel), names[channel as usize].to_owned()));
            widgets::pick(ui, "Channel", &mut style.channel, std::iter::once((None, "all".into())).chain(single));
        }
        if layout.channels <= 2 || style.channel.is_some() {
            widgets::choice(ui, "Colours", &mut style.colours);
        }
        let shown = self.viewer.range;
        widgets::optional(ui, "Range", &mut style.range, shown, |ui, [first, last]| {
            let speed = f64::from((*last - *first).abs().max(1e-12)) / 200.0;
            for (label, end) in [("Range start", first), ("Range end", last)] {
                ui.add(DragValue::new(end).speed(speed).custom_formatter(|value, _| widgets::number(value)))
                    .accessible_name(label);
            }
        });
        if style != subject.style {
            self.viewer.styles.insert(subject.name, style);
        }
    }
}
