//! What the 3D view's colours mean, and which way the cell's axes point.

use eframe::egui::{Align2, Mesh, Painter, Pos2, Rect, Stroke, Vec2, vec2};
use matchlight_ops::orbital::surface::{Field, Shot, phase_colour};

use crate::app::theme::{self, GAP, MARK, ROW};
use crate::app::viewer::marks::{outlined, tag};

const WHEEL: [f32; 2] = [9.0, 17.0];
const SEGMENTS: u32 = 48;
const AXIS: f32 = 24.0;

pub fn show(painter: &Painter, pane: Rect, field: &Field, shot: &Shot) {
    if field.has_phases() {
        wheel(
            painter,
            pane.left_top() + vec2(WHEEL[1] + 3.0 * GAP, WHEEL[1] + ROW + 5.0 * GAP),
        );
    }
    let (origin, projection) = (
        pane.right_bottom() + vec2(-AXIS - 2.5 * GAP, -AXIS - ROW - 4.0 * GAP),
        field.projection(shot),
    );
    for (axis, name) in ["a", "b", "c"].into_iter().enumerate() {
        let way = projection
            .of_direction(field.set.file.cell.lattice.col(axis))
            .normalize()
            .as_vec3();
        let tip = AXIS * vec2(way.x, way.y);
        outlined(painter, &[origin, origin + tip], Stroke::new(1.25, MARK));
        tag(
            painter,
            origin + tip + GAP * tip.normalized(),
            Align2::CENTER_CENTER,
            name.into(),
            theme::small(),
            MARK,
        );
    }
}

fn wheel(painter: &Painter, centre: Pos2) {
    let mut mesh = Mesh::default();
    for step in 0..=SEGMENTS {
        let phase = std::f32::consts::TAU * step as f32 / SEGMENTS as f32;
        for radius in WHEEL {
            mesh.colored_vertex(
                centre + radius * Vec2::angled(-phase),
                theme::colour(phase_colour(phase)),
            );
        }
        if step > 0 {
            mesh.indices
                .extend([2, 1, 0, 2, 3, 1].map(|corner| 2 * step - 2 + corner));
        }
    }
    painter.add(mesh);
    for (text, way, anchor) in [
        ("0", Vec2::RIGHT, Align2::LEFT_CENTER),
        ("π/2", Vec2::UP, Align2::CENTER_BOTTOM),
        ("π", Vec2::LEFT, Align2::RIGHT_CENTER),
        ("phase", Vec2::DOWN, Align2::CENTER_TOP),
    ] {
        tag(
            painter,
            centre + way * (WHEEL[1] + 2.0),
            anchor,
            text.into(),
            theme::tiny(),
            MARK,
        );
    }
}
