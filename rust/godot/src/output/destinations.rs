//! Carries the renderer's mixes to the game's buses: one destination for each bus that a sound is playing or ringing
//! on.

use godot::prelude::*;
use propagation_render::{BLOCK, Control, MOST_DESTINATIONS};

use super::audio_thread::SharedRenderer;
use super::outlet::{Generator, HelperBus};
use crate::input::Subject;

/// A destination goes to sleep once it has been silent for this long, and can then be given to another bus.
const IDLE_SECONDS: f32 = 0.2;

/// The kind of outlet that the mixes have.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    HelperBus,
    Generator,
}

enum Outlet {
    HelperBus(HelperBus),
    Generator(Generator),
}

struct Destination {
    /// The game's bus.
    target: StringName,
    /// Whether a voice has asked for it in this tick.
    is_used: bool,
    /// The seconds since it last had a voice or a tail. `None` while it sleeps.
    idle_seconds: Option<f32>,
    /// It is made after the tick, since adding a node or a bus runs the game's code.
    outlet: Option<Outlet>,
}

pub(super) struct Destinations {
    list: Vec<Destination>,
    route: Route,
    parent: Gd<Node>,
    renderer: SharedRenderer,
}

impl Destinations {
    pub fn new(route: Route, parent: Gd<Node>, renderer: SharedRenderer) -> Self {
        Self { list: Vec::new(), route, parent, renderer }
    }

    /// The destination for a bus. Each voice asks in every tick, which keeps its destination awake.
    pub fn index_for(&mut self, bus: &StringName) -> usize {
        let own = self.list.iter().position(|destination| destination.target == *bus);
        let index =
            own.or_else(|| self.list.iter().position(|it| it.idle_seconds.is_none())).unwrap_or(self.list.len());
        if index == MOST_DESTINATIONS {
            Subject::Manager.warn_once("destinations", || {
                format!(
                    "Point sounds can use {MOST_DESTINATIONS} buses at once, so \"{bus}\" is not used. Use fewer buses."
                )
            });
            return 0;
        }
        if index == self.list.len() {
            self.list.push(Destination { target: bus.clone(), is_used: false, idle_seconds: None, outlet: None });
        } else if own.is_none() {
            self.list[index].target = bus.clone();
        }
        (self.list[index].is_used, self.list[index].idle_seconds) = (true, Some(0.0));
        index
    }

    pub fn is_awake(&self, index: usize) -> bool {
        self.list[index].idle_seconds.is_some()
    }

    /// Makes the outlets that are missing, and puts the destinations that have fallen silent to sleep.
    pub fn finish_tick(&mut self, control: &Control, dt: f32) {
        for index in 0..self.list.len() {
            if self.list[index].outlet.is_none() {
                self.list[index].outlet = self.new_outlet(index);
            }
            let Destination { target, is_used, idle_seconds, outlet } = &mut self.list[index];
            let (is_used, before) = (std::mem::take(is_used), *idle_seconds);
            let is_heard = is_used || (before.is_some() && control.is_sounding(index));
            *idle_seconds =
                if is_heard { Some(0.0) } else { before.map(|it| it + dt).filter(|&it| it <= IDLE_SECONDS) };
            let Some(Outlet::HelperBus(helper)) = outlet else { continue };
            if is_heard {
                helper.bus.repair(target);
            } else if before == Some(0.0) {
                helper.bus.end_solo();
            }
            helper.keep_alive(is_used || (is_heard && control.is_ringing(index)));
        }
    }

    fn new_outlet(&mut self, index: usize) -> Option<Outlet> {
        let (queued, parent) = (self.queued(), &mut self.parent);
        match self.route {
            Route::HelperBus => Some(Outlet::HelperBus(HelperBus::new(index, parent, self.renderer.clone()))),
            Route::Generator => Generator::new(index, parent, queued.unwrap_or(0)).map(Outlet::Generator),
        }
    }

    /// Makes sure that each helper bus in use exists and sends to its target, whatever the game has done to the layout.
    pub fn repair_buses(&self) {
        for destination in self.list.iter().filter(|destination| destination.idle_seconds == Some(0.0)) {
            if let Some(Outlet::HelperBus(helper)) = &destination.outlet {
                helper.bus.repair(&destination.target);
            }
        }
    }

    /// How many frames the generators have yet to play. `None` if there are none.
    pub fn queued(&self) -> Option<usize> {
        let Some(Outlet::Generator(generator)) = &self.list.first()?.outlet else { return None };
        Some(generator.queued())
    }

    /// Mixes one block into the generators.
    pub fn mix_ahead(&mut self) {
        self.renderer.with(&mut [[0.0; 2]; BLOCK], |renderer, block| {
            for (index, Destination { target, outlet, .. }) in self.list.iter_mut().enumerate() {
                if let Some(Outlet::Generator(generator)) = outlet {
                    renderer.read(index, 0, 1, block);
                    generator.push(block, target);
                }
            }
            renderer.end_block();
        });
    }
}
