//! The reverb of one solve, which is worked out only if it is needed.

use std::cell::OnceCell;

use crate::paths::{Endpoint, EndpointPair, Path};
use crate::reverb::{Acoustics, Wet};
use crate::scene::Scene;
use crate::slots::Slot;

/// Where a sound's reverb is read from.
#[derive(Clone, Copy)]
pub(crate) struct ReverbInput<'a> {
    /// The energy balance, solved from one of the two endpoints.
    pub acoustics: &'a Acoustics,
    /// The other endpoint.
    pub far: &'a Endpoint,
}

/// Most solves end early because the sound is too quiet, and then never pay for its reverb.
pub(crate) struct LazyReverb<'a> {
    scene: &'a Scene,
    input: Option<ReverbInput<'a>>,
    diffuse: OnceCell<Wet>,
    endpoints: EndpointPair<'a>,
    /// The overlay that the source is in. Its reverb needs a path, so [`Self::diffuse`] leaves it out.
    pub overlay: Option<Slot>,
}

impl<'a> LazyReverb<'a> {
    pub(super) fn new(scene: &'a Scene, input: Option<ReverbInput<'a>>, endpoints: EndpointPair<'a>) -> Self {
        let overlay = input.and_then(|_| scene.overlay_at(endpoints.source.position));
        Self { scene, input, diffuse: OnceCell::new(), endpoints, overlay }
    }

    /// The reverb before any path is known. A path's length and occlusion can only lower it.
    pub(super) fn diffuse(&self) -> &Wet {
        let wet = |ReverbInput { acoustics, far }| acoustics.wet(self.scene, far, None);
        self.diffuse.get_or_init(|| self.input.map_or(Wet::NONE, wet))
    }

    /// The reverb of a sound whose best path is this one.
    pub(super) fn along(&self, path: &Path) -> Wet {
        let Some(ReverbInput { acoustics, far }) = self.input else { return Wet::NONE };
        let mut wet = acoustics.along(self.scene, far, self.diffuse(), path);
        if let Some(overlay) = self.overlay {
            acoustics.add_overlay(&mut wet, self.scene, overlay, self.endpoints, path);
        }
        wet
    }

    /// A silent path that gives a delay and a direction to a sound of which only the reverb arrives.
    pub(super) fn substitute_path(&self) -> Option<Path> {
        let ReverbInput { acoustics, far } = self.input?;
        acoustics.reverb_only_path(far, self.diffuse())
    }
}
