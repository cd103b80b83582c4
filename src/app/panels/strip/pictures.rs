//! The pictures' side of the strip. Only the tiles in view cost anything.

use eframe::egui::{self, Align2, Rect, Sense, Stroke, StrokeKind, Ui, Vec2, vec2};
use lucide_icons::Icon;
use matchlight_core::objects::Tally;
use matchlight_engine::project::recipe::Pinned;
use matchlight_engine::project::{Edit, Frame};

use super::{Dragged, NAME_HEIGHT, PICTURE_HEIGHT, badge, choose, titled};
use crate::app::pictures::Standing;
use crate::app::theme::{self, GAP, RADIUS};
use crate::app::view_state::{Picked, ViewChange};
use crate::app::{Context, thumbnails, widgets};

const TILE: Vec2 = vec2(96.0, PICTURE_HEIGHT + NAME_HEIGHT);
const PITCH: Vec2 = vec2(TILE.x + GAP, TILE.y + GAP);
const CHOICES: [(Icon, &str); 3] = [
    (Icon::Pin, "Pin as the reference"),
    (Icon::SquareDashed, "Use as an example"),
    (Icon::X, "Remove from the strip"),
];

#[derive(Default)]
pub struct Pictures {
    thumbnails: thumbnails::OfFrames,
    /// The entry that was last scrolled into view, and the number of columns then.
    revealed: Option<(usize, usize)>,
}

impl Pictures {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        self.thumbnails.collect(ui.ctx());
        let (order, room) = (context.results.order(), ui.available_size());
        if order.is_empty() {
            let is_listing = context.results.sequence().is_listing();
            return widgets::placeholder(
                ui,
                if is_listing {
                    "Listing the pictures…"
                } else {
                    "No picture passes the filter."
                },
            );
        }
        let is_grid = room.y >= 1.5 * PITCH.y;
        let columns = if is_grid {
            ((room.x + GAP) / PITCH.x).max(1.0) as usize
        } else {
            order.len()
        };
        let cell = |place: usize| vec2((place % columns) as f32, (place / columns) as f32);
        egui::ScrollArea::new([!is_grid, is_grid])
            .auto_shrink(false)
            .show_viewport(ui, |ui, view| {
                let origin = ui.max_rect().min;
                let rect = |place| Rect::from_min_size(origin + cell(place) * PITCH, TILE);
                ui.set_min_size(vec2(columns as f32, order.len().div_ceil(columns) as f32) * PITCH - Vec2::splat(GAP));
                let shown = context.entry().map(|entry| (entry, columns));
                if std::mem::replace(&mut self.revealed, shown) != shown
                    && let Some(place) = order.iter().position(|&entry| Some(entry) == context.entry())
                {
                    ui.scroll_to_rect_animation(rect(place), None, egui::style::ScrollAnimation::none());
                }
                let (axis, step) = if is_grid { (1, columns) } else { (0, 1) };
                let [first, last] = [view.min, view.max].map(|edge| (edge[axis] / PITCH[axis]) as usize * step);
                for (place, &entry) in order.iter().enumerate().take(last + step).skip(first) {
                    self.tile(ui, context, entry, rect(place));
                }
                if context.results.sequence().entries().len() == 1 {
                    let rest = Rect::from_min_size(
                        origin + vec2(PITCH.x + GAP, 0.0),
                        vec2(room.x - PITCH.x - GAP, PICTURE_HEIGHT),
                    );
                    let hint = "Drop more pictures, and they get the same steps.";
                    widgets::line(
                        ui,
                        rest,
                        Align2::LEFT_CENTER,
                        hint,
                        theme::body(),
                        theme::colours(ui).weak,
                    );
                }
            });
    }

    fn tile(&mut self, ui: &Ui, context: &Context<'_>, entry: usize, rect: Rect) {
        let (sequence, colours) = (context.results.sequence(), theme::colours(ui));
        let (name, pages) = (&sequence.entries()[entry].name, &sequence.entries()[entry].frames);
        let on_show = context.results.frame_index().filter(|index| pages.contains(index));
        let index = on_show.unwrap_or(pages.start);
        let frame = &sequence.frames()[index];
        let response = ui.interact(rect, ui.scope_id().with(("picture", entry)), Sense::click_and_drag());

        let picture = titled(
            ui,
            rect,
            name,
            if on_show.is_some() {
                colours.strong
            } else {
                colours.weak
            },
        );
        let thumbnail = self.thumbnails.get(context, &sequence.frames()[pages.start]);
        thumbnails::paint(
            ui,
            picture,
            thumbnail.as_ref().and_then(|texture| texture.as_ref().ok()),
            1.0,
        );
        let standing = match (context.standing(index), thumbnail) {
            (Standing::None | Standing::Waiting, Some(Err(error))) => Standing::Failed(error),
            (standing, _) => standing,
        };
        let state = mark_state(ui, context, frame, picture, &standing);
        if pages.len() > 1 {
            let text = format!("{} {}", Icon::Layers.unicode(), pages.len());
            badge(ui, picture, Align2::LEFT_BOTTOM, text, theme::MARK_EDGE, theme::MARK);
        }
        if context
            .recipe
            .reference
            .as_ref()
            .and_then(|step| context.recipe.action(step))
            == Some(&frame.action())
        {
            badge(
                ui,
                picture,
                Align2::LEFT_TOP,
                Icon::Pin.unicode().into(),
                colours.accent,
                colours.on_accent,
            );
        }
        if on_show.is_some() || response.hovered() || response.has_focus() {
            let stroke = if on_show.is_some() {
                Stroke::new(2.0, colours.accent)
            } else {
                Stroke::new(1.0, colours.weak)
            };
            ui.painter().rect_stroke(picture, RADIUS, stroke, StrokeKind::Inside);
        }

        let page = if pages.len() > 1 {
            format!(", page {}", frame.page)
        } else {
            String::new()
        };
        widgets::name(&response, egui::Role::Button, &format!("Picture {name}{page}{state}"));
        let has_others = sequence.entries().len() > 1;
        if has_others {
            response.dnd_set_drag_payload(Dragged::Picture(entry));
        }
        match choose(ui, &response, if has_others { &CHOICES } else { &CHOICES[..1] }) {
            Some(0) => context.send(Edit::Pin(Some(Pinned::Picture(frame.action().into())))),
            Some(1) => context.send(context.as_template(entry)),
            Some(_) => context.send(context.removal(entry)),
            None => {}
        }
        if response
            .on_hover_text(format!("{}{page}{state}", frame.path.display()))
            .clicked()
        {
            context.send(ViewChange::Frame(frame.clone()));
            context.send(ViewChange::Pick(Picked::Picture));
        }
    }
}

/// Returns the same in words, to follow the picture's name.
fn mark_state(ui: &Ui, context: &Context<'_>, frame: &Frame, picture: Rect, standing: &Standing) -> String {
    let colours = theme::colours(ui);
    let (mark, fill, ink, words) = match standing {
        Standing::None => return String::new(),
        Standing::Waiting if context.results.sequence().is_stopped() => (
            Icon::Pause.unicode().into(),
            theme::MARK_EDGE,
            theme::MARK,
            "not counted".into(),
        ),
        Standing::Waiting => ("…".into(), theme::MARK_EDGE, theme::MARK, "waiting".into()),
        Standing::Counts(counts) => {
            let count = counts.iter().sum::<Tally>().count();
            match context.moved_from(frame, count) {
                _ if context.is_done(frame) => (
                    format!("{} {count}", Icon::Check.unicode()),
                    theme::DONE,
                    theme::ON_MARK,
                    format!("{count}, done"),
                ),
                Some(seen) => (
                    format!("{count}, was {seen}"),
                    theme::MOVED,
                    theme::ON_MARK,
                    format!("{count} found, and {seen} when you saw it"),
                ),
                None => (count.to_string(), theme::MARK, theme::ON_MARK, format!("{count} found")),
            }
        }
        Standing::Failed(error) => {
            let words = format!(
                "failed. {}",
                widgets::sentence(error.clone().without_folder().on_one_line())
            );
            (
                Icon::TriangleAlert.unicode().into(),
                colours.error,
                colours.panel,
                words,
            )
        }
    };
    badge(ui, picture, Align2::RIGHT_BOTTOM, mark, fill, ink);
    format!(": {words}")
}
