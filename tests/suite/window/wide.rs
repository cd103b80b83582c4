//! What only `scripts/test --wide` runs in the window.

use super::Window;
use crate::support::{Folder, shape};

#[test]
fn the_3d_view_is_exported_large_enough_for_print() {
    let folder = Folder::new();
    Window::new()
        .sample("Slice a crystal's orbital")
        .save("Export the 3D view", folder.path("view.png"));
    assert_eq!(shape(&folder.open("view.png")).into_iter().max(), Some(2000));
}
