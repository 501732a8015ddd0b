//! `PropagationMaterial`.

use godot::prelude::*;
use propagation_core::Hertz;
use propagation_core::scene::Material;

use super::exact;
use crate::input::{CUTOFFS, Subject};

const METADATA: &str = "acoustic_material";

/// What a collider, or the surfaces of a room, do to sound.
///
/// Give a collider, one of its shapes or any ancestor a metadata entry named `acoustic_material` that holds one of
/// these. The nearest such entry is used, and a collider with none has this resource's defaults. An `AudioZone3D` has a
/// property of that name, for its reverb. There are presets in `res://addons/audio_propagation/materials/`.
#[derive(GodotClass)]
#[class(tool, base = Resource)]
pub struct PropagationMaterial {
    /// The share of power that a reflection loses at 250 to 500 Hz.
    #[export(range = (0.0, 1.0, 0.001))]
    #[var(set)]
    absorption_low: f64,
    /// The share of power that a reflection loses at 2 to 4 kHz.
    #[export(range = (0.0, 1.0, 0.001))]
    #[var(set)]
    absorption_high: f64,
    /// The share of reflections that leave in any direction: 0 is a mirror, and 1 is rubble.
    #[export(range = (0.0, 1.0, 0.001))]
    #[var(set)]
    scattering: f64,
    /// The linear gain of a sound that the collider fully occludes. 0.1 is -20 dB.
    #[export(range = (0.0, 1.0, 0.0001))]
    #[var(set)]
    transmission: f64,
    /// The low-pass cutoff of a sound that the collider fully occludes.
    #[export(range = (20.0, 22000.0, 1.0, exp, suffix = "Hz"))]
    #[var(set)]
    low_pass_hz: f64,
    base: Base<Resource>,
}

#[godot_api]
impl IResource for PropagationMaterial {
    fn init(base: Base<Resource>) -> Self {
        let Material { absorption, scattering, transmission, cutoff } = Material::default();
        Self {
            absorption_low: exact(absorption[0]),
            absorption_high: exact(absorption[1]),
            scattering: exact(scattering),
            transmission: exact(transmission),
            low_pass_hz: exact(cutoff.0),
            base,
        }
    }
}

#[godot_api]
impl PropagationMaterial {
    #[func]
    fn set_absorption_low(&mut self, value: f64) {
        self.subject().set("absorption_low", &mut self.absorption_low, value, 0.0..=1.0);
    }

    #[func]
    fn set_absorption_high(&mut self, value: f64) {
        self.subject().set("absorption_high", &mut self.absorption_high, value, 0.0..=1.0);
    }

    #[func]
    fn set_scattering(&mut self, value: f64) {
        self.subject().set("scattering", &mut self.scattering, value, 0.0..=1.0);
    }

    #[func]
    fn set_transmission(&mut self, value: f64) {
        self.subject().set("transmission", &mut self.transmission, value, 0.0..=1.0);
    }

    #[func]
    fn set_low_pass_hz(&mut self, value: f64) {
        self.subject().set("low_pass_hz", &mut self.low_pass_hz, value, CUTOFFS);
    }
}

impl PropagationMaterial {
    fn subject(&self) -> Subject {
        Subject::Resource(self.base().clone())
    }

    pub fn declare(&self) -> Material {
        Material {
            absorption: [self.absorption_low as f32, self.absorption_high as f32],
            scattering: self.scattering as f32,
            transmission: self.transmission as f32,
            cutoff: Hertz(self.low_pass_hz as f32).min(Hertz::OPEN),
        }
    }

    /// A new resource with a material's absorption and scattering, rounded to three decimal places.
    pub fn reflecting_as(material: Material) -> Gd<Self> {
        let (mut resource, round) = (Self::new_gd(), |share: f32| (f64::from(share) * 1000.0).round() / 1000.0);
        let mut own = resource.bind_mut();
        [own.absorption_low, own.absorption_high] = material.absorption.map(round);
        own.scattering = round(material.scattering);
        drop(own);
        resource
    }

    /// The material in a node's own metadata.
    pub fn named_by(node: &Gd<Node>) -> Option<Material> {
        let named = node.has_meta(METADATA).then(|| node.get_meta(METADATA))?.try_to::<Gd<Self>>().ok();
        if named.is_none() {
            Subject::of(node).warn_once(METADATA, || {
                format!(
                    "Its {METADATA} metadata is ignored, since it is not a PropagationMaterial. Load one from \
                    res://addons/audio_propagation/materials/."
                )
            });
        }
        named.map(|material| material.bind().declare())
    }

    /// The material in the metadata of a node or of its nearest ancestor that has one.
    pub fn of(node: Gd<Node>) -> Material {
        let mut lineage = std::iter::successors(Some(node), |node| node.get_parent());
        lineage.find_map(|node| Self::named_by(&node)).unwrap_or_default()
    }
}
