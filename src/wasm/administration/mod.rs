//! What only administrators need. The build moves it to the extension, which a bundle can leave out.

mod analysis;
mod edit;
mod merge;
mod replay;
mod state;
