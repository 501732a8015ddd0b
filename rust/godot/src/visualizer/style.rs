//! The colours and shapes of categories.

use godot::classes::{Image, ImageTexture};
use godot::prelude::*;

/// The cells of `shapes.svg`: those that categories take in turn, then a ring for no category, then an arrowhead.
pub(super) const CELLS: usize = 8;
const CATEGORY_SHAPES: usize = 6;
const RING: usize = 6;
pub(super) const ARROW: usize = 7;

/// Okabe and Ito's palette, whose colours can be told apart with every common colour blindness.
pub(super) fn default_colors() -> PackedColorArray {
    let colors = [0xd55e00, 0xf0e442, 0x56b4e9, 0x009e73, 0xcc79a7, 0xe69f00, 0x0072b2];
    colors.into_iter().map(|rgb: u32| Color::from_u32_rgba(rgb << 8 | 0xff, ColorChannelOrder::RGBA)).collect()
}

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub color: Color,
    pub cell: usize,
}

impl Style {
    /// There is one more default colour than there are shapes, so the first 42 categories all differ.
    pub fn of(index: Option<usize>, colors: &[Color]) -> Self {
        let color = index.and_then(|index| colors.get(index % colors.len().max(1)).copied());
        Self { color: color.unwrap_or(Color::WHITE), cell: index.map_or(RING, |index| index % CATEGORY_SHAPES) }
    }
}

/// The sprite sheet: white shapes with black edges, in a row of square cells.
pub(super) fn sheet() -> Option<Gd<ImageTexture>> {
    let mut image = Image::new_gd();
    image.load_svg_from_string(include_str!("shapes.svg"));
    image.generate_mipmaps();
    ImageTexture::create_from_image(&image)
}

pub(super) fn region_of(sheet: &Gd<ImageTexture>, cell: usize) -> Rect2 {
    let side = sheet.get_height() as f32;
    Rect2::new(Vector2::new(cell as f32 * side, 0.0), Vector2::splat(side))
}
