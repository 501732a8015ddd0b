//! Sizes the working buffers, so that a steady tick does not allocate.

/// Empties a buffer, and makes room in it for `items`. A buffer that must grow is replaced, since `Vec::reserve` would
/// copy all of its capacity, which for a large level is megabytes that have never been touched.
pub(crate) fn clear_for<T>(buffer: &mut Vec<T>, items: usize) {
    buffer.clear();
    if buffer.capacity() < items {
        *buffer = Vec::with_capacity(items.max(2 * buffer.capacity()));
    }
}
