//! Runs the adoption of Godot's players at the right moments of the physics step.

use godot::classes::node::{InternalMode, ProcessMode};
use godot::prelude::*;

use super::node::running_runtime;
use super::runtime::Runtime;
use crate::autoload::SCRIPTED_PLAYER_PRIORITY;
use crate::sync::{Adoption, Intercept};

/// Intercepts the players that have been told to play since the physics step began.
#[derive(GodotClass)]
#[class(no_init, internal, base = Node)]
struct PropagationInterceptor {
    which: Intercept,
}

#[godot_api]
impl INode for PropagationInterceptor {
    fn physics_process(&mut self, _: f64) {
        if let Some(runtime) = running_runtime()
            && let Some(adopting) = runtime.adopting.borrow_mut().as_mut()
        {
            adopting.adoption.intercept(self.which);
        }
    }
}

/// An interceptor in the tree. Dropping it frees the node.
struct Interceptor(Gd<PropagationInterceptor>);

impl Interceptor {
    fn new(which: Intercept, priority: i32, parent: &mut Node) -> Self {
        let mut node = Gd::from_object(PropagationInterceptor { which });
        node.set_process_mode(ProcessMode::ALWAYS);
        node.set_physics_process_priority(priority);
        parent.add_child_ex(&node).internal(InternalMode::BACK).done();
        Self(node)
    }
}

impl Drop for Interceptor {
    fn drop(&mut self) {
        if self.0.is_instance_valid() {
            self.0.queue_free();
        }
    }
}

/// What exists while `adopt_players` is on.
pub(super) struct Adopting {
    pub adoption: Adoption,
    _interceptors: [Interceptor; 2],
}

impl Runtime {
    /// Follows `adopt_players`, and intercepts the players before Godot lists the nodes to process.
    pub fn begin_physics_step(&self) {
        let mut manager = self.manager.clone();
        // Adopted players depend on the manager's tick, so a game that stops the manager gets them back.
        let is_wanted = self.settings.get().adopt_players && manager.can_process() && manager.is_physics_processing();
        if !is_wanted {
            if let Some((ended, mut registry)) = self.adopting.take().and_then(|it| Some((it, self.registry()?))) {
                ended.adoption.end(&mut registry);
            }
            return;
        }
        if self.adopting.borrow().is_none() {
            // The first catches a `play()` that follows an `await` of the physics frame.
            let moments = [(Intercept::All, i32::MIN), (Intercept::Scripted, SCRIPTED_PLAYER_PRIORITY - 1)];
            let _interceptors = moments.map(|(which, priority)| Interceptor::new(which, priority, &mut manager));
            self.adopting.replace(self.tree().map(|tree| Adopting { adoption: Adoption::new(tree), _interceptors }));
        }
        self.adopting.borrow_mut().iter_mut().for_each(|adopting| adopting.adoption.intercept(Intercept::All));
    }

    pub fn read_players(&self, dt: f32) -> Option<()> {
        let mut registry = self.registry()?;
        self.adopting.borrow_mut().iter_mut().for_each(|adopting| adopting.adoption.read_players(&mut registry, dt));
        Some(())
    }

    /// Has the players start, finish or change their bus. This runs the game's handlers, so nothing may be borrowed.
    pub fn notify_players(&self) {
        let due = self.adopting.borrow_mut().as_mut().map(|adopting| adopting.adoption.take_notifications());
        due.into_iter().flatten().for_each(|notification| notification.send());
        self.output.borrow_mut().iter_mut().for_each(|output| output.note_players_routed());
    }

    pub fn adopted_count(&self) -> usize {
        self.adopting.try_borrow().ok().and_then(|adopting| Some(adopting.as_ref()?.adoption.count())).unwrap_or(0)
    }
}
