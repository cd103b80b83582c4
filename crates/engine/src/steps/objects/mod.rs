//! Operations that take a table of objects and yield another. Any step that lists objects may use them.

pub mod correct;
pub mod keep;
pub mod measure;
pub mod track;
