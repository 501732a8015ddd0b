//! The indicators at the screen's edge.

use glam::{Mat3, Vec2};
use godot::classes::{ImageTexture, RenderingServer};
use godot::prelude::*;
use propagation_core::inspect::{ShownSound, edge_point};

use super::style::{ARROW, Style, region_of};

/// The widths of the quietest and the loudest indicator, as shares of the screen's shorter side.
const SMALLEST_WIDTH: f32 = 0.025;
const LARGEST_WIDTH: f32 = 0.095;
/// Their distance from the edge, as a share of the same side.
const INSET: f32 = 0.11;

/// One sound's indicator, in the viewport's canvas.
pub(super) struct Indicator {
    pub position: Vector2,
    pub width: f32,
    /// A unit vector out of the screen's middle, with ahead at the top.
    outwards: Vector2,
}

impl Indicator {
    /// Places indicators so that none overlaps another. One that would overlap a louder one is dropped if they share a
    /// category, and otherwise moves inwards.
    pub fn arrange(
        sounds: Vec<&ShownSound<StringName>>,
        head: Mat3,
        screen: Vector2,
    ) -> Vec<(&ShownSound<StringName>, Self)> {
        let mut placed: Vec<(&ShownSound<StringName>, Self)> = Vec::new();
        'sounds: for sound in sounds {
            let mut own = Self::of(sound, head, screen);
            while let Some((louder, _)) = placed.iter().find(|(_, other)| other.overlaps(&own)) {
                if louder.tag == sound.tag {
                    continue 'sounds;
                }
                own.position -= own.outwards * own.width / 8.0;
            }
            placed.push((sound, own));
        }
        placed
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.position.distance_to(other.position) < 0.45 * (self.width + other.width)
    }

    fn of(sound: &ShownSound<StringName>, head: Mat3, screen: Vector2) -> Self {
        let (half, side) = (Vec2::new(screen.x, screen.y) / 2.0, screen.x.min(screen.y));
        let [position, outwards] = [
            half + edge_point(sound.arrived.direction, head, half - side * INSET),
            edge_point(sound.arrived.direction, head, Vec2::ONE).normalize(),
        ]
        .map(|point| Vector2::new(point.x, point.y));
        Self { position, width: side * (SMALLEST_WIDTH + (LARGEST_WIDTH - SMALLEST_WIDTH) * sound.size), outwards }
    }

    /// Draws the category's shape, with an arrowhead on its outer side.
    pub fn draw(&self, canvas: Rid, sheet: &Gd<ImageTexture>, style: Style, alpha: f32) {
        let (mut server, tip) = (RenderingServer::singleton(), self.position + self.outwards * self.width * 0.72);
        let parts = [(style.cell, self.position, 0.0, 1.0), (ARROW, tip, self.outwards.angle(), 0.55)];
        for (cell, center, angle, scale) in parts {
            let size = Vector2::splat(self.width * scale);
            server.canvas_item_add_set_transform(canvas, Transform2D::from_angle_origin(angle, center));
            server
                .canvas_item_add_texture_rect_region_ex(
                    canvas,
                    Rect2::new(-size / 2.0, size),
                    sheet.get_rid(),
                    region_of(sheet, cell),
                )
                .modulate(style.color.with_alpha(style.color.a * alpha))
                .done();
        }
    }
}
