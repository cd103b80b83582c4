//! How the step in hand is coloured. None of it changes the data.

use eframe::egui::{DragValue, Ui};

use crate::app::view_state::ViewChange;
use crate::app::viewer::Subject;
use crate::app::{Context, widgets};

/// `shown` is the range that the picture has now.
pub fn show(ui: &mut Ui, context: &Context<'_>, shown: [f32; 2]) {
    let Some(subject) = context.compared_steps().1.map(|name| Subject::new(context, context.live, name)) else {
        return;
    };
    let Some(layout) = subject.output.map(|output| output.layout) else { return };
    let mut style = subject.style;
    widgets::section(ui, "Display");
    if layout.channels > 1 {
        let names: &[&str] = if layout.channels == 2 { &["grey", "alpha"] } else { &["red", "green", "blue", "alpha"] };
        let single = (0..layout.channels).map(|channel| (Some(channel), names[channel as usize].to_owned()));
        widgets::pick(ui, "Channel", &mut style.channel, std::iter::once((None, "all".into())).chain(single));
    }
    if layout.channels <= 2 || style.channel.is_some() {
        widgets::choice(ui, "Colours", &mut style.colours);
    }
    widgets::optional(ui, "Range", &mut style.range, shown, |ui, [first, last]| {
        let speed = f64::from((*last - *first).abs().max(1e-12)) / 200.0;
        for (label, end) in [("Range start", first), ("Range end", last)] {
            ui.add(DragValue::new(end).speed(speed).custom_formatter(|value, _| widgets::number(value)))
                .accessible_name(label);
        }
    });
    if style != subject.style {
        context.send(ViewChange::Style(subject.name.into(), Some(style)));
    }
}
