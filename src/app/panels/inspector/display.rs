//! How the step in hand is coloured. None of it changes the data.

use eframe::egui::{DragValue, Ui};
use matchlight_ops::view::Style;

use crate::app::view_state::ViewChange;
use crate::app::viewer::Subject;
use crate::app::{Context, widgets};

pub fn show(ui: &mut Ui, context: &Context<'_>, starts_folded: bool) {
    let Some(subject) = context
        .displayed_step()
        .map(|name| Subject::new(context, context.live, name))
    else {
        return;
    };
    widgets::fold(ui, "Display", !starts_folded, |ui| settings(ui, context, &subject));
}

fn settings(ui: &mut Ui, context: &Context<'_>, subject: &Subject<'_>) {
    let Some((layout, shown)) = subject.output.map(|output| output.layout).zip(subject.range()) else {
        return;
    };
    // The box is ticked only for a range of the user's own.
    let before = Style {
        range: context.view.styles.get(subject.name).and_then(|chosen| chosen.range),
        ..subject.style
    };
    let mut style = before;
    if layout.channels > 1 {
        let names: &[&str] = match (layout.channels, layout.has_alpha()) {
            (2, true) => &["grey", "alpha"],
            (2 | 4, false) => &["first", "second", "third", "fourth"],
            _ => &["red", "green", "blue", "alpha"],
        };
        let single = (0..layout.channels).map(|channel| (Some(channel), names[channel as usize].to_owned()));
        widgets::pick(
            ui,
            "Channel",
            &mut style.channel,
            std::iter::once((None, "all".into())).chain(single),
        );
    }
    if layout.colour_channels() == 1 || style.channel.is_some() {
        widgets::choice(ui, "Colours", &mut style.colours);
    }
    widgets::optional(ui, "Range", &mut style.range, shown, |ui, [first, last]| {
        let speed = f64::from((*last - *first).abs().max(1e-12)) / 200.0;
        for (label, end) in [("Range start", first), ("Range end", last)] {
            ui.add(
                DragValue::new(end)
                    .speed(speed)
                    .custom_formatter(|value, _| widgets::number(value)),
            )
            .accessible_name(label);
        }
    });
    if style != before {
        context.send(ViewChange::Style(subject.name.into(), Some(style)));
    }
}
