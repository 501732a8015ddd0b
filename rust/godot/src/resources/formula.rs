//! `PropagationReverbFormula`.

use std::sync::Arc;

use godot::prelude::*;
use propagation_core::scene::{Formula, Profile, RayStatistics, ReverbFormula};

use super::PropagationReverbProfile;
use crate::autoload::in_editor;
use crate::background::Lent;
use crate::convert::to_core_id;
use crate::input::Subject;

const OVERRIDE: &str = "_get_profile";

/// Turns the measurements of bounced rays in a room into its reverb. Extend it and override `_get_profile`.
///
/// Give one to an `AudioZone3D` whose `reverb_mode` is Measured, or to `PropagationManager.reverb_formula`. The
/// measurements come as a dictionary: `mean_path` and `path_deviation` (metres from one surface to the next),
/// `returned` (the share of bounces that see where the rays began), `escaped` (the share of rays that left, within
/// `bounces` straight segments), and the mean `absorption_low`, `absorption_high` and `scattering` of what they hit.
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub struct PropagationReverbFormula {
    base: Base<Resource>,
}

#[godot_api]
impl PropagationReverbFormula {
    /// Returns a new profile made by the default formula. Its decay time is Eyring's, with escaped rays counted as
    /// absorbed. Its diffusion is 1, less 0.4 times the smoothness (1 - `scattering`) and 0.5 times `escaped`. A
    /// missing key counts as 0.
    #[func]
    fn get_default_profile(rays: VarDictionary, speed_of_sound: f64) -> Gd<PropagationReverbProfile> {
        let number = |key: &str| rays.get_or_nil(key).try_to_relaxed::<f32>().ok().filter(|value| value.is_finite());
        let [length, share] = [1e6, 1.0].map(|most| move |key| number(key).map_or(0.0, |value| value.clamp(0.0, most)));
        let rays = RayStatistics {
            mean_path: length("mean_path"),
            path_deviation: length("path_deviation"),
            returned: share("returned"),
            escaped: share("escaped"),
            flights: length("bounces"),
            absorption: ["absorption_low", "absorption_high"].map(share),
            scattering: share("scattering"),
        };
        PropagationReverbProfile::of(rays.profile(speed_of_sound.max(1.0) as f32))
    }

    /// Override this to return a room's profile. It may start from `get_default_profile`. It is called at most once for
    /// each room in each solve, and must not call the manager.
    #[func(virtual, gd_self, rename = _get_profile)]
    fn overridable_profile(_this: Gd<Self>, rays: VarDictionary, speed_of_sound: f64) -> Gd<PropagationReverbProfile> {
        Self::get_default_profile(rays, speed_of_sound)
    }
}

impl PropagationReverbFormula {
    pub fn declare(this: &Gd<Self>) -> Formula {
        Formula(Arc::new(Scripted(this.clone().into())), to_core_id(this.instance_id()))
    }
}

struct Scripted(Lent<Gd<PropagationReverbFormula>>);

impl ReverbFormula for Scripted {
    /// Calls by name and not through the typed virtual, which would panic on a wrong return type.
    fn profile(&self, rays: &RayStatistics, speed_of_sound: f32) -> Option<Profile> {
        let can_run = !in_editor() || self.0.get().get_script().is_some_and(|script| script.is_tool());
        let mut formula = Some(self.0.get().clone()).filter(|formula| can_run && formula.has_method(OVERRIDE))?;
        let rays = vdict! {
            "mean_path" => rays.mean_path,
            "path_deviation" => rays.path_deviation,
            "returned" => rays.returned,
            "escaped" => rays.escaped,
            "bounces" => rays.flights as i64,
            "absorption_low" => rays.absorption[0],
            "absorption_high" => rays.absorption[1],
            "scattering" => rays.scattering,
        };
        let answer = formula.try_call(OVERRIDE, vslice![rays, speed_of_sound]).ok();
        let profile = answer.and_then(|answer| answer.try_to::<Gd<PropagationReverbProfile>>().ok());
        if profile.is_none() {
            Subject::Resource(formula.upcast()).warn_once(OVERRIDE, || {
                format!(
                    "The usual formula is used, since {OVERRIDE} gave no profile. It must take a Dictionary and a float, \
                    and return a PropagationReverbProfile."
                )
            });
        }
        profile.map(|profile| profile.bind().declare())
    }
}
