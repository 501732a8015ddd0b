//! Connects a signal to a closure, for as long as the result is kept.

use godot::prelude::*;

/// Passes a signal on to a Rust closure. A `Callable` made from the closure would make gdext warn whenever the editor
/// quits.
#[derive(GodotClass)]
#[class(tool, no_init, internal, base = RefCounted)]
pub struct PropagationRelay {
    handler: Box<dyn Fn(&Variant)>,
}

#[godot_api]
impl PropagationRelay {
    #[func]
    fn _relay(&self, argument: Variant) {
        (self.handler)(&argument);
    }

    #[func]
    fn _relay_edit(&self, _property: Variant, value: Variant, _field: Variant, _is_changing: Variant) {
        (self.handler)(&value);
    }

    #[func]
    fn _relay_nothing(&self) {
        (self.handler)(&Variant::nil());
    }
}

/// A signal connection. Dropping it frees the relay, which makes Godot disconnect it.
pub struct Connection {
    _relay: Gd<PropagationRelay>,
    pub callable: Callable,
}

impl Connection {
    /// For a signal with one argument.
    pub fn new(emitter: &mut Object, signal: &str, handler: impl Fn(&Variant) + 'static) -> Self {
        Self::to(emitter, signal, "_relay", Box::new(handler))
    }

    /// For a signal with no arguments.
    pub fn bare(emitter: &mut Object, signal: &str, handler: impl Fn() + 'static) -> Self {
        Self::to(emitter, signal, "_relay_nothing", Box::new(move |_| handler()))
    }

    /// For the new values that the user enters in an `EditorProperty`.
    pub fn edits(editor: &mut Object, handler: impl Fn(&Variant) + 'static) -> Self {
        Self::to(editor, "property_changed", "_relay_edit", Box::new(handler))
    }

    fn to(emitter: &mut Object, signal: &str, method: &str, handler: Box<dyn Fn(&Variant)>) -> Self {
        let relay = Gd::from_object(PropagationRelay { handler });
        let callable = relay.callable(method);
        emitter.connect(signal, &callable);
        Self { _relay: relay, callable }
    }
}
