//! The look: one grey ramp, one accent, and the few sizes that everything uses.

use eframe::egui::{
    self, Color32, FontData, FontDefinitions, FontFamily, FontId, Frame, Margin, Stroke, TextStyle, Theme, Ui, Visuals,
};

use crate::formats::report::TEMPLATE_COLOURS;

pub const GAP: f32 = 8.0;
pub const ROW: f32 = 22.0;
/// The opacity of whatever is out of date.
pub const DIMMED: f32 = 0.35;
pub const GRID: Color32 = Color32::from_rgba_premultiplied(50, 52, 56, 100);
pub const VEIL: Color32 = Color32::from_black_alpha(150);
/// Marks on pictures keep their colours in both themes.
pub const TEMPLATE_BOX: Color32 = Color32::from_rgb(255, 202, 40);
pub const FOUND: Color32 = Color32::from_rgb(0, 190, 100);
pub const MARK: Color32 = Color32::WHITE;
pub const MARK_EDGE: Color32 = Color32::from_black_alpha(170);
pub const NEAR_MISS: Color32 = Color32::from_rgba_premultiplied(60, 60, 60, 60);
pub const MASKED: Color32 = Color32::from_rgba_premultiplied(150, 20, 40, 170);
pub const CHANNELS: [Color32; 3] =
    [Color32::from_rgb(235, 87, 87), Color32::from_rgb(39, 174, 96), Color32::from_rgb(70, 140, 245)];

pub fn accent(ui: &Ui) -> Color32 {
    ui.visuals().hyperlink_color
}

pub fn template_colour(index: usize) -> Color32 {
    let [r, g, b] = TEMPLATE_COLOURS[index % TEMPLATE_COLOURS.len()];
    Color32::from_rgb(r, g, b)
}

pub fn small() -> FontId {
    FontId::proportional(11.5)
}

pub fn bar(ui: &Ui) -> Frame {
    Frame::new().fill(ui.visuals().panel_fill).inner_margin(Margin::symmetric(GAP as i8, 4))
}

pub fn panel(ui: &Ui) -> Frame {
    Frame::new().fill(ui.visuals().panel_fill).inner_margin(GAP)
}

fn visuals(theme: Theme) -> Visuals {
    let mut visuals = theme.default_visuals();
    let [canvas, panel, control, hovered, line, weak, text, strong, accent, chosen] = match theme {
        Theme::Dark => [
            0x10_1114, 0x1a_1c20, 0x2b_2e35, 0x3a_3e47, 0x30_333a, 0x92_98a4, 0xd3_d6dc, 0xff_ffff, 0x6c_b2ff,
            0x1f_4f8a,
        ],
        Theme::Light => [
            0xe6_e8ec, 0xf8_f9fa, 0xe1_e4e9, 0xd0_d4db, 0xd3_d6dc, 0x5f_6673, 0x22_252b, 0x00_0000, 0x14_62c4,
            0xc2_dcfb,
        ],
    }
    .map(|rgb: u32| Color32::from_rgb((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8));
    (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color, visuals.hyperlink_color) =
        (panel, panel, canvas, accent);
    (visuals.selection.bg_fill, visuals.selection.stroke, visuals.window_stroke) =
        (chosen, Stroke::new(1.0, strong), Stroke::new(1.0, hovered));
    (visuals.weak_text_color, visuals.slider_trailing_fill) = (Some(weak), true);
    (visuals.error_fg_color, visuals.warn_fg_color) = match theme {
        Theme::Dark => (Color32::from_rgb(255, 128, 120), Color32::from_rgb(255, 196, 90)),
        Theme::Light => (Color32::from_rgb(190, 30, 30), Color32::from_rgb(150, 90, 0)),
    };
    let widgets = &mut visuals.widgets;
    widgets.noninteractive.bg_stroke.color = line;
    for (widget, fill, ink) in [
        (&mut widgets.noninteractive, panel, text),
        (&mut widgets.inactive, control, text),
        (&mut widgets.hovered, hovered, strong),
        (&mut widgets.active, hovered, strong),
        (&mut widgets.open, hovered, strong),
    ] {
        (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color, widget.corner_radius, widget.expansion) =
            (fill, fill, ink, 4.into(), 0.0);
    }
    visuals
}

pub fn install(context: &egui::Context) {
    let mut fonts = FontDefinitions::default();
    fonts.font_data.insert("icons".into(), FontData::from_static(lucide_icons::LUCIDE_FONT_BYTES).into());
    fonts.families.entry(FontFamily::Proportional).or_default().insert(1, "icons".into());
    context.set_fonts(fonts);
    for theme in [Theme::Dark, Theme::Light] {
        context.style_mut_of(theme, |style| {
            style.visuals = visuals(theme);
            style.text_styles.extend([
                (TextStyle::Small, small()),
                (TextStyle::Heading, FontId::proportional(17.0)),
                (TextStyle::Monospace, FontId::monospace(12.0)),
            ]);
            (style.spacing.item_spacing, style.spacing.button_padding) = (egui::vec2(6.0, 4.0), egui::vec2(GAP, 3.0));
            (style.spacing.interact_size.y, style.spacing.slider_width, style.spacing.combo_width) =
                (ROW, 104.0, 166.0);
            style.interaction.selectable_labels = false;
        });
    }
}
