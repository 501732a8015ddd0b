//! `SoundVisualizer3D`.

mod dots;
mod indicators;
mod style;

use godot::classes::canvas_item::TextureFilter;
use godot::classes::node::InternalMode;
use godot::classes::notify::Node3DNotification;
use godot::classes::{AtlasTexture, CanvasLayer, Engine, ImageTexture, RenderingServer, Texture2D};
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::inspect::{ShownSound, ShownSounds};

use crate::autoload::{self, TICK_PRIORITY, in_editor};
use crate::convert::{alive, head_of, to_vector3};
use crate::input::Subject;
use crate::manager;
use crate::nodes::{editor_state, report_changes};
use dots::Dots;
use indicators::Indicator;
use style::Style;

const MOST_RAYS: i64 = 1024;
const MOST_INDICATORS: usize = 32;
/// The most categories to remember beyond those in `categories`. Any more are shown as having no category.
const MOST_UNLISTED: usize = 256;
/// The indicators go under a game's own interface, whose canvas layers start at 1.
const CANVAS_LAYER: i32 = 0;

/// Shows point sounds to players who cannot hear them.
///
/// Add one anywhere in the level. Dots appear where a sound's rays land, and an indicator at the screen's edge points
/// to where the sound arrives from: the top is ahead, and the bottom behind. Both are larger the louder it arrives, and
/// have the colour and shape of its `category`. It works while the audio is muted. Turn it on and off with `visible`.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct SoundVisualizer3D {
    /// How many rays a sound casts when it starts, and twice a second while it lasts. Each leaves up to three dots on
    /// the colliders. At 0 there are only indicators.
    #[export(range = (0.0, 1024.0))]
    #[var(set)]
    #[init(val = 64)]
    ray_count: i64,
    /// The opacity of the dots and the indicators.
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    #[init(val = 0.9)]
    opacity: f64,
    /// A sound that arrives quieter than this is not shown. Dots and indicators grow from this level to their full size
    /// at 0 dB.
    #[export(range = (-100.0, -1.0, 0.1, suffix = "dB"))]
    #[var(set)]
    #[init(val = -50.0)]
    threshold_db: f64,
    /// Whether the indicators are drawn. `get_indicators` works either way, for an interface of your own.
    #[export]
    #[init(val = true)]
    show_indicators: bool,
    /// The categories, in the order in which they are styled. They get a star, a diamond, a disc, a square, a triangle
    /// and a cross in turn, and `colors` in turn. Any other category follows them, in the order in which it is first
    /// seen. A sound with no category is a white ring.
    #[export_group(name = "Style")]
    #[export]
    #[init(val = ["gunfire", "impacts", "footsteps", "building"].into_iter().map(GString::from).collect())]
    categories: PackedStringArray,
    /// The categories' colours. The defaults can be told apart with colour blindness.
    #[export]
    #[init(val = style::default_colors())]
    colors: PackedColorArray,
    unlisted: Vec<StringName>,
    /// The sounds on show, each tagged with its category.
    sounds: ShownSounds<StringName>,
    sheet: Option<Gd<ImageTexture>>,
    /// `None` until it is ready, and in the editor.
    dots: Option<Dots>,
    /// The node that the indicators are drawn on.
    canvas: Option<InstanceId>,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for SoundVisualizer3D {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_TREE => report_changes(self, what),
            Node3DNotification::READY if !in_editor() => self.set_up(),
            Node3DNotification::INTERNAL_PHYSICS_PROCESS => self.follow_sounds(),
            Node3DNotification::INTERNAL_PROCESS => self.draw(),
            // The canvas is cleared here, since a paused visualizer does not redraw and would keep its indicators when
            // hidden.
            Node3DNotification::VISIBILITY_CHANGED => drop(self.clear()),
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        editor_state::warnings_of(self.base().instance_id())
    }
}

#[godot_api]
impl SoundVisualizer3D {
    /// Returns the current indicators, loudest first. Sounds of one category from one side share an indicator. The keys
    /// are `category`, `level_db` (how loud the sound arrives), `direction` (a global unit vector from the listener),
    /// `strength` (1 while it sounds, then fading to 0), and `position` and `size` on the screen.
    #[func]
    fn get_indicators(&self) -> Array<VarDictionary> {
        let describe = |(sound, indicator): (&ShownSound<StringName>, Indicator)| {
            vdict! {
                "category" => &sound.tag,
                "level_db" => sound.arrived.level.0,
                "direction" => to_vector3(sound.arrived.direction),
                "strength" => sound.strength,
                "position" => indicator.position,
                "size" => indicator.width,
            }
        };
        self.indicators().into_iter().map(describe).collect()
    }

    /// A category's colour, for a legend.
    #[func]
    fn get_category_color(&mut self, category: StringName) -> Color {
        self.register_category(&category);
        self.style_of(&category).color
    }

    /// A category's shape, in white, for a legend.
    #[func]
    fn get_category_icon(&mut self, category: StringName) -> Option<Gd<Texture2D>> {
        self.register_category(&category);
        let (sheet, mut icon) = (self.sheet()?, AtlasTexture::new_gd());
        icon.set_atlas(&sheet);
        icon.set_region(style::region_of(&sheet, self.style_of(&category).cell));
        Some(icon.upcast())
    }

    #[func]
    fn set_ray_count(&mut self, value: i64) {
        Subject::of(&self.to_gd()).set_count("ray_count", &mut self.ray_count, value, 0..=MOST_RAYS);
    }

    #[func]
    fn set_opacity(&mut self, value: f64) {
        Subject::of(&self.to_gd()).set("opacity", &mut self.opacity, value, 0.0..=1.0);
    }

    #[func]
    fn set_threshold_db(&mut self, value: f64) {
        Subject::of(&self.to_gd()).set("threshold_db", &mut self.threshold_db, value, -100.0..=-1.0);
    }
}

impl SoundVisualizer3D {
    fn sheet(&mut self) -> Option<Gd<ImageTexture>> {
        self.sheet = self.sheet.take().or_else(style::sheet);
        self.sheet.clone()
    }

    fn set_up(&mut self) {
        let Some(sheet) = self.dots.is_none().then(|| self.sheet()).flatten() else { return };
        let ((dots, mesh), mut layer, mut canvas) = (Dots::new(&sheet), CanvasLayer::new_alloc(), Node2D::new_alloc());
        layer.set_layer(CANVAS_LAYER);
        canvas.set_texture_filter(TextureFilter::LINEAR_WITH_MIPMAPS);
        layer.add_child(&canvas);
        (self.dots, self.canvas) = (Some(dots), Some(canvas.instance_id()));
        let mut node = self.base_mut();
        for child in [mesh.upcast::<Node>(), layer.upcast()] {
            node.add_child_ex(&child).internal(InternalMode::BACK).done();
        }
        node.set_physics_process_priority(TICK_PRIORITY + 1);
        node.set_physics_process_internal(true);
        node.set_process_internal(true);
        autoload::warn_if_missing(node.clone().upcast());
    }

    fn index_of(&self, category: &StringName) -> Option<usize> {
        let (name, listed) = (GString::from(category), self.categories.as_slice());
        let unlisted = || Some(listed.len() + self.unlisted.iter().position(|other| other == category)?);
        listed.iter().position(|other| *other == name).or_else(unlisted)
    }

    fn register_category(&mut self, category: &StringName) {
        if !category.is_empty() && self.unlisted.len() < MOST_UNLISTED && self.index_of(category).is_none() {
            self.unlisted.push(category.clone());
        }
    }

    fn style_of(&self, category: &StringName) -> Style {
        Style::of(self.index_of(category), self.colors.as_slice())
    }

    fn follow_sounds(&mut self) {
        let (node, dt) = (self.base().clone(), (Engine::singleton().get_physics_ticks_per_second() as f32).recip());
        let (threshold, rays, mut bursts) = (Decibels(self.threshold_db as f32), self.ray_count as usize, Vec::new());
        self.sounds.fade(dt);
        if node.is_visible_in_tree() {
            manager::inspect_world(&node, |core, category_of| {
                self.sounds.follow(core, threshold, |sound| category_of(sound.play));
                bursts = self.sounds.cast(core, rays);
            });
        }
        for (category, landed) in bursts {
            self.register_category(&category);
            let style = self.style_of(&category);
            if let Some(dots) = &mut self.dots {
                landed.into_iter().for_each(|dot| dots.add(style, dot));
            }
        }
        if let Some(dots) = &mut self.dots {
            dots.advance(dt, self.opacity as f32);
        }
    }

    fn indicators(&self) -> Vec<(&ShownSound<StringName>, Indicator)> {
        let viewport = self.base().is_visible_in_tree().then(|| self.base().get_viewport()).flatten();
        let Some((camera, viewport)) = viewport.and_then(|viewport| Some((viewport.get_camera_3d()?, viewport))) else {
            return Vec::new();
        };
        let ((head, _), screen) = (head_of(&camera), viewport.get_visible_rect().size);
        Indicator::arrange(self.sounds.loudest(MOST_INDICATORS), head, screen)
    }

    /// Clears the indicators, and returns their canvas item.
    fn clear(&self) -> Option<Rid> {
        let canvas = alive::<Node2D>(self.canvas)?.get_canvas_item();
        RenderingServer::singleton().canvas_item_clear(canvas);
        Some(canvas)
    }

    fn draw(&self) {
        let Some((canvas, sheet)) = self.clear().zip(self.sheet.as_ref()).filter(|_| self.show_indicators) else {
            return;
        };
        for (sound, indicator) in self.indicators() {
            indicator.draw(canvas, sheet, self.style_of(&sound.tag), sound.strength * self.opacity as f32);
        }
    }
}
