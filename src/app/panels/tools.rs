//! The rail of tools, each with its name.

use eframe::egui::{self, Align2, Sense, Ui, vec2};
use lucide_icons::Icon;

use crate::app::theme::{self, HALF_GAP, RADIUS};
use crate::app::view_state::Tool;
use crate::app::{Command, Context, widgets};

pub const WIDTH: f32 = 52.0;
const BUTTONS: f32 = 12.0;

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.add_space(2.0);
    // In a low window the buttons shrink, so that the last is not cut off.
    ui.spacing_mut().interact_size.y = ((ui.available_height() - theme::GAP) / BUTTONS - 1.0).floor().min(40.0);
    button(ui, context, Icon::SquareDashed, "Box", Command::Use(Tool::Template));
    button(ui, context, Icon::CirclePlus, "Add", Command::Use(Tool::Add));
    button(ui, context, Icon::CircleMinus, "Remove", Command::Use(Tool::Remove));
    button(ui, context, Icon::Lasso, "Exclude", Command::Use(Tool::LeaveOut));
    button(ui, context, Icon::Grid2X2, "Zones", Command::Use(Tool::Zone));
    button(ui, context, Icon::Crop, "Region", Command::Use(Tool::Region));
    button(ui, context, Icon::Ruler, "Profile", Command::Use(Tool::Profile));
    button(ui, context, Icon::Hand, "Pan", Command::Use(Tool::Pan));
    ui.separator();
    button(ui, context, Icon::Maximize, "Fit", Command::Fit);
    button(ui, context, Icon::Contrast, "Contrast", Command::Contrast);
    button(ui, context, Icon::ArrowLeftRight, "Flip", Command::Flip);
    match (&context.recipe.reference, context.picture()) {
        (Some(_), _) => button(ui, context, Icon::PinOff, "Unpin", Command::Unpin),
        (None, Some(_)) => button(ui, context, Icon::Pin, "Pin", Command::PinPicture),
        (None, None) => button(ui, context, Icon::Pin, "Pin", Command::PinStep),
    }
}

fn button(ui: &mut Ui, context: &Context<'_>, icon: Icon, title: &str, command: Command) {
    ui.add_enabled_ui(command.is_enabled(context), |ui| {
        let (rect, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), ui.spacing().interact_size.y), Sense::click());
        widgets::name(&response, egui::Role::Button, command.label());
        let (colours, is_on) = (theme::colours(ui), command.is_on(context));
        if let Some(fill) = widgets::highlight(ui, &response, is_on) {
            ui.painter().rect_filled(rect, RADIUS, fill);
        }
        let (ink, room) = (
            if is_on { colours.strong } else { colours.text },
            rect.shrink2(vec2(0.0, HALF_GAP + 1.0)),
        );
        widgets::line(
            ui,
            room,
            Align2::CENTER_TOP,
            &icon.unicode().to_string(),
            theme::icon(),
            ink,
        );
        widgets::line(ui, room, Align2::CENTER_BOTTOM, title, theme::tiny(), ink);
        if response.on_hover_text(widgets::tip(ui, &command)).clicked() {
            context.send(command);
        }
    });
}
