//! The list of steps, each with its thumbnail, main setting and time.

use eframe::egui::{self, Align2, Rect, Sense, Ui, Vec2, vec2};
use lucide_icons::Icon;
use matchlight_engine::project::Edit;
use matchlight_engine::project::recipe::Step;
use matchlight_engine::steps::{Action, AlignStep, CropStep, FilterStep, MathStep, OrbitalStep, ProjectionStep};

use crate::app::theme::{self, GAP, HALF_GAP, RADIUS};
use crate::app::view_state::{Sheet, ViewChange};
use crate::app::{Command, Context, thumbnails, widgets};
use crate::{FilterOp, Threshold, Tracking};

const ROW_HEIGHT: f32 = 36.0;
const THUMBNAIL: Vec2 = vec2(42.0, 30.0);
/// The list's largest share of the side panel's height.
const LARGEST_SHARE: f32 = 0.36;

#[derive(Default)]
pub struct StepList {
    /// A step's name, and what is being typed for it.
    renaming: Option<(String, String)>,
    /// The one that was last scrolled into view.
    revealed: Option<String>,
    height: Option<f32>,
}

impl StepList {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>, previews: &mut thumbnails::OfSteps) {
        let tallest = LARGEST_SHARE * ui.available_height();
        header(ui, context);
        // A first stroke of the brush adds a step, which must not move the canvas from under the pointer.
        let held = if ui.input(|input| input.pointer.any_down() || input.pointer.any_released()) {
            self.height
        } else {
            None
        };
        let list = egui::ScrollArea::vertical()
            .max_height(held.unwrap_or(tallest))
            .auto_shrink(held.is_none());
        let top = ui.cursor().top();
        list.min_scrolled_height(0.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            // The strip lists the examples, so one is a row here only while it is in hand or has failed.
            let is_listed = |step: &&Step| {
                let is_a_part = context
                    .matching()
                    .is_some_and(|matching| matching.has_part(&step.name) && matching.input != step.name);
                !is_a_part || context.error(&step.name).is_some() || context.selected() == Some(*step)
            };
            for step in context.recipe.steps.iter().filter(is_listed) {
                match &self.renaming {
                    Some((name, _)) if *name == step.name => self.name_field(ui, context),
                    _ => self.row(ui, context, previews, step),
                }
            }
        });
        self.height = Some(ui.min_rect().bottom() - top);
    }

    fn name_field(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let Some((step, typed)) = &mut self.renaming else {
            return;
        };
        let field = egui::TextEdit::singleline(typed);
        let field = ui
            .add_sized([ui.available_width(), ROW_HEIGHT], field)
            .accessible_name("Step name");
        if !field.lost_focus() {
            return field.request_focus();
        }
        if !ui.input(|input| input.key_pressed(egui::Key::Escape)) {
            context.send(Edit::Rename {
                step: step.clone(),
                to: typed.trim().into(),
            });
        }
        self.renaming = None;
    }

    fn row(&mut self, ui: &mut Ui, context: &Context<'_>, previews: &mut thumbnails::OfSteps, step: &Step) {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
        let label = context.label(&step.name);
        widgets::name(&response, egui::Role::Button, &format!("Step {label}"));
        let is_selected = context.selected().is_some_and(|selected| selected.name == step.name);
        if is_selected && self.revealed.replace(step.name.clone()).as_ref() != Some(&step.name) {
            ui.scroll_to_rect_animation(rect, None, egui::style::ScrollAnimation::none());
        }
        if let Some(fill) = widgets::highlight(ui, &response, is_selected) {
            ui.painter().rect_filled(rect, RADIUS, fill);
        }
        if ui.is_rect_visible(rect) {
            let thumbnail = Align2::LEFT_CENTER.align_size_within_rect(THUMBNAIL, rect.shrink(3.0));
            previews.paint(ui, context, &step.name, thumbnail);
            describe(
                ui,
                context,
                step,
                &label,
                rect.with_min_x(thumbnail.right() + HALF_GAP)
                    .shrink2(vec2(HALF_GAP, 3.0)),
            );
        }
        if response.clicked() || response.secondary_clicked() {
            context.send(ViewChange::Select(step.name.clone()));
        }
        let mut renames = response.double_clicked();
        response.context_menu(|ui| {
            renames |= ui.button("Rename").clicked();
            for command in [
                Command::PinStep,
                Command::ToggleStep,
                Command::MoveUp,
                Command::MoveDown,
                Command::DeleteStep,
            ] {
                widgets::menu_item(ui, context, &command);
            }
        });
        if renames {
            self.renaming = Some((step.name.clone(), step.name.clone()));
        }
    }
}

fn header(ui: &mut Ui, context: &Context<'_>) {
    ui.horizontal(|ui| {
        ui.label(widgets::caption("Steps"));
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            let add = Command::Show(Sheet::Filters);
            if ui.button("Add step").on_hover_text(widgets::tip(ui, &add)).clicked() {
                context.send(add);
            }
            ui.spacing_mut().item_spacing.x = 0.0;
            for (icon, command) in [
                (Icon::Trash2, Command::DeleteStep),
                (Icon::EyeOff, Command::ToggleStep),
                (Icon::ArrowDown, Command::MoveDown),
                (Icon::ArrowUp, Command::MoveUp),
            ] {
                widgets::command_icon(ui, context, icon, &command);
            }
        });
    });
}

/// Two lines: the name and the state, and then the setting and the time.
fn describe(ui: &Ui, context: &Context<'_>, step: &Step, label: &str, room: Rect) {
    let colours = theme::colours(ui);
    let (state, ink) = match context.listed_by(&step.name) {
        _ if step.off => ("off".into(), colours.weak),
        _ if context.error(&step.name).is_some() => (Icon::TriangleAlert.unicode().into(), colours.error),
        Some(listed) if listed.is_out_of_date => ("…".into(), colours.weak),
        Some(listed) => (listed.count().to_string(), colours.strong),
        None if context.recipe.reference.as_ref() == Some(&step.name) => (Icon::Pin.unicode().into(), colours.accent),
        None => (String::new(), colours.weak),
    };
    let state = widgets::line(ui, room, Align2::RIGHT_TOP, &state, theme::strong(&theme::body()), ink);
    let ink = if step.off { colours.weak } else { colours.text };
    widgets::line(
        ui,
        room.with_max_x(state.left() - GAP),
        Align2::LEFT_TOP,
        label,
        theme::body(),
        ink,
    );

    let is_timed = !step.off && !context.live.is_out_of_date(&step.name);
    let output = context
        .output(&step.name)
        .filter(|output| is_timed && !output.timing.total.is_zero());
    let timing = output.map(|output| context.machine.timing(output.timing.clone()));
    let time = timing.map(|timing| widgets::duration(timing.total) + if timing.is_wall_time { " wall" } else { "" });
    let time = widgets::line(
        ui,
        room,
        Align2::RIGHT_BOTTOM,
        &time.unwrap_or_default(),
        theme::small(),
        colours.weak,
    );
    let (room, setting) = (room.with_max_x(time.left() - GAP), main_setting(context, step));
    widgets::line(ui, room, Align2::LEFT_BOTTOM, &setting, theme::small(), colours.weak);
}

fn main_setting(context: &Context<'_>, step: &Step) -> String {
    match &step.action {
        Action::Picture(_) | Action::Held(_) => context
            .output(&step.name)
            .map(|output| output.layout.to_string())
            .unwrap_or_default(),
        Action::Projection(ProjectionStep { op }) => format!("{op} of all frames"),
        Action::Align(AlignStep { model, .. }) => match context.output(&step.name).and_then(|output| output.fit) {
            Some(fit) if fit.status == Tracking::Lost => "not aligned".into(),
            Some(fit) => format!("{model}, {:+.2}, {:+.2}", fit.shift[0], fit.shift[1]),
            None => model.to_string(),
        },
        Action::Orbital(OrbitalStep { settings, slice, .. }) => format!("band {}, {}", settings.band, slice.show),
        Action::Crop(CropStep { rect, .. }) => format!("{}×{} at {}, {}", rect.width, rect.height, rect.x, rect.y),
        Action::Filter(FilterStep {
            footprint: Some(footprint),
            settings,
            ..
        }) => {
            format!("{}, {footprint}", settings.op)
        }
        Action::Filter(FilterStep { settings, .. }) => match settings.op {
            FilterOp::Kernel => settings.op.to_string(),
            op if op.takes_sigma() => format!("{op}, sigma {}", settings.sigma),
            op => format!("{op}, size {}", settings.size),
        },
        Action::Math(MathStep { expression, .. }) => expression.clone(),
        Action::Blobs(step) => super::inspector::blobs::summary(step),
        Action::Match(matching) => match matching.settings.selection().threshold {
            Threshold::Auto if matching.settings.is_by_objects() => "outlined objects".into(),
            Threshold::Auto if matching.settings.learn => "learned".into(),
            Threshold::Score(score) => format!("threshold {score}"),
            Threshold::Auto => "automatic threshold".into(),
            _ => "the best one".into(),
        },
    }
}
