//! The design tokens: one grey ramp, one accent, two weights of one font, and a few sizes. Widgets name only these.

use eframe::egui::{
    self, Color32, FontData, FontDefinitions, FontFamily, FontId, FontTweak, Frame, Margin, Stroke, TextStyle, Theme,
    Ui, Visuals,
};
use matchlight_core::formats::annotate::TEMPLATE_COLOURS;

pub const HALF_GAP: f32 = 4.0;
pub const GAP: f32 = 8.0;
pub const ROW: f32 = 22.0;
pub const RADIUS: f32 = 4.0;
/// The opacity of whatever is out of date.
pub const DIMMED: f32 = 0.35;
pub const GRID: Color32 = Color32::from_rgba_premultiplied(26, 27, 30, 52);
pub const VEIL: Color32 = Color32::from_black_alpha(150);

// Marks on pictures keep their colours in both themes.
pub const MARK: Color32 = Color32::WHITE;
pub const MARK_EDGE: Color32 = Color32::from_black_alpha(190);
pub const ON_MARK: Color32 = Color32::BLACK;
pub const NEAR_MISS: Color32 = Color32::from_rgba_premultiplied(60, 60, 60, 60);
pub const REJECTED: Color32 = rgb(0xff_6e3a);
pub const EDGE_FOUND: Color32 = rgb(0x1f_e0c0);
pub const EDGE_MISSING: Color32 = REJECTED;
pub const DONE: Color32 = rgb(0x3d_d68c);
pub const MOVED: Color32 = rgb(0xff_c45a);
pub const LEFT_OUT: Color32 = Color32::from_rgba_premultiplied(30, 10, 4, 130);
pub const MASKED: Color32 = Color32::from_rgba_premultiplied(142, 63, 0, 170);
/// Red, green and blue, in shades that colour-blind people can tell apart.
pub const CHANNELS: [Color32; 3] = [rgb(0xd5_5e00), rgb(0x00_9e73), rgb(0x3d_9be9)];

const STRONG: &str = "strong";

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

pub struct Colours {
    pub canvas: Color32,
    pub panel: Color32,
    pub control: Color32,
    pub hovered: Color32,
    pub line: Color32,
    pub weak: Color32,
    pub text: Color32,
    pub strong: Color32,
    pub accent: Color32,
    /// Text on the accent.
    pub on_accent: Color32,
    /// Behind whatever is chosen.
    pub chosen: Color32,
    pub warning: Color32,
    pub error: Color32,
}

const DARK: Colours = Colours {
    canvas: rgb(0x0d_0e11),
    panel: rgb(0x18_1a1e),
    control: rgb(0x27_2a30),
    hovered: rgb(0x34_3840),
    line: rgb(0x2a_2d33),
    weak: rgb(0x92_98a4),
    text: rgb(0xd3_d6dc),
    strong: rgb(0xff_ffff),
    accent: rgb(0x56_b4e9),
    on_accent: rgb(0x06_1520),
    chosen: rgb(0x1c_4059),
    warning: rgb(0xff_c45a),
    error: rgb(0xff_8f80),
};

const LIGHT: Colours = Colours {
    canvas: rgb(0xe4_e6ea),
    panel: rgb(0xfa_fbfc),
    control: rgb(0xe9_ebef),
    hovered: rgb(0xd9_dce2),
    line: rgb(0xd8_dbe1),
    weak: rgb(0x5f_6673),
    text: rgb(0x22_252b),
    strong: rgb(0x00_0000),
    accent: rgb(0x00_6eb0),
    on_accent: rgb(0xff_ffff),
    chosen: rgb(0xcd_e6f7),
    warning: rgb(0x8f_5600),
    error: rgb(0xbe_2a1e),
};

pub fn colours(ui: &Ui) -> &'static Colours {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

pub fn template_colour(index: usize) -> Color32 {
    colour(TEMPLATE_COLOURS[index % TEMPLATE_COLOURS.len()])
}

/// The colour of a track and of all that descend from it.
pub fn lineage_colour(founder: u32) -> Color32 {
    template_colour(founder.saturating_sub(1) as usize)
}

pub fn colour([r, g, b]: [u8; 3]) -> Color32 {
    Color32::from_rgb(r, g, b)
}

pub fn tiny() -> FontId {
    FontId::proportional(10.0)
}

pub fn small() -> FontId {
    FontId::proportional(11.0)
}

pub fn body() -> FontId {
    FontId::proportional(12.0)
}

pub fn strong(like: &FontId) -> FontId {
    FontId {
        family: FontFamily::Name(STRONG.into()),
        size: like.size,
    }
}

pub fn heading() -> FontId {
    strong(&FontId::proportional(15.0))
}

/// The largest text on screen.
pub fn count() -> FontId {
    strong(&FontId::proportional(34.0))
}

pub fn icon() -> FontId {
    FontId::proportional(14.0)
}

pub fn large_icon() -> FontId {
    FontId::proportional(28.0)
}

pub fn bar(ui: &Ui) -> Frame {
    Frame::new()
        .fill(colours(ui).panel)
        .inner_margin(Margin::symmetric(GAP as i8, 3))
}

pub fn panel(ui: &Ui) -> Frame {
    Frame::new().fill(colours(ui).panel).inner_margin(GAP)
}

/// The frame for what floats over a picture.
pub fn chip(ui: &Ui) -> Frame {
    Frame::new()
        .fill(colours(ui).panel.gamma_multiply(0.9))
        .corner_radius(RADIUS)
        .inner_margin(Margin::symmetric(6, 3))
}

pub fn sheet(egui: &egui::Context) -> Frame {
    Frame::popup(&egui.global_style())
        .corner_radius(2.0 * RADIUS)
        .inner_margin(2.0 * GAP)
}

fn visuals(theme: Theme) -> Visuals {
    let colours = if theme == Theme::Dark { &DARK } else { &LIGHT };
    let mut visuals = theme.default_visuals();
    visuals.panel_fill = colours.panel;
    visuals.window_fill = colours.panel;
    visuals.extreme_bg_color = colours.canvas;
    visuals.text_edit_bg_color = Some(colours.control);
    visuals.hyperlink_color = colours.accent;
    visuals.selection.bg_fill = colours.chosen;
    visuals.selection.stroke = Stroke::new(1.0, colours.strong);
    visuals.window_stroke = Stroke::new(1.0, colours.hovered);
    visuals.weak_text_color = Some(colours.weak);
    visuals.error_fg_color = colours.error;
    visuals.warn_fg_color = colours.warning;
    visuals.slider_trailing_fill = true;
    let widgets = &mut visuals.widgets;
    widgets.noninteractive.bg_stroke.color = colours.line;
    for (widget, fill, ink) in [
        (&mut widgets.noninteractive, colours.panel, colours.text),
        (&mut widgets.inactive, colours.control, colours.text),
        (&mut widgets.hovered, colours.hovered, colours.strong),
        (&mut widgets.active, colours.hovered, colours.strong),
        (&mut widgets.open, colours.hovered, colours.strong),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.fg_stroke.color = ink;
        widget.corner_radius = RADIUS.into();
        widget.expansion = 0.0;
    }
    widgets.inactive.bg_fill = colours.hovered;
    visuals
}

/// The fonts, whose figures are all as wide, so that numbers line up and do not jitter. See `assets/CREDITS.md`.
fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    // The icons stand on the baseline, and would look raised beside text.
    let lowered = FontTweak {
        y_offset_factor: 0.1,
        ..FontTweak::default()
    };
    for (name, font) in [
        ("regular", FontData::from_static(matchlight_assets::REGULAR_FONT)),
        (STRONG, FontData::from_static(matchlight_assets::SEMIBOLD_FONT)),
        (
            "icons",
            FontData::from_static(lucide_icons::LUCIDE_FONT_BYTES).tweak(lowered),
        ),
    ] {
        fonts.font_data.insert(name.into(), font.into());
    }
    let fallbacks = fonts.families.remove(&FontFamily::Proportional).unwrap_or_default();
    for (family, first) in [
        (FontFamily::Proportional, "regular"),
        (FontFamily::Name(STRONG.into()), STRONG),
    ] {
        fonts
            .families
            .insert(family, [&[first.into(), "icons".into()], &fallbacks[..]].concat());
    }
    fonts
}

pub fn install(context: &egui::Context) {
    context.set_fonts(fonts());
    for theme in [Theme::Dark, Theme::Light] {
        context.style_mut_of(theme, |style| {
            style.visuals = visuals(theme);
            style.text_styles.extend([
                (TextStyle::Small, small()),
                (TextStyle::Body, body()),
                (TextStyle::Button, body()),
                (TextStyle::Heading, heading()),
                (TextStyle::Monospace, FontId::monospace(12.0)),
            ]);
            style.spacing.item_spacing = egui::vec2(6.0, HALF_GAP);
            style.spacing.button_padding = egui::vec2(GAP, 3.0);
            style.spacing.interact_size.y = ROW;
            style.spacing.slider_width = 104.0;
            style.spacing.slider_rail_height = HALF_GAP;
            style.interaction.selectable_labels = false;
            style.always_scroll_the_only_direction = true;
        });
    }
}
