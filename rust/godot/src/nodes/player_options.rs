//! The metadata with which an `AudioStreamPlayer3D` sets what a `PropagatedSound3D` has properties for.

use godot::prelude::*;
use godot::register::info::PropertyHint;

use crate::input::Subject;

/// One entry of metadata. It has the name and the default of a property of `PropagatedSound3D`.
pub struct PlayerOption {
    pub name: &'static str,
    pub default: fn() -> Variant,
    pub hint: PropertyHint,
    pub hint_string: &'static str,
    pub help: &'static str,
}

const fn switch(name: &'static str, help: &'static str) -> PlayerOption {
    PlayerOption { name, default: || true.to_variant(), hint: PropertyHint::NONE, hint_string: "", help }
}

const USE_OCCLUSION: PlayerOption = switch("use_occlusion", "Whether colliders muffle the sound.");
const ALLOW_REVERB_SEND: PlayerOption = switch("allow_reverb_send", "Whether the sound is sent to its room's reverb.");
const REVERB_SEND_DB: PlayerOption = PlayerOption {
    name: "reverb_send_db",
    default: || 0.0.to_variant(),
    hint: PropertyHint::RANGE,
    hint_string: "-60,12,0.1,or_less,or_greater,suffix:dB",
    help: "Added to the sound's reverb level.",
};
const USE_DELAY: PlayerOption = switch("use_delay", "Whether the sound travels its path at the speed of sound.");
const PRIORITY: PlayerOption = PlayerOption {
    name: "priority",
    default: || 0.to_variant(),
    hint: PropertyHint::NONE,
    hint_string: "",
    help: "When there are more sounds than voices, those with a higher priority keep their voices.",
};
const CATEGORY: PlayerOption = PlayerOption {
    name: "category",
    default: || StringName::default().to_variant(),
    hint: PropertyHint::ENUM_SUGGESTION,
    hint_string: "gunfire,impacts,footsteps,building",
    help: "The category that a SoundVisualizer3D shows the sound as.",
};

pub static PLAYER_OPTIONS: [PlayerOption; 6] =
    [USE_OCCLUSION, ALLOW_REVERB_SEND, REVERB_SEND_DB, USE_DELAY, PRIORITY, CATEGORY];

/// A higher `reverb_send_db` is a mistake that would drown the rest of the mix.
const LOUDEST_SEND_DB: f64 = 48.0;

impl PlayerOption {
    /// The player's value, or else the default.
    pub fn of(&self, player: &Node) -> Variant {
        if player.has_meta(self.name) { player.get_meta(self.name) } else { (self.default)() }
    }

    /// A value of the wrong kind gets a warning, and the default is used.
    fn read<T: FromGodot>(&self, player: &Gd<Node>, is_usable: fn(&T) -> bool) -> T {
        let value = self.of(player);
        value.try_to_relaxed().ok().filter(is_usable).unwrap_or_else(|| {
            let (name, default) = (self.name, (self.default)());
            Subject::of(player).warn_once(name, || {
                format!(
                    "Its metadata {name} cannot be {value}, so it is ignored. Set it in the Propagation section of the \
                    inspector, or rename it if it has another purpose."
                )
            });
            default.try_to_relaxed().expect("an option's default has the option's type")
        })
    }
}

#[derive(Clone, PartialEq)]
pub struct PlayerOptions {
    pub use_occlusion: bool,
    pub allow_reverb_send: bool,
    pub reverb_send_db: f64,
    pub use_delay: bool,
    pub priority: i32,
    pub category: StringName,
}

impl PlayerOptions {
    pub fn of(player: &Gd<Node>) -> Self {
        Self {
            use_occlusion: USE_OCCLUSION.read(player, |_| true),
            allow_reverb_send: ALLOW_REVERB_SEND.read(player, |_| true),
            reverb_send_db: REVERB_SEND_DB.read(player, |&level| level <= LOUDEST_SEND_DB),
            use_delay: USE_DELAY.read(player, |_| true),
            priority: PRIORITY.read(player, |_| true),
            category: CATEGORY.read(player, |_| true),
        }
    }
}
